"""Many slow hosts, each on a loopback address of its own, served by a thread of this process."""

import asyncio
import resource
import socket
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from ipaddress import IPv4Address

from aiohttp import web

LATENCY = 0.2
_FIRST_ADDRESS = IPv4Address("127.1.0.1")

Answer = Callable[[int, web.BaseRequest], web.Response]


@dataclass(frozen=True)
class Hit:
    at: float
    path: str
    status: int  # 0 if it was left hanging


class Hosts:
    """`answer` is told the host's number. A hanging host takes each request and never answers."""

    def __init__(self, count: int, answer: Answer, hanging: Container[int] = ()) -> None:
        self.count, self.answer, self.hanging = count, answer, hanging
        self.origins: list[str] = []
        self._hits: dict[int, list[Hit]] = defaultdict(list)

    def take_hits(self) -> dict[int, list[Hit]]:
        """Each host's requests since the last call."""
        hits, self._hits = self._hits, defaultdict(list)
        return hits

    @contextmanager
    def listening(self) -> Iterator["Hosts"]:
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        loop = asyncio.new_event_loop()
        runner = loop.run_until_complete(self._open())
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        try:
            yield self
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.run_until_complete(runner.cleanup())
            loop.close()

    async def _open(self) -> web.ServerRunner:
        # One socket takes all addresses of the loopback device, and none of any other.
        listener = socket.socket()
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
        listener.bind(("", 0))
        port = listener.getsockname()[1]
        self.origins = [f"http://{_FIRST_ADDRESS + number}:{port}" for number in range(self.count)]
        server = web.Server(self._handle, access_log=None, handler_cancellation=True)
        runner = web.ServerRunner(server, shutdown_timeout=1)
        await runner.setup()
        await web.SockSite(runner, listener, backlog=socket.SOMAXCONN).start()
        return runner

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        number = int(IPv4Address(request.host.partition(":")[0])) - int(_FIRST_ADDRESS)
        if number in self.hanging:
            self._hits[number].append(Hit(time.monotonic(), request.path, 0))
            await asyncio.Event().wait()
        response = self.answer(number, request)
        self._hits[number].append(Hit(time.monotonic(), request.path, response.status))
        await asyncio.sleep(LATENCY)
        return response
