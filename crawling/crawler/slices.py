"""One slice of a source's crawl, under its lease: setting it up, running it, and ending it."""

import logging
import math
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from typing import Any

from django.db import transaction
from django.utils import timezone

from aigents_lib.errors import WorkFailedError
from aigents_lib.leases import Lease
from aigents_lib.prepared import fetch, save_fields, update_rows
from aigents_lib.storage_errors import is_outage
from crawling.crawler.config import CrawlConfig, Reach
from crawling.crawler.crawler import Crawler
from crawling.crawler.finish import (
    conclude,
    drops_addresses,
    failing_pages,
    is_behind_sitemaps,
    is_lone_request,
    notices,
    read_whole_at,
)
from crawling.crawler.handover import end_stage, for_next_stage
from crawling.crawler.quiet import QuietCheck, mark_quiet
from crawling.download.loader import Answer
from crawling.download.outcomes import StoredPage
from crawling.download.session import DownloadSession
from crawling.leads.access import credentials_for, may_draw, renders, scope_of
from crawling.leads.order import ORDINARY_PAGES, leads_to_follow
from crawling.models import Crawl, Schedule, Site
from crawling.net.messages import Credentials
from crawling.paths import learner
from crawling.paths.finder import PathFinder
from crawling.paths.graph import LinkGraph
from crawling.paths.tracker import PathTracker
from crawling.regions.edits import reread_if_owed
from crawling.regions.stale_paths import note_tried
from crawling.scheduler import Claim, LeaseLostError, forget_old_crawls, put_off, renew_crawl
from crawling.signals import crawl_finished
from crawling.sites import settle_if_paused
from crawling.steps.crawls import edits_before, recall_ends, steps_before
from crawling.steps.edits import credentials_with
from crawling.steps.models import FormerSteps
from search.models import Source
from search.news.subscribers import Subscribers
from search.pages import PageStore, read_afresh

_KNOWN = ORDINARY_PAGES.order_by("pk").values_list("url", *StoredPage._fields)
_CLOSED_SCHEDULE = (
    *("due_at", "interval", "requested", "full_wanted", "checked_at", "read_whole_at"),
    *("moved_to", "failures", "error", "notice", "notes", "crawl"),
)
_CLOSED_CRAWL = ("finished_at", "seconds", "waiting", "error", "notice", "state")

Progress = Callable[[Crawl], None]
logger = logging.getLogger(__name__)


class Slice:
    """The engine resumes `steps` whenever answers have arrived, and once a second."""

    def __init__(
        self,
        claim: Claim,
        check: QuietCheck | None,
        open_session: Callable[[Credentials | None], DownloadSession[Any, Any]],
        progress: Progress | None,
    ) -> None:
        self.claim, self.check = claim, check
        self.deadline = time.monotonic() + claim.seconds
        self.users: set[int] = set()  # those who share its cost
        self.spent, self.is_new = 0.0, True
        self.steps = self._run()
        self._open_session, self._progress = open_session, progress
        self._crawler: Crawler | None = None

    @property
    def is_starting(self) -> bool:
        """Whether its start page is yet to be read."""
        return not (self._crawler and self._crawler.planner.notes.reached)

    @property
    def pages(self) -> int:
        """How many it holds in memory."""
        crawler = self._crawler
        return (
            max(len(crawler.config.known), len(crawler.planner.frontier.visits)) if crawler else 0
        )

    def _run(self) -> Generator[None, None, None]:
        """If `check` is still set at the end, it found nothing, and is yet to be recorded."""
        with ExitStack() as stack:
            session, ahead, began_at = None, None, timezone.now()
            if self.check:
                if self._progress:
                    self._progress(self.check.crawl)
                session = stack.enter_context(self._open_session(None))
                ahead = yield from session.result_of(self.check.ask(session.fetcher))
                if self.check.accepts(ahead):
                    self.users, self.spent = self.check.users, self.check.crawl.seconds
                    return
                self.check = None

            def session_for(credentials: Credentials | None) -> DownloadSession[Any, Any]:
                if session and not credentials:
                    return session
                return stack.enter_context(self._open_session(credentials))

            yield from self._crawl(session_for, ahead, began_at)

    def _crawl(
        self,
        session_for: Callable[[Credentials | None], DownloadSession[Any, Any]],
        ahead: Answer | None,
        began_at: datetime,
    ) -> Generator[None, None, None]:
        lease = self.claim.lease
        schedule, everyone = _schedule(lease), fetch(Site.objects, source=lease.pk)
        sites = everyone if schedule.requested else [site for site in everyone if not site.paused]
        if not sites:
            return
        crawl = schedule.crawl or _begin(schedule, lease, began_at)
        is_whole, revision = schedule.crawl is None, schedule.source.revision
        store, began = PageStore(schedule.source), time.monotonic()
        try:
            in_worker = self.claim.seconds != math.inf
            prepare = partial(_prepare, crawl, schedule, sites, store, lease, in_worker=in_worker)
            crawler = prepare()
            is_handover = crawler.config.as_shared or crawler.config.is_trial
            is_own = schedule.source.owner_id is not None and not is_handover
            if is_own and not crawl.state and (edit := edits_before(crawl).first()):
                has_other_steps = yield from self._take_former_steps(crawler, edit)
                crawler = prepare()  # with the start page as it is stored now
                crawler.follows_edit, crawler.planner.notes.has_other_steps = True, has_other_steps
                crawler.is_signed_out = steps_before(edit) is None
        except WorkFailedError as error:
            give_up(lease, str(error))
            return
        self._crawler, credentials = crawler, crawler.config.credentials
        allowed = max(site.max_time for site in sites).total_seconds() - crawl.seconds

        def keep_going(crawl: Crawl) -> bool:
            if self._progress:
                self._progress(crawl)
            return time.monotonic() < min(self.deadline + preparing, began + allowed)

        preparing = time.monotonic() - began
        session = session_for(credentials)
        done = yield from crawler.run(session, keep_going, None if credentials else ahead)
        self.users, self.spent = {site.user_id for site in sites}, time.monotonic() - began
        with transaction.atomic():
            renew_crawl(lease)
            crawl.seconds += self.spent
            is_over = done or self.spent >= allowed
            if is_over and not (crawler.config.as_shared or crawler.passed_trial):
                conclude(crawler, store)
                steady = revision if done and is_whole else None
                _end(crawler, _schedule(lease), sites, steady, out_of_time=not done)
            else:
                if is_over:
                    end_stage(crawler, store, _schedule(lease))
                save_fields(crawl, "seconds")
                # To the back of the line.
                update_rows(Schedule, {"pk": lease.pk}, due_at=timezone.now())
                settle_if_paused(schedule.source)

    def _take_former_steps(
        self, crawler: Crawler, edit: FormerSteps
    ) -> Generator[None, None, bool]:
        """What they show anew is news, and what the new steps then add to it is not.

        Gives False if they fail. Then the edit is a repair, and all that differs is news.
        """
        if not crawler.config.reached:
            return False
        restated = True
        if (steps := steps_before(edit)) is not None:
            with self._open_session(credentials_with(edit.site, steps)) as session:
                recall_ends(session.steps, edit.site.source_id, edit)
                restated = yield from crawler.read_start(session)
        read_afresh(crawler.stored_start, restated=False)
        return restated


def _schedule(lease: Lease) -> Schedule:
    schedules = fetch(Schedule.objects, pk=lease.pk, holder=lease.holder)
    if not (schedules and (sources := fetch(Source.objects, pk=lease.pk))):
        raise LeaseLostError
    schedules[0].source = sources[0]
    return schedules[0]


def _prepare(
    crawl: Crawl,
    schedule: Schedule,
    sites: Sequence[Site],
    store: PageStore,
    lease: Lease,
    *,
    in_worker: bool,
) -> Crawler:
    source, subscribers = store.source, store.subscribers
    config = _config(crawl, schedule, sites, subscribers, in_worker)
    config = for_next_stage(config, schedule, crawl)
    topics = learner.topics_of(subscribers)
    routes = learner.known_routes(source, topics)
    if (
        (unstudied := subscribers.patterns.keys() - routes.keys())
        and config.known
        and not crawl.full
    ):
        graph = LinkGraph(source.pk, source.url, scope_of(source).locate)
        learner.learn(source, graph, unstudied, learner.stored_matches(source, subscribers))
        routes = learner.known_routes(source, topics)
    finder = PathFinder(
        (pattern.terms for pattern in subscribers.patterns.values()),
        learner.texts_that_worked(subscribers.patterns.keys(), source),
    )
    last_notes = {} if crawl.full else schedule.notes
    return Crawler(crawl, lease, store, config, finder, PathTracker(routes), last_notes)


def _config(
    crawl: Crawl,
    schedule: Schedule,
    sites: Sequence[Site],
    subscribers: Subscribers,
    in_worker: bool,
) -> CrawlConfig:
    """A shared source is crawled with the widest limits that any of its watchers set."""
    source = schedule.source
    depths = [site.depth for site in sites if site.depth is not None]
    searching = {reader.subscription.pk for reader in subscribers.members if reader.topics}
    quick = not crawl.full and all(site.quick and site.pk in searching for site in sites)
    # The next check may be this far off, and no page must then be older than its watchers allow.
    next_check = crawl.started_at + min(site.max_interval for site in sites)
    ages = [site.read_within for site in sites if site.reports_news]
    reach, sitemaps = schedule.notes.get("reach"), schedule.notes.get("sitemaps", {})
    is_widened = reach and not all(site.baselined for site in sites)
    return CrawlConfig(
        start=source.url,
        known=_known(source),
        max_pages=max(site.max_pages for site in sites),
        topics=frozenset(subscribers.patterns),
        depth=max(depths) if len(depths) == len(sites) else None,
        whole_site=any(site.whole_site for site in sites),
        quick=quick,
        full=crawl.full,
        first="reached" not in schedule.notes,
        widened_from=Reach(*reach) if is_widened else None,
        had_sitemaps=bool(sitemaps) and not any("error" in each for each in sitemaps.values()),
        behind_sitemaps=schedule.notes.get("behind_sitemaps", False),
        signed_in=source.private,
        leads=leads_to_follow(source),
        credentials=credentials_for(source),
        render=renders(source),
        browser=may_draw(source),
        # A quick crawl must see each match to know that it can stop.
        defers=in_worker and not quick,
        reached=schedule.notes.get("reached", ""),
        moved_to=schedule.moved_to,
        feed_reader=any(site.feed_reader for site in sites),
        failing=schedule.notes.get("failing", {}),
        started_at=crawl.started_at,
        stale_before=next_check - min(ages) if ages else None,
    )


def _known(source: Source) -> dict[str, StoredPage]:
    return {row[0]: StoredPage(*row[1:]) for row in fetch(_KNOWN, source=source.pk)}


@transaction.atomic
def _begin(schedule: Schedule, lease: Lease, at: datetime) -> Crawl:
    renew_crawl(lease)
    crawl = Crawl.objects.create(source=schedule.source, full=schedule.full_wanted, started_at=at)
    update_rows(Schedule, {"pk": lease.pk}, crawl=crawl.pk, due_at=crawl.started_at)
    return crawl


def _end(
    crawler: Crawler,
    schedule: Schedule,
    sites: Sequence[Site],
    revision: int | None,
    *,
    out_of_time: bool,
) -> None:
    """`revision` is the source's at the start, if the whole crawl was done in this slice."""
    crawl, notes, fatal = crawler.crawl, crawler.planner.notes, crawler.fatal
    if fatal is None:
        schedule.notice, crawl.notice = notices(crawler, out_of_time=out_of_time)
        if whole := read_whole_at(crawler):
            schedule.read_whole_at, notes.former = whole, ""
    if notes.reached:
        sitemaps = notes.sitemaps if fatal is None else schedule.notes.get("sitemaps", {})
        reach = Reach(crawler.config.depth, crawler.config.whole_site, crawl.started_at.timestamp())
        schedule.notes = {
            "reached": notes.reached,
            "former": notes.former,
            "reach": list(reach),
            "barren": notes.barren,
            # Without their ETags they are read again, for the addresses that were dropped.
            "sitemaps": {} if drops_addresses(crawler) else sitemaps,
            "behind_sitemaps": is_behind_sitemaps(crawler),
            "drawing": notes.drawing,
            "failing": failing_pages(crawler),
        }
        if notes.home:
            schedule.moved_to = "" if notes.home == crawler.config.start else notes.home
        schedule.full_wanted &= not crawl.full
        if revision is not None and is_lone_request(crawler, schedule):
            mark_quiet(schedule, crawl, sites, revision)
    crawl.error = fatal.why if fatal else ""
    _close(crawl, schedule, sites, (fatal and fatal.retry_after) or 0)


@transaction.atomic
def give_up(lease: Lease, why: str) -> None:
    renew_crawl(lease)
    schedule = _schedule(lease)
    crawl = schedule.crawl or Crawl.objects.create(source=schedule.source)
    crawl.error = why
    try:
        with transaction.atomic():
            PageStore(schedule.source).settle()
    except Exception as error:
        if is_outage(error):
            raise
        # This may be what broke the crawl, which must end all the same.
        logger.exception("The news of source %s waits for its next crawl.", lease.pk)
    _close(crawl, schedule, fetch(Site.objects, source=lease.pk), 0)


def _close(crawl: Crawl, schedule: Schedule, sites: Sequence[Site], retry_after: float) -> None:
    now, previous_failures = timezone.now(), schedule.failures
    limits = [(site.min_interval, site.max_interval, site.hours) for site in sites]
    due_at = put_off(schedule, limits, crawl, now, retry_after)
    # A full crawl that was asked for during a lesser one is still owed.
    owed = schedule.full_wanted and not crawl.full and not crawl.error
    schedule.due_at, schedule.requested = now if owed else due_at, owed
    schedule.checked_at, schedule.error, schedule.crawl = now, crawl.error, None
    save_fields(schedule, *_CLOSED_SCHEDULE)
    crawl.finished_at, crawl.waiting, crawl.state = now, 0, b""
    save_fields(crawl, *_CLOSED_CRAWL)
    forget_old_crawls([crawl.source_id])
    if schedule.source.owner_id is not None:  # only a source of one's own can have regions
        for site in Site.objects.filter(source=crawl.source_id):
            if not reread_if_owed(site) and not crawl.error:
                note_tried(site, crawl)
    crawl_finished.send(Crawl, crawl=crawl, schedule=schedule, previous_failures=previous_failures)
