"""The workloads of a calibration: first crawls of made-up sites."""

import random
from itertools import product
from typing import NamedTuple

TOPIC = "price $money"
_VOCABULARY = """
    after along basket before bright carry copper corner garden gather harbour kettle ladder letter
    market meadow morning narrow orchard paper quiet ribbon river season shelf silver station steady
    summer table timber travel under valley village window winter wooden yellow
"""
_WORDS = _VOCABULARY.split()
_SITES_AN_ENGINE = 32
# Adding the sites of larger workloads would take longer than timing them.
_MOST_SCALE = 8


class Workload(NamedTuple):
    sites: int
    pages: int  # of each site
    page_bytes: int
    latency: float  # seconds before each answer

    @property
    def documents(self) -> int:
        return self.sites * self.pages

    @property
    def size(self) -> int:
        return self.documents * self.page_bytes

    def page(self, number: int) -> bytes:
        """The first links to all the others, and each holds one price."""
        chance = random.Random(number)
        links = range(1, self.pages) if number == 0 else ()
        parts = [
            f"<!doctype html><html lang=en><meta charset=utf-8><title>Item {number}</title>",
            f"<h1>Item {number}</h1><p>The price of item {number} is ${number + 10}.</p>",
            *(f'<p><a href="/{each}.html">Item {each}</a></p>' for each in links),
        ]
        size = sum(map(len, parts))
        while size < self.page_bytes:
            sentences = (" ".join(chance.choices(_WORDS, k=12)).capitalize() for _ in range(3))
            parts.append(f"<p>{'. '.join(sentences)}.</p>")
            size += len(parts[-1])
        return "".join(parts).encode()


def for_calibration(engines: int) -> list[Workload]:
    """Workloads that hardly wait. The largest has seconds of work for each of so many engines."""
    shapes = [(1, 30_000), (6, 60_000), (24, 8_000)]
    most = _SITES_AN_ENGINE * min(engines, _MOST_SCALE)
    counts = [2 + step + round((most - 11) * (step / 9) ** 3) for step in range(10)]
    return [Workload(sites, *shape, latency=0.01) for sites, shape in product(counts, shapes)]
