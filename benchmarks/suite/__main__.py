"""Measure Aigents against its peers and its targets. Exits with 1 if a "must reach" is missed."""

import argparse
import os
import platform
import re
import sys
import time
from dataclasses import fields
from pathlib import Path

from benchmarks.nginx import MANUAL
from benchmarks.processes import apart
from benchmarks.suite.crawlers import CONTENDERS
from benchmarks.suite.feed_readers import NEWSBOAT
from benchmarks.suite.options import CONTENT_SET, ROOT, Options
from benchmarks.suite.release import RELEASE
from benchmarks.suite.report import Report, rewritten, summary
from benchmarks.suite.rows import ROWS, run_row

PAGE = ROOT / "docs" / "performance.md"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.suite", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; by default all")
    add("--rounds", type=int, default=5, metavar="N", help="default: 5")
    slow = "rounds of what takes long; default: 3"
    add("--slow-rounds", type=int, default=3, metavar="N", help=slow)
    names = [*(kind.name.lower() for kind in CONTENDERS), NEWSBOAT, RELEASE]
    add("--without", action="append", default=[], choices=names[1:], help="leave out a contender")
    add("--only", action="append", default=[], choices=names, help="leave out those not so named")
    release = "the git revision to compare with; default: eb8b625, which is 0.1.0"
    add("--release", default="eb8b625", metavar="REVISION", help=release)
    add("--feeds", type=int, default=1000, metavar="N", help="for feeds and hanging; default: 1000")
    tenfold = "leave ten times as many feeds out of the row hanging"
    add("--no-tenfold", dest="tenfold", action="store_false", help=tenfold)
    add("--sites", type=int, default=1000, metavar="N", help="for the row sites; default: 1000")
    findings = "the fewest in the row newsfeed; default: 10000"
    add("--findings", type=int, default=10_000, metavar="N", help=findings)
    data = "holds web/content.jsonl.xz; without it the row pages is left out"
    add("--data", type=Path, metavar="FOLDER", help=data)
    add("--pages", type=int, metavar="N", help="for the row pages; default: all")
    phrases = "a text to make topics from; default: Python's language reference"
    add("--phrases", type=Path, metavar="FILE", help=phrases)
    add("--manual", type=Path, default=MANUAL, metavar="FOLDER", help=f"default: {MANUAL}")
    add("--peers", type=Path, default=ROOT / ".peers", metavar="FOLDER", help="default: .peers")
    add("--write", action="store_true", help="put the figures and the plot into docs/")
    args = parser.parse_intermixed_args()
    if unknown := set(args.rows) - set(ROWS):
        parser.error(f"there is no row {min(unknown)}; choose from {', '.join(ROWS)}")
    if min(args.rounds, args.slow_rounds, args.sites, args.feeds) < 1 or (
        args.pages is not None and args.pages < 1
    ):
        parser.error("rounds, sites, feeds and pages are counted from 1")
    if args.findings < 2000:
        parser.error("--findings is at least 2000, since half as many are clicked")
    if args.data is None and "pages" in args.rows:
        parser.error("the row pages needs --data")
    if args.data and not (args.data / CONTENT_SET).exists():
        parser.error(f"{args.data} has no {CONTENT_SET}")
    args.rows = args.rows or [row for row in ROWS if row != "pages" or args.data]
    if not (args.manual / "index.html").exists():
        parser.error(f"{args.manual} has no index.html: apt-get install postgresql-doc-15")
    return args


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores, load = len(os.sched_getaffinity(0)), os.getloadavg()[0]
    return (
        f"Measured on {cores} cores of {model[1] if model else platform.machine()}, with Python "
        f"{platform.python_version()} and SQLite. The load average at the start was {load:.1f}."
    )


def main() -> int:
    args = parse_arguments()
    args.slow_rounds = min(args.rounds, args.slow_rounds)
    args.manual, args.peers = args.manual.resolve(), args.peers.resolve()
    options = Options(**{field.name: getattr(args, field.name) for field in fields(Options)})
    blocks, started = {"machine": machine()}, time.monotonic()
    reports: dict[str, Report] = {}
    for name in args.rows:
        print(f"Measuring {name}, after {time.monotonic() - started:.0f} s", file=sys.stderr)
        report = reports[name] = apart(run_row, name, options)
        print(f"\n## {name}\n\n{report.details}\n", flush=True)
        if args.write:
            blocks[name] = report.details
            PAGE.write_text(rewritten(PAGE.read_text("utf-8"), blocks, report.figures), "utf-8")
            if report.plot:
                PAGE.with_suffix(".svg").write_text(report.plot, "utf-8")
    figures = [figure for report in reports.values() for figure in report.figures]
    print(f"{summary(figures)}\n\n{blocks['machine']}")
    return not all(figure.meets(figure.must) for figure in figures)


if __name__ == "__main__":
    sys.exit(main())
