"""When a site is checked again, and how crawling time is divided among users.

A site's interval halves when it changed and grows by half when it did not, so it settles where
about one check in three finds something. Time is shared by weighted fair queuing: the next
slice goes to the user who lately got the least for their quota.
"""

import heapq
import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

CYCLE_SECONDS = 300.0
SHORTEST_SLICE, LONGEST_SLICE = 10.0, 60.0
HALF_LIFE = timedelta(minutes=10)
FIRST_RETRY = timedelta(minutes=2)
# A slow site gets at most this share of one worker.
_DUTY = 0.25
_SPREAD = 0.2


class Account(NamedTuple):
    weight: int = 1
    spent: float = 0  # seconds, fading by HALF_LIFE


def next_interval(
    interval: timedelta, shortest: timedelta, longest: timedelta, *, changed: bool, took: timedelta
) -> timedelta:
    adapted = interval / 2 if changed else interval * 1.5
    return _bounded(adapted, shortest, longest, took)


def staggered(
    interval: timedelta, shortest: timedelta, longest: timedelta, *, took: timedelta
) -> timedelta:
    """Sites that were added together would otherwise be due together for good, in waves."""
    spread = interval * _SPREAD
    least = _bounded(interval - spread, shortest, longest, took)
    return least + min(spread, longest - least) * random.random()


def _bounded(
    wait: timedelta, shortest: timedelta, longest: timedelta, took: timedelta
) -> timedelta:
    return min(max(wait, shortest, took / _DUTY), longest)


def retry_delay(failures: int, shortest: timedelta, longest: timedelta) -> timedelta:
    doubled: timedelta = min(FIRST_RETRY, shortest) * 2 ** min(failures - 1, 20)
    return min(doubled, longest)


def faded(spent: float, age: timedelta) -> float:
    return float(spent * 0.5 ** max(age / HALF_LIFE, 0))


def slices(
    due: Mapping[int, Sequence[int]], accounts: Mapping[int, Account], count: int
) -> list[tuple[int, float]]:
    """The next sources, each with its seconds. `due` has their users, longest due first."""
    waiting = defaultdict(list)
    for source, users in reversed(list(due.items())):
        for user in users:
            waiting[user].append(source)
    sites = Counter({user: len(sources) for user, sources in waiting.items()})
    weights = {user: max(accounts.get(user, Account()).weight, 1) for user in waiting}
    unit = CYCLE_SECONDS / max(sum(weights.values()), 1)
    turns = sorted((accounts.get(user, Account()).spent / weights[user], user) for user in waiting)
    chosen: dict[int, float] = {}
    while turns and len(chosen) < count:
        used, user = heapq.heappop(turns)
        source = waiting[user].pop()
        if source not in chosen:
            share = sum(unit * weights[each] / sites[each] for each in due[source])
            chosen[source] = min(max(share, SHORTEST_SLICE), LONGEST_SLICE)
            used += chosen[source] / weights[user]
        if waiting[user]:
            heapq.heappush(turns, (used, user))
    return list(chosen.items())
