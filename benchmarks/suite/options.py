"""What every row of the benchmark is told."""

from dataclasses import dataclass
from pathlib import Path

AT_ONCE = 16  # which is what AIGENTS_HOST_DELAY=0 allows
TOPIC = "release date $date"
REGEX = r"(?i)release date:?\s*\d{4}-\d\d-\d\d"  # the same, for the peers


@dataclass(frozen=True)
class Options:
    manual: Path
    peers: Path
    rounds: int
    slow_rounds: int
    without: list[str]
    sites: int
    phrases: Path | None
