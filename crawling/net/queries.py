"""Database queries for code on an event loop, where Django allows none.

A query takes a list of arguments and gives a result for each, so that many can be asked at once.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from django.db import connections

from aigents_lib.isolation import failures_among

A = TypeVar("A")
R = TypeVar("R")
Query = Callable[[Sequence[A]], Sequence[R]]


class QueryThread:
    """For a loop that runs all the time: a thread with a connection of its own."""

    def __init__(self) -> None:
        self._thread: ThreadPoolExecutor | None = None

    async def ask(self, query: Query[A, R], argument: A) -> R:
        self._thread = self._thread or ThreadPoolExecutor(1, "queries")
        return (await asyncio.wrap_future(self._thread.submit(query, [argument])))[0]

    async def close(self) -> None:
        if thread := self._thread:
            self._thread = None
            await asyncio.wrap_future(thread.submit(connections.close_all))
            thread.shutdown()


class QueryBatches:
    """For a loop that runs in turns. Its owner calls `answer` between them, once `wake` asks."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._asked: dict[Query[Any, Any], dict[asyncio.Future[Any], Any]] = defaultdict(dict)

    async def ask(self, query: Query[A, R], argument: A) -> R:
        future: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        self._asked[query][future] = argument
        self._wake()
        return await future

    def answer(self) -> None:
        while self._asked:
            query, asked = self._asked.popitem()
            waiting = [future for future in asked if not future.cancelled()]
            for future, error in failures_among(waiting, partial(_answer, query, asked)):
                future.set_exception(error)


def _answer(
    query: Query[A, R],
    asked: Mapping[asyncio.Future[R], A],
    futures: Sequence[asyncio.Future[R]],
) -> None:
    for future, result in zip(futures, query([asked[each] for each in futures]), strict=True):
        future.set_result(result)


Queries = QueryThread | QueryBatches
