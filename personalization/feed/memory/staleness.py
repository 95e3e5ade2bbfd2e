"""The order of forgetting: staleness = age / worth, the stalest first.

A finding is worth 1 + 9 * relevance, so one that the reader would check lasts ten times as long.
"""

import heapq
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import NamedTuple

MOST_WORTH = 10.0
# How far ahead of the oldest item a staler one is looked for.
WINDOW = 20_000


class Item(NamedTuple):
    rank: float  # the lowest goes first
    kind: str
    id: int
    size: int  # a guess at the bytes that forgetting it frees


def item(kind: str, pk: int, size: int, age: timedelta, worth: float = 1) -> Item:
    # A day is added so that, among things of one crawl, worth decides and not seconds.
    return Item(-(max(age, timedelta(0)) / timedelta(days=1) + 1) / worth, kind, pk, size)


def worth_of_finding(relevance: float, *, read: bool, removed: bool) -> float:
    """A removed finding is the example of what the reader does not want."""
    if removed:
        return MOST_WORTH
    return (1 + (MOST_WORTH - 1) * relevance) * (0.5 if read else 1)


def stalest_first(*kinds: Iterable[Item], window: int = WINDOW) -> Iterator[Item]:
    """Each kind comes roughly oldest first, and is read only as far as is needed."""
    return iter(heapq.merge(*(_sorted_within(items, window) for items in kinds)))


def _sorted_within(items: Iterable[Item], window: int) -> Iterator[Item]:
    heap: list[Item] = []
    for each in items:
        heapq.heappush(heap, each)
        if len(heap) > window:
            yield heapq.heappop(heap)
    yield from sorted(heap)
