"""Real pages of many sites, linked from one list, against Scrapy with trafilatura and extruct."""

import json
import lzma
import re
import sqlite3
import sys
import tempfile
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.nginx import ALL_HTML, serve_folder
from benchmarks.processes import Cost, environment, measure, median_cost
from benchmarks.suite.crawlers import PROGRAMS, Aigents, Scrapy
from benchmarks.suite.options import AT_ONCE, CONTENT_SET, Options
from benchmarks.suite.product import AIGENTS, migrated
from benchmarks.suite.report import COST_HEADINGS, Figure, Report, cost_cells, table

LEAST_READ = 0.95  # some pages are empty without their scripts
_SLASH = r"(?:\\?/|&#x2f;)"
_SCHEME = rf"""https?(?::|&#x3a;)|(?<=[\s"'(=,]){_SLASH}"""
_HOST = rf"(?:[\w@+.-]|(?!{_SLASH})&#\w+;)+"
_ORIGIN = re.compile(rf"(?:{_SCHEME})({_SLASH})+({_HOST})(?::\d+)?", re.IGNORECASE)
_VOCABULARY = re.compile(r"(www\.)?((schema|w3|data-vocabulary)\.org|ogp\.me)")


class Extractor(Scrapy):
    name = "Scrapy-extracting"
    requirements = (*Scrapy.requirements, "trafilatura==2.4.0", "extruct==0.18.0")


def on_loopback(html: str, host: str | None, own: str, elsewhere: str) -> str:
    """The page with no address of a real host, but for those that name vocabularies."""

    def replace(found: re.Match[str]) -> str:
        if _VOCABULARY.fullmatch(found[2]):
            return found[0]
        return (own if found[2] == host else f"{elsewhere}/{found[2]}").replace("/", found[1])

    return _ORIGIN.sub(replace, html)


def publish(options: Options, site: Path, origin: str, elsewhere: str) -> set[str]:
    """Writes each page into a numbered folder, and a list of them. Returns their paths."""
    paths = []
    with lzma.open(options.data / CONTENT_SET, "rt", encoding="utf-8") as lines:
        for number, page in enumerate(map(json.loads, islice(lines, options.pages))):
            url = urlsplit(page["url"])
            path = re.sub(r"[^\w/.-]|\.(?=[./]|$)|/(?=/)", "-", url.path or "/", flags=re.ASCII)
            paths.append(f"/{number}{path}")  # its own, since a crawler follows a canonical link
            file = site / re.sub("/$", "/index.html", paths[-1][1:])
            file.parent.mkdir(parents=True)
            html = on_loopback(page["html"], url.hostname, f"{origin}/{number}", elsewhere)
            file.write_text(html, "utf-8", errors="replace")
    links = "".join(f'<li><a href="{path}">{path}</a>' for path in paths)
    (site / "index.html").write_text(f"<title>Pages</title><ul>{links}</ul>")
    return set(paths)


def aigents(start: str, options: Options) -> tuple[Cost, set[str]]:
    """The cost, and the addresses whose text it got."""
    with tempfile.TemporaryDirectory() as folder:
        env = migrated(Path(folder), AIGENTS_HOST_DELAY=0)
        cost, _ = measure([AIGENTS, "watch", start, "--depth", 1, "--topic", "price $money"], env)
        with closing(sqlite3.connect(Path(folder, "aigents.sqlite3"))) as store:
            read = store.execute("SELECT url FROM search_page WHERE length(content) AND error = ''")
            return cost, {url for (url,) in read}


def scrapy(start: str, options: Options) -> tuple[Cost, set[str]]:
    python = options.peers / Extractor.name.lower() / "bin" / "python"
    cost, output = measure([python, PROGRAMS / "extractor.py", start, AT_ONCE], environment())
    pages = [json.loads(line) for line in output.splitlines()]
    if not any(page["things"] for page in pages):
        raise SystemExit("extruct found nothing on any page.")
    return cost, {page["url"] for page in pages if page["words"]}


def run(options: Options) -> Report:
    theirs = f"{Scrapy.label()}, trafilatura and extruct"
    crawlers = {Aigents.name: (aigents, options.slow_rounds)}
    if options.wants(Scrapy.name):
        Extractor.install(options.peers)
        crawlers[theirs] = scrapy, 1
    costs, rows = {}, []
    with ExitStack() as stack:
        site, empty = (Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(2))
        server = stack.enter_context(serve_folder(site, ALL_HTML))
        elsewhere = stack.enter_context(serve_folder(empty))
        paths = publish(options, site, server.origin, elsewhere.origin)
        for name, (crawl, rounds) in crawlers.items():
            laps = []
            for _ in range(rounds):
                cost, urls = crawl(f"{server.origin}/index.html", options)
                print(f"  {name}: {cost.wall:.2f} s", file=sys.stderr)
                asked = server.take_paths()
                if missed := paths - set(asked):
                    raise SystemExit(f"{name} left out {len(missed)} pages, as {min(missed)}.")
                read = sum(server.origin + path in urls for path in paths)
                if read < LEAST_READ * len(paths):
                    raise SystemExit(f"{name} got the text of {read} of {len(paths)} pages.")
                laps.append(cost)
                requests = len(asked) + len(elsewhere.take_paths())
            costs[name] = median_cost(laps)
            counts = (f"{each:,}" for each in (len(paths), read, requests))
            rows.append((name, *cost_cells(costs[name]), *counts))
    figures = []
    if theirs in costs:
        work = "Real pages, against Scrapy with trafilatura and extruct"
        gain = costs[theirs].wall / costs[Aigents.name].wall
        figures.append(Figure(work, gain, " times as fast", must=5, aim=10, more_is_better=True))
    headings = ("Contender", *COST_HEADINGS, "Pages", "With text", "Requests")
    return Report(figures, table(headings, rows))
