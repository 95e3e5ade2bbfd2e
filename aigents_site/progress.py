"""Crawls from the command line: prints progress and findings while it runs, then failures."""

import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import datetime

from django.db import connection, transaction
from django.db.models import Max, prefetch_related_objects

from aigents_lib.users import User
from aigents_site.terminal import progress_bar, reader_has_left, show, show_json, warn
from crawling.crawler.runner import crawl_all_now
from crawling.models import Crawl, Site
from personalization.alerts.delivery import send_due
from personalization.feed.models import PrintCursor
from personalization.feed.records import finding_lines, finding_record
from search.models import Finding, Page

MOST_FAILURES_TOLD = 50
_PRINT_SECONDS = 0.25
_BATCH = 500


class FindingPrinter:
    """Prints a user's new findings. Create it before anything that may store one.

    A stored cursor lets the next run print what this one could not. It has a position for each
    site, because ids are in order of storing only within a site.
    """

    def __init__(self, user: User, *, as_json: bool) -> None:
        self.user, self.count, self._as_json = user, 0, as_json
        self._cursor = _take_over(user)
        self._newest_seen = -1

    def poll(self) -> None:
        if (newest := _newest_id()) != self._newest_seen:
            self._newest_seen = newest
            self.print_new()

    def print_new(self) -> None:
        cursor = self._cursor
        found = self.user.findings.shown().filter(pk__gt=cursor.after).exclude(subscription=None)
        latest = found.order_by("subscription").values_list("subscription").annotate(Max("pk"))
        before = self.count
        try:
            for site, last in latest:
                if last > cursor.printed.get(str(site), 0):
                    self._print_site(site)
        finally:
            if self.count > before:
                cursor.save()

    def finish(self) -> None:
        self.print_new()
        if not reader_has_left():
            self._cursor.delete()

    def _print_site(self, site: int) -> None:
        printed, key = self._cursor.printed, str(site)
        findings = Finding.objects.filter(subscription=site).select_related("topic").order_by("pk")
        while batch := findings.filter(pk__gt=printed.get(key, self._cursor.after))[:_BATCH]:
            for finding in batch:
                if self._as_json:
                    show_json(finding_record(finding))
                else:
                    show("\n  ".join(finding_lines(finding)) + "\n")
                sys.stdout.flush()
                if reader_has_left():
                    return
                printed[key] = finding.pk
                self.count += 1


def crawl_and_report(
    printer: FindingPrinter, sites: Sequence[Site], since: datetime, *, full: bool = False
) -> int:
    """Return the exit status."""
    crawls = _crawl_all(printer, sites, since, full)
    printer.finish()
    prefetch_related_objects(sites, "notices")
    pages = Page.objects.filter(source__in=[crawl.source_id for crawl in crawls], gone=False)
    troubled = set(pages.exclude(error="").values_list("source", flat=True))
    for site, crawl in zip(sites, crawls, strict=True):
        if crawl.error or crawl.notice:
            warn(crawl.error or f"{site.url}: {crawl.notice}")
        for notice in site.open_notices[:MOST_FAILURES_TOLD]:
            warn(f"{site.url}: {notice}")
        for cause in _failures(crawl) if crawl.source_id in troubled else ():
            warn(cause)
    for failure in send_due(printer.user):
        warn(failure)
    failed = any(crawl.error for crawl in crawls)
    if sys.stderr.isatty() and not failed:
        warn(f"New findings: {printer.count:,}. Requests: {sum(c.requests for c in crawls):,}.")
    return int(failed)


def _failures(crawl: Crawl) -> list[str]:
    """The errors of pages that this crawl could not read, except those in its notice."""
    pages = Page.objects.filter(
        source=crawl.source_id, gone=False, checked_at__gte=crawl.started_at
    )
    causes = pages.exclude(error="").order_by("url").values_list("error", flat=True)
    told = crawl.error + crawl.notice
    return [cause for cause in causes[:MOST_FAILURES_TOLD] if cause not in told]


def _crawl_all(
    printer: FindingPrinter, sites: Sequence[Site], since: datetime, full: bool
) -> list[Crawl]:
    """The engine has a thread, so that a reader who does not read holds up no crawl."""
    running: dict[int, Crawl] = {}
    interrupted = threading.Event()
    label = sites[0].url if len(sites) == 1 else f"{len(sites)} sites"
    with progress_bar() as update:

        def progress(crawl: Crawl) -> None:
            if interrupted.is_set():
                raise KeyboardInterrupt
            running[crawl.source_id] = crawl

        def crawl() -> list[Crawl]:
            try:
                return crawl_all_now(sites, full=full, progress=progress, since=since)
            finally:
                connection.close()

        with ThreadPoolExecutor(1) as thread:
            try:
                crawls = thread.submit(crawl)
                while wait([crawls], _PRINT_SECONDS).not_done:
                    printer.poll()
                    now = list(running.values())
                    done = sum(each.requests for each in now)
                    update(label, done, done + sum(each.waiting for each in now))
                printer.poll()
                return crawls.result()
            finally:
                interrupted.set()


@transaction.atomic
def _take_over(user: User) -> PrintCursor:
    cursor = PrintCursor(user=user, after=_newest_id())
    for left in PrintCursor.objects.filter(user=user).select_for_update():
        cursor.after = min(cursor.after, left.after)
        for site, last in left.printed.items():
            cursor.printed[site] = max(last, cursor.printed.get(site, 0))
        left.delete()
    cursor.save()
    return cursor


def _newest_id() -> int:
    return Finding.objects.order_by("pk").values_list("pk", flat=True).last() or 0
