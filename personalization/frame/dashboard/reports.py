"""The owner's reports. Each is a table that the pages, the CSV export and the API share."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from django.db.models import Count, Q, QuerySet, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone

from personalization.frame.dashboard.gain import gains_of
from personalization.frame.hosts import known_pages, pages_of
from personalization.frame.models import Host, SiteQuery, VisitorSession
from personalization.frame.paths import PathIndex, path_of

if TYPE_CHECKING:
    from personalization.frame.knowledge import Knowledge

# Paths are counted over this many of the period's visits, the newest.
MAX_VISITS = 50_000
PATH_LENGTH = 3
TYPICAL_PAGES = 3
MAX_RULES = 10_000
Rows = Iterable[Sequence[Any]]
_ENDS = {"page": "pages", "visits": "bar", "share": "share"}


class Day(NamedTuple):
    date: date
    visits: int
    frames: int
    link_clicks: int


class PageLabel(NamedTuple):
    url: str
    title: str


class ReportData:
    """What a host's reports for a period are made from. Each piece is read on first use."""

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
        """The paths of each visit, with the spellings of one page unified."""
        paths = list(self.titles)
        index = PathIndex(paths)

        def spelled(path: str) -> str:
            page = index.find(path)
            return path.partition("?")[0] if page is None else paths[page]

        newest = self.visits.order_by("-started_at").values_list("trail", flat=True)[:MAX_VISITS]
        return [[path for path, _ in groupby(map(spelled, trail.split()))] for trail in newest]

    @cached_property
    def knowledge(self) -> "Knowledge":
        from personalization.frame.knowledge import Knowledge

        return Knowledge(self.host.parts)

    def labels(self, paths: Iterable[str]) -> list[PageLabel]:
        return [PageLabel(self.host.origin + path, self.titles.get(path) or path) for path in paths]

    def learned_labels(self, pages: Iterable[int]) -> list[PageLabel]:
        return self.labels(self.knowledge.evidence.structure.paths[page] for page in pages)


def _runs(trail: list[str]) -> Iterator[tuple[str, ...]]:
    for length in range(PATH_LENGTH, 1, -1):
        for at in range(len(trail) - length + 1):
            yield tuple(trail[at : at + length])


class HostReport(NamedTuple):
    title: str
    # Each column's name and kind: text, count, bar (a count, drawn), share, ratio, pages or path.
    columns: dict[str, str]
    rows: Callable[[ReportData], Rows]
    learned: bool = False  # it shows the generation, not a period
    # Says what was left out, given the number of rows.
    limit: Callable[[ReportData, int], str] = lambda data, rows: ""

    def read(self, data: ReportData) -> Iterator[Sequence[Any]]:
        return iter(self.rows(data) if data.host.parts or not self.learned else ())


def _ends(data: ReportData, end: int) -> Rows:
    for path, visits in Counter(trail[end] for trail in data.trails).most_common():
        yield data.labels([path]), visits, visits / len(data.trails)


def _paths(data: ReportData) -> Rows:
    """In how many visits each run of two or three pages occurs."""
    runs = Counter(run for trail in data.trails for run in dict.fromkeys(_runs(trail)))
    return ((data.labels(run), visits) for run, visits in runs.most_common(MAX_RULES))


def _visits_limit(data: ReportData, rows: int) -> str:
    return f"Of the newest {MAX_VISITS:,} visits." if len(data.trails) == MAX_VISITS else ""


def _rules_limit(data: ReportData, rows: int) -> str:
    return f"Only the first {MAX_RULES:,} are listed." if rows == MAX_RULES else ""


def _paths_limit(data: ReportData, rows: int) -> str:
    return f"{_visits_limit(data, rows)} {_rules_limit(data, rows)}".strip()


def _queries(data: ReportData, **conditions: int) -> Rows:
    asked = data.queries.filter(**conditions).values_list("text")
    counted = asked.annotate(times=Count("pk"), clicks=Count("pk", filter=~Q(clicked="")))
    return counted.order_by("-times", "text")


def _banners(data: ReportData) -> Rows:
    for b in data.host.banners.defer("image").order_by("-pk"):
        yield b.title, b.status, b.exposures, b.shown, b.clicks, b.click_rate


def _rules(data: ReportData) -> Rows:
    for first, second, *measures in data.knowledge.evidence.rules.strongest(MAX_RULES):
        yield data.learned_labels([first]), data.learned_labels([second]), *measures


def _concepts(data: ReportData) -> Rows:
    vectors = data.knowledge.evidence.concepts.vectors
    sizes = Counter(vectors[vectors.any(axis=1)].argmax(axis=1).tolist())
    for concept, pages in sizes.most_common():
        typical = (-vectors[:, concept]).argsort(kind="stable")[: min(pages, TYPICAL_PAGES)]
        yield ", ".join(data.knowledge.names.terms[concept]), pages, data.learned_labels(typical)


def _patterns(data: ReportData) -> Rows:
    patterns = data.knowledge.evidence.patterns
    for pattern in patterns.sizes.nonzero()[0].tolist():
        name = data.knowledge.names.name(int(patterns.centres[pattern].argmax()))
        pages = data.learned_labels(patterns.pages.row(pattern)[0][:TYPICAL_PAGES])
        yield name, int(patterns.sizes[pattern]), pages


REPORTS = {
    "days": HostReport(
        "Visits by day",
        {
            "day": "text",
            "visits": "bar",
            "frames": "count",
            "clicks": "count",
            "click_rate": "share",
        },
        lambda data: ((*d, d.link_clicks / d.frames if d.frames else None) for d in data.days),
    ),
    "entries": HostReport("Entry pages", _ENDS, lambda data: _ends(data, 0), limit=_visits_limit),
    "exits": HostReport("Exit pages", _ENDS, lambda data: _ends(data, -1), limit=_visits_limit),
    "paths": HostReport(
        "Common paths", {"path": "path", "visits": "bar"}, _paths, limit=_paths_limit
    ),
    "gain": HostReport(
        "Gain over popular links",
        {"measure": "text", "visits": "count", "held_back_visits": "count"}
        | dict.fromkeys(["recommended", "popular", "gain", "low", "high"], "ratio"),
        lambda data: ((name, *gain) for name, gain in gains_of(data.visits).items()),
    ),
    "queries": HostReport(
        "Queries",
        {"query": "text", "searches": "bar", "clicks": "count", "click_rate": "share"},
        lambda data: ((*row, row[2] / row[1]) for row in _queries(data)),
    ),
    "unanswered": HostReport(
        "Queries that found nothing",
        {"query": "text", "searches": "bar"},
        lambda data: (row[:2] for row in _queries(data, results=0)),
    ),
    "banners": HostReport(
        "Banners",
        {"banner": "text", "status": "text", "contract": "count"}
        | {"shown": "bar", "clicks": "count", "click_rate": "share"},
        _banners,
    ),
    "pins": HostReport(
        "Pinned pages",
        {"pin": "text", "state": "text", "cause": "text"},
        lambda data: known_pages(data.host).pins(),
    ),
    "exclusions": HostReport(
        "Exclusions",
        {"exclusion": "text", "pages": "count", "hint": "text"},
        lambda data: known_pages(data.host).exclusions(),
    ),
    "concepts": HostReport(
        "Concepts",
        {"terms": "text", "pages": "bar", "typical_pages": "pages"},
        _concepts,
        learned=True,
    ),
    "patterns": HostReport(
        "Usage patterns",
        {"main_concept": "text", "visits": "bar", "most_read": "pages"},
        _patterns,
        learned=True,
    ),
    "rules": HostReport(
        "Association rules",
        {"who_reads": "pages", "also_reads": "pages"}
        | {"support": "share", "confidence": "share", "lift": "ratio"},
        _rules,
        learned=True,
        limit=_rules_limit,
    ),
}


def plain(cell: object) -> object:
    """For the CSV export and the API: pages as their addresses, with spaces between."""
    if isinstance(cell, list):
        return " ".join(label.url for label in cell)
    return round(cell, 6) if isinstance(cell, float) else cell
