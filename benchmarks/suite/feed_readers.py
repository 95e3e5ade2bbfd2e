"""Each reader of feeds. It gives the cost of a first round, and then of each next one asked for."""

import json
import shutil
import sqlite3
import sys
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.processes import Cost, environment, measure
from benchmarks.suite.blogs import ENTRIES
from benchmarks.suite.crawlers import PROGRAMS, Urlwatch
from benchmarks.suite.options import Options
from benchmarks.suite.product import AIGENTS
from benchmarks.suite.release import versions
from benchmarks.suite.served import Served

NEWSBOAT, URLWATCH, FLOOR = "newsboat", "urlwatch", "floor"

Rounds = Generator[Cost, None, None]


@dataclass(frozen=True)
class Subscriptions:
    folder: Path  # an empty one
    urls: list[str]
    hanging: int

    def expect_entries(self, name: str, entries: int) -> None:
        if entries != (expected := ENTRIES * (len(self.urls) - self.hanging)):
            raise SystemExit(f"{name} has {entries:,} entries, not {expected:,}.")


Reader = Callable[[Subscriptions], Rounds]


def readers(options: Options) -> dict[str, Reader]:
    chosen: dict[str, Reader] = {
        name: partial(aigents, variables) for name, variables in versions(options).items()
    }
    if options.wants(NEWSBOAT):
        if not shutil.which(NEWSBOAT):
            raise SystemExit("newsboat is missing: apt-get install newsboat")
        chosen[NEWSBOAT] = newsboat
    if options.wants(URLWATCH):
        Urlwatch.install(options.peers)
        chosen[URLWATCH] = partial(urlwatch, options.peers / URLWATCH / "bin" / URLWATCH)
    if options.wants(FLOOR):
        chosen[FLOOR] = floor
    return chosen


def aigents(variables: Mapping[str, str], feeds: Subscriptions) -> Rounds:
    served, opml = Served(feeds.folder, variables), feeds.folder / "feeds.opml"
    outlines = "".join(f'<outline type="rss" xmlUrl="{url}"/>' for url in feeds.urls)
    opml.write_text(f'<opml version="2.0"><body>{outlines}</body></opml>')
    measure([AIGENTS, "import", opml], served.env)
    with served.running() as cost:
        while True:
            served.expect_failures(feeds.hanging)
            feeds.expect_entries("Aigents", served.count("search_finding"))
            yield cost
            cost = served.next_round()


def newsboat(feeds: Subscriptions) -> Rounds:
    """It takes at most one thread for each feed."""
    urls, config, cache = (feeds.folder / name for name in ("urls", "config", "cache.db"))
    urls.write_text("\n".join(feeds.urls))
    config.write_text(f"reload-threads {len(feeds.urls)}\n")
    command = [NEWSBOAT, "-u", urls, "-C", config, "-c", cache, "-x", "reload"]
    while True:
        cost, _ = measure(command, environment(HOME=feeds.folder))
        feeds.expect_entries(NEWSBOAT, _number(cache, "SELECT count(*) FROM rss_item"))
        yield cost


def urlwatch(program: Path, feeds: Subscriptions) -> Rounds:
    """It stores each feed as text, without parsing it."""
    urls, cache = feeds.folder / "urls.yaml", feeds.folder / "cache.db"
    urls.write_text("\n---\n".join(json.dumps({"url": url}) for url in feeds.urls))
    stored = "SELECT count(DISTINCT guid) FROM CacheEntry WHERE data LIKE '%/posts/1<%'"
    while True:
        cost, _ = measure(
            [program, "--urls", urls, "--cache", cache], environment(HOME=feeds.folder)
        )
        feeds.expect_entries(URLWATCH, ENTRIES * _number(cache, stored))
        yield cost


def floor(feeds: Subscriptions) -> Rounds:
    etags = feeds.folder / "etags.json"
    etags.write_text(json.dumps(dict.fromkeys(feeds.urls, "")))
    entries = 0
    while True:
        cost, output = measure([sys.executable, PROGRAMS / "feed_floor.py", etags], environment())
        entries += int(output)
        feeds.expect_entries("The floor", entries)
        yield cost


def _number(database: Path, query: str) -> int:
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(query).fetchone()[0]
