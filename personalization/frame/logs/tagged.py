"""Tells which of a log's visits the tag has already recorded.

The two never see quite the same visit. The log misses Back and cached pages, and the tag misses
pages without it and starts anew in each tab. So a visit and a session are paired if, at the same
time, they share most of the shorter one's pages. The closest pairs are made first, and a session
stands for only one visit at any moment, so visitors who read the same pages together stay apart.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from heapq import nsmallest
from statistics import median_low
from typing import NamedTuple

from personalization.frame.logs.visits import PastVisit
from personalization.frame.paths import loose

# Between a request and the tag's report of it, once the clocks' difference is taken off.
DELAY = 30
# What that delay usually stays under.
_PROMPT = 5
# The most that the two clocks may differ by.
SKEW = 300
_SLOT = 60
_CANDIDATES = 16
# As a delay in seconds: how much it counts against a pair that its pages differ.
_UNLIKE = 10


class TagSession(NamedTuple):
    id: int
    start: int
    end: int
    paths: Sequence[str]


@dataclass(frozen=True)
class _Pair:
    visit: int
    session: TagSession
    views: frozenset[int]  # the positions in the visit that the session accounts for
    pages: frozenset[tuple[str, str]]
    span: tuple[int, int]
    starts_together: bool
    rank: tuple[int, float]


class TagMatcher:
    """Takes a log in batches, and remembers which sessions are accounted for."""

    def __init__(self) -> None:
        self._paired: defaultdict[int, list[_Pair]] = defaultdict(list)
        self._skew = 0

    def unrecorded(
        self, visits: Sequence[PastVisit], sessions: Sequence[TagSession]
    ) -> list[PastVisit]:
        if differences := _clock_differences(visits, sessions):
            self._skew = median_low(differences)
        sessions = [
            s._replace(start=s.start - self._skew, end=s.end - self._skew) for s in sessions
        ]
        covered: defaultdict[int, set[int]] = defaultdict(set)
        known = set()
        for pair in sorted(_pairs(visits, sessions), key=lambda pair: pair.rank):
            if pair.views <= covered[pair.visit] or not self._is_free(pair, visits[pair.visit]):
                continue
            self._paired[pair.session.id].append(pair)
            covered[pair.visit] |= pair.views
            if pair.starts_together or 2 * len(covered[pair.visit]) >= len(
                visits[pair.visit].paths
            ):
                known.add(pair.visit)
        return [visit for number, visit in enumerate(visits) if number not in known]

    def _is_free(self, pair: _Pair, visit: PastVisit) -> bool:
        """A session spans several visits if the visitor's address changed on the way."""
        others, (first, last) = self._paired[pair.session.id], pair.span
        ends = (
            (pair.session.start, pair.session.paths[0]),
            (pair.session.end, pair.session.paths[-1]),
        )
        is_an_end = any(
            abs(time - first) <= _PROMPT and _page(path) in pair.pages for time, path in ends
        )
        return not others or (
            len(pair.views) == len(visit.paths)
            and (len(pair.pages) > 1 or is_an_end)
            and not any(first <= other.span[1] and other.span[0] <= last for other in others)
            and bool(pair.pages.difference(*(other.pages for other in others)))
        )


@lru_cache(maxsize=1 << 15)
def _page(path: str) -> tuple[str, str]:
    file, _, query = loose(path).partition("?")
    return file, query


def _same_page(one: str, other: str) -> bool:
    """A page's script may add a query to its address, or take it off."""
    (file, query), (other_file, other_query) = _page(one), _page(other)
    return file == other_file and (query == other_query or not (query and other_query))


def _clock_differences(visits: Iterable[PastVisit], sessions: Iterable[TagSession]) -> list[int]:
    """From the visits that begin with the same two pages as a session."""
    starts = defaultdict(list)
    for session in sessions:
        if session.paths[1:]:
            starts[*map(_page, session.paths[:2])].append(session.start)
    nearest = (
        min((start - visit.start for start in alike), key=abs)
        for visit in visits
        if (alike := starts.get(tuple(map(_page, visit.paths[:2]))))
    )
    return [difference for difference in nearest if abs(difference) <= SKEW]


def _pairs(visits: Sequence[PastVisit], sessions: Sequence[TagSession]) -> Iterable[_Pair]:
    logged = {_page(path)[0] for visit in visits for path in visit.paths}
    reading = defaultdict(list)
    for number, session in enumerate(sessions):
        slots = range((session.start - DELAY) // _SLOT, (session.end + DELAY) // _SLOT + 1)
        for file in logged.intersection(_page(path)[0] for path in session.paths):
            for slot in slots:
                reading[file, slot].append(number)
    for number, visit in enumerate(visits):
        shared: Counter[int] = Counter()
        for path, time in zip(visit.paths, visit.times, strict=True):
            shared.update(reading.get((_page(path)[0], time // _SLOT), ()))
        likely = ((-n, abs(sessions[at].start - visit.start), at) for at, n in shared.items())
        for *_, at in nsmallest(_CANDIDATES + len(visit.paths), likely):
            if pair := _pair(number, visit, sessions[at]):
                yield pair


def _pair(number: int, visit: PastVisit, session: TagSession) -> _Pair | None:
    read = set(session.paths)
    during = [
        at
        for at, time in enumerate(visit.times)
        if session.start - DELAY <= time <= session.end + DELAY
    ]
    views = [at for at in during if any(_same_page(visit.paths[at], path) for path in read)]
    shared = {_page(visit.paths[at]) for at in views}
    logged = {_page(visit.paths[at]) for at in during}
    if 2 * len(shared) <= min(len(logged), len(read)):
        return None
    delay = abs(visit.times[views[0]] - session.start)
    # All they share is the page at which the session began, and it was asked for much later.
    later = session.paths[1:]
    at_first_only = later and not any(_same_page(visit.paths[v], p) for v in views for p in later)
    if at_first_only and delay > DELAY:
        return None
    unlike = 1 - len(shared) / len({*map(_page, visit.paths), *map(_page, read)})
    return _Pair(
        number,
        session,
        frozenset(views),
        frozenset(shared),
        (visit.times[views[0]], visit.times[views[-1]]),
        abs(visit.start - session.start) <= DELAY,
        (-len(shared), delay + _UNLIKE * unlike),
    )
