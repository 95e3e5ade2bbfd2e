"""`serve` crawls many small, slow sites at the default politeness, each on its own address."""

import sys
import tempfile
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

from aiohttp import web

from benchmarks.processes import Cost, measure
from benchmarks.suite.crawlers import PROGRAMS
from benchmarks.suite.hosts import Hosts
from benchmarks.suite.options import Options
from benchmarks.suite.release import OURS, RELEASE, label, versions
from benchmarks.suite.report import COST_HEADINGS, Figure, Report, cost_cells, table
from benchmarks.suite.served import Served

_PAGES = {
    "/": '<title>Shop</title><p>Welcome to shop {host}. <a href="/kettle">Our kettle</a>',
    "/kettle": "<title>Kettle</title><p>At shop {host} the price of the kettle is $39.",
}


def answer(number: int, request: web.BaseRequest) -> web.Response:
    if page := _PAGES.get(request.path):
        return web.Response(text=page.format(host=request.host), content_type="text/html")
    return web.Response(status=404)


def crawl(count: int, variables: Mapping[str, str]) -> tuple[Cost, int, float]:
    """The cost, the requests, and the least seconds between two requests to one host."""
    with tempfile.TemporaryDirectory() as folder, Hosts(count, answer).listening() as shops:
        served = Served(Path(folder), variables)
        urls = [f"{origin}/" for origin in shops.origins]
        measure([sys.executable, PROGRAMS / "watch_prices.py", *urls], served.env)
        with served.running() as cost:
            served.expect_failures(0)
        if (found := served.count("search_finding")) != count:
            raise SystemExit(f"{count:,} sites gave {found:,} findings, not one each.")
        hits = shops.take_hits().values()
    gap = min(late.at - early.at for each in hits for early, late in pairwise(each))
    return cost, sum(map(len, hits)), gap


def run(options: Options) -> Report:
    crawls = {name: crawl(options.sites, each) for name, each in versions(options).items()}
    rows = [
        (label(name, options), f"{options.sites:,}", *cost_cells(cost), f"{asked:,}", f"{gap:.2f}")
        for name, (cost, asked, gap) in crawls.items()
    ]
    walls, figures = {name: cost.wall for name, (cost, _, _) in crawls.items()}, []
    if OURS in walls:
        rate = 60 * options.sites / walls[OURS]
        figures.append(Figure("Many slow sites, crawled by `serve`", rate, " sites a minute"))
        if RELEASE in walls:
            work, gain = "Those sites, against the release", walls[RELEASE] / walls[OURS]
            figures.append(Figure(work, gain, " times as fast", 4, 10, more_is_better=True))
    headings = ("Contender", "Sites", *COST_HEADINGS, "Requests", "Least gap on one host, s")
    return Report(figures, table(headings, rows))
