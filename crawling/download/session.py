"""One site's requests in flight, with its cookies and credentials, driven from synchronous code."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, Generic, Self, TypeVar

from django.conf import settings

from crawling.download.needs_browser import BrowserFallback
from crawling.download.network import Network
from crawling.net.fetcher import Fetcher
from crawling.net.messages import Credentials, Request, Response
from crawling.net.step_runner import StepRunner

Key = TypeVar("Key")
Result = TypeVar("Result")
Other = TypeVar("Other")

# Each waits for a child process that may take much memory. A session may use half of them.
_CHILDREN = ThreadPoolExecutor(4, "child")


class DownloadSession(Generic[Key, Result]):
    """Each piece of work is sent with a key, which comes back with its result.

    Given no network, it opens one of its own.
    """

    def __init__(
        self,
        credentials: Credentials | None = None,
        network: Network | None = None,
        on_arrival: Callable[[], object] = lambda: None,
    ) -> None:
        self._stack = ExitStack()
        self.network = network = network or self._stack.enter_context(Network())
        self.fetcher = Fetcher(credentials, network.hosts)
        self.browser = BrowserFallback(self.fetcher, network.chromium)
        self.steps: StepRunner | None = None
        if credentials and credentials.steps:
            self.steps = StepRunner(self.fetcher, self.browser.renderer, credentials)
        self._on_arrival = on_arrival
        self._flying: dict[asyncio.Task[Result], Key] = {}
        self._children = asyncio.Semaphore(2)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._stack:
            for task in self._flying:
                task.cancel()
            self.network.close_later(self._close())

    @property
    def busy(self) -> bool:
        return bool(self._flying)

    @property
    def window(self) -> int:
        """Pages to have under way. Those beyond the requests at once keep the translators busy."""
        return self.fetcher.concurrency * (1 if settings.HOST_DELAY else 4)

    async def fetch(self, request: Request) -> Response:
        """A page, after the site's steps if it has any."""
        return await (self.steps or self.fetcher).fetch(request)

    def send(self, key: Key, work: Coroutine[Any, Any, Result]) -> None:
        task = self.network.loop.create_task(work)
        task.add_done_callback(self._arrive)
        self._flying[task] = key

    def take(self) -> list[tuple[Key, Result]]:
        """What has arrived."""
        done = [task for task in self._flying if task.done()]
        return [(self._flying.pop(task), task.result()) for task in done]

    def collect(self, seconds: float) -> list[tuple[Key, Result]]:
        """What has arrived, after waiting at most that long for the first."""
        deadline = time.monotonic() + seconds
        while True:
            self.network.turn(deadline - time.monotonic())
            if (arrived := self.take()) or time.monotonic() >= deadline:
                return arrived

    def result_of(self, work: Coroutine[Any, Any, Other]) -> Generator[None, None, Other]:
        """As `wait_for`, for a caller that yields to wait and has nothing else in flight."""
        session: DownloadSession[Any, Any] = self
        session.send(None, work)
        while not (arrived := session.take()):
            yield
        result: Other = arrived[0][1]
        return result

    def wait_for(self, work: Coroutine[Any, Any, Other]) -> Other:
        return self.network.wait_for(work)

    async def on_thread(self, function: Callable[..., Other], *arguments: object) -> Other:
        """For a function that may wait for a capped child process."""
        async with self._children:
            return await asyncio.wrap_future(_CHILDREN.submit(function, *arguments))

    def _arrive(self, _: object) -> None:
        self._on_arrival()
        self.network.wake()

    async def _close(self) -> None:
        await asyncio.gather(*self._flying, return_exceptions=True)
        try:
            await self.browser.close()
        finally:
            await self.fetcher.__aexit__()
