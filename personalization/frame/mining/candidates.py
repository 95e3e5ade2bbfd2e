"""Recommends the next pages of a visit: picks candidates, computes features and scores them.

Each feature is scaled to about 0 to 1, so that one set of starting weights fits any site. The score
of features x is x·w + relu(x·H + b)·v. Only the weighted sum counts until there are visits to learn
from. The hidden layer then learns interactions, such as trusting a page's transitions only if many
visitors have left it.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from personalization.frame.mining.concepts import ConceptSpace
from personalization.frame.mining.content import Likeness
from personalization.frame.mining.structure import Structure
from personalization.frame.mining.tables import (
    Flags,
    Floats,
    Ints,
    Mined,
    SparseRows,
    Visit,
    largest,
)
from personalization.frame.mining.usage import (
    PRIOR_VISITORS,
    RECENCY,
    RECENT_PAGES,
    AssociationRules,
    Transitions,
    UsagePatterns,
    appeal,
)

# How many of the strongest pages in a row become candidates.
SHORTLIST = 12
_WEIGHTS = (RECENCY ** np.arange(RECENT_PAGES)[::-1]).astype(np.float32)
_COUNTS = 7
_LINKED = 8
_LONG_VISIT = 20
HIDDEN = 64


class Feature(NamedTuple):
    family: str
    prior: float  # its weight before any visit is known


FEATURES = {
    # From sparse rows, in the order of HostEvidence._sparse. Those that are counts come first.
    "came next": Feature("transitions", 3.0),
    "came next after the last two": Feature("transitions", 2.0),
    "came next after the page before": Feature("transitions", 0.0),
    "came later than this page": Feature("transitions", 1.0),
    "came later than the visit": Feature("transitions", 1.0),
    "read with this page": Feature("rules", 0.5),
    "read with the visit": Feature("rules", 1.0),
    "read in the visit's usage pattern": Feature("pattern", 3.0),
    "linked from this page": Feature("links", 2.5),
    "early among its links": Feature("links", 0.3),
    "linked from the page before": Feature("links", 0.3),
    "linked from the visit": Feature("links", 0.3),
    "links to this page": Feature("links", 0.3),
    "links to the visit": Feature("links", 0.0),
    "shares terms with this page": Feature("text", 3.0),
    "shares terms with the visit": Feature("visit", 3.0),
    # Three of those counts as shares.
    "chance of coming next": Feature("transitions", 3.0),
    "confidence of the rule from this page": Feature("rules", 0.5),
    "lift of the rules from the visit": Feature("rules", 0.0),
    # The logarithm of its chance, where the appeal of links makes up for few visitors.
    "likely to come next": Feature("transitions", 0.0),
    "as likely as the likeliest": Feature("transitions", 0.0),
    # Cosines.
    "read among the same pages as this page": Feature("usage", 0.0),
    "read among the same pages as the visit": Feature("usage", 0.0),
    "leads where this page leads": Feature("usage", 0.0),
    "leads to where the visit has been": Feature("usage", 0.0),
    "leads where the visit leads": Feature("usage", 0.0),
    "among the same links as this page": Feature("links", 0.0),
    "among the same links as the visit": Feature("visit", 1.0),
    "on this page's subject": Feature("text", 1.0),
    "on the visit's subject": Feature("visit", 3.0),
    "near the visit's content cluster": Feature("cluster", 0.5),
    "near the visit's usage pattern": Feature("pattern", 0.0),
    # Of the candidate alone.
    "much linked to": Feature("links", 2.0),
    "has many links": Feature("links", 0.0),
    "popular": Feature("popularity", 0.5),
    "often taken when offered": Feature("popularity", 0.0),
    "often offered": Feature("popularity", 0.0),
    "likely to end a visit": Feature("popularity", 0.0),
    "has ended many visits": Feature("popularity", 0.0),
    # Equal for all candidates: they tell the blend which features to trust.
    "evidence on this page": Feature("context", 0.0),
    "links on this page": Feature("context", 0.0),
    "length of the visit": Feature("context", 0.0),
    "logarithm of that length": Feature("context", 0.0),
    "first page of the visit": Feature("context", 0.0),
    "links to this page, in all": Feature("context", 0.0),
    "more of them than to the page before": Feature("context", 0.0),
}


@dataclass(frozen=True, eq=False)
class HostEvidence:
    """All that was mined, joined to answer for one visit at a time."""

    structure: Structure
    likeness: Likeness
    concepts: ConceptSpace
    transitions: Transitions
    rules: AssociationRules
    patterns: UsagePatterns

    @cached_property
    def size(self) -> int:
        return len(self.structure.paths)

    @cached_property
    def favourites(self) -> Ints:
        """All pages, the most read first, and of those equally read the most linked to."""
        return np.lexsort((-self.structure.authority, -self.rules.visits_with))

    def subject(self, visit: Visit) -> Floats:
        """The visit in the latent space of the text."""
        return _mean(self.likeness.vectors, visit[-RECENT_PAGES:])

    def weigh(self, visit: Visit, allowed: Flags | None = None) -> tuple[Ints, Floats]:
        """The candidates after `visit`, and a row of FEATURES for each."""
        recent = visit[-RECENT_PAGES:]
        here, earlier = recent[-1], recent[:-1]
        about = _mean(self.concepts.vectors, recent)
        cluster = int((self.concepts.centres @ about).argmax())
        pattern = int((self.patterns.centres @ about).argmax())
        chosen = self._candidates(recent, cluster, pattern)
        chosen.put(visit, False)
        pages = (chosen if allowed is None else chosen & allowed).nonzero()[0]
        sums = _sum_rows(self._sparse(recent, pattern), pages, self.size)
        departures, readers = self.transitions.departures[here], self.rules.visits_with
        shares = (
            sums[0] / (departures + 3),
            sums[5] / (readers[here] + 3),
            sums[6] / (readers[pages] + 3),
        )
        shapes, subjects = self.structure.link_vectors, self.likeness.vectors
        centres = self.concepts.centres[cluster], self.patterns.centres[pattern]
        groups = (
            _scaled(sums[:_COUNTS]),
            sums[_COUNTS:],
            np.sqrt(shares),
            self._likelihood(here, pages, sums[0], sums[_LINKED]),
            self._usage_cosines(recent, pages),
            _cosines(shapes, pages, shapes[here], _mean(shapes, earlier)),
            _cosines(subjects, pages, subjects[here], _mean(subjects, earlier)),
            _cosines(self.concepts.vectors, pages, *centres),
            self._standing.take(pages, axis=0).T,
            np.array(self._context(visit))[:, None].repeat(len(pages), axis=1),
        )
        return pages, np.concatenate(groups, dtype=np.float32).T

    def _likelihood(self, here: int, pages: Ints, came_next: Floats, linked: Floats) -> Floats:
        by_appeal = linked * self._appeal.take(pages)
        visitors = came_next + by_appeal * (PRIOR_VISITORS / (by_appeal.sum() or 1))
        everybody = self.transitions.departures.item(here) + PRIOR_VISITORS
        logs = np.log(visitors / everybody + 1e-4) / 4
        return np.add.outer((1, -logs.max(initial=-9)), logs)

    def _usage_cosines(self, recent: Visit, pages: Ints) -> Floats:
        vectors = self.transitions.vectors
        half = vectors.shape[1] // 2
        place, lead = vectors[recent[-1]].reshape(2, half)
        earlier = _WEIGHTS[RECENT_PAGES - len(recent) + 1 :] @ vectors.take(recent[:-1], axis=0)
        places, leads = _unit(earlier[:half]), _unit(earlier[half:])
        others = np.zeros((5, 2 * half), np.float32)
        others[:2, :half], others[2:, half:] = (place, places), (lead, places, leads)
        return others @ vectors.take(pages, axis=0).T

    def _context(self, visit: Visit) -> tuple[float, ...]:
        here, standing, length = visit[-1], self._standing, len(visit)
        authority, before = standing.item(here, 0), standing.item(visit[-2:][0], 0)
        return (
            math.log1p(self.transitions.departures.item(here)) / 3,
            standing.item(here, 1),
            1 - 1 / length,
            math.log(min(length, _LONG_VISIT)) / 2,
            length == 1,
            authority,
            authority - before,
        )

    def _sparse(self, recent: Visit, pattern: int) -> list[tuple[SparseRows, Visit]]:
        """For each sparse feature, its table and the rows to add up."""
        here, before, earlier = recent[-1:], recent[-2:-1], recent[-4:-1]
        moves, structure = self.transitions, self.structure
        return [
            (moves.next_pages, here),
            (moves.after_pair, self._pair(recent)),
            (moves.next_pages, before),
            (moves.later_pages, here),
            (moves.later_pages, earlier),
            (self.rules.together, here),
            (self.rules.together, earlier),
            (self.patterns.pages, [pattern]),
            (structure.links, here),
            (self._earliness, here),
            (structure.links, before),
            (structure.links, recent[-5:-2]),
            (structure.backlinks, here),
            (structure.backlinks, earlier[-2:]),
            (self.likeness.neighbours, here),
            (self.likeness.neighbours, earlier),
        ]

    def _candidates(self, recent: Visit, cluster: int, pattern: int) -> Flags:
        here = recent[-1]
        moves = self.transitions
        chosen = np.zeros(self.size, bool)
        found = [
            self.structure.links.row(here)[0],
            moves.next_pages.row(here)[0],
            self.rules.together.row(here)[0][:SHORTLIST],
            self.patterns.pages.row(pattern)[0][:SHORTLIST],
            self._typical[cluster],
            self.favourites[:SHORTLIST],
            *(self.likeness.neighbours.row(page)[0][:SHORTLIST] for page in recent[-3:]),
            *(moves.next_pages.row(page)[0][:SHORTLIST] for page in recent[-3:-1]),
        ]
        chosen.put(np.concatenate(found), True)
        return chosen

    def _pair(self, recent: Visit) -> list[int]:
        """The row of `after_pair` for the last two pages, if anyone has read them in a row."""
        if len(recent) < 2:
            return []
        pairs, pair = self.transitions.pairs, recent[-2] * self.size + recent[-1]
        at = int(pairs.searchsorted(pair))
        return [at] if at < len(pairs) and pairs[at] == pair else []

    @cached_property
    def _earliness(self) -> SparseRows:
        """1 for a page's first link, falling towards 0 for its last."""
        starts, columns, weights = self.structure.links
        lengths = np.diff(starts)
        left = starts[1:].repeat(lengths) - np.arange(len(columns))
        return SparseRows(
            starts, columns, (weights * left / lengths.repeat(lengths)).astype(np.float32)
        )

    @cached_property
    def _typical(self) -> list[Ints]:
        """The pages nearest the centre of each content cluster."""
        return [largest(self.concepts.vectors @ at, SHORTLIST) for at in self.concepts.centres]

    @cached_property
    def _appeal(self) -> Floats:
        return appeal(self.transitions.arrivals, self.transitions.offers)

    @cached_property
    def _standing(self) -> Floats:
        """The features of each page that depend on no visit."""
        moves = self.transitions
        columns = (
            np.log1p(self.structure.authority) / np.log1p(max(self.size, 50)),
            _scaled(np.diff(self.structure.links.starts)),
            _scaled(self.rules.visits_with) / 2,
            np.log(self._appeal) / 2,
            _scaled(moves.offers) / 2,
            (moves.endings + 0.5) / (self.rules.visits_with + 3),
            _scaled(moves.endings),
        )
        return np.column_stack(columns).astype(np.float32)


def _sum_rows(wanted: list[tuple[SparseRows, Visit]], pages: Ints, size: int) -> Floats:
    """For each table, the pages' values summed over its rows, with the last row weighing most."""
    width = len(pages) + 1
    # Pages that are no candidates all land in one spare place at the end.
    places = np.full(size, width - 1)
    places[pages] = np.arange(width - 1)
    rows = [
        (*table.row(number), feature * width, RECENCY**age)
        for feature, (table, numbers) in enumerate(wanted)
        for age, number in enumerate(reversed(numbers))
    ]
    columns, values, offsets, weights = zip(*rows, strict=True)
    lengths = np.array([len(row) for row in columns])
    cells = places.take(np.concatenate(columns)) + np.array(offsets).repeat(lengths)
    weighted = np.concatenate(values) * np.array(weights).repeat(lengths)
    sums = np.asarray(np.bincount(cells, weighted, len(wanted) * width), np.float64)
    return sums.reshape(-1, width)[:, :-1]


def _cosines(vectors: Floats, pages: Ints, *others: Floats) -> Floats:
    return np.array(others) @ vectors.take(pages, axis=0).T


def _mean(vectors: Floats, visit: Visit) -> Floats:
    """At unit length, with recent pages weighing more."""
    return _unit(_WEIGHTS[RECENT_PAGES - len(visit) :] @ vectors.take(visit, axis=0))


def _unit(vector: Floats) -> Floats:
    return vector / (float(vector @ vector) ** 0.5 or 1)


def _scaled(counts: Floats | Ints) -> Floats:
    return np.log1p(counts) / 3


@dataclass(frozen=True, eq=False)
class Blend(Mined):
    weights: Floats
    hidden: Floats
    biases: Floats
    outputs: Floats
    # Measured on held-out visits: the number of steps, and how often the top 5 held the next page.
    tried_on: int = 0
    hit_rate: float = 0

    @classmethod
    def prior(cls) -> Self:
        weights = np.array([feature.prior for feature in FEATURES.values()], np.float32)
        hidden = np.random.default_rng(0).normal(0, 0.2, (len(FEATURES), HIDDEN))
        zeros = np.zeros(HIDDEN, np.float32)
        return cls(weights, hidden.astype(np.float32), zeros, zeros.copy())

    def scores(self, features: Floats) -> Floats:
        active = np.maximum(features @ self.hidden + self.biases, 0)
        return np.asarray(features @ self.weights + active @ self.outputs)


def recommend(
    evidence: HostEvidence, blend: Blend, visit: Visit, count: int, allowed: Flags | None = None
) -> list[int]:
    """The best pages to read next, of those allowed, and none of the visit's own."""
    best: list[int] = []
    if visit:
        pages, features = evidence.weigh(visit, allowed)
        best = pages[largest(blend.scores(features), count)].tolist()
    if len(best) < count:
        best += most_popular(evidence, [*visit, *best], count - len(best), allowed)
    return best


def most_popular(
    evidence: HostEvidence, seen: Visit, count: int, allowed: Flags | None = None
) -> list[int]:
    taken, pages = set(seen), evidence.favourites
    pages = pages if allowed is None else pages[allowed[pages]]
    return [page for page in pages[: count + len(taken)].tolist() if page not in taken][:count]
