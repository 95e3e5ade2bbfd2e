"""A host's pages and the links between them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from personalization.frame.mining.repeats import is_site_wide, short_titles
from personalization.frame.mining.tables import Floats, Mined, SparseRows
from personalization.frame.paths import PathIndex
from search.documents import Document
from search.latent import LatentSpace

MAX_LINKS = 300
LINK_DIMENSIONS = 48
# What a link weighs, against 1, outside the main text or on most of the site's pages.
MENU_WEIGHT = 0.1


class PageOutline(NamedTuple):
    title: str
    links: Sequence[tuple[str, bool]]  # each target's path, and whether it stands in a menu
    written_title: str = ""


@dataclass(frozen=True, eq=False)
class Structure(Mined):
    paths: list[str]
    titles: list[str]
    links: SparseRows  # in the page's own order
    backlinks: SparseRows
    authority: Floats  # the links to each page; all menus together count as one
    link_vectors: Floats  # close for pages that link to, and are linked from, the same pages

    @cached_property
    def index(self) -> PathIndex:
        return PathIndex(self.paths)

    def visit_of(self, trail: Iterable[str]) -> list[int]:
        """The known pages of a trail of paths, without reloads."""
        pages = (page for page in map(self.index.find, trail) if page is not None)
        return [page for page, _ in groupby(pages)]


def links_of(document: Document) -> list[tuple[str, bool]]:
    """Each address, and whether it stands outside the main text. An item's link never does."""
    around = {at for at, block in enumerate(document.blocks) if block.chrome or block.doubtful}
    items = dict.fromkeys(item.url for item in document.items if item.url and not item.main)
    links = [(link.url, link.block in around and link.url not in items) for link in document.links]
    return links + [(url, False) for url in items]


def mine_structure(paths: list[str], outlines: Iterable[PageOutline]) -> Structure:
    index = PathIndex(paths)
    rows, titles = [], []
    for page, outline in enumerate(outlines):
        rows.append(_targets(page, outline, index))
        titles.append((outline.title or unquote(paths[page]), outline.written_title))
    spread = Counter(target for row in rows for target in row)
    for row in rows:
        row.update({to: MENU_WEIGHT for to in row if is_site_wide(spread[to], len(rows))})
    links = SparseRows.of(rows)
    matrix = links.matrix(len(rows))
    backlinks = SparseRows.strongest(matrix.T, MAX_LINKS)
    own = np.bincount(links.columns[links.values == 1], minlength=len(rows))
    in_menus = np.bincount(links.columns, minlength=len(rows)) - own
    surroundings = [
        [str(page), *map(str, row), *map(str, backlinks.row(page)[0])]
        for page, row in enumerate(rows)
    ]
    return Structure(
        paths=paths,
        titles=short_titles(titles),
        links=links,
        backlinks=backlinks,
        authority=(own + in_menus / (in_menus + 1)).astype(np.float32),
        link_vectors=LatentSpace.fit(surroundings, LINK_DIMENSIONS).vectors(surroundings),
    )


def _targets(page: int, outline: PageOutline, index: PathIndex) -> dict[int, float]:
    weights: dict[int, float] = {}
    for path, in_menu in outline.links:
        target = index.find(path)
        if target is not None and target != page:
            weights[target] = max(weights.get(target, 0), MENU_WEIGHT if in_menu else 1)
    kept = set(sorted(weights, key=lambda target: -weights[target])[:MAX_LINKS])
    return {target: weight for target, weight in weights.items() if target in kept}
