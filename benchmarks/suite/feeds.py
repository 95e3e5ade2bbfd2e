"""Many feeds, each on a slow host of its own: a first round, then rounds that find no change."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from benchmarks.processes import Cost, median_cost
from benchmarks.suite import blogs
from benchmarks.suite.feed_readers import FLOOR, NEWSBOAT, URLWATCH, Reader, Subscriptions, readers
from benchmarks.suite.hosts import Hosts
from benchmarks.suite.options import Options
from benchmarks.suite.release import OURS, RELEASE, label
from benchmarks.suite.report import COST_HEADINGS, Figure, Report, cost_cells, table


@dataclass(frozen=True)
class Round:
    cost: Cost
    requests: int

    @property
    def cells(self) -> list[str]:
        return [*cost_cells(self.cost), f"{self.requests:,}"]


def read_feeds(
    name: str, reader: Reader, count: int, *, repeats: int = 0, hanging: range = range(0)
) -> Iterator[Round]:
    """The server must have given each feed whole in the first round, and as a 304 in the others."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Hosts(count, blogs.answer, hanging).listening() as hosts,
    ):
        urls = [origin + blogs.FEED_PATH for origin in hosts.origins]
        with closing(reader(Subscriptions(Path(folder), urls, len(hanging)))) as rounds:
            for status in [200, *[304] * repeats]:
                cost, hits = next(rounds), hosts.take_hits()
                for host, url in enumerate(urls):
                    got = {hit.status for hit in hits[host] if hit.path == blogs.FEED_PATH}
                    if not (hits[host] if host in hanging else got == {status}):
                        raise SystemExit(f"{name} got {sorted(got)} from {url}, not {status}.")
                done = Round(cost, sum(map(len, hits.values())))
                cells = zip((*COST_HEADINGS, "Requests"), done.cells, strict=True)
                told = ", ".join(f"{heading} {cell}" for heading, cell in cells)
                print(f"  {name}, {count:,} feeds, status {status}: {told}", file=sys.stderr)
                yield done
                if (name, status) == (NEWSBOAT, 200) and repeats:
                    next(rounds)  # it keeps a feed's ETag only from the second time it reads it
                    hosts.take_hits()


def run(options: Options) -> Report:
    first, repeat = {}, {}
    for name, reader in readers(options).items():
        repeats = 1 if name in (RELEASE, URLWATCH) else options.slow_rounds
        first[name], *later = read_feeds(name, reader, options.feeds, repeats=repeats)
        repeat[name] = Round(median_cost(each.cost for each in later), later[0].requests)
    rows = [
        (label(name, options), work, *each.cells)
        for work, rounds in (("first", first), ("all 304", repeat))
        for name, each in rounds.items()
    ]
    details = table(("Contender", "Round", *COST_HEADINGS, "Requests"), rows)
    agreement = (
        f"Each read all {options.feeds:,} feeds of {blogs.ENTRIES} entries, "
        "and then got a 304 for every one."
    )
    return Report([*_figures(first, repeat)] if OURS in first else [], f"{details}\n\n{agreement}")


def _figures(first: dict[str, Round], repeat: dict[str, Round]) -> Iterator[Figure]:
    if FLOOR in first:
        share = first[OURS].cost.cpu / first[FLOOR].cost.cpu
        yield Figure("Feeds, first round: CPU, against the floor", share, " times", must=3, aim=1.5)
    ours = repeat[OURS].cost
    if RELEASE in repeat:
        work = "Feeds, all 304: CPU, against the release"
        gain = repeat[RELEASE].cost.cpu / ours.cpu
        yield Figure(work, gain, " times less", must=10, aim=30, more_is_better=True)
    if walls := [repeat[name].cost.wall for name in (NEWSBOAT, URLWATCH) if name in repeat]:
        work = "Feeds, all 304: against the fastest peer"
        gain = min(walls) / ours.wall
        yield Figure(work, gain, " times as fast", must=1, aim=3, more_is_better=True)
