"""Fetching a pasted address as its crawl would. A user's last page is kept for a few minutes."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar, cast

from django.core.cache import cache

from aigents_lib.errors import BadInputError, WorkFailedError
from aigents_lib.hashing import hash_of
from aigents_lib.users import User
from crawling.download.outcomes import LoadFailure
from crawling.leads.access import (
    credentials_for,
    may_draw,
    proxy_credentials,
    renders,
    typed_credentials,
)
from crawling.models import Site
from crawling.net.messages import Credentials, Request, Response
from crawling.net.urlnorm import origin_of
from crawling.regions.extractor import extractor_for, read_with
from crawling.regions.models import Region, Role
from crawling.sites import site_at
from crawling.translators.sitemaps import read_sitemap
from search.documents import Document

if TYPE_CHECKING:
    from crawling.download.loader import LoadOptions
    from crawling.regions.picks import Pick

T = TypeVar("T")

KEPT_SECONDS = 600
# The names of the regions that corrections make.
CORRECTIONS = {Role.PRICE.value: "Price", Role.RECORDS.value: "List"}
_PARTS = ("page", "feed", "markup", "picks", "sitemap")
_SITEMAP_SECONDS, _SITEMAP_BYTES = 3, 8 * 2**20
_TURN_SECONDS = 10

# Slow sites must not hold all of the web server's threads.
_fetching = threading.BoundedSemaphore(4)


@dataclass(frozen=True)
class Entry:
    """What it takes to get at the page."""

    proxy: str = field(default="", repr=False)
    cookies: str = field(default="", repr=False)
    name: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    draw: bool = False
    feed_reader: bool = False

    @property
    def basic(self) -> tuple[str, str] | None:
        return (self.name, self.password) if self.name or self.password else None


class PageReader:
    def __init__(self, user: User, url: str, entry: Entry) -> None:
        self.user, self.url, self.entry = user, url, entry
        self._signature = hash_of(url, *vars(entry).values())

    @cached_property
    def site(self) -> Site | None:
        return site_at(self.user, self.url)

    @cached_property
    def credentials(self) -> Credentials | None:
        """Those of another site on the host do not count: a crawl of this one would lack them."""
        stored = credentials_for(self.site.source) if self.site else None
        entry = self.entry
        known = stored or proxy_credentials(self.user, self.url)
        return typed_credentials(self.url, known, entry.cookies, entry.basic, entry.proxy)

    def forget(self) -> None:
        cache.delete_many([self._key(part) for part in _PARTS])

    def page(self) -> Document | LoadFailure:
        def read() -> Document | LoadFailure:
            extractor = extractor_for(self.site.source) if self.site else None
            refine = extractor.apply if extractor else None
            return self._read(self.url, replace(self._options, refine=refine))

        return self._kept("page", read)

    def feed(self, url: str) -> Document | LoadFailure:
        from crawling.download.loader import LoadOptions

        page = self._kept("feed", lambda: self._read(url, LoadOptions(browser=False)))
        is_feed = isinstance(page, LoadFailure) or page.kind == "feed"
        return page if is_feed else LoadFailure(f"{url} is announced as a feed, but is none.")

    def picks(self, language: str) -> "list[Pick]":
        from crawling.regions.picks import picks_on
        from crawling.regions.sandbox import capped, markup_of

        response = self._response()

        def find() -> "list[Pick]":
            markup = markup_of(response.body, response.url, response.content_type)
            return capped(picks_on, markup, response.url, language, name=response.url)

        return self._kept("picks", find)

    def corrected(self, pick: "Pick") -> Document | LoadFailure:
        """The page with this pick in the place of any earlier one."""
        from crawling.download.loader import read_document

        response = self._response()
        if isinstance(whole := read_document(response), LoadFailure):
            return whole
        own = self.site.regions.order_by("pk") if self.site else ()
        regions = [each for each in own if not is_correction(each)]
        picked = Region(role=pick["role"], path=pick["path"], fields=pick["fields"])
        return read_with(response, whole, [*regions, picked])

    def sitemap(self) -> list[str]:
        """The pages in the site's usual sitemap, if it comes quickly."""
        from crawling.net.fetcher import fetch_now

        def read() -> list[str]:
            url = f"{origin_of(self.url)}/sitemap.xml"
            request = Request(url, max_bytes=_SITEMAP_BYTES, max_seconds=_SITEMAP_SECONDS)
            try:
                sitemap = read_sitemap(fetch_now(request, self.credentials).body, url)
            except (BadInputError, WorkFailedError):
                return []
            return [address for address, _ in sitemap.pages]

        return self._kept("sitemap", read)

    @property
    def _options(self) -> "LoadOptions":
        from crawling.download.loader import LoadOptions

        source = self.site.source if self.site else None
        return LoadOptions(
            render=self.entry.draw or bool(source and renders(source)),
            browser=self.entry.draw or source is None or may_draw(source),
            lacks_matches=lambda page: not page.items,
        )

    def _read(self, url: str, options: "LoadOptions") -> Document | LoadFailure:
        from crawling.download.lookup import read_pages

        [page] = read_pages([url], options, self.credentials)
        return page

    def _response(self) -> Response:
        from crawling.download.loader import fetch_page

        return self._kept("markup", lambda: fetch_page(self.url, self.credentials, self._options))

    def _kept(self, part: str, fetch: Callable[[], T]) -> T:
        signature, value = cache.get(self._key(part), (None, None))
        if signature == self._signature:
            return cast("T", value)
        if not _fetching.acquire(timeout=_TURN_SECONDS):
            raise WorkFailedError("Too many pages are being looked at. Try again in a moment.")
        try:
            fetched = fetch()
        finally:
            _fetching.release()
        if not isinstance(fetched, LoadFailure):
            cache.set(self._key(part), (self._signature, fetched), KEPT_SECONDS)
        return fetched

    def _key(self, part: str) -> str:
        return f"choices:{self.user.pk}:{part}"


def is_correction(region: Region) -> bool:
    return CORRECTIONS.get(region.role) == region.name
