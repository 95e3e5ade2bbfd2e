"""Fitting the worker model by least squares, and judging the fit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from aigents_lib.errors import WorkFailedError
from aigents_site.scaling.formula import TERMS, WorkerModel, terms

FEWEST_OBSERVATIONS = 30


class Observation(NamedTuple):
    documents: int
    occurrences: int
    workers: int


class Estimate(NamedTuple):
    """One coefficient and its two-sided t-test."""

    term: str
    value: float
    standard_error: float
    t: float
    p: float


@dataclass(frozen=True)
class Fit:
    model: WorkerModel
    estimates: list[Estimate]
    r: float
    f: float
    p: float
    # Root mean square, in workers, with each observation predicted by a fit on the others.
    cross_validated_error: float


def fewest_within_noise(seconds: Mapping[int, float], noise: float, slack: float = 0) -> int:
    """`seconds` by number of engines. `noise` is a share of the fastest, `slack` in seconds."""
    limit = min(seconds.values()) * (1 + noise) + slack
    return min(workers for workers, took in seconds.items() if took <= limit)


def error_of(model: WorkerModel, observations: Sequence[Observation]) -> float:
    return _root_mean_square([_residual(model, each) for each in observations])


def fit(observations: Sequence[Observation]) -> Fit:
    import numpy as np
    from scipy import special

    count, width = len(observations), len(TERMS)
    if count < FEWEST_OBSERVATIONS:
        raise WorkFailedError(f"A fit needs {FEWEST_OBSERVATIONS} workloads, and has {count}.")
    x = np.array([terms(each.documents, each.occurrences) for each in observations], dtype=float)
    y = np.array([each.workers for each in observations], dtype=float)
    # The columns differ by ten orders of magnitude.
    scale = np.abs(x).max(axis=0).clip(min=1)
    x /= scale
    if np.linalg.matrix_rank(x) < width:
        raise WorkFailedError("The workloads are too much alike to fit four coefficients.")

    def model_without(left_out: int | None) -> WorkerModel:
        rows = [row for row in range(count) if row != left_out]
        # Rounded, so that a term which explains nothing is exactly zero.
        coefficients = (np.linalg.lstsq(x[rows], y[rows])[0].round(12) + 0.0) / scale
        documents, occurrences, _ = zip(*(observations[row] for row in rows), strict=True)
        ranges = (min(documents), max(documents)), (min(occurrences), max(occurrences))
        return WorkerModel(tuple(coefficients.tolist()), *ranges)

    model, freedom = model_without(None), count - width
    values = np.array(model.coefficients)
    # A perfect fit must still give finite figures.
    unexplained = max(float(((y - x @ (values * scale)) ** 2).sum()), 1e-12)
    explained = max(float(((y - y.mean()) ** 2).sum()) - unexplained, 0)
    errors = np.sqrt(unexplained / freedom * (np.linalg.pinv(x) ** 2).sum(axis=1)) / scale
    t = values / errors
    columns = (values, errors, t, 2 * special.stdtr(freedom, -np.abs(t)))
    f = explained / (width - 1) / (unexplained / freedom)
    residuals = [_residual(model_without(row), each) for row, each in enumerate(observations)]
    return Fit(
        model,
        [Estimate(*row) for row in zip(TERMS, *(each.tolist() for each in columns), strict=True)],
        r=math.sqrt(explained / (explained + unexplained)),
        f=f,
        p=float(special.fdtrc(width - 1, freedom, f)),
        cross_validated_error=_root_mean_square(residuals),
    )


def _residual(model: WorkerModel, observation: Observation) -> float:
    return model.predict(observation.documents, observation.occurrences) - observation.workers


def _root_mean_square(values: Sequence[float]) -> float:
    return math.sqrt(sum(value**2 for value in values) / len(values))
