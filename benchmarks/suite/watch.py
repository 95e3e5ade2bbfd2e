"""A whole first `watch` of the manual with one topic, and with 2,000 that seldom match."""

import tempfile
from pathlib import Path
from pydoc_data.topics import topics as language_reference

from benchmarks.nginx import serve_folder
from benchmarks.processes import Cost, measure, median_cost
from benchmarks.suite.options import Options
from benchmarks.suite.product import AIGENTS, migrated
from benchmarks.suite.report import COST_HEADINGS, Figure, Report, cost_cells, table
from benchmarks.suite.topics import TEN_TOPICS, many_topics, phrases_in, read_pages

MANY = 2000


def watch(start: str, topics: list[str]) -> tuple[Cost, int]:
    with tempfile.TemporaryDirectory() as folder:
        options = [f"--topic={topic}" for topic in topics]
        env = migrated(Path(folder), AIGENTS_HOST_DELAY=0)
        cost, output = measure([AIGENTS, "watch", start, "--json", *options], env)
    return cost, len(output.splitlines())


def run(options: Options) -> Report:
    phrases = phrases_in(".".join(language_reference.values()))
    unmatched = many_topics(phrases, read_pages(options.manual))[len(TEN_TOPICS) :]
    rows, cpu = [], []
    with serve_folder(options.manual) as server:
        for count in (1, MANY):
            topics = [TEN_TOPICS[0], *unmatched[: count - 1]]
            laps = [
                watch(f"{server.origin}/index.html", topics) for _ in range(options.slow_rounds)
            ]
            cost = median_cost(cost for cost, _ in laps)
            rows.append((f"{count:,}", laps[0][1], *cost_cells(cost)))
            cpu.append(cost.cpu)
    figure = Figure(f"`watch` with {MANY:,} topics: CPU, against one", cpu[1] / cpu[0], " times", 2)
    return Report([figure], table(("Topics", "Findings", *COST_HEADINGS), rows))
