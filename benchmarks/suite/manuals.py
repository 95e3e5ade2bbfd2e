"""The first crawl of three manuals of different makes, against Scrapy."""

import shutil
from collections import defaultdict
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from benchmarks.nginx import serve_folder
from benchmarks.processes import median_cost
from benchmarks.suite.crawlers import Aigents, Scrapy
from benchmarks.suite.options import RELEASE_DATES, Options, Sought
from benchmarks.suite.race import Race
from benchmarks.suite.report import COST_HEADINGS, Figure, Report, cost_cells, table

_DOCS = Path("/usr/share/doc")


@dataclass(frozen=True)
class Manual:
    name: str
    package: str
    folder: Path
    sought: Sought


def _phrase(words: str) -> Sought:
    return Sought(f'"{words}"', r"(?i)\b" + r"[\s-]+".join(words.split()) + r"\b")


def manuals(options: Options) -> list[Manual]:
    """They are made by DocBook, Sphinx, and SQLite's own scripts."""
    django = _DOCS / "python-django-doc" / "html"
    return [
        Manual("PostgreSQL", "postgresql-doc-15", options.manual, RELEASE_DATES),
        Manual("Django", "python-django-doc", django, _phrase("out of the box")),
        Manual("SQLite", "sqlite3-doc", _DOCS / "sqlite3", _phrase("rule of thumb")),
    ]


def run(options: Options) -> Report:
    if not (find_spec("playwright") and shutil.which("chromium")):
        raise SystemExit("This row needs a browser: pip install playwright; apt install chromium")
    for manual in manuals(options):
        if not (manual.folder / "index.html").exists():
            raise SystemExit(f"{manual.folder} has no index.html: apt-get install {manual.package}")
    kinds = [Aigents, Scrapy] if options.wants(Scrapy.name) else [Aigents]
    for kind in kinds:
        kind.install(options.peers)
    figures, rows = [], []
    for manual in manuals(options):
        laps = defaultdict(list)
        with serve_folder(manual.folder) as server:
            race = Race(manual.folder, server, options.peers, manual.sought)
            for kind in kinds * options.slow_rounds:
                laps[kind].append(race.first_lap(kind))
        costs = {kind: median_cost(lap.cost for lap in laps[kind]) for kind in kinds}
        facts = manual.name, f"{len(race.paths):,}", len(race.matching)
        rows += [
            (*facts, kind.label(), *cost_cells(cost), f"{laps[kind][0].requests:,}")
            for kind, cost in costs.items()
        ]
        if Scrapy in costs:
            work = f"First crawl of the {manual.name} manual, against Scrapy"
            gain = costs[Scrapy].wall / costs[Aigents].wall
            figures.append(Figure(work, gain, " times as fast", 2.5, 5, more_is_better=True))
    headings = ("Manual", "Pages", "With the topic", "Contender", *COST_HEADINGS, "Requests")
    return Report(figures, table(headings, rows))
