"""The embedded set-up under steady use: changing sites, readers, the frame's visitors, a backup.

    python -m benchmarks.soak [--minutes 15] [--sites 200] [--readers 20]

Each site has two readers. Memory is flat if each figure of `WATCHED`, in the last third of the run,
is within a tenth of what it was in the middle third. The mean of all memory moves with the size of
the pool, which could hide a leak, so the others look at single processes and at the peaks.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import psutil

from benchmarks.harness import SECTIONS, ChangingWeb, Harness, damage_in, wait_until

CHECK_INTERVALS = (60, 120)  # seconds between two crawls of a site
SITE_CHANGES_EVERY = 180
READER_ACTS_EVERY = 10
VISITORS, VISITOR_ACTS_EVERY = 5, 1
UPDATE_EVERY = 90
SAMPLE_EVERY = 5
FLAT = 1.1
MEAN = "All, mean"
WATCHED = (
    MEAN,
    "Lasting processes, resident",
    "A process of the pool, its own",
    "All, 90th percentile",
)


class Sample(NamedTuple):
    lasting: int
    own: list[int]  # what each of the worker's children shares with no other
    whole: int  # shared pages counted once
    log_file: int


class Traffic:
    def __init__(self, harness):
        self.harness, self.statuses, self.seconds = harness, [], defaultdict(list)

    def start(self):
        harness = self.harness
        harness.every(
            SITE_CHANGES_EVERY / len(harness.web.told), lambda _: harness.web.announce(), 0
        )
        harness.every(UPDATE_EVERY, lambda _: self.statuses.append(harness.ask_for_update()), 1)
        for reader in range(len(harness.readers)):
            harness.every(READER_ACTS_EVERY, partial(self.read, reader=reader), f"r{reader}")
        for visitor in range(VISITORS):
            harness.every(VISITOR_ACTS_EVERY, partial(self.visit, visitor={}), f"v{visitor}")

    def read(self, rng, reader):
        search = f"/search/?q={rng.choice([*SECTIONS, 'acquired'])}"
        path = rng.choice(["/", "/", "/", search, "/sites/", "/topics/", "check", "check"])
        if path != "check":
            self._timed("Pages", self.harness.call, "GET", path, None, reader)
            return
        page = self._timed("API", self.harness.call, "GET", "/api/v1/findings/", None, reader)
        if page and page.get("results"):
            route = f"/api/v1/findings/{rng.choice(page['results'])['id']}/feedback/"
            self._timed(
                "API", self.harness.call, "PUT", route, {"value": rng.choice([1, 1, -1])}, reader
            )

    def visit(self, rng, visitor):
        if rng.random() < 0.05:
            route = f"/frame/{self.harness.host}/search"
            body = {"q": rng.choice(SECTIONS), "url": self.harness.web.url(0)}
            self._timed("Frame", self.harness.call, "POST", route, body)
        answer = self._timed("Frame", self.harness.visit, rng, visitor.get("session"))
        visitor["session"] = answer.get("session") if answer and rng.random() < 0.8 else None

    def _timed(self, kind, call, *args):
        start = time.perf_counter()
        status, answer = call(*args)
        self.seconds[kind].append(time.perf_counter() - start)
        self.statuses.append(status)
        return answer


def sample(harness):
    def sizes(processes):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                yield process.memory_full_info()

    family, pool = harness.family(), harness.parts()["worker"].children(recursive=True)
    lasting = sum(size.rss for size in sizes(each for each in family if each not in pool))
    own, whole = [size.uss for size in sizes(pool)], sum(size.pss for size in sizes(family))
    log_file = 0
    with suppress(FileNotFoundError):
        log_file = harness.store.with_name("aigents.sqlite3-wal").stat().st_size
    return Sample(lasting, own, whole, log_file)


def memory_in(samples):
    """Sizes in megabytes, and the number of processes."""
    whole = [each.whole for each in samples]
    watched = (
        statistics.fmean(whole),
        statistics.median(each.lasting for each in samples),
        statistics.median(size for each in samples for size in each.own),
        statistics.quantiles(whole, n=10, method="inclusive")[-1],
    )
    figures = dict(zip(WATCHED, watched, strict=True)) | {
        "All, least": min(whole),
        "All, median": statistics.median(whole),
        "All, most": max(whole),
        "Write-ahead log, most": max(each.log_file for each in samples),
    }
    pool = statistics.median(len(each.own) for each in samples)
    return {name: size / 1e6 for name, size in figures.items()} | {"Processes in the pool": pool}


def soak(harness, minutes):
    traffic, samples, backup = Traffic(harness), [], None
    traffic.start()
    start = time.monotonic()
    while (share := (time.monotonic() - start) / 60 / minutes) < 1:
        samples.append((share, sample(harness)))
        if share > 0.5 and backup is None:
            backup = harness.aigents("backup", harness.folder / "backup.zip")
        time.sleep(SAMPLE_EVERY)
    harness.stop_traffic()
    print("Waiting for the last changes to be found.", file=sys.stderr)
    wait_until(lambda: not harness.expected() - harness.found(), 3 * CHECK_INTERVALS[1], pause=2)
    log = harness.log
    harness.server.stop()
    return report(harness, traffic, samples, log) | {"Backups that failed": backup.returncode}


def report(harness, traffic, samples, log):
    def count(rows):
        return harness.sql(f"SELECT count(*) FROM {rows}")[0][0]

    thirds = [memory_in([each for at, each in samples if int(3 * at) == n]) for n in range(3)]
    expected, found, statuses = harness.expected(), harness.found(), Counter(traffic.statuses)
    done = count("frame_update WHERE state = 'done'")
    print(f"Crawls {count('crawling_crawl'):,}, findings {found.total():,}, ", end="")
    print(f"mails {len(harness.mailbox.mails):,}, frame updates {done}")
    print(f"Requests {statuses.total():,}, by status {dict(statuses)}")
    for kind, seconds in traffic.seconds.items():
        cuts = statistics.quantiles(seconds, n=100, method="inclusive")
        print(f"  {kind:<6}{len(seconds):>6,}: median {cuts[49] * 1000:.0f} ms, ", end="")
        print(f"99% {cuts[98] * 1000:.0f} ms, slowest {max(seconds) * 1000:.0f} ms")
    print("MB in each third of the run")
    for name in thirds[0]:
        print(f"  {name:<32}{' '.join(f'{third[name]:6.0f}' for third in thirds)}")
    middle, last = (third[MEAN] for third in thirds[1:])
    print(f"Mean total memory: {middle:.0f} MB in the middle third, ", end="")
    print(f"{last:.0f} MB in the last ({last / middle - 1:+.1%})")
    return {
        "Requests that failed": sum(n for code, n in statuses.items() if not 200 <= code < 300),
        '"database is locked"': log.count("database is locked"),
        "Errors in the log": log.count(" ERROR ") + log.count("Starting it again"),
        "Findings lost": (expected - found).total(),
        "Findings duplicated": (found - expected).total(),
        "Integrity faults": len(damage_in(harness.store)),
        "Memory that grows": sum(thirds[2][name] > FLAT * thirds[1][name] for name in WATCHED),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--sites", type=int, default=200)
    parser.add_argument("--readers", type=int, default=20)
    args = parser.parse_args()
    watched = [
        [site for site in range(args.sites) if (site - reader) % args.readers < 2]
        for reader in range(args.readers)
    ]
    folder = tempfile.mkdtemp(prefix="aigents-soak-")
    with Harness(folder, ChangingWeb(args.sites, seed=1), watched, CHECK_INTERVALS) as harness:
        harness.begin()
        faults = soak(harness, args.minutes)
    for label, count in faults.items():
        print(f"{label:<24}{count:>5,}")
    if any(faults.values()):
        raise SystemExit(f"Failed. The store and the log are in {folder}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
