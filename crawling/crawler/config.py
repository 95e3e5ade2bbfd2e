"""A crawl's settings, and the site's stored pages as they were before it started."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from crawling.crawler import retries
from crawling.download.outcomes import StoredPage
from crawling.net.messages import Credentials

LEAST_EXPLORING = 50
EXPLORED_SHARE = 0.05


class Reach(NamedTuple):
    """How far a crawl went."""

    depth: int | None
    whole_site: bool
    began: float  # POSIX time


@dataclass(frozen=True)
class CrawlConfig:
    start: str
    known: Mapping[str, StoredPage]
    max_pages: int
    topics: frozenset[str] = frozenset()  # fingerprints
    depth: int | None = None
    whole_site: bool = False
    quick: bool = False
    full: bool = False
    first: bool = False
    widened_from: Reach | None = None  # the last crawl's, if this is a first look for a watcher
    had_sitemaps: bool = False  # the last crawl met some, and none failed
    behind_sitemaps: bool = False  # they may name old pages of which nothing is stored
    signed_in: bool = False
    is_trial: bool = False  # it only asks whether the start page comes: see `handover`
    as_shared: bool = False  # without the user's own settings and leads: see `handover`
    leads: Sequence[str] = ()  # generated, in their order
    credentials: Credentials | None = None
    render: bool = False
    browser: bool = True
    defers: bool = False  # heavy documents are left for the translate queue
    reached: str = ""  # where the last crawl found the start page
    moved_to: str = ""  # where the start page has moved for good
    feed_reader: bool = False
    failing: Mapping[str, int] = field(default_factory=dict)  # checks since each first failed
    started_at: datetime | None = None
    stale_before: datetime | None = None  # a page last read earlier cannot wait for another check

    @property
    def entrances(self) -> list[str]:
        """Where to ask for the start page. The second is tried if the first has none."""
        addresses = [self.moved_to, self.start] if self.moved_to else [self.start]
        # The move may have been a redirect to a sign-in, which new credentials get past.
        return addresses[::-1] if self.full and self.credentials else addresses

    @cached_property
    def by_age(self) -> list[str]:
        """The pages that may still exist, those never read first and then the longest unseen."""
        alive = [(url, page.checked_at) for url, page in self.known.items() if not page.gone]
        times, now = {url: at.timestamp() if at else 0 for url, at in alive}, time.time()
        # A time in the future is from before the clock was set back, so it is among the oldest.
        alive.sort(key=lambda entry: (0 < times[entry[0]] <= now, times[entry[0]]))
        return [url for url, _ in alive]

    @cached_property
    def lead_scores(self) -> dict[str, float]:
        """Generated leads add no pages. They only go first, in their own order."""
        return {url: 1e9 - at for at, url in enumerate(self.leads)}

    @property
    def budget(self) -> int:
        return max(LEAST_EXPLORING, math.ceil(EXPLORED_SHARE * len(self.by_age)))

    def is_stale(self, page: StoredPage) -> bool:
        return bool(self.stale_before and page.checked_at and page.checked_at <= self.stale_before)

    def is_retried(self, url: str) -> bool:
        """Whether a page that failed is to be tried in this crawl."""
        return self.full or retries.is_due(self.failing.get(url, 1), self.known[url].checked_at)

    def is_overdue(self, page: StoredPage) -> bool:
        """Whether a dead link was last tried as long ago as the pages that this crawl rechecks."""
        if len(self.by_age) <= self.budget or self.is_stale(page):
            return True
        horizon = self.known[self.by_age[self.budget]].checked_at
        return horizon is not None and page.checked_at is not None and page.checked_at < horizon
