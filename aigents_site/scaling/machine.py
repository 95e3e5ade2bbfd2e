"""Measures the cores, memory and database connections that are free, within cgroup limits."""

import math
import os
import time
from collections.abc import Collection
from contextlib import suppress

import psutil
from django.db import connection

from aigents_lib.machine import allowed_cpus, memory_limits, usable_cores
from aigents_site.database.schema import first_value
from aigents_site.scaling.policy import ENGINE_CORES, Capacity

# Finding the programs that jobs have started means reading every process of the machine.
_SURVEY_SECONDS = 2.0


def memory() -> tuple[int, int]:
    """Free and total bytes, under the limit that leaves the least."""
    whole = psutil.virtual_memory()
    return min([(whole.available, whole.total), *memory_limits()])


def free_connections() -> float:
    if connection.vendor != "postgresql":
        return math.inf
    sql = "SELECT current_setting('max_connections')::int - sum(numbackends) FROM pg_stat_database"
    return float(first_value(connection, sql))


class CapacityGauge:
    """Samples the capacity that the machine has for one worker's pool.

    CPU time says nothing once the cores are full: three jobs use as much as thirty. So it samples
    the share of jobs that are ready to run or are waiting for the database.
    """

    def __init__(self, worker_pid: int) -> None:
        self.cores = self._free_cores = usable_cores()
        self._worker = psutil.Process(worker_pid)
        self._known: dict[int, psutil.Process] = {}
        self._started_by_jobs: set[int] = set()
        self._cpu_seconds: dict[int, float] = {}
        self._surveyed_at, self._idle_seconds = time.monotonic(), _idle_seconds()
        self._busy = self._running = 0.0

    def read(
        self,
        pool: Collection[int],
        querying: Collection[int],
        running: int,
        weight: float,
        starting: int = 0,
    ) -> Capacity:
        """`weight` is how much this sample counts against all earlier ones.

        Jobs that are `starting` count as busy: their processes sleep only until the job arrives.
        """
        if time.monotonic() - self._surveyed_at >= _SURVEY_SECONDS:
            self._survey(pool)
        family = {*pool, *self._started_by_jobs}
        busy = starting + sum(pid in querying or self._is_ready(pid) for pid in family)
        if running:
            self._busy += weight * (min(busy, ENGINE_CORES * running) - self._busy)
            self._running += weight * (running - self._running)
        # Sampling can miss short bursts, so assume that at least half a job is busy.
        busy_share = max(self._busy, 0.5) / self._running if self._running else 0
        return Capacity(len(pool), *memory(), self._free_cores, busy_share, free_connections())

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


def _idle_seconds() -> float:
    allowed = allowed_cpus()
    every = enumerate(psutil.cpu_times(percpu=True))
    return float(sum(cpu.idle + getattr(cpu, "iowait", 0) for at, cpu in every if at in allowed))
