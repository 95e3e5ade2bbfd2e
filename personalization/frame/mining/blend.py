"""Turns a candidate's signals x into its score: x·w + relu(x·H + b)·v.

The weighted sum is all there is until visits are known. The hidden layer then learns what a sum
cannot say, such as trusting the transitions only of a page that many have left.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from personalization.frame.mining.signals import SIGNALS, Evidence
from personalization.frame.mining.tables import Flags, Floats, Mined, Visit, largest

HIDDEN = 32


@dataclass(frozen=True, eq=False)
class Blend(Mined):
    weights: Floats
    hidden: Floats
    biases: Floats
    outputs: Floats
    # On visits that it did not learn from: how many steps, and how often 5 links held the next.
    tried_on: int = 0
    hit_rate: float = 0

    @classmethod
    def prior(cls) -> Self:
        weights = np.array([signal.prior for signal in SIGNALS.values()], np.float32)
        hidden = np.random.default_rng(0).normal(0, 0.4, (len(SIGNALS), HIDDEN))
        zeros = np.zeros(HIDDEN, np.float32)
        return cls(weights, hidden.astype(np.float32), zeros, zeros.copy())

    def scores(self, signals: Floats) -> Floats:
        active = np.maximum(signals @ self.hidden + self.biases, 0)
        return np.asarray(signals @ self.weights + active @ self.outputs)


def recommend(
    evidence: Evidence, blend: Blend, visit: Visit, count: int, allowed: Flags | None = None
) -> list[int]:
    """The best pages to read next, of those allowed, and none of the visit's own."""
    best: list[int] = []
    if visit:
        pages, signals = evidence.weigh(visit, allowed)
        best = pages[largest(blend.scores(signals), count)].tolist()
    if len(best) < count:
        taken, spare = {*visit, *best}, evidence.favourites
        spare = spare if allowed is None else spare[allowed[spare]]
        best += [page for page in spare[: count + len(taken)].tolist() if page not in taken]
    return best[:count]
