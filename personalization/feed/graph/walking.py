"""Breadth first, with the neighbours taken in turn so that one hub cannot fill the picture."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def walk(
    seeds: Iterable[T], neighbours: Callable[[T], Iterable[T]], hops: int, most: int
) -> tuple[list[T], bool]:
    """The nearest nodes, nearest first, and whether more lay within that many hops."""
    frontier = list(dict.fromkeys(seeds))
    if len(frontier) > most:
        return frontier[:most], True
    found = dict.fromkeys(frontier)
    for _ in range(hops):
        fresh = [(near for near in neighbours(node) if near not in found) for node in frontier]
        frontier = []
        for node in in_turn(fresh):
            if len(found) == most:
                return list(found), True
            found[node] = None
            frontier.append(node)
    return list(found), False


def in_turn(streams: Iterable[Iterable[T]]) -> Iterator[T]:
    waiting = deque(map(iter, streams))
    while waiting:
        stream = waiting.popleft()
        for item in stream:
            yield item
            waiting.append(stream)
            break
