"""A site's stored pages as a graph of links, loaded only as far as it is walked."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from sys import intern

from aigents_lib.prepared import fetch
from crawling.paths.routes import RouteLink, best_hops, layers
from search.codec import unpack_addresses, unpack_links
from search.documents import Link
from search.models import Page

_MOST_MOVES = 5
_MOVES = Page.objects.exclude(moved_to="").values_list("url", "moved_to")
_IDS = Page.objects.readable().values_list("url", "pk")
_LINKS = Page.objects.values_list("url", "links")
_READABLE_LINKS = Page.objects.readable().values_list("url", "links")


class LinkGraph:
    def __init__(self, source_id: int, start: str, locate: Callable[[str], str | None]) -> None:
        """`locate` gives a link's address as the site's pages are stored, or None if it leaves."""
        self._source, self._locate = source_id, locate
        self._moved = dict(fetch(_MOVES, source=source_id))
        self._ids = dict(fetch(_IDS, source=source_id))
        self._targets: dict[str, tuple[str, ...]] = {}
        self.start = self.resolve(start)
        self.hops_of = lru_cache(maxsize=256)(self._hops_of)

    def __contains__(self, url: str) -> bool:
        return url in self._ids

    def resolve(self, url: str) -> str:
        for _ in range(_MOST_MOVES):
            url = self._moved.get(url, url)
        return url

    def targets_of(self, url: str) -> tuple[str, ...]:
        if url not in self._targets:
            self._load_around(url)
        return self._targets[url]

    def depths(self) -> Iterator[tuple[int, list[str]]]:
        return enumerate(layers(self.start, self.targets_of))

    def _hops_of(self, url: str) -> dict[str, RouteLink]:
        """By the page that each link ends at; a hop keeps the address that the link names."""
        blob = dict(fetch(_LINKS, source=self._source, url=url)).get(url)
        links = [
            Link(located, link.text)
            for link in unpack_links(blob or b"")
            if (located := self._locate(link.url))
        ]
        return {self.resolve(address): hop for address, hop in best_hops(links).items()}

    def _load_around(self, url: str) -> None:
        """Pages stored together are mostly walked together, so one query brings its neighbours."""
        self._targets[url] = ()
        if url not in self._ids:
            return
        first = self._ids[url] // 256 * 256
        rows = fetch(_READABLE_LINKS, source=self._source, pk__gte=first, pk__lt=first + 256)
        for page, blob in rows:
            located = map(self._locate, unpack_addresses(blob))
            ends = {self.resolve(each) if each in self._moved else each for each in located if each}
            self._targets[page] = tuple(sorted(intern(end) for end in ends if end in self._ids))
