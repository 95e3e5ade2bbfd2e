"""What `aigents serve` costs while idle, and how promptly its worker starts jobs.

    python -m benchmarks.serving

It needs no data: each run is on a new, empty data folder.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path

import psutil

SETTLE_SECONDS = 70  # until the pool that ran the first periodic jobs is gone
IDLE_SECONDS = 30
SINGLE_JOBS = 30
BURST = 500


def cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:4]) for process in processes)


def wait_until_ready(server: psutil.Popen) -> None:
    address = server.stdout.readline().rpartition("//")[2].strip()
    connection = HTTPConnection(address)
    connection.request("GET", "/health")
    assert connection.getresponse().status == 200


def measure_idle(server: psutil.Popen) -> None:
    time.sleep(SETTLE_SECONDS)
    family = [server, *server.children(recursive=True)]
    before = cpu_seconds(family)
    time.sleep(IDLE_SECONDS)
    share = (cpu_seconds(family) - before) / IDLE_SECONDS
    memory = [process.memory_full_info() for process in family]
    print(f"Idle CPU        {share:.2%} of a core, in {len(family)} processes")
    print(f"Idle memory     {sum(each.rss for each in memory) / 1e6:.0f} MB resident, ", end="")
    print(f"{sum(each.pss for each in memory) / 1e6:.0f} MB counting shared pages once")


def seconds_to_finish(count: int, queue: Path) -> float:
    """A reset mail for a user who does not exist is a real job of one query."""
    from aigents_site.accounts.tasks import mail_reset_link

    start = time.perf_counter()
    for _ in range(count):
        mail_reset_link.enqueue(0)
    while any(queue.glob("*.deliver.msg")):
        time.sleep(0.005)
    return time.perf_counter() - start


def measure_jobs(queue: Path) -> None:
    import aigents_site.celery  # noqa: F401 - so that the first job is not timed with the import

    print(f"First job       {seconds_to_finish(1, queue) * 1000:.0f} ms, forking a process")
    singles = [seconds_to_finish(1, queue) for _ in range(SINGLE_JOBS)]
    print(f"Later jobs      {statistics.median(singles) * 1000:.0f} ms (median)")
    print(f"Back to back    {BURST / seconds_to_finish(BURST, queue):.0f} jobs a second")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(AIGENTS_DATA_DIR=folder, DATABASE_URL="", REDIS_URL="")
        from aigents_site.store import open_store

        open_store()
        command = [sys.executable, "-m", "aigents_site", "serve", "--port", "0"]
        start = time.perf_counter()
        server = psutil.Popen(command, stdout=subprocess.PIPE, text=True)
        try:
            wait_until_ready(server)
            print(f"Start           {time.perf_counter() - start:.1f} s")
            measure_idle(server)
            measure_jobs(Path(folder, "queue"))
        finally:
            start = time.perf_counter()
            server.terminate()
            server.wait()
        print(f"Stop            {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
