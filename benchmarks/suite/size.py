"""The first crawl of a site of ten editions of the manual, against a site of one."""

import re
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.nginx import serve_folder
from benchmarks.processes import median_cost
from benchmarks.suite.crawlers import Aigents
from benchmarks.suite.options import Options
from benchmarks.suite.race import Race
from benchmarks.suite.report import Figure, Report, table

TIMES = 10


def publish(manual: Path, site: Path, editions: int) -> None:
    """Editions differ in every title, paragraph and date, so that none is a copy of another."""
    for edition in range(editions):
        folder = site / f"edition-{'abcdefghij'[edition]}"
        folder.mkdir(parents=True)
        for file in manual.glob("*.html"):
            page = re.sub(rb"<(?:p|title)>", rb"\g<0>Edition%d " % edition, file.read_bytes())
            page = re.sub(rb"\b20(?=\d\d-\d\d-\d\d)", b"%d" % (20 + edition), page)
            (folder / file.name).write_bytes(page)
    links = (f'<li><a href="{e.name}/index.html">{e.name}</a>' for e in sorted(site.iterdir()))
    (site / "index.html").write_text(f"<title>Editions</title><ul>{''.join(links)}</ul>")


def run(options: Options) -> Report:
    with ExitStack() as stack:
        courses = []
        for editions in (1, TIMES):
            site = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            publish(options.manual, site, editions)
            courses.append(Race(site, stack.enter_context(serve_folder(site)), options.peers))
        rounds = [
            [race.first_lap(Aigents).cost for race in courses] for _ in range(options.slow_rounds)
        ]
    small, large = costs = [median_cost(each) for each in zip(*rounds, strict=True)]
    rows = [
        (
            f"{len(c.paths):,}",
            len(c.matching),
            f"{x.wall:.2f}",
            f"{x.cpu:.2f}",
            f"{x.megabytes:.0f}",
        )
        for c, x in zip(courses, costs, strict=True)
    ]
    work = f"A site {TIMES} times as large"
    return Report(
        [
            Figure(f"{work}: time", large.wall / small.wall, " times", must=11),
            Figure(f"{work}: memory", large.megabytes / small.megabytes, " times", must=1.5),
        ],
        table(("Pages", "With the topic", "Wall s", "CPU s", "Peak MB"), rows),
    )
