"""Giving an engine its work: whatever is due in a worker, or chosen sites in a command."""

import logging
import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from aigents_lib.leases import Lease, rows_of
from aigents_lib.storage_errors import fault_of, is_outage
from crawling import scheduler
from crawling.crawler.deferred import translate_waiting
from crawling.crawler.engine import MOST_CHECKS, Engine
from crawling.crawler.slices import Progress
from crawling.models import Crawl, DeferredDocument, Schedule, Site
from crawling.net.urlnorm import origin_of
from crawling.scheduler import Claim, LeaseLostError
from search.models import Page, Subscription, lock_sources
from search.news.backfill import catch_up

# Then a worker's engine takes no more, so that its job ends well within the limit on jobs.
TAKING_SECONDS = 900.0
# It gives up the requests that are open so long after that, since it may be the only engine.
_LAST_SECONDS = 5.0
_POLL_SECONDS = 0.25
# An engine that is behind still takes so many each second, so that a new site never waits long.
_FEW, _FEW_SECONDS = 8, 1.0
# Taking costs about the same for one as for many.
_WORTH_TAKING = 32

logger = logging.getLogger(__name__)


def run_due() -> None:
    """Crawl what is due, and what comes due meanwhile, until nothing is left."""
    with _waiting_out_outages():
        while claim := scheduler.take_suspect():
            _run_alone(claim)
        with Engine(settings.CRAWLS_AT_ONCE or MOST_CHECKS, forgiving=True) as engine:
            poll_at, closes_at = -math.inf, time.monotonic() + TAKING_SECONDS
            is_more = True
            while (now := time.monotonic()) < closes_at:
                is_time = now >= poll_at or not engine.busy
                if is_time or (is_more and not engine.is_behind):
                    count = min(engine.room, _FEW) if engine.is_behind else engine.room
                    if count >= (1 if is_time else _WORTH_TAKING):
                        sharing = engine.is_saturated
                        claims = scheduler.take_due(count, engine.origins, sharing=sharing)
                        engine.start(claims)
                        is_more = len(claims) == count
                        poll_at = now + (_FEW_SECONDS if is_more else _POLL_SECONDS)
                if not engine.busy:
                    return
                engine.turn(_POLL_SECONDS)
            engine.wind_down()
            while engine.busy and time.monotonic() < now + _LAST_SECONDS:
                engine.turn(1)


def run_slice(source_id: int, seconds: float) -> None:
    """Crawl one source for about that long, if it is due and free."""
    with _waiting_out_outages():
        if lease := scheduler.claim_crawl(source_id, only_if_due=True):
            _run_alone(Claim(lease, seconds))


def _run_alone(claim: Claim) -> None:
    with Engine(forgiving=True) as engine:
        engine.start([claim])
        while engine.busy:
            engine.turn(1)


@contextmanager
def _waiting_out_outages() -> Iterator[None]:
    """That the database is away is no site's failure: the crawls stay due."""
    try:
        yield
    except Exception as error:
        if not is_outage(error):
            raise
        cause = fault.message if (fault := fault_of(error)) else error
        logger.warning("The crawls wait for the database: %s", cause)
        # On PostgreSQL the end of the session tells the scheduler that the leases are free.
        connection.close()


def crawl_now(
    site: Site,
    *,
    full: bool = False,
    progress: Progress | None = None,
    since: datetime | None = None,
) -> Crawl:
    [crawl] = crawl_all_now([site], full=full, progress=progress, since=since, forgiving=False)
    if crawl.pk is None:
        raise LeaseLostError
    return crawl


def crawl_all_now(
    sites: Sequence[Site],
    *,
    full: bool = False,
    progress: Progress | None = None,
    since: datetime | None = None,
    forgiving: bool = True,
) -> list[Crawl]:
    """Crawl in this process. A worker's crawl that began after `since` counts instead.

    A site that is removed meanwhile, or whose crawl breaks down, gets an unsaved crawl whose
    error says so.
    """
    since = since or timezone.now()
    ids, sources = [site.pk for site in sites], {site.source_id for site in sites}
    behind = Subscription.objects.filter(pk__in=ids, catch_up_from__isnull=False)
    # This is free while no page is stored. After the crawl it would read every page again.
    unread = behind.exclude(Exists(Page.objects.filter(source=OuterRef("source"))))
    catch_up(list(unread.values_list("pk", flat=True)), math.inf)
    with Engine(forgiving=forgiving, progress=progress) as engine:
        crawls = _WantedCrawls(sites, full, progress, since).run(engine)
    deferred = DeferredDocument.objects.filter(source__in=sources)
    for source in set(deferred.values_list("source", flat=True)):
        translate_waiting(source, math.inf)
    results = {site.pk: crawls[site.source_id] for site in sites}
    # A crawl may have found that its user's searches need a source of their own.
    now_at = dict(Site.objects.filter(pk__in=ids).values_list("pk", "source"))
    if moved := [site for site in sites if now_at.get(site.pk, site.source_id) != site.source_id]:
        for site in moved:
            site.refresh_from_db(fields=["source"])
        again = crawl_all_now(moved, full=full, progress=progress, since=since, forgiving=forgiving)
        results |= {site.pk: crawl for site, crawl in zip(moved, again, strict=True)}
    catch_up(list(behind.values_list("pk", flat=True)), math.inf)
    return [results[pk] for pk in ids]


class _WantedCrawls:
    """Sources that must each be crawled once more, by this process or by whoever holds them."""

    def __init__(
        self, sites: Sequence[Site], full: bool, progress: Progress | None, since: datetime
    ) -> None:
        self._full, self._progress = full, progress
        recent = Crawl.objects.filter(started_at__gte=since).exclude(finished_at=None)
        self._counting = (recent.filter(full=True) if full else recent).order_by("pk")
        self._urls = {site.source_id: site.url for site in sites}
        self._origins = {source: origin_of(url) for source, url in self._urls.items()}
        self._waiting = dict.fromkeys(self._origins)
        self._held: list[int] = []  # by other processes
        self._crawls: dict[int, Crawl] = {}
        self._has_more = True  # as opposed to some that wait for their host

    def run(self, engine: Engine) -> dict[int, Crawl]:
        poll_at = -math.inf
        while len(self._crawls) < len(self._origins):
            is_more = self._has_more and engine.room >= _WORTH_TAKING
            if (now := time.monotonic()) >= poll_at:
                self._waiting |= dict.fromkeys(self._held)
                self._held, poll_at = [], now + (_FEW_SECONDS if engine.busy else _POLL_SECONDS)
                self._start(engine, min(engine.room, _FEW) if engine.is_behind else engine.room)
            elif is_more and not engine.is_behind:
                self._start(engine, engine.room)
            if engine.busy or self._held:
                ended = engine.turn(_POLL_SECONDS)
                self._waiting |= dict.fromkeys(self._unfinished(ended))
                for source in engine.broken.keys() & ended:
                    self._waiting.pop(source, None)
                    why = f"The crawl of {self._urls[source]} broke down: {engine.broken[source]}."
                    self._crawls[source] = Crawl(source_id=source, error=why)
        return self._crawls

    def _start(self, engine: Engine, count: int) -> None:
        crawls = Counter(engine.origins)
        chosen: list[int] = []
        for source in self._waiting:
            if len(chosen) >= count:
                break
            if crawls[self._origins[source]] < scheduler.MOST_ON_A_HOST:
                crawls[self._origins[source]] += 1
                chosen.append(source)
        self._has_more = len(chosen) == count
        for source in chosen:
            del self._waiting[source]
        if not (wanted := self._unfinished(chosen)):
            return
        with transaction.atomic():
            lock_sources(wanted)
            leases = Lease.claim_all(Schedule.objects.filter(pk__in=wanted), scheduler.LEASE)
            if leases:
                rows_of(leases).update(
                    requested=True, **({"full_wanted": True} if self._full else {})
                )
        engine.start([Claim(lease, math.inf, self._origins[lease.pk]) for lease in leases])
        self._watch(set(wanted).difference(lease.pk for lease in leases))

    def _watch(self, held: set[int]) -> None:
        schedules = Schedule.objects.filter(pk__in=held).select_related("crawl")
        found = schedules.defer("crawl__state")
        for source in held.difference(schedule.pk for schedule in found):
            why = f"{self._urls[source]} was removed meanwhile."
            self._crawls[source] = Crawl(source_id=source, error=why)
        for schedule in found:
            self._held.append(schedule.pk)
            if self._progress and schedule.crawl:
                self._progress(schedule.crawl)

    def _unfinished(self, sources: Sequence[int]) -> list[int]:
        if sources:
            self._crawls |= {
                each.source_id: each for each in self._counting.filter(source__in=sources)
            }
        return [source for source in sources if source not in self._crawls]
