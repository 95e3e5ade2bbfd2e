"""What past visits say: transitions from page to page, association rules and usage patterns."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from personalization.frame.mining.concepts import ConceptSpace, cluster, cluster_count
from personalization.frame.mining.structure import Structure
from personalization.frame.mining.tables import Floats, Ints, Mined, SparseRows, Visit, largest
from search.latent import unit

# Each page of a visit weighs this fraction of the page read after it.
RECENCY = 0.7
RECENT_PAGES = 8
MAX_FOLLOWERS = 100
MAX_PATTERNS = 64
PATTERN_PAGES = 100
USAGE_DIMENSIONS = 64
# Where a page's links would lead by their appeal alone counts as much as so many visitors.
PRIOR_VISITORS = 10
# In the usage space, a link counts as much as this share of a visitor.
_LINK_WEIGHT = 0.3


@dataclass(frozen=True, eq=False)
class VisitHistory(Mined):
    """Past visits, the oldest first."""

    starts: Ints
    pages: Ints

    @classmethod
    def of(cls, visits: Sequence[Visit]) -> "VisitHistory":
        pages = np.array([page for visit in visits for page in visit], np.int32)
        return cls(np.cumsum([0, *map(len, visits)]), pages)

    def visits(self) -> list[Visit]:
        return [self.pages[start:end].tolist() for start, end in pairwise(self.starts)]


@dataclass(frozen=True, eq=False)
class Transitions(Mined):
    next_pages: SparseRows  # how often each page came straight after this one
    pairs: Ints  # sorted: first * pages + second, for each two pages that were read in a row
    after_pair: SparseRows  # how often each page came straight after each of those pairs
    later_pages: SparseRows  # how often each page came two or more steps after this one, by recency
    departures: Floats
    arrivals: Floats
    offers: Floats  # how often a visitor left a page that links to this one
    endings: Floats  # how many visits ended here
    # Each page in a space where pages that are read together lie close, and beside that the mean
    # of the pages that it leads to.
    vectors: Floats


@dataclass(frozen=True, eq=False)
class AssociationRules(Mined):
    """How often two pages occur in the same visit."""

    visits: int
    visits_with: Floats
    together: SparseRows

    def strongest(self, count: int, least_visits: int = 2) -> list["AssociationRule"]:
        """Those with the most visits beyond what chance would give (the leverage)."""
        first = np.repeat(np.arange(len(self.visits_with)), np.diff(self.together.starts))
        _, second, both = self.together
        chance = self.visits_with[first] * self.visits_with[second] / max(self.visits, 1)
        # Of a rule and its converse, the one with more confidence.
        one_way = (self.visits_with[first] - self.visits_with[second]) * 2 < np.sign(second - first)
        kept = np.flatnonzero(one_way & (both >= least_visits) & (both > chance))
        return [
            AssociationRule(
                int(first[at]),
                int(second[at]),
                support=float(both[at] / self.visits),
                confidence=float(both[at] / self.visits_with[first[at]]),
                lift=float(both[at] / chance[at]),
            )
            for at in kept[largest((both - chance)[kept], count)]
        ]


class AssociationRule(NamedTuple):
    first: int
    second: int
    support: float
    confidence: float
    lift: float


@dataclass(frozen=True, eq=False)
class UsagePatterns(Mined):
    """Clusters of past visits."""

    centres: Floats  # over the concepts
    pages: SparseRows  # each pattern's mean visit over the pages
    sizes: Ints


def mine_transitions(visits: Sequence[Visit], structure: Structure) -> Transitions:
    size = len(structure.paths)
    history = VisitHistory.of(visits)
    pages = history.pages.astype(np.int64)
    place = np.arange(len(pages)) - np.repeat(history.starts[:-1], np.diff(history.starts))

    def apart(steps: int) -> Any:
        at = np.flatnonzero(place >= steps)
        return _counts(pages[at - steps], pages[at], (size, size))

    third = np.flatnonzero(place >= 2)
    pairs, pair_of = np.unique(pages[third - 2] * size + pages[third - 1], return_inverse=True)
    straight = apart(1)
    later = sum(apart(steps) * RECENCY ** (steps - 2) for steps in range(2, RECENT_PAGES))
    departures, arrivals = straight.sum(axis=1), straight.sum(axis=0)
    links = structure.links.matrix(size)
    offers = links.sign().T @ departures
    places = _usage_space(straight + RECENCY * later + _LINK_WEIGHT * links)
    by_appeal = links.multiply(appeal(arrivals, offers)[None]).tocsr()
    expected = by_appeal @ places / np.maximum(by_appeal.sum(axis=1), 1e-9)[:, None]
    leads = unit(straight @ places + PRIOR_VISITORS * expected)
    return Transitions(
        next_pages=SparseRows.strongest(straight, MAX_FOLLOWERS),
        pairs=pairs,
        after_pair=SparseRows.strongest(_counts(pair_of, pages[third], (len(pairs), size)), 20),
        later_pages=SparseRows.strongest(later, MAX_FOLLOWERS),
        departures=departures,
        arrivals=arrivals,
        offers=offers,
        endings=np.bincount(pages[history.starts[1:] - 1], minlength=size).astype(np.float32),
        # Rounded, because sums over several threads differ in their last bits from run to run.
        vectors=np.hstack([places, leads]).round(3),
    )


def appeal(arrivals: Floats, offers: Floats) -> Floats:
    """How often a link to each page is taken, against 1 for the usual link."""
    usual = (arrivals.sum() + 1) / (offers.sum() + 1)
    return np.asarray((arrivals + 1) / (offers * usual + 1))


def _usage_space(follows: Any) -> Floats:
    """The spectral embedding of a graph of pages."""
    from scipy.sparse import diags_array
    from sklearn.utils.extmath import randomized_svd

    together = follows + follows.T
    scale = diags_array(np.maximum(together.sum(axis=1), 1e-6) ** -0.5)
    rank = min(USAGE_DIMENSIONS, together.shape[0])
    axes, strengths, _ = randomized_svd(scale @ together @ scale, rank, n_iter=3, random_state=0)
    return unit(axes * np.sqrt(strengths))


def mine_rules(visits: Sequence[Visit], size: int) -> AssociationRules:
    holds = _session_vectors([visit[:50] for visit in visits], size).sign()
    together = (holds.T @ holds).tocoo()
    together.data[together.row == together.col] = 0
    return AssociationRules(
        len(visits), holds.sum(axis=0), SparseRows.strongest(together, MAX_FOLLOWERS)
    )


def mine_patterns(visits: Sequence[Visit], concepts: ConceptSpace) -> UsagePatterns:
    sessions = _session_vectors(visits, len(concepts.vectors))
    count = cluster_count(len(visits) // 2, MAX_PATTERNS)
    centres, pattern_of = cluster(unit(sessions @ concepts.vectors), count)
    members = _counts(pattern_of, np.arange(len(visits)), (len(centres), len(visits)))
    sizes = np.bincount(pattern_of, minlength=len(centres))
    means = (members @ sessions) / np.maximum(sizes, 1)[:, None]
    return UsagePatterns(centres, SparseRows.strongest(means, PATTERN_PAGES), sizes)


def _session_vectors(visits: Sequence[Visit], size: int) -> Any:
    """Each visit as a vector over the pages, with recent pages weighing more."""
    history = VisitHistory.of(visits)
    owner = np.repeat(np.arange(len(visits)), np.diff(history.starts))
    age = history.starts[1:][owner] - 1 - np.arange(len(owner))
    return _counts(owner, history.pages, (len(visits), size), RECENCY ** np.minimum(age, 50))


def _counts(rows: Ints, columns: Ints, shape: tuple[int, int], weights: Any = 1) -> Any:
    from scipy.sparse import csr_array

    values = np.broadcast_to(weights, len(rows)).astype(np.float32)
    return csr_array((values, (rows, columns)), shape=shape)
