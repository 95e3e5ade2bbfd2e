"""What the main text model knows of each block: its words, its elements and its neighbours."""

import re
import struct
from collections import Counter
from functools import cached_property
from itertools import repeat

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crawling.translators.html.network import Matrix
from crawling.translators.html.roles import Attributes
from crawling.translators.html.walk import PageWalk

Indices = NDArray[np.intp]

_NAME_WORD = re.compile(r"[a-z]{3,}")
_REMEMBERED = 20_000
_MENU_ENTRY = 40  # characters
_OPENING = 60  # characters of a block or a name whose words are weighed
_TAG_GROUPS = ("p", "li", "h1", "h2 h3 h4 h5 h6", "article", "main", "form", "button label option")
_GROUP_OF = {tag: at for at, tags in enumerate(_TAG_GROUPS, 1) for tag in tags.split()}
_STOPS = frozenset('.!?。！？"”:')
_LONG = 80  # characters
_FLAGS = np.arange(10)[:, None]
_LEVELS = 4
_BESIDE = np.array([[-1, 1, -5, 1], [0, 2, 0, 6]])[:, :, None]


def indices(numbers: list[int]) -> Indices:
    """Three times as quick as `np.array`."""
    return np.frombuffer(struct.pack(f"{len(numbers)}n", *numbers), np.intp)


def name_words(name: str) -> list[str]:
    """Of a class list, an id or a role. Later classes mostly say how an element looks."""
    return _NAME_WORD.findall(name[:_OPENING].lower())


def text_words(text: str) -> list[str]:
    return text[:_OPENING].lower().split()


def element_names(attributes: Attributes) -> list[str]:
    return [name for key in ("class", "id", "role") if (name := attributes.get(key))]


class _Weights(dict[str | None, float]):
    """Of an attribute's value, worked out from its words when first met."""

    def __init__(self, of_words: dict[str, float]) -> None:
        self._weight = of_words.get

    def __missing__(self, name: str | None) -> float:
        if len(self) > _REMEMBERED:
            self.clear()
        weight = self[name] = sum(map(self._weight, name_words(name or ""), repeat(0.0)))
        return weight


class Lexicon:
    """How much a tag, a word of a class, or a word of a block's opening speaks for main text."""

    def __init__(self, of_elements: dict[str, float], of_text: dict[str, float]) -> None:
        self.of_elements, self.of_text = of_elements, of_text
        self.of_tags = {word[1:]: weight for word, weight in of_elements.items() if word[0] == "<"}
        self.of_names = _Weights(of_elements)


class Layout:
    """Where the blocks stand among the elements."""

    def __init__(self, walk: PageWalk) -> None:
        flow, table = walk.flow, walk.elements
        self.count = len(flow.blocks)
        self.lengths = indices([len(block.text) for block in flow.blocks]).astype(np.float32)
        self.marked = np.array([block.chrome for block in flow.blocks], bool)
        # Short blocks in marked menus and footers are most of a page, and need no model.
        self.judged = (~self.marked | (self.lengths > _MENU_ENTRY)).nonzero()[0]
        self.positions = indices(flow.positions)
        self.starts, self.ends = indices(table.starts), indices(table.ends)
        self.parents = indices(table.parents)
        # An element holds the blocks `firsts[i]:lasts[i]`.
        self.firsts = self.positions.searchsorted(self.starts)
        self.lasts = self.positions.searchsorted(self.ends)
        self.owners = indices([flow.owners[at] for at in flow.positions])
        self.totals = _running(self.lengths)

    @cached_property
    def holders(self) -> Indices:
        """The elements that hold a judged block."""
        first, last = self.judged.searchsorted(self.firsts), self.judged.searchsorted(self.lasts)
        return np.flatnonzero(first < last)

    @cached_property
    def containers(self) -> Indices:
        """For each judged block, its nearest ancestors that each hold more blocks than the last."""
        holders, above = self.holders, self.parents.copy()
        sizes = self.lasts - self.firsts
        while len(
            holders := holders[(sizes[above[holders]] <= sizes[holders]) & (above[holders] > 0)]
        ):
            above[holders] = above[above[holders]]
        levels = [above[self.owners[self.judged]]]
        for _ in range(_LEVELS - 1):
            levels.append(above[levels[-1]])
        return np.array(levels)

    def inherited(self, values: Matrix) -> Matrix:
        """From rows of values of the holders, the sums over those around each judged block."""
        size = self.count + 1
        rows = np.arange(len(values))[:, None] * size
        firsts, lasts = (
            (edges[self.holders] + rows).ravel() for edges in (self.firsts, self.lasts)
        )
        flat, total = values.ravel(), size * len(values)
        steps = np.bincount(firsts, flat, total) - np.bincount(lasts, flat, total)
        return steps.reshape(-1, size).cumsum(1)[:, self.judged].astype(np.float32)

    @cached_property
    def spans(self) -> tuple[Indices, Indices]:
        """Around each judged block: its containers, its neighbours, and five blocks each way."""
        firsts = np.concatenate([self.firsts[self.containers], self.judged + _BESIDE[0]])
        lasts = np.concatenate([self.lasts[self.containers], self.judged + _BESIDE[1]])
        return np.minimum(np.maximum(firsts, 0), self.count), np.minimum(lasts, self.count)

    def around(self, values: Matrix) -> Matrix:
        """The sum in each span of a value that the judged blocks have."""
        spread = np.zeros(self.count, np.float32)
        spread[self.judged] = values
        sums = _running(spread)
        return sums[self.spans[1]] - sums[self.spans[0]]


def _running(values: Matrix) -> Matrix:
    sums = np.zeros(len(values) + 1, np.float32)
    values.cumsum(out=sums[1:])
    return sums


def own_features(walk: PageWalk, layout: Layout, lexicon: Lexicon, title: str) -> Matrix:
    """One row for each feature, one column for each judged block."""
    judged, containers = layout.judged, layout.containers
    lengths, marked = layout.lengths[judged], layout.marked[judged]
    worded = _text_features(walk, judged, lexicon, title.lower())
    weights, groups = _element_features(walk, layout, lexicon)
    own = weights[layout.holders]
    inherited = layout.inherited(np.vstack([own, np.minimum(own, 0), np.ones_like(own), groups]))
    named, depth, within = inherited[0], inherited[2], inherited[3:] > 0.5
    linked = _linked_share(walk, layout)
    prose = (lengths > _LONG) * (1 - linked) * ~marked
    mass = prose * lengths
    total, masses = float(mass.sum()) + 1, layout.around(mass)
    heading = judged[within[2].argmax()]
    firsts, lasts = layout.spans
    sizes, held = (lasts - firsts)[:_LEVELS], layout.totals[lasts] - layout.totals[firsts] + 1
    pictures = np.array([spot.position for spot in walk.images], np.intp).searchsorted
    pictured = pictures(layout.ends[containers[:2]]) - pictures(layout.starts[containers[:2]])
    page = np.array(
        [*np.log1p([layout.totals[-1], total, layout.count]), *within[[2, 4, 5]].max(1)]
    )
    rows: list[ArrayLike] = [
        worded,
        within,
        inherited[:2],
        [marked, np.log(lengths), linked, prose, named - (named * mass).sum() / total],
        [weights[layout.owners[judged]], judged / layout.count, np.arcsinh(judged - heading)],
        [np.log1p(depth), np.arcsinh(depth - depth[mass.argmax()]), (mass.cumsum() - mass) / total],
        weights[containers],
        np.log1p(sizes),
        np.minimum(pictured / (sizes[:2] + 1), 1),
        (firsts[:_LEVELS] <= heading) & (heading < lasts[:_LEVELS]),
        layout.around(linked * lengths) / held,
        layout.around(worded[0] * lengths) / held,
        masses / held,
        masses[:_LEVELS] / total,
        np.log(held[_LEVELS:]),
        np.broadcast_to(page[:, None], (len(page), len(judged))),
    ]
    return np.concatenate(rows, dtype=np.float32)


def _text_features(walk: PageWalk, judged: Indices, lexicon: Lexicon, title: str) -> Matrix:
    blocks = [walk.flow.blocks[at] for at in judged.tolist()]
    texts = [block.text for block in blocks]
    counts, first = Counter(texts), dict(zip(texts[::-1], range(len(texts), 0, -1), strict=True))
    weight, zeros = lexicon.of_text.get, repeat(0.0)
    flags = indices(
        [
            (1 if text[-1] in _STOPS else 0)
            + (2 if "," in text else 0)
            + (4 if text[-1] in "….]" and text.endswith(("…", "...", "…]")) else 0)
            + (8 if text[0] <= "9" else 0)
            + (16 if text.istitle() else 0)
            + (32 if first[text] < nth else 0)
            + (64 if 8 < len(text) < 150 and text[:40].lower() in title else 0)
            + (128 if kind == "row" else 256 if kind == "code" else 0)
            + (512 if indirect else 0)
            for nth, (text, kind, _, _, _, indirect) in enumerate(blocks, 1)
        ]
    )
    weights = [sum(map(weight, text_words(text), zeros)) for text in texts]
    repeats = np.log(np.minimum(indices([counts[text] for text in texts]), 8))
    return np.concatenate([np.array([weights, repeats]), (flags >> _FLAGS) & 1], dtype=np.float32)


def _element_features(walk: PageWalk, layout: Layout, lexicon: Lexicon) -> tuple[Matrix, Matrix]:
    """The weight of each element, and which group of tags each holder is in."""
    holders, table = layout.holders.tolist(), walk.elements
    tags = [table.tags[at] for at in holders]
    of_tag, of_name = lexicon.of_tags.get, lexicon.of_names
    weights = np.zeros(len(table.tags), np.float32)
    weights[layout.holders] = [
        of_tag(tag, 0.0)
        + (of_name[each["class"]] if "class" in each else 0.0)
        + (of_name[each["id"]] if "id" in each else 0.0)
        + (of_name[each["role"]] if "role" in each else 0.0)
        for tag, each in zip(tags, map(table.attributes.__getitem__, holders), strict=True)
    ]
    groups = indices(list(map(_GROUP_OF.get, tags, repeat(0))))
    return weights, groups == np.arange(1, len(_TAG_GROUPS) + 1)[:, None]


def _linked_share(walk: PageWalk, layout: Layout) -> Matrix:
    pieces = walk.flow.pieces
    anchors = indices([spot.element for spot in walk.links if spot.element > 0])
    size = len(pieces) + 1
    steps = np.bincount(layout.starts[anchors], None, size)
    inside = (steps - np.bincount(layout.ends[anchors], None, size)).cumsum()[:-1] > 0
    lengths = indices([len(piece.strip()) for piece in pieces]).astype(np.float32)
    linked = np.add.reduceat(lengths * inside, layout.positions)
    share = linked / (np.add.reduceat(lengths, layout.positions) + 0.01)
    return np.asarray(share[layout.judged], np.float32)
