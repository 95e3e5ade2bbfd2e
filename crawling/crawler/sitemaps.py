"""The sitemap stage of a crawl: pages that no link names, and pages said to have changed."""

import time
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from crawling.crawler import retries
from crawling.crawler.frontier import Reason, Visit
from crawling.crawler.planner import CrawlPlanner
from crawling.download.session import DownloadSession
from crawling.net.fetcher import Fetcher
from crawling.net.messages import FetchError, Request
from crawling.translators import TranslationError, limits
from crawling.translators.sitemaps import NO_SITEMAP, Sitemap, read_sitemap

MOST_SITEMAPS = 2000
_DEAD = (404, 410)


class FetchedSitemap(NamedTuple):
    sitemap: Sitemap | None  # None if it has not changed
    etag: str
    last_modified: str


class Sitemaps:
    def __init__(
        self, planner: CrawlPlanner, remembered: Mapping[str, Any], stamps: dict[str, str]
    ) -> None:
        """`remembered` is what the last crawl noted of each sitemap.

        `stamps` gets the dates of pages whose stored copy is already that recent.
        """
        self._planner = planner
        self._remembered = remembered
        self._noted = planner.notes.sitemaps
        self._stamps = stamps

    async def begin(self, fetcher: Fetcher) -> None:
        config, scope = self._planner.config, self._planner.bounds.scope
        if config.depth == 0 or self._planner.notes.from_feed:
            return
        try:
            named = await fetcher.sitemaps(scope.origin + "/")
        except FetchError:
            named = []
        usual = [] if named else [f"{scope.origin}/sitemap.xml"]
        own = f"{scope.folder}sitemap.xml"
        if config.full or config.first or own in self._remembered:
            usual.append(own)
        self._queue((url, "") for url in named)
        self._queue(((url, "") for url in usual), guessed=True)

    async def read(self, session: DownloadSession[Any, Any], visit: Visit) -> FetchedSitemap | str:
        """A string says why it cannot be read, and is empty if the site has no such sitemap."""
        url, before = visit.url, self._remembered.get(visit.url, {})
        etag, date = before.get("etag", ""), before.get("last_modified", "")
        try:
            request = Request(
                url,
                etag=etag,
                last_modified=date,
                max_bytes=limits.SITEMAP_BYTES,
                waits_for_room=True,
            )
            response, sitemap = await session.fetcher.fetch(request), None
            if response.status != 304:
                sitemap = await session.on_thread(read_sitemap, response.body, response.url)
        except FetchError as error:
            # For a file that they lack, many servers answer 403 or their home page.
            is_closed = error.kind == "status" and (error.status or 0) < 500
            is_absent = error.status in _DEAD or (is_closed and not before)
            return "" if error.kind == "robots" or (visit.guessed and is_absent) else str(error)
        except TranslationError as error:
            return "" if error.cause == NO_SITEMAP and visit.guessed else str(error)
        return FetchedSitemap(sitemap, response.etag, response.last_modified)

    def take(self, visit: Visit, fetched: FetchedSitemap | str) -> None:
        self._planner.frontier.land(visit, "missing")
        if isinstance(fetched, str):
            if fetched:
                checks = self._remembered.get(visit.url, {}).get("checks", 0) + 1
                self._noted[visit.url] = {"error": fetched, "checks": checks, "at": time.time()}
            return
        if fetched.sitemap is None:
            before = self._remembered[visit.url]
            children, cut = before["children"], before.get("cut", False)
        else:
            children = [(url, _stamp(date)) for url, date in fetched.sitemap.sitemaps]
            cut = fetched.sitemap.is_cut
            self._take_pages(fetched.sitemap.pages)
        self._noted[visit.url] = {
            "etag": fetched.etag,
            "last_modified": fetched.last_modified,
            "stamp": visit.stamp,
            "children": children[:MOST_SITEMAPS],
            "cut": cut,
        }
        self._queue(children)

    def _queue(self, sitemaps: Iterable[tuple[str, str]], *, guessed: bool = False) -> None:
        frontier = self._planner.frontier
        room = MOST_SITEMAPS - sum(each.kind == "sitemap" for each in frontier.visits.values())
        for url, stamp in sitemaps:
            before = self._remembered.get(url, {})
            if url in frontier.visits or url in self._noted:
                continue
            # A date without a time cannot tell of a second change on that day.
            if stamp and stamp == before.get("stamp") and "T00:00:00" not in stamp:
                self._noted[url] = before
                self._queue(before["children"])
            elif _is_resting(before):
                self._noted[url] = before | {"checks": before["checks"] + 1}
            elif room <= 0:
                self._planner.notes.too_many_sitemaps = True
            else:
                visit, room = frontier.meet(url, 0), room - 1
                visit.kind, visit.stamp, visit.guessed = "sitemap", stamp, guessed
                frontier.push(visit, Reason.NEW)

    def _take_pages(self, listed: Iterable[tuple[str, datetime | None]]) -> None:
        planner, config = self._planner, self._planner.config
        changed = []
        for address, date in listed:
            url, stamp = planner.bounds.admits(address), _stamp(date)
            if url is None:
                continue
            page, visit = config.known.get(url), planner.frontier.visits.get(url)
            if visit and visit.state == "read":
                if stamp != (page.stamp if page else ""):
                    self._stamps[url] = stamp
            elif page is None or page.checked_at is None:
                # A sitemap does not tell how many links away a page is.
                if config.depth is None:
                    planner.follower.take_from_sitemap(url, stamp)
            elif date and stamp != page.stamp:
                if page.stamp or date > page.checked_at:
                    changed.append((stamp, url))
                else:
                    self._stamps[url] = stamp
        # Some sites stamp every page with the time of the request.
        credible = len(changed) <= len(config.known) // 2
        for stamp, url in sorted(changed, reverse=True)[: None if credible else config.budget]:
            planner.follower.listed(url, 1, stamp, changed=True)


def _is_resting(noted: Mapping[str, Any]) -> bool:
    if "checks" not in noted:
        return False
    return not retries.is_due(noted["checks"], datetime.fromtimestamp(noted["at"], UTC))


def _stamp(date: datetime | None) -> str:
    return date.isoformat() if date else ""
