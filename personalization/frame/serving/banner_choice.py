"""Which banner a visit gets: of those that fit its page, the highest similarity + 2 * lag.

The lag is the share of its lifetime that has passed, less the share of its contract delivered.
A banner that is behind also takes pages that fit it less, and by its end any page.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

LAG_WEIGHT = 2
# A banner with no end is paced as if it had this long.
OPEN_LIFETIME = timedelta(days=30)


class Fit(NamedTuple):
    similarity: float  # of the banner and the visit
    margin: float  # by which the current page is near enough to it; negative if it is not


# Before the first update, or with no word in common with the site, a banner is at home anywhere.
_UNKNOWN = Fit(0, 0)


class Contract(NamedTuple):
    id: int
    exposures: int
    starts_at: datetime
    ends_at: datetime | None
    target: str | None = None  # in its loose form, if it is a page of the host

    def is_live(self, now: datetime) -> bool:
        return self.starts_at <= now and (self.ends_at is None or now < self.ends_at)

    def lag(self, shown: int, now: datetime) -> float:
        lifetime = self.ends_at - self.starts_at if self.ends_at else OPEN_LIFETIME
        return min(1, (now - self.starts_at) / lifetime) - shown / self.exposures

    def leeway(self, shown: int, now: datetime) -> float:
        """The share of its remaining exposures that are overdue, from 0 to 1."""
        return max(0, self.lag(shown, now)) / (1 - shown / self.exposures)


def eligible(
    contracts: Sequence[Contract], seen: Sequence[int], gap: int, now: datetime
) -> list[Contract]:
    """The running banners that are not among the last `gap` that the visit was shown."""
    recent = seen[-gap:] if gap else ()
    return [c for c in contracts if c.id not in recent and c.is_live(now)]


def rank(
    contracts: Sequence[Contract],
    shown: Mapping[int, int],
    fits: Mapping[int, Fit],
    now: datetime,
) -> list[int]:
    """The ids of those that fit and have exposures left, the best first."""
    scores = {}
    for contract in contracts:
        fit = fits.get(contract.id, _UNKNOWN)
        so_far = shown.get(contract.id, contract.exposures)
        if so_far < contract.exposures and fit.margin + contract.leeway(so_far, now) >= 0:
            scores[contract.id] = fit.similarity + LAG_WEIGHT * contract.lag(so_far, now)
    return sorted(scores, key=scores.__getitem__, reverse=True)
