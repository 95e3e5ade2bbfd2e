"""Requests that learned paths need, counted in nginx's log while the real commands run.

    python -m benchmarks.paths SITE_FOLDER [--start index.html] [--topic PATTERN]...

The site is copied, and the copy is changed between crawls. Each topic has a store of its own.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.table import Table
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import lil_array

from benchmarks.nginx import Nginx, serve_folder
from crawling.paths.routes import layers
from crawling.translators import translate
from search.patterns import Matcher, compile_pattern

TOPICS = ["release date $date", "autovacuum", '"is deprecated"']
SENTENCE = "Release date: {}. The old autovacuum switch number {} is deprecated."
ORIGIN = "http://site.invalid"


@dataclass
class Survey:
    """The site as files, read without our crawler."""

    start: str
    links: dict[str, list[str]]
    matching: dict[str, set[str]]

    @classmethod
    def of(cls, root: Path, start: str, topics: list[str]) -> "Survey":
        matcher = Matcher({topic: compile_pattern(topic) for topic in topics})
        survey = cls(start, {}, {topic: set() for topic in topics})
        for file in root.rglob("*.html"):
            path = f"/{file.relative_to(root)}"
            document = translate(file.read_bytes(), ORIGIN + path, "text/html")
            survey.links[path] = [link.url.removeprefix(ORIGIN) for link in document.links]
            for match in matcher.find([block.text for block in document.blocks], document.language):
                survey.matching[match.key].add(path)
        for path, links in survey.links.items():
            survey.links[path] = [each for each in dict.fromkeys(links) if each in survey.links]
        reachable = set(survey.breadth_first())
        survey.matching = {topic: pages & reachable for topic, pages in survey.matching.items()}
        return survey

    def breadth_first(self) -> list[str]:
        return [page for layer in layers(self.start, self.links.__getitem__) for page in layer]

    def smallest_tree(self, targets: set[str]) -> int:
        """The fewest pages that connect the start with all targets, by integer programming.

        Every chosen page needs a chosen parent. While the answer has a part that the start does
        not reach, that part is made to need a parent outside it, and the program is solved again.
        """
        pages = self.breadth_first()
        at = {page: number for number, page in enumerate(pages)}
        parents: dict[str, set[str]] = {page: set() for page in pages}
        for page in pages:
            for link in self.links[page]:
                parents[link].add(page)
        cuts = [(page, parents[page] - {page}) for page in pages[1:]]
        lowest = [float(page in targets or page == self.start) for page in pages]
        while True:
            rows = lil_array((len(cuts), len(pages)))
            for row, (page, ways_in) in enumerate(cuts):
                rows[row, [at[way] for way in ways_in]] = 1
                rows[row, at[page]] = -1
            ones = np.ones(len(pages))
            constraint = LinearConstraint(rows.tocsr(), lb=0)
            answer = milp(ones, constraints=constraint, integrality=ones, bounds=Bounds(lowest, 1))
            chosen = {page for page in pages if answer.x[at[page]] > 0.5}
            cut_off = chosen - _reach(self.start, self.links, chosen)
            if not cut_off:
                return len(chosen)
            for page in cut_off:
                part = _reach(page, parents, cut_off)
                cuts.append((page, set().union(*(parents[each] for each in part)) - part))


def _reach(start: str, edges: dict, within: set[str]) -> set[str]:
    found = layers(start, lambda page: [each for each in edges[page] if each in within])
    return {page for layer in found for page in layer}


class Store:
    def __init__(self, folder: Path, server: Nginx) -> None:
        self._server = server
        self._env = os.environ | {
            "AIGENTS_DATA_DIR": str(folder),
            "AIGENTS_ALLOW_NETWORKS": "127.0.0.1/32",
            "AIGENTS_HOST_DELAY": "0",
            "DATABASE_URL": "",
        }

    def run(self, *args: str) -> tuple[list[dict], list[str]]:
        """The findings that a command printed, and the paths that it requested."""
        command = [sys.executable, "-m", "aigents_site", *args, "--json"]
        output = subprocess.run(command, env=self._env, check=True, stdout=subprocess.PIPE).stdout
        return [json.loads(line) for line in output.splitlines()], self._server.take_paths()


def append(file: Path, markup: str) -> None:
    file.write_bytes(file.read_bytes().replace(b"</body>", markup.encode() + b"</body>", 1))


def rename_all(root: Path, keep: str) -> dict[str, str]:
    """Give every page but the start a meaningless name. Link texts stay as they are."""
    files = list(root.rglob("*.html"))
    names = {
        file.name: hashlib.sha1(file.name.encode()).hexdigest()[:12] + ".html" for file in files
    }
    names[keep] = keep
    link = re.compile(r'(href="(?:[^":#]*/)?)([^"/#:]+\.html)')
    moved = {}
    for file in files:
        text = file.read_text(encoding="utf-8", errors="surrogateescape")
        text = link.sub(lambda found: found[1] + names.get(found[2], found[2]), text)
        file.unlink()
        renamed = file.with_name(names[file.name])
        renamed.write_text(text, encoding="utf-8", errors="surrogateescape")
        moved[f"/{file.relative_to(root)}"] = f"/{renamed.relative_to(root)}"
    return moved


def requests_until(paths: list[str], wanted: set[str]) -> str:
    missed = wanted - set(paths)
    return f"missed {len(missed)}" if missed else str(max(map(paths.index, wanted)) + 1)


def measure(args: argparse.Namespace, survey: Survey, topic: str, work: Path) -> dict[str, object]:
    root = Path(shutil.copytree(args.site, work / "site"))
    matching, order = set(survey.matching[topic]), survey.breadth_first()
    figures: dict[str, object] = {
        "Pages that match": len(matching),
        "Smallest tree that reaches them": survey.smallest_tree(matching),
        "Breadth-first: first match at": min(map(order.index, matching)) + 1,
        "Breadth-first: last match at": requests_until(order, matching),
    }
    with serve_folder(root) as server:
        watch = ("watch", server.origin + survey.start, "--topic", topic)
        findings, paths = Store(work / "quick", server).run(*watch, "--quick")
        figures["First quick crawl"] = len(paths) if findings else "found nothing"
        store = Store(work / "store", server)
        figures["First crawl"] = len(store.run(*watch)[1])
        findings, paths = store.run("crawl")
        figures["Repeat crawl"] = len(paths)
        figures["  last match at"] = requests_until(paths, matching)
        figures["  findings"] = len(findings)
        if (root / args.list).exists():
            page = (root / args.list).with_name("release-new.html")
            page.write_text(f"<h1>Release 15.99</h1><p>{args.sentence.format('2031-01-02', 1)}")
            append(root / args.list, f'<a href="{page.name}">Release 15.99</a>')
            figures["New page in the list: found by crawl"] = crawls_until(store, page.name)
            matching.add(f"/{page.relative_to(root)}")
        # The worst case: a page off every path that the last crawl has only just seen.
        page = root / store.run("crawl")[1][-1].lstrip("/")
        append(page, f"<p>{args.sentence.format('2032-03-04', 2)}</p>")
        figures["Match off every path: found by crawl"] = crawls_until(store, page.name)
        matching.add(f"/{page.relative_to(root)}")
        moved = rename_all(root, Path(survey.start).name)
        findings, paths = store.run("crawl")
        figures["All files renamed: last match at"] = requests_until(
            paths, {moved[each] for each in matching}
        )
        figures["  old facts told again"] = len(findings)
        figures["  the crawl after that"] = len(store.run("crawl")[1])
    return figures


def crawls_until(store: Store, name: str) -> int | str:
    for crawls in range(1, 41):
        if any(finding["url"].endswith(name) for finding in store.run("crawl")[0]):
            return crawls
    return "never"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("--start", default="index.html")
    parser.add_argument("--topic", action="append")
    parser.add_argument("--list", default="release.html", help="the page that gains a link")
    parser.add_argument("--sentence", default=SENTENCE, help="text that matches every topic")
    args = parser.parse_args()
    topics = args.topic or TOPICS
    survey = Survey.of(args.site, f"/{args.start}", topics)
    columns = []
    for topic in topics:
        with tempfile.TemporaryDirectory() as work:
            columns.append(measure(args, survey, topic, Path(work)))
    table = Table(f"{len(survey.breadth_first()):,} pages", *topics)
    for name in columns[0]:
        table.add_row(name, *(str(column[name]) for column in columns))
    Console(width=110, markup=False).print(table)


if __name__ == "__main__":
    main()
