"""Measuring what this machine has left for a pool of worker processes."""

import math
import os
import time
from collections.abc import Collection
from contextlib import suppress

import psutil
from django.db import connection

from crawling.scaling import containers
from crawling.scaling.policy import Room

# Finding the programs that jobs have started means reading every process of the machine.
_SURVEY_SECONDS = 2.0


def usable_cores() -> float:
    return min(len(_allowed_cpus()), containers.cpu_quota())


def memory() -> tuple[int, int]:
    """Free and total bytes, under the limit that leaves the least."""
    whole = psutil.virtual_memory()
    return min([(whole.available, whole.total), *containers.memory_limits()])


def free_connections() -> float:
    if connection.vendor != "postgresql":
        return math.inf
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT current_setting('max_connections')::int - sum(numbackends) "
            "FROM pg_stat_database"
        )
        return float(cursor.fetchone()[0])


class Gauge:
    """Reads the room for one worker's pool, again and again.

    CPU time says nothing once the cores are full: three jobs use as much as thirty. So appetite
    is sampled instead, as the share of jobs that are ready to run or wait for the database.
    """

    def __init__(self, worker_pid: int) -> None:
        self.cores = self._free_cores = usable_cores()
        self._worker = psutil.Process(worker_pid)
        self._known: dict[int, psutil.Process] = {}
        self._started_by_jobs: set[int] = set()
        self._cpu_seconds: dict[int, float] = {}
        self._surveyed_at, self._idle_seconds = time.monotonic(), _idle_seconds()
        self._eager = self._running = 0.0

    def read(
        self,
        pool: Collection[int],
        querying: Collection[int],
        running: int,
        weight: float,
        starting: int = 0,
    ) -> Room:
        """`weight` is how much this sample counts against all earlier ones.

        Jobs that are `starting` count as eager: their processes sleep only until the job arrives.
        """
        if time.monotonic() - self._surveyed_at >= _SURVEY_SECONDS:
            self._survey(pool)
        family = {*pool, *self._started_by_jobs}
        eager = starting + sum(pid in querying or self._is_ready(pid) for pid in family)
        if running:
            self._eager += weight * (min(eager, running) - self._eager)
            self._running += weight * (running - self._running)
        # Samples miss things: that a few jobs were all seen asleep proves little.
        appetite = max(self._eager, 0.5) / self._running if self._running else 0
        return Room(len(pool), *memory(), self._free_cores, appetite, free_connections())

    def _is_ready(self, pid: int) -> bool:
        with suppress(psutil.Error):
            if pid not in self._known:
                self._known[pid] = psutil.Process(pid)
            return self._known[pid].status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        return False

    def _survey(self, pool: Collection[int]) -> None:
        family = [self._worker, *self._worker.children(recursive=True)]
        self._known = {process.pid: process for process in family}
        self._started_by_jobs = self._known.keys() - {*pool, self._worker.pid, os.getpid()}
        before, self._cpu_seconds = self._cpu_seconds, {}
        for process in family:
            with suppress(psutil.Error):
                self._cpu_seconds[process.pid] = sum(process.cpu_times()[:2])
        now, idle = time.monotonic(), _idle_seconds()
        if before:
            ours = sum(spent - before.get(pid, 0) for pid, spent in self._cpu_seconds.items())
            free = (ours + idle - self._idle_seconds) / (now - self._surveyed_at)
            self._free_cores = min(free, self.cores)
        self._surveyed_at, self._idle_seconds = now, idle


def _allowed_cpus() -> Collection[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return range(os.cpu_count() or 1)


def _idle_seconds() -> float:
    allowed = _allowed_cpus()
    every = enumerate(psutil.cpu_times(percpu=True))
    return float(sum(cpu.idle + getattr(cpu, "iowait", 0) for at, cpu in every if at in allowed))
