"""The addresses that a crawl has met, the order in which it fetches them, and its notes.

All of it is saved as JSON between the crawl's slices.
"""

import heapq
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal

MOST_ADDRESSES = 300_000


@dataclass
class CrawlNotes:
    """Some are also kept for the next crawl, in `Schedule.notes`."""

    reached: str = ""  # where the start URL's redirects ended
    home: str = ""  # where its permanent redirects ended
    borrowed: bool = False  # a temporary redirect led on from there
    former: str = ""  # the folder that the site has moved from
    from_feed: bool = False
    has_other_steps: bool = False  # than those that gave the stored start page
    stage: int = 0
    searched: int = 0
    too_deep: bool = False
    too_many_sitemaps: bool = False
    avoided: list[str] = field(default_factory=list)  # the first links that may change the account
    matched: dict[str, list[str]] = field(default_factory=dict)
    changed: list[str] = field(default_factory=list)
    deepest: dict[str, str] = field(default_factory=dict)  # the furthest page on a topic's paths
    barren: dict[str, int] = field(default_factory=dict)  # for each trap, useless pages in a row
    family_content: dict[str, list[int]] = field(default_factory=dict)
    sitemaps: dict[str, Any] = field(default_factory=dict)
    drawing: dict[str, Any] = field(default_factory=dict)  # kept by DrawingMemory


class Reason(IntEnum):
    """Why an address is fetched. A better reason goes first."""

    PATH = 0  # a known path leads on here
    LIKELY = 1  # a new link that looks like a step of one
    REMEMBERED = 2  # it matched before, though no path led to it this time
    NEW = 3
    UNREAD = 4  # not new at the site, but never read by us
    SEARCH = 5  # the paths failed, and it looks promising
    ROTATION = 6  # it was seen longest ago


@dataclass(slots=True)
class Visit:
    url: str
    depth: int
    state: Literal["waiting", "flying", "read", "missing", "failed"] = "waiting"
    kind: Literal["page", "feed", "sitemap", "lead", "record"] = "page"
    reason: int = Reason.ROTATION
    score: float = 0
    backlog: bool = False
    stamp: str = ""  # its date in a sitemap or feed
    places: tuple[int, ...] = ()  # where it stands on known paths
    trap: str = ""  # its family, if only pages that may be a trap link to it
    nesting: int = 0  # how many frames or refreshes deep it holds another page's content
    listed: bool = False  # an item of the start page links to it
    guessed: bool = False  # a sitemap that the site has not named
    in_menu: bool = False  # its link stands in a menu or footer
    linked_since: float = 0  # as in PageCopy


class Frontier:
    def __init__(self) -> None:
        self.visits: dict[str, Visit] = {}
        self.taken = 0
        self._heap: list[tuple[int, float, int, str]] = []
        self._pushed = 0
        self._queued: set[str] = set()
        self._flying: Counter[int] = Counter()

    @property
    def waiting(self) -> int:
        return len(self._queued)

    @property
    def flying(self) -> int:
        return self._flying.total()

    def meet(self, url: str, depth: int) -> Visit:
        visit = self.visits.get(url)
        if visit is None:
            visit = self.visits[url] = Visit(url, depth)
        return visit

    def push(self, visit: Visit, reason: Reason, score: float = 0) -> None:
        """An address may be queued for several reasons, and is fetched for the best that holds."""
        if visit.state == "waiting":
            self._pushed += 1
            self._queued.add(visit.url)
            heapq.heappush(self._heap, (reason, -score, self._pushed, visit.url))

    def take(
        self, wanted: Callable[[Visit, Reason], bool], window: Callable[[Reason], int]
    ) -> Visit | None:
        while self._heap:
            number, cost, _, url = self._heap[0]
            visit, reason = self.visits[url], Reason(number)
            if visit.state == "waiting" and wanted(visit, reason):
                # A page on a path may lead further along it, and that must not queue behind others.
                held = any(self._flying[better] for better in range(min(reason, Reason.NEW)))
                if held or self.flying >= window(reason):
                    return None
                visit.state, visit.reason, visit.score = "flying", number, -cost
                self._flying[reason] += 1
                self.taken += 1
                heapq.heappop(self._heap)
                self._queued.discard(url)
                return visit
            heapq.heappop(self._heap)
            self._queued.discard(url)
        return None

    def land(self, visit: Visit, state: Literal["waiting", "read", "missing", "failed"]) -> None:
        if visit.state == "flying":
            self._flying[visit.reason] -= 1
        visit.state = state

    def forget(self, visit: Visit) -> None:
        """Take back one that has landed, as if it had never been met."""
        del self.visits[visit.url]
        self.taken -= 1

    def dump(self) -> dict[str, Any]:
        """Requests in flight are saved as waiting, so that they are sent again after a crash."""
        flying = [visit for visit in self.visits.values() if visit.state == "flying"]
        again = [(visit.reason, -visit.score, 0, visit.url) for visit in flying]
        return {
            "visits": [
                [getattr(each, name) for name in Visit.__slots__] for each in self.visits.values()
            ],
            "heap": [
                *again,
                *(each for each in self._heap if self.visits[each[3]].state == "waiting"),
            ],
            "counts": [self.taken - len(flying), self._pushed],
        }

    @classmethod
    def load(cls, dumped: dict[str, Any]) -> "Frontier":
        frontier = cls()
        for row in dumped["visits"]:
            visit = frontier.visits[row[0]] = Visit(*row)
            visit.places = tuple(visit.places)
            if visit.state == "flying":
                visit.state = "waiting"
        frontier._heap = sorted(tuple(entry) for entry in dumped["heap"])
        frontier._queued = {entry[3] for entry in frontier._heap}
        frontier.taken, frontier._pushed = dumped["counts"]
        return frontier
