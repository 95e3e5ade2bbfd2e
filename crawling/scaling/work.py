"""What jobs have done and cost, and how many workers would have been best for them."""

import math
from typing import NamedTuple

_NOISE = 0.1


class Work(NamedTuple):
    jobs: int = 0
    failed_jobs: int = 0
    failed_crawls: int = 0
    documents: int = 0
    size: int = 0
    cpu_seconds: float = 0
    # As on an empty machine: less the time spent in line for a core or for the database.
    seconds: float = 0
    longest: float = 0

    def plus(self, other: "Work") -> "Work":
        total = Work._make(mine + theirs for mine, theirs in zip(self, other, strict=True))
        return total._replace(longest=max(self.longest, other.longest))

    def best_workers(self, cores: float) -> int:
        """The fewest that come within noise of what the cores and the longest job allow."""
        fastest = max(self.cpu_seconds / cores, self.longest, 1e-6)
        return max(min(math.ceil(self.seconds / (fastest * (1 + _NOISE))), self.jobs), 1)


def add_work(totals: dict[str, Work], more: dict[str, Work]) -> None:
    for queue, work in more.items():
        totals[queue] = totals.get(queue, Work()).plus(work)
