"""Choosing the due crawls that go to the broker next.

The queue is kept short, so that fairness is decided late and a newcomer waits behind few: it
holds as many slices as are running, and at least `FEWEST_QUEUED`. A round reads a bounded sample
of the due sites through indexes, so it costs the same with a million as with a thousand.
"""

import random
from collections import defaultdict
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from crawling.leases import unleased
from crawling.models import Schedule, Site
from crawling.quotas import accounts_of
from crawling.timing import slices
from search.jobs import waiting_in

FEWEST_QUEUED = 16
# A message that no worker has acted on is taken for lost after this long...
PATIENCE = timedelta(minutes=2)
# ...or after this long, if the broker holds nothing.
_TAKING = timedelta(seconds=3)
# How long a site that all its watchers have paused stays out of the way.
_REST = timedelta(minutes=15)
_SAMPLE = 100


def due(now: datetime) -> QuerySet[Schedule]:
    """The backlog: those that wait for a worker, queued or not."""
    return Schedule.objects.filter(unleased(now), due_at__lte=now)


def unsent(now: datetime) -> QuerySet[Schedule]:
    return due(now).filter(Q(queued_until=None) | Q(queued_until__lt=now)).order_by("due_at")


def room(now: datetime) -> tuple[int, int]:
    """How many more slices the queue should hold, and how many in all."""
    running = Schedule.objects.filter(leased_until__gte=now).count()
    wanted = max(FEWEST_QUEUED, running)
    free = wanted - Schedule.objects.filter(queued_until__gte=now).count()
    if free > 0 and Schedule.objects.filter(queued_until__lt=now).exists():
        # These may be slow and not lost, and their copies would pile up ahead of any newcomer.
        # The embedded broker counts the running ones too.
        free = min(free, wanted + running - waiting_in("crawl"))
    return free, wanted


def choose(now: datetime, count: int) -> list[tuple[int, float]]:
    """Sources, each with its seconds, now marked as queued. The caller sends the messages."""
    watchers = _watchers(now, _sample(now, _SAMPLE + count))
    accounts = accounts_of({user for users in watchers.values() for user in users})
    chosen = dict(slices(watchers, accounts, count))
    with transaction.atomic():
        free = _unlocked(unsent(now).filter(pk__in=chosen))
        Schedule.objects.filter(pk__in=free).update(queued_until=now + PATIENCE)
    return [(source, seconds) for source, seconds in chosen.items() if source in free]


def forget_lost_messages(now: datetime) -> None:
    """Redis was emptied, or a worker took a message and could not claim its crawl."""
    overdue = Schedule.objects.filter(queued_until__range=(now, now + PATIENCE - _TAKING))
    if overdue.exists() and not waiting_in("crawl"):
        with transaction.atomic():
            Schedule.objects.filter(pk__in=_unlocked(overdue)).update(queued_until=None)


def _sample(now: datetime, size: int) -> list[int]:
    """In the order of their claims. The newest and a random stretch are where a user with one
    site is found, while another's thousands are due."""
    rows = unsent(now).values_list("pk", "due_at")
    found = list(rows[:size])
    if len(found) == size:
        edge = found[-1][1]
        stretch = rows.filter(due_at__gte=edge + (now - edge) * random.random())
        found += [*stretch[:_SAMPLE], *reversed(list(rows.reverse()[:_SAMPLE]))]
    return list(dict.fromkeys(pk for pk, _ in [*rows.filter(requested=True)[:size], *found]))


def _watchers(now: datetime, sources: list[int]) -> dict[int, list[int]]:
    """The users who want each source crawled. One that nobody wants is put off."""
    active = Q(paused=False, user__is_active=True)
    sites = Site.objects.filter(active | Q(source__schedule__requested=True), source__in=sources)
    users = defaultdict(list)
    for source, user in sites.values_list("source", "user"):
        users[source].append(user)
    if unwanted := [source for source in sources if source not in users]:
        still = ~Exists(Site.objects.filter(active, source=OuterRef("pk")))
        with transaction.atomic():
            resting = _unlocked(due(now).filter(still, pk__in=unwanted, requested=False))
            Schedule.objects.filter(pk__in=resting).update(due_at=now + _REST)
    return {source: users[source] for source in sources if source in users}


def _unlocked(schedules: QuerySet[Schedule]) -> set[int]:
    """Locks them, and passes over those being written: dispatch never waits for a crawl."""
    return set(schedules.select_for_update(skip_locked=True).values_list("pk", flat=True))
