"""The owner's reports, each a table that the pages, the CSV export and the API all show."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from django.db.models import Count, Q

from personalization.frame.dashboard.traffic import Traffic

if TYPE_CHECKING:
    from personalization.frame.knowledge import Knowledge

TYPICAL_PAGES = 3
MAX_RULES = 10_000

Rows = Iterable[Sequence[Any]]


class Place(NamedTuple):
    url: str
    title: str


class Sources(Traffic):
    """What reports are made from. Each piece is read when it is first needed."""

    @cached_property
    def known(self) -> "Knowledge":
        from personalization.frame.knowledge import Knowledge

        return Knowledge(self.host.parts)

    def places(self, paths: Iterable[str]) -> list[Place]:
        return [Place(self.host.origin + path, self.titles.get(path) or path) for path in paths]

    def learned_places(self, pages: Iterable[int]) -> list[Place]:
        return self.places(self.known.evidence.structure.paths[page] for page in pages)


class Report(NamedTuple):
    title: str
    # Each column's name and kind: text, count, bar (a count, drawn), share, ratio, pages or path.
    columns: dict[str, str]
    rows: Callable[[Sources], Rows]
    learned: bool = False  # it shows the generation, not a period

    def read(self, sources: Sources) -> Iterator[Sequence[Any]]:
        return iter(self.rows(sources) if sources.host.parts or not self.learned else ())


def _rate(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _ends(sources: Sources, end: int) -> Rows:
    for path, visits in Counter(trail[end] for trail in sources.trails).most_common():
        yield sources.places([path]), visits, visits / len(sources.trails)


def _paths(sources: Sources) -> Rows:
    common = sources.common_paths().most_common(MAX_RULES)
    return ((sources.places(run), visits) for run, visits in common)


def _queries(sources: Sources, **conditions: int) -> Rows:
    asked = sources.queries.filter(**conditions).values_list("text")
    counted = asked.annotate(times=Count("pk"), clicks=Count("pk", filter=~Q(clicked="")))
    return counted.order_by("-times", "text")


def _banners(sources: Sources) -> Rows:
    for b in sources.host.banners.defer("image").order_by("-pk"):
        yield b.title, b.status, b.exposures, b.shown, b.clicks, b.click_rate


def _rules(sources: Sources) -> Rows:
    for first, second, *measures in sources.known.evidence.rules.strongest(MAX_RULES):
        yield sources.learned_places([first]), sources.learned_places([second]), *measures


def _concepts(sources: Sources) -> Rows:
    vectors = sources.known.evidence.concepts.vectors
    sizes = Counter(vectors[vectors.any(axis=1)].argmax(axis=1).tolist())
    for concept, pages in sizes.most_common():
        typical = (-vectors[:, concept]).argsort(kind="stable")[: min(pages, TYPICAL_PAGES)]
        yield ", ".join(sources.known.names.terms[concept]), pages, sources.learned_places(typical)


def _patterns(sources: Sources) -> Rows:
    patterns = sources.known.evidence.patterns
    for pattern in patterns.sizes.nonzero()[0].tolist():
        name = sources.known.names.name(int(patterns.centres[pattern].argmax()))
        pages = sources.learned_places(patterns.pages.row(pattern)[0][:TYPICAL_PAGES])
        yield name, int(patterns.sizes[pattern]), pages


_ENDS = {"page": "pages", "visits": "bar", "share": "share"}

REPORTS = {
    "days": Report(
        "Visits by day",
        {
            "day": "text",
            "visits": "bar",
            "frames": "count",
            "clicks": "count",
            "click_rate": "share",
        },
        lambda sources: ((*day, _rate(day.link_clicks, day.frames)) for day in sources.days),
    ),
    "entries": Report("Entry pages", _ENDS, lambda sources: _ends(sources, 0)),
    "exits": Report("Exit pages", _ENDS, lambda sources: _ends(sources, -1)),
    "paths": Report("Common paths", {"path": "path", "visits": "bar"}, _paths),
    "queries": Report(
        "Queries",
        {"query": "text", "searches": "bar", "clicks": "count", "click_rate": "share"},
        lambda sources: ((*row, row[2] / row[1]) for row in _queries(sources)),
    ),
    "unanswered": Report(
        "Queries that found nothing",
        {"query": "text", "searches": "bar"},
        lambda sources: (row[:2] for row in _queries(sources, results=0)),
    ),
    "banners": Report(
        "Banners",
        {"banner": "text", "status": "text", "contract": "count"}
        | {"shown": "bar", "clicks": "count", "click_rate": "share"},
        _banners,
    ),
    "concepts": Report(
        "Concepts",
        {"terms": "text", "pages": "bar", "typical_pages": "pages"},
        _concepts,
        learned=True,
    ),
    "patterns": Report(
        "Usage patterns",
        {"main_concept": "text", "visits": "bar", "most_read": "pages"},
        _patterns,
        learned=True,
    ),
    "rules": Report(
        "Association rules",
        {"who_reads": "pages", "also_reads": "pages"}
        | {"support": "share", "confidence": "share", "lift": "ratio"},
        _rules,
        learned=True,
    ),
}


def plain(cell: object) -> object:
    """For the CSV export and the API: pages as their addresses, with spaces between."""
    if isinstance(cell, list):
        return " ".join(place.url for place in cell)
    return round(cell, 6) if isinstance(cell, float) else cell
