"""Checks of feeds and lone pages that find nothing. They are read and recorded in batches.

A crawl marks its schedule if the next would be one request. As long as nothing about the source
changes, that request is sent without setting up a crawl, and only another answer starts one.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass, field
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from aigents_lib.leases import Lease, rows_of
from aigents_lib.prepared import fetch
from crawling.download.loader import Answer, page_request
from crawling.download.outcomes import StoredPage
from crawling.models import Crawl, Schedule, Site
from crawling.net.fetcher import Fetcher
from crawling.net.messages import FetchError
from crawling.scheduler import forget_old_crawls, put_off
from search.models import Page, lock_sources

_PAGE_IDS = Page.objects.values_list("pk", flat=True)
_CHANGED = ["interval", "due_at", "checked_at", "read_whole_at", "requested"]
_RELEASED = ["holder", "leased_until", "interruptions"]


@dataclass
class QuietCheck:
    lease: Lease
    url: str
    page_id: int
    stored: StoredPage
    revision: int
    crawl: Crawl
    feed_reader: bool = False
    users: set[int] = field(default_factory=set)
    intervals: list[tuple[timedelta, timedelta, str]] = field(default_factory=list)
    new_validators: dict[str, str] = field(default_factory=dict)

    async def ask(self, fetcher: Fetcher) -> Answer:
        request = page_request(self.url, self.stored, as_feed_reader=self.feed_reader)
        try:
            return Answer(request, await fetcher.fetch(request))
        except FetchError as error:
            return Answer(request, error)
        finally:
            self.crawl.requests = fetcher.requests
            self.crawl.seconds = (timezone.now() - self.crawl.started_at).total_seconds()

    def accepts(self, answer: Answer) -> bool:
        """Whether the page is as it was stored, and still at its address."""
        response, stored = answer.result, self.stored
        if isinstance(response, FetchError) or response.url != self.url or response.borrowed_by:
            return False
        if (response.etag, response.last_modified) != (stored.etag, stored.last_modified):
            self.new_validators = {"etag": response.etag, "last_modified": response.last_modified}
        return stored.is_same_as(response)


def mark_quiet(schedule: Schedule, crawl: Crawl, sites: Sequence[Site], revision: int) -> None:
    """The mark holds while the source has that revision and these watchers."""
    start = fetch(_PAGE_IDS, source=schedule.pk, url=schedule.notes["reached"])
    schedule.notes["quiet"] = {
        "page": start[0] if start else None,
        "revision": revision,
        "sites": sorted(site.pk for site in sites),
        "notice": crawl.notice,
    }


def load_checks(leases: Collection[Lease]) -> dict[int, QuietCheck]:
    """For those of the sources that need no more than a check."""
    by_source, now = {lease.pk: lease for lease in leases}, timezone.now()
    plain = Schedule.objects.filter(
        pk__in=by_source, crawl=None, failures=0, full_wanted=False, source__owner=None
    )
    marks = {
        source: (mark, notes["reached"], requested)
        for source, notes, revision, requested in plain.values_list(
            "pk", "notes", "source__revision", "requested"
        )
        if (mark := notes.get("quiet")) and mark["revision"] == revision
    }
    if not marks:
        return {}
    checks = {}
    pages = Page.objects.filter(pk__in=[mark["page"] for mark, _, _ in marks.values()])
    for pk, source, url, *columns in pages.values_list("pk", "source", "url", *StoredPage._fields):
        stored = StoredPage(*columns)
        if source in marks and url == marks[source][1] and stored.readable and not stored.error:
            mark = marks[source][0]
            crawl = Crawl(source_id=source, started_at=now, notice=mark["notice"])
            checks[source] = QuietCheck(by_source[source], url, pk, stored, mark["revision"], crawl)
    watchers = defaultdict(list)
    sites = Site.objects.filter(source__in=checks).order_by("pk")
    for pk, source, user, paused, feed_reader, shortest, longest, hours in sites.values_list(
        "pk", "source", "user", "paused", "feed_reader", "min_interval", "max_interval", "hours"
    ):
        if marks[source][2] or not paused:
            watchers[source].append(pk)
            check = checks[source]
            check.users.add(user)
            check.intervals.append((shortest, longest, hours))
            check.feed_reader |= feed_reader
    return {pk: check for pk, check in checks.items() if watchers[pk] == marks[pk][0]["sites"]}


@transaction.atomic
def record_checks(checks: Sequence[QuietCheck]) -> None:
    """Also ends their leases. A source that has changed meanwhile stays due, for a real crawl."""
    by_source = {check.lease.pk: check for check in checks}
    lock_sources(by_source)
    held, now = rows_of([check.lease for check in checks]), timezone.now()
    revisions = dict(held.values_list("pk", "source__revision"))
    schedules, done = list(held.select_for_update().order_by("pk")), []
    for schedule in schedules:
        check = by_source[schedule.pk]
        schedule.holder, schedule.leased_until, schedule.interruptions = "", None, 0
        if revisions[schedule.pk] == check.revision and not schedule.full_wanted:
            schedule.due_at = put_off(schedule, check.intervals, check.crawl, now)
            schedule.checked_at = check.crawl.finished_at = now
            schedule.read_whole_at, schedule.requested = check.crawl.started_at, False
            done.append(check)
    # The rows exist and are locked. This is several times as fast as `bulk_update`.
    Schedule.objects.bulk_create(
        schedules,
        update_conflicts=True,
        unique_fields=["source"],
        update_fields=_CHANGED + _RELEASED,
    )
    Page.objects.filter(pk__in=[check.page_id for check in done]).update(checked_at=now)
    for check in done:
        if check.new_validators:
            same = Page.objects.filter(pk=check.page_id, body_hash=check.stored.body_hash)
            same.update(**check.new_validators)
    # Copies, so that no id outlives a transaction that is rolled back.
    Crawl.objects.bulk_create(copy(check.crawl) for check in done)
    forget_old_crawls([check.lease.pk for check in done])
