"""Learns what someone likes from a few judged findings, by kernel ridge regression.

    similarity(a, b) = expm1(1.5 cos(subjects)) / expm1(1.5) + 0.6 * details(a) · details(b)

The first part falls off fast, so each checkmark raises its own neighbourhood: unrelated interests
do not average out, and one checkmark is enough. Older judgements weigh less.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from personalization.feed.relevance.space import Features

Numbers = NDArray[np.floating[Any]]

SHARPNESS = 1.5
DETAIL_WEIGHT = 0.6
RIDGE = 1.0
# People also remove what they merely know already, so it says less than a checkmark.
REMOVAL_TARGET = -0.3
# Subjects this close start to count as one, when two people's judgements are compared.
ALIKE = 0.5
_ROWS_AT_ONCE = 256  # so that a block stays in the processor's cache


@dataclass(frozen=True, eq=False)
class Taste:
    examples: Features
    pulls: Numbers  # how strongly each example raises or lowers its neighbourhood

    @classmethod
    def learn(cls, examples: Features, liked: NDArray[np.bool_], weights: Numbers) -> "Taste":
        kernel = _near(examples, examples) + DETAIL_WEIGHT * _overlap(examples, examples)
        targets = np.where(liked, 1, REMOVAL_TARGET)
        # A weight is the same as a smaller ridge for that example.
        pulls = np.linalg.solve(kernel + np.diag(RIDGE / np.maximum(weights, 1e-12)), targets)
        return cls(examples, pulls.astype(np.float32))

    def scores(self, findings: Features) -> Numbers:
        """From 0 to 1. A finding unlike all examples gets about 0.1."""
        return self.scores_and_familiarity(findings)[0]

    def scores_and_familiarity(self, findings: Features) -> tuple[Numbers, Numbers]:
        """Familiarity is the cosine with the closest example's subject."""
        near, closest = np.empty((2, len(findings)), np.float32)
        examples = SHARPNESS * self.examples.subjects
        for start in range(0, len(findings), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            block = examples @ findings.subjects[rows].T
            closest[rows] = block.max(axis=0)
            np.exp(block, out=block)
            block -= 1
            near[rows] = self.pulls @ block
        details = findings.details @ (self.examples.details.T @ self.pulls)
        raw = near.astype(np.float64) / math.expm1(SHARPNESS) + DETAIL_WEIGHT * details
        return 0.5 + 0.5 * np.tanh(4 * (raw - 0.27)), closest / SHARPNESS

    def influences(self, findings: Features) -> Numbers:
        """What each example (column) adds to each finding's raw score."""
        overlap = _overlap(findings, self.examples)
        return np.asarray((_near(findings, self.examples) + DETAIL_WEIGHT * overlap) * self.pulls)


def agreement(
    mine: Features, i_liked: NDArray[np.bool_], theirs: Features, they_liked: NDArray[np.bool_]
) -> float:
    """(agreed + 1) / (compared + 2), each of my judgements against their most similar one."""
    if not (len(mine) and len(theirs)):
        return 0.5
    alike = ((mine.subjects @ theirs.subjects.T - ALIKE) / (1 - ALIKE)).clip(0, 0.99)
    alike[mine.statements[:, None] == theirs.statements] = 1
    compared = alike.max(axis=1)
    agreed = compared[i_liked == they_liked[alike.argmax(axis=1)]]
    return float((agreed.sum() + 1) / (compared.sum() + 2))


def _near(these: Features, those: Features) -> Numbers:
    near = np.exp(these.subjects @ (SHARPNESS * those.subjects.T))
    near -= 1
    near /= math.expm1(SHARPNESS)
    return np.asarray(near)


def _overlap(these: Features, those: Features) -> Numbers:
    return np.asarray((these.details @ those.details.T).toarray())
