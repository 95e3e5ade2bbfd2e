"""What every row of the benchmark is told."""

from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
CONTENT_SET = "web/content.jsonl.xz"  # in the data folder
AT_ONCE = 16  # which is what AIGENTS_HOST_DELAY=0 allows


@dataclass(frozen=True)
class Sought:
    topic: str
    regex: str  # the same, for the peers


RELEASE_DATES = Sought("release date $date", r"(?i)release date:?\s*\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Options:
    manual: Path
    peers: Path
    rounds: int
    slow_rounds: int
    without: list[str]
    only: list[str]
    release: str
    sites: int
    feeds: int
    tenfold: bool
    findings: int
    data: Path | None
    pages: int | None
    phrases: Path | None

    def wants(self, contender: str) -> bool:
        name = contender.lower()
        return name not in self.without and (not self.only or name in self.only)
