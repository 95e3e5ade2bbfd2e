"""Times real engines on a workload. Each trial has new processes and the same unread sites.

Each engine has a copy of the store and an equal share of its sites. So they compete for the cores
as on PostgreSQL, and not for SQLite's one write lock.
"""

import asyncio
import math
import multiprocessing
import shutil
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from ipaddress import IPv4Address
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

import psutil
from aiohttp import web
from celery.platforms import set_pdeathsig
from django.conf import settings
from django.db import connection, connections, transaction

from aigents_lib.errors import WorkFailedError
from aigents_site.accounts.users import owner
from aigents_site.scaling.calibration.workloads import TOPIC, Workload
from aigents_site.scaling.preload import preload
from aigents_site.store import SCRATCH_MARK
from crawling.crawler.engine import allow_open_files
from crawling.crawler.runner import run_due
from crawling.models import Schedule
from crawling.sites import watch_site
from search.models import Finding, Page

_TIMEOUT = 600.0
_FIRST_ADDRESS = IPv4Address("127.0.0.1")


@contextmanager
def set_up(workload: Workload) -> Iterator["TrialRunner"]:
    if not (settings.DATA_DIR / SCRATCH_MARK).exists():
        raise WorkFailedError("Engines are timed only on a store made for that.")
    # Start as a worker that has crawled before.
    preload("crawl")
    allow_open_files()
    settings.HOST_DELAY = 0
    with _copy_of_store(connection.settings_dict["NAME"]), _serving(workload) as urls:
        with transaction.atomic():
            user = owner()
            sources = [watch_site(user, url, [TOPIC]).source_id for url in urls]
        yield TrialRunner(workload.pages, sources, connection.settings_dict["NAME"])


class TrialRunner:
    def __init__(self, pages: int, sources: list[int], unread: str) -> None:
        self._pages, self._sources, self._unread = pages, sources, unread

    def time(self, engines: int, cut_off: float = math.inf) -> float:
        """Seconds until the last engine has ended, or infinity if that is beyond `cut_off`."""
        with ExitStack() as stack:
            shares = (self._sources[number::engines] for number in range(engines))
            pipes = [stack.enter_context(self._engine(share)) for share in shares]
            for pipe in pipes:
                _receive(pipe)
            began = time.monotonic()
            for pipe in pipes:
                pipe.send("start")
            for pipe in pipes:
                if not pipe.poll(max(began + min(cut_off, _TIMEOUT) - time.monotonic(), 0)):
                    if cut_off > _TIMEOUT:
                        raise WorkFailedError("An engine of a trial hung.")
                    return math.inf
                _receive(pipe)
            return time.monotonic() - began

    @contextmanager
    def _engine(self, sources: list[int]) -> Iterator[Connection]:
        ours, theirs = multiprocessing.Pipe()
        with ours, _copy_of_store(self._unread), ExitStack() as stack:
            fork = multiprocessing.get_context("fork")
            process = fork.Process(target=self._crawl, args=(sources, theirs))
            with theirs:
                process.start()
            stack.callback(_end, process)
            yield ours

    def _crawl(self, sources: list[int], pipe: Connection) -> None:
        set_pdeathsig("SIGKILL")
        Schedule.objects.exclude(pk__in=sources).delete()
        pipe.send("")
        pipe.recv()
        run_due()
        found, expected = (
            (Page.objects.readable().count(), Finding.objects.count()),
            len(sources) * self._pages,
        )
        if found == (expected, expected):
            pipe.send("")
        else:
            error = Schedule.objects.exclude(error="").values_list("error", flat=True).first()
            pipe.send(
                f"A trial stored {found[0]} pages and {found[1]} findings, "
                f"not {expected} of each. {error or ''}"
            )


def _receive(pipe: Connection) -> None:
    """An engine answers with its trouble, or with nothing."""
    try:
        trouble = pipe.recv()
    except EOFError:
        trouble = "An engine of a trial ended early."
    if trouble:
        raise WorkFailedError(trouble)


def _end(engine: BaseProcess) -> None:
    """Kill its translators too, so that none takes a core from the next trial."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(engine.pid)
        process.suspend()
        for child in process.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
    engine.kill()
    engine.join()


@contextmanager
def _copy_of_store(original: str) -> Iterator[None]:
    """Work on a copy of that file meanwhile."""
    connections.close_all()  # This empties the write-ahead log into the file.
    before = connection.settings_dict["NAME"]
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR) as folder:
        connection.settings_dict["NAME"] = shutil.copy(original, folder)
        try:
            yield
        finally:
            connections.close_all()
            connection.settings_dict["NAME"] = before


@contextmanager
def _serving(workload: Workload) -> Iterator[list[str]]:
    """Yield the start pages. Each site has its own address, since delays are kept by host."""
    pages = {f"/{n}.html" if n else "/": workload.page(n) for n in range(workload.pages)}
    with ExitStack() as stack:
        hosts = (str(_FIRST_ADDRESS + number) for number in range(workload.sites))
        listeners = [stack.enter_context(_listen(host)) for host in hosts]
        server = multiprocessing.get_context("fork").Process(
            target=lambda: asyncio.run(_serve(listeners, pages, workload.latency))
        )
        server.start()
        stack.callback(server.join)
        stack.callback(server.kill)
        yield ["http://{}:{}/".format(*each.getsockname()) for each in listeners]


def _listen(host: str) -> socket.socket:
    try:
        return socket.create_server((host, 0))
    except OSError as error:
        raise WorkFailedError(
            f"Calibration serves its sites on loopback addresses, and {host} cannot be used: "
            f"{error.strerror}."
        ) from None


async def _serve(listeners: list[socket.socket], pages: dict[str, bytes], latency: float) -> None:
    async def answer(request: web.BaseRequest) -> web.Response:
        await asyncio.sleep(latency)
        if request.path not in pages:
            return web.Response(status=404)
        return web.Response(body=pages[request.path], content_type="text/html")

    set_pdeathsig("SIGKILL")
    server = web.Server(answer, access_log=None)
    for listener in listeners:
        await asyncio.get_running_loop().create_server(server, sock=listener)
    await asyncio.Event().wait()
