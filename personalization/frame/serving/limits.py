"""Rate limits as token buckets. They live in each web process's memory, and are never stored."""

import threading
from collections.abc import Hashable

_MAX_BUCKETS = 50_000


class RateLimit:
    def __init__(self, burst: int, per_second: float) -> None:
        self._burst, self._per_second = burst, per_second
        self._buckets: dict[Hashable, tuple[float, float]] = {}
        self._lock = threading.Lock()

    def admit(self, caller: Hashable, now: float) -> bool:
        with self._lock:
            # Taken out and put back, so that the caller who has been idle longest is first.
            left, then = self._buckets.pop(caller, (self._burst, now))
            left = min(self._burst, left + (now - then) * self._per_second)
            self._buckets[caller] = left - (left >= 1), now
            if len(self._buckets) > _MAX_BUCKETS:
                del self._buckets[next(iter(self._buckets))]
            return left >= 1


# An office or a school is one address.
BY_ADDRESS = RateLimit(burst=400, per_second=5)
BY_VISIT = RateLimit(burst=60, per_second=1)
