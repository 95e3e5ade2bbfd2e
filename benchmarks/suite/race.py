"""All contenders in turn on the PostgreSQL manual: a first crawl, then a repeat check."""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median_low
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser

from benchmarks.nginx import Nginx, serve_folder
from benchmarks.processes import Cost, measure, median_cost
from benchmarks.suite.crawlers import (
    CONTENDERS,
    FIRST,
    FULL,
    PEERS,
    REPEAT,
    Aigents,
    ChangeDetection,
    Contender,
    Scrapy,
)
from benchmarks.suite.options import RELEASE_DATES, Options, Sought
from benchmarks.suite.plot import bars
from benchmarks.suite.report import Figure, Report, table

Costs = dict[tuple[type[Contender], str], Cost]


@dataclass(frozen=True)
class TimedRun:
    cost: Cost
    requests: int


class Race:
    """A served site. Every contender must read all its pages and find the topic on the same.

    A check along learned paths must still read every page that has the topic.
    """

    def __init__(
        self, folder: Path, server: Nginx, peers: Path, sought: Sought = RELEASE_DATES
    ) -> None:
        self.server, self.peers, self.sought = server, peers, sought
        self.paths = linked_pages(folder)
        self.matching: set[str] = set()

    def first_lap(self, kind: type[Contender]) -> TimedRun:
        with closing(self.laps(kind)) as laps:
            return next(laps)[1]

    def laps(self, kind: type[Contender]) -> Generator[tuple[str, TimedRun], None, None]:
        origin = self.server.origin
        urls = [origin + path for path in sorted(self.paths)]
        with tempfile.TemporaryDirectory() as folder:
            contender = kind(Path(folder), self.peers, f"{origin}/index.html", urls, self.sought)
            for work, command in contender.commands.items():
                cost, output = measure(command, contender.env)
                asked = self.server.take_paths()
                print(f"  {kind.name}, {work}: {cost.wall:.2f} s", file=sys.stderr)
                due = self.paths
                if (kind, work) == (Aigents, REPEAT):
                    due = {url.removeprefix(origin) for url in self.matching}
                _agree(f"In its {work}, {kind.name} read", due & set(asked), due)
                if work == FIRST:
                    found = contender.found(output)
                    self.matching = self.matching or found
                    _agree(f"{kind.name} found the topic on", found, self.matching)
                elif output.strip():
                    raise SystemExit(f"{kind.name} has news of an unchanged site: {output[:500]}")
                yield work, TimedRun(cost, len(asked))


def linked_pages(folder: Path) -> set[str]:
    """The paths of the HTML files that links lead to from index.html."""
    files = {f"/{file.relative_to(folder)}" for file in folder.rglob("*.html")}
    reached, unread = {"/index.html"}, ["/index.html"]
    while unread:
        path = unread.pop()
        anchors = LexborHTMLParser((folder / path[1:]).read_bytes()).css("a[href]")
        links = {(anchor.attrs["href"] or "").partition("#")[0] for anchor in anchors}
        new = ({urljoin(path, link) for link in links} & files) - reached
        reached |= new
        unread += new
    return reached


def _agree(claim: str, pages: set[str], expected: set[str]) -> None:
    if not pages or pages != expected:
        odd = ", ".join(sorted(pages ^ expected)[:5])
        raise SystemExit(f"{claim} {len(pages)} pages, not the {len(expected)} expected: {odd}")


def run(options: Options) -> Report:
    kinds = [kind for kind in CONTENDERS if kind is Aigents or options.wants(kind.name)]
    for kind in kinds:
        kind.install(options.peers)
    laps = defaultdict(list)
    with serve_folder(options.manual) as server:
        race = Race(options.manual, server, options.peers)
        for number in range(options.rounds):
            for kind in kinds:
                if not kind.is_slow or number < options.slow_rounds:
                    for work, lap in race.laps(kind):
                        laps[kind, work].append(lap)
    costs = {key: median_cost(lap.cost for lap in each) for key, each in laps.items()}
    rows = [
        (
            *(kind.label(), work, f"{cost.wall:.2f}", _spread(laps[kind, work])),
            *(f"{cost.cpu:.2f}", f"{cost.megabytes:.0f}"),
            *(f"{median_low(lap.requests for lap in laps[kind, work]):,}", len(laps[kind, work])),
        )
        for (kind, work), cost in sorted(costs.items(), key=lambda item: item[0][1] != FIRST)
    ]
    headings = ("Contender", "Work", "Wall s", "Range", "CPU s", "Peak MB", "Requests", "Rounds")
    agreement = (
        f"In every round, each first crawl read all {len(race.paths):,} pages and found the "
        f"topic on the same {len(race.matching)}, and each repeat check asked for those again."
    )
    return Report([*_figures(costs)], f"{table(headings, rows)}\n\n{agreement}", _plot(costs))


def _spread(laps: list[TimedRun]) -> str:
    walls = [lap.cost.wall for lap in laps]
    return f"{min(walls):.2f} to {max(walls):.2f}" if len(laps) > 1 else ""


def _repeats(costs: Costs) -> dict[type[Contender], Cost]:
    """A peer that keeps nothing has to crawl again."""
    ran = [kind for kind in (Aigents, *PEERS) if (kind, FIRST) in costs]
    return {kind: costs.get((kind, REPEAT), costs[kind, FIRST]) for kind in ran}


def _figures(costs: Costs) -> Iterator[Figure]:
    ours, fast = costs[Aigents, FIRST], " times as fast"
    for peer, must, aim in ((Scrapy, 3, 5), (ChangeDetection, 20, 35)):
        if theirs := costs.get((peer, FIRST)):
            work = f"First crawl, against {peer.name}"
            yield Figure(work, theirs.wall / ours.wall, fast, must, aim, more_is_better=True)
    if theirs := costs.get((Scrapy, FIRST)):
        share = ours.megabytes / theirs.megabytes
        yield Figure("Peak memory of that crawl, against Scrapy", share, " times", must=1)
    if walls := [cost.wall for kind, cost in _repeats(costs).items() if kind in PEERS]:
        work = "Repeat check, against the fastest peer's"
        quick, full = (min(walls) / costs[Aigents, each].wall for each in (REPEAT, FULL))
        yield Figure(work, quick, fast, must=5, aim=20, more_is_better=True)
        yield Figure("The same with `--full`, which asks for every page", full, fast)


def _plot(costs: Costs) -> str:
    first = {kind.name: cost for (kind, work), cost in costs.items() if work == FIRST}
    panels = {
        "First crawl, seconds": {name: cost.wall for name, cost in first.items()},
        "Repeat check, seconds": {kind.name: cost.wall for kind, cost in _repeats(costs).items()},
        "Peak memory, MB": {name: cost.megabytes for name, cost in first.items()},
    }
    return bars([*first], panels)
