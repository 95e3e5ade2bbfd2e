"""Whether each pin leads to a page that can be offered, and how many pages an exclusion covers."""

import difflib
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from django.utils.text import Truncator

from aigents_lib.errors import BadInputError
from crawling.download.loader import is_refusal, read_document
from crawling.download.outcomes import is_unlisted
from crawling.net.fetcher import fetch_now
from crawling.net.messages import FetchError, Request
from crawling.net.urlnorm import origin_of
from crawling.translators import TranslationError, translate
from personalization.frame.models import Host
from personalization.frame.paths import PathIndex, exclusion, folder_of, loose, path_of
from search.documents import Document
from search.models import Page, PageQuerySet
from search.pages import PageCopy

# For asking the site about unknown pins while the owner waits. The crawl reads the rest.
ASKING_SECONDS = 5
RETURNING_SECONDS = 20


class PinState(NamedTuple):
    path: str
    state: str  # offered, waiting or not offered
    cause: str = ""


class ExclusionCover(NamedTuple):
    pattern: str
    pages: int
    hint: str = ""


class KnownPages:
    """A host's pages, as pins and exclusions are checked against them."""

    def __init__(self, host: Host, pages: PageQuerySet) -> None:
        self._host = host
        urls = list(pages.order_by("depth", "pk").values_list("url", flat=True))
        self._origin = origin_of(urls[0] if urls else host.url)
        self._paths = list(map(path_of, urls))
        self._index = PathIndex(self._paths)
        self._is_excluded = exclusion(host.excluded, path_of(host.url))
        sold_out = pages.filter(card__sold_out=True).values_list("url", flat=True)
        self._sold_out = set(map(path_of, sold_out))
        stored = Page.objects.filter(source__subscriptions=host.site_id)
        others = stored.exclude(pk__in=pages.values("pk")).exclude(checked_at=None)
        rows = others.values_list("url", "moved_to", "error") if host.pinned else ()
        self._lost = {loose(path_of(url)): (moved, error) for url, moved, error in rows}

    def pins(self) -> list[PinState]:
        return list(map(self._state, self._host.pinned))

    def exclusions(self) -> list[ExclusionCover]:
        home, covered = path_of(self._host.url), list(filter(self._is_excluded, self._paths))
        covers = []
        for pattern in self._host.excluded:
            count = sum(map(exclusion([pattern], home), covered))
            close = [] if count else difflib.get_close_matches(pattern, self._places, 1)
            hint = f"Did you mean {close[0]}?" if close else ""
            covers.append(ExclusionCover(pattern, count, hint))
        return covers

    def doubts(self) -> list[str]:
        """What to tell the owner on saving: the entries that have no effect now."""
        idle = [pin.path for pin in self.pins() if pin.state != "offered"]
        empty = [cover.pattern for cover in self.exclusions() if self._paths and not cover.pages]
        lists = {"Pins that are not offered now": idle, "Exclusions that cover no page": empty}
        return [
            f"{label} ({len(entries):,}): {Truncator(', '.join(entries)).chars(200)}"
            for label, entries in lists.items()
            if entries
        ]

    def admit(self, new: Collection[str], *, may_fetch: bool) -> dict[str, str]:
        """The page that each new pin leads to. Before the first crawl, none can be told unknown."""
        deadline, pages = time.monotonic() + ASKING_SECONDS, {}
        for typed in new:
            path = typed
            if may_fetch and self._paths and not self.has(path) and not self._obstacle(path):
                seconds = deadline - time.monotonic()
                path = self._ask(path, max(seconds, 2)) if seconds > 0 else path
            if cause := self._obstacle(path):
                moved = f" leads to {path}, which" if path != typed else ""
                raise BadInputError(f"Pinned: {typed}{moved} {cause}")
            pages[typed] = path
        return pages

    def returned(self, pins: Iterable[str]) -> list[PageCopy]:
        """The lost pages among these that answer again. A crawl retries only those with a link."""
        deadline, copies = time.monotonic() + RETURNING_SECONDS, []
        for url in self.addresses(p for p in pins if self._is_lost(p)):
            if time.monotonic() > deadline:
                break
            with suppress(FetchError):
                response = fetch_now(Request(url, max_seconds=ASKING_SECONDS))
                document = read_document(response)
                if response.url == url and isinstance(document, Document):
                    noindex = document.noindex or is_unlisted(response)
                    copies.append(PageCopy(url, replace(document, noindex=noindex), depth=1))
        return copies

    def has(self, path: str) -> bool:
        return self._index.find(path) is not None

    def addresses(self, paths: Iterable[str]) -> list[str]:
        return [self._origin + path for path in paths]

    @cached_property
    def _places(self) -> set[str]:
        """The pages, and the folders that hold them."""
        return {*self._paths, *map(folder_of, self.addresses(self._paths))}

    def _is_lost(self, path: str) -> bool:
        return loose(path) in self._lost and not (self.has(path) or self._obstacle(path))

    def _state(self, path: str) -> PinState:
        if cause := self._obstacle(path):
            return PinState(path, "not offered", f"It {cause}")
        if (page := self._index.find(path)) is not None:
            if self._paths[page] in self._sold_out:
                return PinState(path, "not offered", "It is sold out.")
            return PinState(path, "offered")
        if loose(path) not in self._lost:
            return PinState(path, "waiting", "It is offered once a crawl has read it.")
        moved_to, error = self._lost[loose(path)]
        if moved_to:
            return PinState(path, "not offered", f"It has moved to {moved_to}")
        cause = error or "It is no page that can be offered."
        return PinState(path, "not offered", f"{cause} {self._nearest(path)}".strip())

    def _obstacle(self, path: str) -> str:
        folder, page = folder_of(self._host.url), self._index.find(path)
        if page is None and not path.startswith(folder) and loose(path) != loose(folder):
            return f"is outside the host's folder, {folder}. {self._nearest(path)}".strip()
        if self._is_excluded(path if page is None else self._paths[page]):
            return "is excluded, and an exclusion overrules a pin."
        return ""

    def _ask(self, path: str, seconds: float) -> str:
        """No link may lead to it, so the site is asked. Returns the path after redirects."""
        try:
            response = fetch_now(Request(self._origin + path, max_seconds=seconds))
            translate(response.body, response.url, response.content_type)
        except (FetchError, TranslationError) as error:
            absent = isinstance(error, FetchError) and is_refusal(error)
            what = "is no page of the site" if absent else "is no known page, and cannot be read"
            message = f"Pinned: {path} {what}. {error} {self._nearest(path)}"
            raise BadInputError(message.strip()) from None
        if origin_of(response.url) not in {self._origin, *self._host.own_origins}:
            raise BadInputError(f"Pinned: {path} leads to another site, {origin_of(response.url)}.")
        return path_of(response.url)

    def _nearest(self, path: str) -> str:
        close = difflib.get_close_matches(path, self._paths, 1)
        return f"The nearest page is {close[0]}" if close else ""
