"""Tells a page's main text from what surrounds it.

A model gives each block its likelihood of being main text. The clean text is the set of blocks
with the best expected F1. Topics skip only the blocks that are almost surely not main text.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crawling.translators.html.block_features import Layout, Lexicon, own_features
from crawling.translators.html.network import Matrix, Network, load_model
from crawling.translators.html.walk import PageWalk
from search.documents import Block, Item

# Smaller pages are unlike those that the model knows, and larger ones are data.
FEWEST_BLOCKS, MOST_BLOCKS = 30, 20_000
_NEARLY_SURE = 0.1
_SURE_AMID_TEXT = 0.02
_SURE_BY_NAME = 0.3
_BOX_NAME = re.compile(
    r"related|recommend|trending|popular|upsell|share|sharing|social|newsletter|cookie|consent"
)
_LEAST_MAIN_TEXT = 300  # characters


def _model(**arrays: Any) -> tuple[Lexicon, Network]:
    def table(kind: str) -> dict[str, float]:
        words, weights = arrays.pop(f"{kind}_words"), arrays.pop(f"{kind}_weights")
        return dict(zip(words.tolist(), weights.tolist(), strict=True))

    return Lexicon(table("element"), table("text")), Network(**arrays)


def is_judged(layout: Layout) -> bool:
    return FEWEST_BLOCKS <= layout.count <= MOST_BLOCKS and len(layout.judged) > 0


def likelihood_of(walk: PageWalk, layout: Layout, title: str) -> Matrix:
    likelihood = (~layout.marked).astype(np.float32)
    if is_judged(layout):
        lexicon, network = load_model("main_text", _model)
        odds = network(own_features(walk, layout, lexicon, title).T)
        likelihood[layout.judged] = 1 / (1 + np.exp(-odds.clip(-30, 30)))
    return likelihood


def classified(
    walk: PageWalk,
    layout: Layout,
    likelihood: Matrix,
    heading: int,
    items: Sequence[Item],
) -> tuple[Block, ...]:
    blocks = walk.flow.blocks
    if not is_judged(layout):
        return tuple(blocks)
    marked, lengths = layout.marked, layout.lengths
    mass, order = likelihood * lengths, (-likelihood).argsort()
    expected = mass[order].cumsum() / (lengths[order].cumsum() + mass.sum())
    main = (likelihood >= likelihood[order[expected.argmax()]]) & (~marked | (likelihood > 0.5))
    closed = marked & ~main
    if mass.sum() >= _LEAST_MAIN_TEXT and main.any():
        amid = np.zeros(len(blocks), bool)
        amid[main.argmax() : len(blocks) - main[::-1].argmax()] = True
        closed |= ~main & (likelihood < np.where(amid, _SURE_AMID_TEXT, _NEARLY_SURE))
        closed |= _in_named_boxes(walk, layout, ~(main | closed) & (likelihood < _SURE_BY_NAME))
    else:
        main = ~closed
    for item in items:
        if not item.main:
            closed[item.start : item.end] = False
    if heading >= 0:
        closed[heading] = False
    judged = list(blocks)
    doubted = ~(closed | main)
    places = ((closed != marked) | doubted).nonzero()[0]
    verdicts = zip(places.tolist(), closed[places].tolist(), doubted[places].tolist(), strict=True)
    for at, chrome, doubtful in verdicts:
        text, kind, _, anchor, _, indirect = blocks[at]
        judged[at] = tuple.__new__(Block, (text, kind, chrome, anchor, doubtful, indirect))
    return tuple(judged)


def _in_named_boxes(walk: PageWalk, layout: Layout, asked: NDArray[np.bool]) -> NDArray[np.bool]:
    """Those of these blocks whose box the page itself names as teasers, sharing or a notice."""
    boxes = set(layout.containers[:, asked[layout.judged]].ravel().tolist())
    named = np.zeros(layout.count, bool)
    for box in boxes:
        first, last = layout.firsts[box], layout.lasts[box]
        if last - first < layout.count / 2 and _BOX_NAME.search(walk.elements.names(box)):
            named[first:last] = True
    return named & asked
