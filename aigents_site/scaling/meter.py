"""Measures jobs in the pool's processes, for the worker that forked them."""

import math
import mmap
import os
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil
from billiard.process import current_process
from celery import signals
from django.db.backends.signals import connection_created

from aigents_site.celery import QUEUES
from aigents_site.scaling.records import JobTotals, add_totals
from crawling.models import Crawl
from crawling.net.messages import TRAFFIC
from crawling.signals import crawl_finished, slices_ended

# A queue and its JobTotals. A write this short reaches a pipe whole.
_RECORD = struct.Struct("B5qd")
_PLACES = 1024
# Finding a process's children means reading every process of the machine.
_CHILDREN_SECONDS = 2.0


class JobMeter:
    """Create it before the pool, whose processes inherit its pipe and shared memory."""

    def __init__(self) -> None:
        self._reader, self._writer = os.pipe()
        os.set_blocking(self._reader, False)
        os.set_blocking(self._writer, False)
        self._querying = memoryview(mmap.mmap(-1, 4 * _PLACES)).cast("i")
        self._place = self._pid = self._failed_crawls = 0
        self._queue, self._reported = "", JobTotals()
        self._children_seen_at = -math.inf
        signals.worker_process_init.connect(self._enter_pool, weak=False)
        # Sent in the pool for a job that raised, and in the worker for one that was killed.
        signals.task_failure.connect(self._note_failure, weak=False)

    @contextmanager
    def measuring(self, queue: str) -> Iterator[None]:
        self._queue, self._reported = queue, self._totals()
        try:
            yield
        finally:
            self._report(jobs=int(queue != "crawl"))

    def take(self) -> dict[str, JobTotals]:
        """What has ended since the last call, by queue."""
        done: dict[str, JobTotals] = {}
        with suppress(BlockingIOError):
            for queue, *figures in _RECORD.iter_unpack(os.read(self._reader, 2048 * _RECORD.size)):
                add_totals(done, {QUEUES[queue]: JobTotals(*figures)})
        return done

    def querying(self) -> set[int]:
        return set(self._querying) - {0}

    def _send(self, queue: str, work: JobTotals) -> None:
        with suppress(BlockingIOError):
            os.write(self._writer, _RECORD.pack(QUEUES.index(queue), *work))

    def _report(self, jobs: int, children_cpu: float = 0) -> None:
        """Send what the running job has done since its last report."""
        totals = self._totals(children_cpu)
        self._send(self._queue, totals.minus(self._reported)._replace(jobs=jobs))
        self._reported = totals

    def _totals(self, children_cpu: float = 0) -> JobTotals:
        # The system adds a child's time only when it has ended, which may be after we counted it.
        cpu_seconds = max(sum(os.times()[:4]) + children_cpu, self._reported.cpu_seconds)
        return JobTotals(0, 0, self._failed_crawls, TRAFFIC.answers, TRAFFIC.size, cpu_seconds)

    def _enter_pool(self, **_: object) -> None:
        self._place, self._pid = current_process().index % _PLACES, os.getpid()
        self._querying[self._place] = 0
        connection_created.connect(self._watch_queries, weak=False)
        crawl_finished.connect(self._note_crawl, weak=False)
        slices_ended.connect(self._note_slices, weak=False)

    def _watch_queries(self, connection: Any, **_: object) -> None:
        if self._query not in connection.execute_wrappers:
            connection.execute_wrappers.insert(0, self._query)

    def _query(self, execute: Callable[..., object], *args: object) -> object:
        self._querying[self._place] = self._pid
        try:
            return execute(*args)
        finally:
            self._querying[self._place] = 0

    def _note_crawl(self, crawl: Crawl, **_: object) -> None:
        self._failed_crawls += bool(crawl.error)

    def _note_slices(self, count: int, **_: object) -> None:
        """An engine's job is long, so it reports as it goes."""
        children_cpu = 0.0
        if (now := time.monotonic()) - self._children_seen_at >= _CHILDREN_SECONDS:
            self._children_seen_at, children_cpu = now, _cpu_of_living_children()
        self._report(count if self._queue == "crawl" else 0, children_cpu)

    def _note_failure(self, sender: Any, **_: object) -> None:
        is_counted = self._pid and sender.queue != "crawl"
        self._send(sender.queue, JobTotals(jobs=int(not is_counted), failed_jobs=1))


def _cpu_of_living_children() -> float:
    seconds = 0.0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            seconds += sum(child.cpu_times()[:4])
    return seconds
