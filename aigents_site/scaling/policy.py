"""The scaler's three steps: a target, the part of it that the machine grants, each queue's share.

The model sets the number of engines, and any other job wants a process of its own.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

# The target falls once less than this share of it has been wanted for a whole cool-down.
LOW_MARK = 0.5
FALL_COOL_DOWN = 10.0
# Jobs want a core in bursts. To keep c cores busy, c + CROWDING·√c must want one on average.
CROWDING = 3
# What a busy engine takes, with its translators.
ENGINE_CORES = 2
PROCESS_BYTES = 100 * 2**20
MEMORY_LEFT_FREE = 0.15
CONNECTIONS_LEFT_FREE = 20


def most_engines(cores: float, *, one_writer: bool = False) -> int:
    """On a store with `one_writer`, as SQLite is, more engines would only queue for its lock."""
    return 1 if one_writer else max(int(cores / ENGINE_CORES), 1)


class Need(NamedTuple):
    running: int = 0
    waiting: int = 0

    @property
    def jobs(self) -> int:
        return self.running + self.waiting


@dataclass(frozen=True)
class Bounds:
    """The least and most slots of each queue. The least are guaranteed."""

    least: Mapping[str, int]
    most: Mapping[str, int]

    @classmethod
    def of(cls, queues: list[str], cores: float, engines: int, *, fixed: bool) -> Self:
        whole = math.ceil(cores)
        if fixed:
            least = most = {"crawl": engines, "fetch": 4, "translate": 2, "learn": 2, "deliver": 4}
        else:
            # Each inbox that the chat listens to holds a slot of `deliver`.
            least = {"crawl": 1, "fetch": 2, "translate": 1, "learn": 1, "deliver": 4}
            most = {
                "crawl": engines,
                "fetch": 16,
                "translate": max(whole, 2),
                "learn": max(whole // 2, 2),
                "deliver": 16,
            }
        return cls({name: least[name] for name in queues}, {name: most[name] for name in queues})

    @property
    def fixed(self) -> bool:
        return self.least == self.most

    def outgrown_by(self, running: Mapping[str, int]) -> bool:
        return any(running.get(queue, 0) >= least for queue, least in self.least.items())


@dataclass(frozen=True)
class Target:
    workers: int = 0
    raised_at: float = -math.inf
    needed_at: float = -math.inf  # when it was last wanted above the low mark

    def after(self, wanted: int, now: float) -> "Target":
        if wanted > self.workers:
            return Target(wanted, now, now)
        if wanted >= LOW_MARK * self.workers:
            return replace(self, needed_at=now)
        if now - self.needed_at >= FALL_COOL_DOWN:
            return replace(self, workers=wanted, needed_at=now)
        return self


class Capacity(NamedTuple):
    """What a machine has for a pool of `processes`."""

    processes: int
    free_memory: float
    total_memory: float
    cores: float  # those that other programs leave
    busy_share: float  # the share of its time in which a job wants a core or the database
    free_connections: float = math.inf
    nodes: int = 1  # all see the same free connections, and may take them at the same moment


class Grant(NamedTuple):
    workers: int
    limit: str = ""  # what is short, if it is not the whole target


def grant(target: int, capacity: Capacity) -> Grant:
    spare_memory = capacity.free_memory - MEMORY_LEFT_FREE * capacity.total_memory
    spare_connections = (capacity.free_connections - CONNECTIONS_LEFT_FREE) / capacity.nodes
    cores = max(capacity.cores, 1)
    limits = {
        "memory": capacity.processes + spare_memory / PROCESS_BYTES,
        "cpu": (cores + CROWDING * cores**0.5) / capacity.busy_share
        if capacity.busy_share
        else math.inf,
        "connections": capacity.processes + spare_connections,
    }
    limit, workers = min(limits.items(), key=lambda pair: pair[1])
    return Grant(target) if workers >= target else Grant(max(int(workers), 0), limit)


def share(granted: int, needs: Mapping[str, Need], bounds: Bounds) -> dict[str, int]:
    """Slots by the square root of each queue's jobs, so that a long queue crowds out no other."""
    slots = dict(bounds.least)
    left = granted - sum(min(slots[queue], needs[queue].jobs) for queue in slots)
    for _ in range(left):
        takers = [q for q in slots if slots[q] < min(needs[q].jobs, bounds.most[q])]
        if not takers:
            break
        slots[max(takers, key=lambda queue: needs[queue].jobs / (slots[queue] + 1) ** 2)] += 1
    return slots
