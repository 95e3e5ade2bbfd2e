"""The pages that one search may see, as arrays. Every statistic of ranking is taken from these
alone, so no score tells anything of a page outside them.
"""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from django.db.models import Count
from numpy.typing import NDArray

from search.index.models import SourceIndex
from search.index.postings import rows
from search.models import Page, Source
from search.text.stopwords import STOP_WORDS

Places = NDArray[np.int64]

_ENTRY = np.dtype([("key", "i8"), ("page", "i8"), ("source", "i8"), ("length", "f4")])
_MAX_CACHED_SOURCES = 5000


class _Listing(NamedTuple):
    stamp: int
    entries: NDArray[np.void]
    languages: Counter[str]


_listings: dict[int, _Listing] = {}
_lock = threading.Lock()


@dataclass(frozen=True, eq=False)
class Corpus:
    """A page's *place* is its position in each of these arrays, which are in order of key."""

    source_ids: list[int]
    languages: Counter[str]
    keys: Places
    page_ids: Places
    sources: Places
    lengths: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.keys)

    def locate(self, keys: Places) -> tuple[Places, NDArray[np.bool_]]:
        """The places of those keys that are here, and which of the keys they are."""
        places = np.searchsorted(self.keys, keys)
        here = places < len(self)
        here[here] = self.keys[places[here]] == keys[here]
        return places[here], here

    def only(self, page_ids: Iterable[int]) -> "Corpus":
        kept = np.isin(self.page_ids, np.fromiter(page_ids, np.int64))
        share = Counter({name: round(n * kept.mean()) for name, n in self.languages.items()})
        keys, ids, sources = self.keys[kept], self.page_ids[kept], self.sources[kept]
        return Corpus(self.source_ids, share, keys, ids, sources, self.lengths[kept])

    @cached_property
    def addresses(self) -> Places | None:
        """A number for each page, equal for the copies of one address. None if there are none."""
        twins = _twins(self.source_ids) if len(self.source_ids) > 1 else {}
        return np.array([twins.get(pk, pk) for pk in self.page_ids.tolist()]) if twins else None

    @property
    def stop_words(self) -> frozenset[str]:
        """Of English and each main language: one German page does not make "die" a stop word."""
        main = [language for language, pages in self.languages.items() if pages * 5 >= len(self)]
        return STOP_WORDS["en"].union(*(STOP_WORDS.get(language, ()) for language in main))


def corpus_of(source_ids: Iterable[int]) -> Corpus:
    indexes = SourceIndex.objects.filter(pk__in=list(source_ids))
    return _merged(tuple(sorted(indexes.values_list("pk", "stamp"))))


@lru_cache(maxsize=4)
def _merged(stamps: tuple[tuple[int, int], ...]) -> Corpus:
    listings = [_listing(source_id, stamp) for source_id, stamp in stamps]
    entries = np.concatenate([np.zeros(0, _ENTRY), *(listing.entries for listing in listings)])
    order = np.argsort(entries["key"], kind="stable") if len(listings) > 1 else slice(None)
    languages = sum((listing.languages for listing in listings), Counter[str]())
    columns = (np.ascontiguousarray(entries[name][order]) for name in _ENTRY.names or ())
    return Corpus([source_id for source_id, _ in stamps], languages, *columns)


def _twins(source_ids: list[int]) -> dict[int, int]:
    """For a page that several sources hold, the id of its first copy. They share their host."""
    by_host = defaultdict(list)
    for pk, url in Source.objects.filter(pk__in=source_ids).values_list("pk", "url"):
        by_host[url.partition("//")[2].partition("/")[0].removeprefix("www.")].append(pk)
    pages = Page.objects.filter(
        source__in=[pk for ids in by_host.values() if ids[1:] for pk in ids]
    )
    shared = pages.values("url").annotate(copies=Count("pk")).filter(copies__gt=1).values("url")
    first: dict[str, int] = {}
    copies = pages.filter(url__in=shared).values_list("pk", "url")
    return {pk: first.setdefault(url, pk) for pk, url in copies}


def _listing(source_id: int, stamp: int) -> _Listing:
    listing = _listings.get(source_id)
    if listing and listing.stamp == stamp:
        return listing
    found = rows(
        "SELECT id, page_id, source_id, length, language FROM index_entry "
        "WHERE source_id = %s ORDER BY id",
        [source_id],
    )
    entries = np.fromiter((row[:-1] for row in found), _ENTRY, len(found))
    listing = _Listing(stamp, entries, Counter(row[-1] for row in found))
    with _lock:
        _listings[source_id] = listing
        if len(_listings) > _MAX_CACHED_SOURCES:
            del _listings[next(iter(_listings))]
    return listing
