"""What visitors did in a period: how many came each day, and which ways they took."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from django.db.models import Count, QuerySet, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone

from personalization.frame.hosts import pages_of
from personalization.frame.models import Host, SiteQuery, VisitorSession
from personalization.frame.paths import PathIndex, path_of

# Paths are counted over this many of the period's visits, the newest.
MAX_VISITS = 50_000
PATH_LENGTH = 3


class Day(NamedTuple):
    date: date
    visits: int
    frames: int
    link_clicks: int


class Traffic:
    def __init__(self, host: Host, days: int = 0) -> None:
        """0 days is all time."""
        self.host = host
        midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
        self._since: datetime | None = midnight - timedelta(days - 1) if days else None

    @property
    def visits(self) -> QuerySet[VisitorSession]:
        every = self.host.visits.all()
        return every.filter(started_at__gte=self._since) if self._since else every

    @property
    def queries(self) -> QuerySet[SiteQuery]:
        every = self.host.queries.all()
        return every.filter(asked_at__gte=self._since) if self._since else every

    @cached_property
    def days(self) -> list[Day]:
        """Every day of the period, also those on which nobody came."""
        sums = self.visits.values_list(TruncDate("started_at")).order_by()
        rows = sums.annotate(Count("pk"), Sum("frames"), Sum("link_clicks"))
        busy = {row[0]: Day(*row) for row in rows}
        if not busy:
            return []
        first = self._since.date() if self._since else min(busy)
        last = max(timezone.localdate(), *busy) if self._since else max(busy)
        dates = (first + timedelta(later) for later in range((last - first).days + 1))
        return [busy.get(each, Day(each, 0, 0, 0)) for each in dates]

    @cached_property
    def titles(self) -> dict[str, str]:
        return {
            path_of(url): title for url, title in pages_of(self.host).values_list("url", "title")
        }

    @cached_property
    def trails(self) -> list[list[str]]:
        """With each page under one spelling."""
        paths = list(self.titles)
        index = PathIndex(paths)

        def spelled(path: str) -> str:
            page = index.find(path)
            return path.partition("?")[0] if page is None else paths[page]

        newest = self.visits.order_by("-started_at").values_list("trail", flat=True)[:MAX_VISITS]
        return [[path for path, _ in groupby(map(spelled, trail.split()))] for trail in newest]

    def common_paths(self) -> Counter[tuple[str, ...]]:
        """In how many visits each run of two or three pages occurs."""
        return Counter(run for trail in self.trails for run in dict.fromkeys(_runs(trail)))


def _runs(trail: list[str]) -> Iterator[tuple[str, ...]]:
    for length in range(PATH_LENGTH, 1, -1):
        for at in range(len(trail) - length + 1):
            yield tuple(trail[at : at + length])
