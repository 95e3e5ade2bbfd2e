"""One event loop, and all that the sessions on it share.

The loop runs in turns, only while its thread waits for answers. Between turns that thread is free
to use the ORM, with no lock.
"""

import asyncio
import time
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self, TypeVar

from crawling.download.translator_pool import TranslatorPool
from crawling.net.chromium import Chromium
from crawling.net.hosts import Hosts
from crawling.net.queries import QueryBatches

T = TypeVar("T")

# Each name that does not resolve holds a thread for seconds. They are started on demand.
_RESOLVERS = 64
# A turn goes on this long after it has something to hand over, so that all requests get ahead.
_LINGER = 0.001


class Network:
    def __init__(self) -> None:
        self._queries = QueryBatches(self.wake)
        self.hosts = Hosts(self._queries)
        self.chromium = Chromium()
        self.translators = TranslatorPool()
        self._runner = asyncio.Runner()
        self._closing: set[asyncio.Task[None]] = set()
        self._woken = False
        self._timer: asyncio.TimerHandle | None = None  # it ends the turn that is running

    def __enter__(self) -> Self:
        self.loop = self._runner.get_loop()
        self.loop.set_default_executor(ThreadPoolExecutor(_RESOLVERS, "resolver"))
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.translators.close()
            if self._closing:
                self.loop.run_until_complete(asyncio.wait(self._closing))
        finally:
            self._runner.close()

    def turn(self, seconds: float) -> None:
        """Run the loop until something calls `wake`, or for that long."""
        self._queries.answer()
        self._woken, self._timer = (
            False,
            self.loop.call_later(max(seconds, _LINGER), self.loop.stop),
        )
        began, worked = time.monotonic(), time.thread_time()
        try:
            self.loop.run_forever()
        finally:
            if seconds > 0:
                self.translators.waited += time.monotonic() - began - time.thread_time() + worked
            self._timer.cancel()
            self._timer = None

    def wake(self) -> None:
        if self._timer and not self._woken:
            self._timer.cancel()
            self._woken, self._timer = True, self.loop.call_later(_LINGER, self.loop.stop)

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        task = self.loop.create_task(work)
        task.add_done_callback(lambda _: self.wake())
        try:
            while not task.done():
                self.turn(1)
        finally:
            task.cancel()
        return task.result()

    def close_later(self, closing: Coroutine[Any, Any, None]) -> None:
        """It runs beside the other work, and at the latest when the network is closed."""
        self._closing.add(task := self.loop.create_task(closing))
        task.add_done_callback(self._closing.discard)
