"""Runs of repeated elements, and whether the page is a list of them.

Elements are "of one make" if they have the same tag and the same leading class.
"""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawling.translators.html.block_features import indices
from crawling.translators.html.items.context import PageContext
from crawling.translators.html.network import Matrix
from crawling.translators.html.roles import HEADINGS

_LONGEST_CARD = 6_000  # characters
_LONGEST_LINE = 200
_PROSE = 100
_NO_CARDS = frozenset({"h1", "td", "th", "tbody", "button", "option", "label", "pre", "code"})
_FIRST_NAME = re.compile(r"\s*([^\s\d]*)")


class RepeatRun(NamedTuple):
    score: float
    members: list[int]
    shares: Matrix  # of its members that have a link, a picture, a price, a heading, more text


@lru_cache(maxsize=4096)
def make(tag: str, classes: str | None) -> str:
    """The tag and first class name. Further classes and numbers differ within one list."""
    return f"{tag} {_FIRST_NAME.findall(classes)[0]}" if classes else tag


def runs_in(context: PageContext) -> list[RepeatRun]:
    """Elements of one make under parents of one make, those with the most to show first."""
    layout, table = context.layout, context.walk.elements
    holders = layout.holders[1:]
    holders = holders[~layout.marked[layout.firsts[holders]]]
    firsts, lasts = layout.firsts[holders], layout.lasts[holders]
    all_afters = indices(table.afters)
    afters, lengths = all_afters[holders], layout.totals[lasts] - layout.totals[firsts]

    def count(
        marked: list[int], starts: NDArray[np.intp], ends: NDArray[np.intp]
    ) -> NDArray[np.intp]:
        places = indices(marked)
        return places.searchsorted(ends) - places.searchsorted(starts)

    tags = [table.tags[at] for at in holders.tolist()]
    headings = holders[[tag in HEADINGS for tag in tags]].tolist() if tags else []
    links = count(context.link_elements, holders, afters)
    has = np.array(
        [
            links > 0,
            count(context.image_elements, holders, afters) > 0,
            count(context.amounts.blocks, firsts, lasts) > 0,
            count(headings, holders, afters) > 0,
            lasts - firsts > 1,
        ]
    )
    worths = (0.3 + np.array([1, 1, 1.5, 1, 0.5]) @ has) * np.minimum(lengths / 30, 1) ** 0.5
    worths *= 0.4 + context.likelihood[firsts]
    shows = (has[0] | has[4] & has[1:4].any(0)) & (lengths < _LONGEST_CARD)
    is_line = (links == 1) & (lengths < _LONGEST_LINE)
    # The elements around one are those before it, less those that have ended.
    ended = np.bincount(all_afters).cumsum()
    makes, depths = defaultdict(list), (holders - ended[holders]).tolist()
    rows = zip(holders.tolist(), tags, shows.tolist(), is_line.tolist(), strict=True)
    for nth, (at, tag, fits, short) in enumerate(rows):
        if tag == "tr" or (fits and tag not in _NO_CARDS and (short or tag != "p")):
            parent = table.parents[at]
            own = make(tag, table.attributes[at].get("class"))
            above = make(table.tags[parent], table.attributes[parent].get("class"))
            # Without a class, only siblings are known to be of one make.
            makes[own, above if " " in own or " " in above else parent, depths[nth]].append(nth)
    listed, starts, ends = worths.tolist(), firsts.tolist(), lasts.tolist()
    runs: dict[tuple[int, ...], tuple[float, list[int]]] = {}
    for places in makes.values():
        # A wrapper and what it wraps are the same cards. The outer one comes first.
        span = len(places), starts[places[0]], ends[places[0]], ends[places[-1]]
        if len(places) > 1 and span not in runs:
            mean = sum([listed[nth] for nth in places]) / len(places)
            runs[span] = mean**2 * len(places) ** 0.7, places
    best = sorted(runs.values(), reverse=True)[:8]
    return [
        RepeatRun(score, holders[places].tolist(), has[:, places].mean(1)) for score, places in best
    ]


def list_features(context: PageContext, run: RepeatRun, *, is_article: bool) -> Matrix:
    """What tells a page that is a list from a page that merely has one."""
    layout = context.layout
    inside = np.zeros(layout.count, bool)
    for first, last in zip(layout.firsts[run.members], layout.lasts[run.members], strict=True):
        inside[first:last] = True
    mass = context.likelihood * layout.lengths
    prose = mass * (layout.lengths > _PROSE) * ~inside
    first = int(inside.argmax())
    features = [
        *run.shares,
        np.log(run.score),
        np.log(len(run.members)),
        np.log1p(prose.sum() / 100),
        np.log1p(prose[:first].sum() / 100),
        np.log1p(max(first - context.heading, 0)),
        mass[inside].sum() / (mass.sum() + 1),
        context.likelihood[inside].mean(),
        np.log1p(layout.lengths[inside].sum() / len(run.members)),
        is_article,
    ]
    return np.array([features], np.float32)
