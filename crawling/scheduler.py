"""Choosing the due crawls that an engine takes next, and when each site is due again.

A round reads a bounded sample of the due sites through indexes, so it costs the same with a
million as with a thousand.

A site's interval halves when it changed and grows by half when it did not, so it settles where
about one check in three finds something.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from django.contrib.auth import get_user_model
from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from aigents_lib.errors import WorkFailedError
from aigents_lib.leases import Lease, free_abandoned, has_passed, rows_of
from aigents_lib.locks import wait_for_turn
from aigents_lib.prepared import fetch
from crawling.fair_share import SHORTEST_SLICE, UserShare, faded, slices
from crawling.hours import next_opening
from crawling.models import Crawl, Quota, Schedule, Site
from crawling.net.urlnorm import origin_of
from crawling.sites import keep_to_hours
from search.models import lock_sources

FIRST_RETRY = timedelta(minutes=2)
# A slow site gets at most this share of one worker.
_WORKER_SHARE = 0.25
_SPREAD = 0.2

# Crawls of one host take turns, so more of them would only fill an engine with waiting.
MOST_ON_A_HOST = 8
# An engine with room takes a site sooner than this.
_TAKING = timedelta(seconds=2)
# How long a site that all its watchers have paused stays out of the way.
_REST = timedelta(minutes=15)
_SAMPLE = 100

LEASE = timedelta(seconds=90)
# A crawl that may have killed so many processes is then tried alone, as its leases run out.
MOST_INTERRUPTIONS = 3
CRAWLS_KEPT = 200  # of each source
_CRAWL_COUNTS = Crawl.objects.values_list("source").annotate(Count("pk"))
_HOURS = Site.objects.values_list("hours", "user__time_zone")


class LeaseLostError(WorkFailedError):
    def __init__(self) -> None:
        super().__init__("The site was removed, or another process took over its crawl.")


class Claim(NamedTuple):
    """The right to crawl a source for so many seconds."""

    lease: Lease
    seconds: float
    origin: str = ""


def put_off(
    schedule: Schedule,
    limits: Collection[tuple[timedelta, timedelta, str]],
    crawl: Crawl,
    now: datetime,
    retry_after: float = 0,
) -> datetime:
    """Note how a crawl went, and give the time of the next, within its watchers' limits.

    Those are each one's shortest and longest interval, and hours.
    """
    shortest, longest, hours = zip(*limits, strict=True)
    wait = _wait(schedule, min(shortest), min(longest), crawl)
    due_at = now + max(wait, timedelta(seconds=retry_after))
    if not any(hours):
        return due_at
    active = fetch(_HOURS, source=schedule.pk, paused=False, user__is_active=True)
    return next_opening(active, due_at)


def _wait(schedule: Schedule, shortest: timedelta, longest: timedelta, crawl: Crawl) -> timedelta:
    if crawl.error:
        schedule.failures += 1
        return retry_delay(schedule.failures, shortest, longest)
    # A full crawl is long by nature, and says nothing of how slow the next will be.
    took = timedelta(seconds=0 if crawl.full else crawl.seconds)
    schedule.failures, schedule.interval = (
        0,
        next_interval(schedule.interval, shortest, longest, changed=bool(crawl.changed), took=took),
    )
    return staggered(schedule.interval, shortest, longest, took=took)


def next_interval(
    interval: timedelta, shortest: timedelta, longest: timedelta, *, changed: bool, took: timedelta
) -> timedelta:
    adapted = interval / 2 if changed else interval * 1.5
    return _bounded(adapted, shortest, longest, took)


def staggered(
    interval: timedelta, shortest: timedelta, longest: timedelta, *, took: timedelta
) -> timedelta:
    """The interval with some jitter, so that sites added together do not stay due together."""
    spread = interval * _SPREAD
    least = _bounded(interval - spread, shortest, longest, took)
    return least + min(spread, longest - least) * random.random()


def _bounded(
    wait: timedelta, shortest: timedelta, longest: timedelta, took: timedelta
) -> timedelta:
    return min(max(wait, shortest, took / _WORKER_SHARE), longest)


def retry_delay(failures: int, shortest: timedelta, longest: timedelta) -> timedelta:
    doubled: timedelta = min(FIRST_RETRY, shortest) * 2 ** min(failures - 1, 20)
    return min(doubled, longest)


def _shares_of(user_ids: Collection[int]) -> dict[int, UserShare]:
    now = timezone.now()
    return {
        quota.user_id: UserShare(quota.weight, faded(quota.spent, now - quota.spent_at))
        for quota in Quota.objects.in_bulk(list(user_ids)).values()
    }


@transaction.atomic
def charge(seconds: Mapping[int, float]) -> None:
    """Count crawling time against users' quotas."""
    for user in sorted(seconds):
        wait_for_turn(f"quota {user}")
    now, shares = timezone.now(), _shares_of(seconds)
    users = get_user_model().objects.filter(pk__in=seconds)  # One may have left since.
    quotas = [
        Quota(user_id=user, spent=shares.get(user, UserShare()).spent + seconds[user], spent_at=now)
        for user in users.order_by("pk").values_list("pk", flat=True)
    ]
    Quota.objects.bulk_create(
        quotas, update_conflicts=True, unique_fields=["user"], update_fields=["spent", "spent_at"]
    )


def due(now: datetime) -> QuerySet[Schedule]:
    """The backlog: those that wait for an engine."""
    return Schedule.objects.filter(has_passed("leased_until", now), due_at__lte=now)


def wants_engine(now: datetime) -> bool:
    """Whether a site is due that no running engine is about to take."""
    is_running = Schedule.objects.filter(leased_until__gt=now).exists()
    return due(now).filter(due_at__lte=now - _TAKING if is_running else now).exists()


def take_due(count: int, running: Mapping[str, int], *, sharing: bool = False) -> list[Claim]:
    """Claim the next sources, fairly among users. `running` counts the crawls of each origin.

    An engine that is `sharing` leaves long crawls for a while, so that another is woken for them.
    """
    now, crawls = timezone.now(), Counter(running)
    waiting = due(now).filter(interruptions__lt=MOST_INTERRUPTIONS)
    if sharing:
        waiting = waiting.filter(Q(crawl=None) | Q(due_at__lte=now - 2 * _TAKING))
    for origin in (origin for origin in crawls if crawls[origin] >= MOST_ON_A_HOST):
        waiting = waiting.exclude(source__url__startswith=f"{origin}/")
    if not (sample := _sample(waiting, now, _SAMPLE + count)):
        return []
    watchers, urls = _watchers(now, sample)
    shares = _shares_of({user for users in watchers.values() for user in users})
    chosen: dict[int, tuple[float, str]] = {}
    for source, seconds in slices(watchers, shares, len(watchers)):
        if len(chosen) < count and crawls[origin := origin_of(urls[source])] < MOST_ON_A_HOST:
            crawls[origin] += 1
            chosen[source] = seconds, origin
    leases = Lease.claim_all(Schedule.objects.filter(pk__in=chosen, due_at__lte=now), LEASE)
    by_source = {lease.pk: lease for lease in leases}
    return [Claim(by_source[pk], *chosen[pk]) for pk in chosen if pk in by_source]


def take_suspect() -> Claim | None:
    """A due source that must be crawled alone, because it may be what kills its engines."""
    suspects = due(timezone.now()).filter(interruptions__gte=MOST_INTERRUPTIONS)
    source = suspects.order_by("due_at").values_list("pk", flat=True).first()
    lease = source and claim_crawl(source, only_if_due=True)
    return Claim(lease, SHORTEST_SLICE) if lease else None


def _sample(waiting: QuerySet[Schedule], now: datetime, size: int) -> list[int]:
    """Some due sources: requested ones, the oldest, a random stretch and the newest.

    The last two find a user with one site while another user's thousands are due.
    """
    rows = waiting.order_by("due_at").values_list("pk", "due_at")
    found = list(rows[:size])
    if not found:
        return []
    if len(found) == size:
        edge = found[-1][1]
        stretch = rows.filter(due_at__gte=edge + (now - edge) * random.random())
        found += [*stretch[:_SAMPLE], *reversed(list(rows.reverse()[:_SAMPLE]))]
    return list(dict.fromkeys(pk for pk, _ in [*rows.filter(requested=True)[:size], *found]))


def _watchers(now: datetime, sources: list[int]) -> tuple[dict[int, list[int]], dict[int, str]]:
    """The users who want each source crawled, and its address. One that nobody wants is put off."""
    active = Q(paused=False, user__is_active=True)
    sites = Site.objects.filter(active | Q(source__schedule__requested=True), source__in=sources)
    users, urls = defaultdict(list), {}
    limited = set()
    for source, user, url, hours in sites.values_list("source", "user", "source__url", "hours"):
        users[source].append(user)
        urls[source] = url
        if hours:
            limited.add(source)
    if unwanted := [source for source in sources if source not in users]:
        still = ~Exists(Site.objects.filter(active, source=OuterRef("pk")))
        with transaction.atomic():
            resting = _unlocked(due(now).filter(still, pk__in=unwanted, requested=False))
            Schedule.objects.filter(pk__in=resting).update(due_at=now + _REST)
    if limited:
        # Whatever made them due, or however long they waited, their hours may be over by now.
        with transaction.atomic():
            keep_to_hours(free := _unlocked(due(now).filter(pk__in=limited)))
            for source in limited - _unlocked(due(now).filter(pk__in=free)):
                del users[source]
    return {source: users[source] for source in sources if source in users}, urls


def _unlocked(schedules: QuerySet[Schedule]) -> set[int]:
    """Locks them, and passes over those being written: a round never waits for a crawl."""
    return set(schedules.select_for_update(skip_locked=True).values_list("pk", flat=True))


def claim_crawl(source_id: int, *, only_if_due: bool) -> Lease | None:
    rows = Schedule.objects.all()
    return Lease.claim(
        rows.filter(due_at__lte=timezone.now()) if only_if_due else rows, source_id, LEASE
    )


def renew_crawl(lease: Lease) -> None:
    """First in each transaction of a crawl, so that one which has lost its lease writes nothing."""
    lock_sources([lease.pk])
    if not lease.renew():
        raise LeaseLostError


def renew_crawls(leases: Collection[Lease]) -> None:
    """Keep those that wait for answers. One that is being written is left for the next time."""
    with transaction.atomic():
        free = _unlocked(rows_of(leases))
        Schedule.objects.filter(pk__in=free).update(leased_until=timezone.now() + LEASE)


def release_crawls(leases: Collection[Lease]) -> None:
    with transaction.atomic():
        lock_sources(lease.pk for lease in leases)
        rows_of(leases).update(holder="", leased_until=None, interruptions=0)


def forget_old_crawls(source_ids: Collection[int]) -> None:
    """Only once a tenth too many have gathered, since deleting costs more than a quiet check."""
    for source, count in fetch(_CRAWL_COUNTS, source__in=source_ids):
        if count <= CRAWLS_KEPT + CRAWLS_KEPT // 10:
            continue
        older = Crawl.objects.filter(source=source).order_by("-pk")[CRAWLS_KEPT:]
        Crawl.objects.filter(pk__in=list(older.values_list("pk", flat=True))).only("pk").delete()


def free_abandoned_crawls() -> None:
    retried = Schedule.objects.filter(interruptions__lt=MOST_INTERRUPTIONS)
    free_abandoned(retried, interruptions=F("interruptions") + 1)
