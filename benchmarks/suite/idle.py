"""What `aigents serve` costs while nothing is due, and how promptly it then starts a job."""

import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.processes import cpu_seconds, family, megabytes
from benchmarks.suite.options import Options
from benchmarks.suite.product import enter, migrated, serving
from benchmarks.suite.report import Figure, Report, table

SETTLE_SECONDS = 70  # until the pool that ran the first periodic jobs is gone
IDLE_SECONDS = 60  # so that the jobs of every minute count
JOBS = 30


def seconds_for_a_job(queue: Path) -> float:
    """A reset mail for a user who does not exist is a real job of one query."""
    from aigents_site.accounts.tasks import mail_reset_link

    started = time.perf_counter()
    mail_reset_link.enqueue(0)
    while any(queue.glob("*.deliver.msg")):
        time.sleep(0.005)
    return time.perf_counter() - started


def run(options: Options) -> Report:
    with tempfile.TemporaryDirectory() as folder:
        env = migrated(Path(folder))
        enter(env)
        started = time.perf_counter()
        with serving(env) as server:
            start = time.perf_counter() - started
            time.sleep(SETTLE_SECONDS)
            before, samples = cpu_seconds(server.pid), []
            for _ in range(IDLE_SECONDS):
                time.sleep(1)
                pids = family(server.pid)
                samples.append((megabytes(pids), len(pids)))
            percent = 100 * (cpu_seconds(server.pid) - before) / IDLE_SECONDS
            first = seconds_for_a_job(Path(folder, "queue"))
            job = median(seconds_for_a_job(Path(folder, "queue")) for _ in range(JOBS))
    memory, processes = max(samples)
    return Report(
        [
            Figure("Idle `serve`: memory", memory, " MB", aim=300),
            Figure("Idle `serve`: CPU", percent, "% of a core", aim=1),
        ],
        table(
            ("Processes", "Start, until `/health` answers", "The first small job", "Each next one"),
            [(processes, f"{start:.1f} s", f"{1000 * first:.0f} ms", f"{1000 * job:.0f} ms")],
        ),
    )
