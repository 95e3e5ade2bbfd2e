"""A product's prices over time: adding to them, and drawing them small."""

from collections.abc import Iterable, Sequence
from itertools import groupby

MOST_POINTS = 200
PLOT_WIDTH, PLOT_HEIGHT = 100, 30

Points = list[list[float]]  # seconds since 1970, and the price from then on


def merged(seen: Iterable[Sequence[float]]) -> Points:
    """Each change once, in order. When there are too many the oldest go, but never the lowest."""
    every = sorted(seen, key=lambda point: point[0])
    points = [list(next(run)) for _, run in groupby(every, key=lambda point: point[1])]
    if len(points) > MOST_POINTS:
        cut = len(points) - MOST_POINTS + 1
        return [min(points[:cut], key=lambda point: point[1]), *points[cut:]]
    return points


def prices_before(points: Points, price: float, at: float) -> list[float]:
    """Those before the change to that price, which was seen at about that time."""
    changes = [when for when, each in points if each == price]
    since = min(changes, key=lambda when: abs(when - at), default=at)
    return [each for when, each in points if when < since]


def plot_of(points: Points, now: float) -> str:
    """The steps as an SVG path. Empty for a price that has never changed.

    Half the width is shared evenly and half by time, so that a short offer can still be seen.
    """
    if len(points) < 2:
        return ""
    start, prices = points[0][0], [price for _, price in points]
    span = max(now, points[-1][0]) - start or 1
    top, depth = max(prices), max(prices) - min(prices) or 1
    xs = [
        PLOT_WIDTH * (n / len(points) + (at - start) / span) / 2 for n, (at, _) in enumerate(points)
    ]
    ys = [PLOT_HEIGHT * (top - price) / depth for price in prices]
    steps = "".join(f"H{x:.1f}V{y:.1f}" for x, y in zip(xs[1:], ys[1:], strict=True))
    return f"M0 {ys[0]:.1f}{steps}H{PLOT_WIDTH}"
