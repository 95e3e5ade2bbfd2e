"""The difference between two arms of a trial, with a 95% interval. The unit is the visit.

A stratum holds the visits that were drawn with one chance of being held back. Arms are compared
within each stratum, as pooling would confuse the arms with the times at which each was common.
Strata of n and m visits weigh nm / (n + m). The interval is Welch's, with Satterthwaite's degrees
of freedom.
"""

from collections.abc import Iterable
from typing import NamedTuple

CONFIDENCE = 0.95
# In each arm. With fewer, the rare long visit makes the interval too narrow.
FEWEST_VISITS = 100


class Arm(NamedTuple):
    visits: int = 0
    total: float = 0
    squares: float = 0

    @property
    def mean(self) -> float:
        return self.total / self.visits

    @property
    def variance(self) -> float:
        return max(self.squares - self.total * self.mean, 0) / (self.visits - 1)


class Gain(NamedTuple):
    visits: int
    held_back_visits: int
    recommended: float
    popular: float
    # None while there are too few visits.
    gain: float | None = None
    low: float | None = None
    high: float | None = None


def compare(strata: Iterable[tuple[Arm, Arm]]) -> Gain | None:
    """Of strata of a recommended and a held-back arm. None if no stratum has both."""
    both = [(ours, held) for ours, held in strata if min(ours.visits, held.visits) > 1]
    if not both:
        return None
    sizes = [ours.visits * held.visits / (ours.visits + held.visits) for ours, held in both]
    weights = [size / sum(sizes) for size in sizes]
    sides = [list(zip(weights, arms, strict=True)) for arms in zip(*both, strict=True)]
    visits, held_back = (sum(arm.visits for _, arm in side) for side in sides)
    recommended, popular = (sum(weight * arm.mean for weight, arm in side) for side in sides)
    if min(visits, held_back) < FEWEST_VISITS:
        return Gain(visits, held_back, recommended, popular)
    gain, margin = recommended - popular, _margin(sides)
    return Gain(visits, held_back, recommended, popular, gain, gain - margin, gain + margin)


def _margin(sides: list[list[tuple[float, Arm]]]) -> float:
    from scipy.stats import t

    parts = []
    for side in sides:
        # As if one more visit differed by 1, so that no click at all does not pass for certainty.
        doubt = 1 / sum(arm.visits for _, arm in side)
        parts += [(weight**2 * (arm.variance + doubt) / arm.visits, arm) for weight, arm in side]
    variance = sum(part for part, _ in parts)
    freedom = variance**2 / sum(part**2 / (arm.visits - 1) for part, arm in parts)
    return float(t.ppf((1 + CONFIDENCE) / 2, freedom) * variance**0.5)
