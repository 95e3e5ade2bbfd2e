"""Rounds of crawls under `aigents serve`, followed by plain SQL so that any version will do."""

import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.processes import Cost, cpu_seconds, family, megabytes
from benchmarks.suite.product import PATIENCE_SECONDS, migrated, serving

_POLL_SECONDS = 0.1
_MEMORY_EVERY = 0.5  # reading it takes CPU from what is measured
_QUIET_SHARE = 0.05  # of a core, for a second


class Served:
    """A new store in the folder, for the version that the variables choose."""

    def __init__(self, folder: Path, variables: Mapping[str, str]) -> None:
        self.store = folder / "data" / "aigents.sqlite3"
        self.env = migrated(self.store.parent, **variables)

    @contextmanager
    def running(self) -> Iterator[Cost]:
        """Gives the cost of the first round, with the start of `serve`."""
        due_at, started = self._make_due(), time.monotonic()
        with serving(self.env) as server:
            self._server = server
            yield self._follow(due_at, started, cpu_before=0)

    def next_round(self) -> Cost:
        cpu, started = cpu_seconds(self._server.pid), time.monotonic()
        return self._follow(self._make_due(), started, cpu)

    def count(self, rows: str, *values: object) -> int:
        return self._sql(f"SELECT count(*) FROM {rows}", *values)[0][0]

    def expect_failures(self, expected: int) -> None:
        errors = self._sql("SELECT error FROM crawling_schedule WHERE failures > 0")
        if len(errors) != expected:
            raise SystemExit(f"{len(errors):,} sites failed, not {expected:,}: {errors[:3]}")

    def _make_due(self) -> str:
        now = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S.%f")
        self._sql("UPDATE crawling_schedule SET due_at = ?", now)
        return now

    def _follow(self, due_at: str, started: float, cpu_before: float) -> Cost:
        """The wall time ends with the last crawl. CPU and memory count the jobs that follow too."""
        self._peak, self._processes, self._sampled_at = 0.0, 0, 0.0
        patience = max(PATIENCE_SECONDS, self.count("crawling_schedule"))
        waiting = "crawling_schedule WHERE failures = 0 AND coalesce(checked_at, '') < ?"
        while left := self.count(waiting, due_at):
            self._pause(_POLL_SECONDS)
            if time.monotonic() - started > patience or self._server.poll() is not None:
                raise SystemExit(f"`serve` has left {left:,} sites uncrawled.")
        wall, earlier = time.monotonic() - started, -1.0
        while (cpu := cpu_seconds(self._server.pid)) - earlier > _QUIET_SHARE:
            if time.monotonic() - started > wall + patience:
                raise SystemExit("`serve` does not come to rest after its crawls.")
            earlier = cpu
            self._pause(1)
        return Cost(wall, cpu - cpu_before, self._peak, self._processes)

    def _pause(self, seconds: float) -> None:
        if time.monotonic() - self._sampled_at >= _MEMORY_EVERY:
            pids, self._sampled_at = family(self._server.pid), time.monotonic()
            self._peak = max(self._peak, megabytes(pids))
            self._processes = max(self._processes, len(pids))
        time.sleep(seconds)

    def _sql(self, statement: str, *values: object) -> list[tuple]:
        with closing(sqlite3.connect(self.store, timeout=60, isolation_level=None)) as store:
            return store.execute(statement, values).fetchall()
