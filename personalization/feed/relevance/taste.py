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
from scipy.special import expit
from sklearn import config_context
from sklearn.kernel_ridge import KernelRidge

from personalization.feed.relevance.space import Features

Numbers = NDArray[np.floating[Any]]

SHARPNESS = 1.5
DETAIL_WEIGHT = 0.6
RIDGE = 1.0
# People also remove what they merely know already, so it says less than a checkmark.
REMOVAL_TARGET = -0.3
# Subjects this close start to count as one, when two people's judgements are compared.
ALIKE = 0.5


@dataclass(frozen=True, eq=False)
class Taste:
    examples: Features
    pulls: Numbers  # how strongly each example raises or lowers its neighbourhood

    @classmethod
    def learn(cls, examples: Features, liked: NDArray[np.bool_], weights: Numbers) -> "Taste":
        kernel = _near(examples, examples) + DETAIL_WEIGHT * _overlap(examples, examples)
        targets = np.where(liked, 1, REMOVAL_TARGET)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            ridge = KernelRidge(alpha=RIDGE, kernel="precomputed").fit(kernel, targets, weights)
        return cls(examples, ridge.dual_coef_.astype(np.float32))

    def scores(self, findings: Features) -> Numbers:
        """From 0 to 1. A finding unlike all examples gets about 0.1."""
        details = findings.details @ (self.examples.details.T @ self.pulls)
        raw = _near(findings, self.examples) @ self.pulls + DETAIL_WEIGHT * details
        return np.asarray(expit(8 * (raw.astype(np.float64) - 0.27)))

    def influences(self, findings: Features) -> Numbers:
        """What each example (column) adds to each finding's raw score."""
        overlap = _overlap(findings, self.examples)
        return np.asarray((_near(findings, self.examples) + DETAIL_WEIGHT * overlap) * self.pulls)

    def familiarity(self, findings: Features) -> Numbers:
        return np.asarray((findings.subjects @ self.examples.subjects.T).max(axis=1))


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
