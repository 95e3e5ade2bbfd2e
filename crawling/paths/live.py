"""PathFinder on a site that nobody watches: best first, against the clock, storing nothing."""

import time
from collections.abc import Callable, Iterator

from crawling.crawler.brief import Brief
from crawling.crawler.frontier import Frontier, Visit
from crawling.crawler.itinerary import Itinerary, Notes
from crawling.crawler.reading import Miss, PageReader, Reading
from crawling.crawler.session import Session
from crawling.net.urls import start_url
from crawling.paths.finder import PathFinder
from crawling.paths.learning import texts_that_worked
from crawling.paths.tracker import PathTracker
from search.documents import Document
from search.errors import WorkFailedError
from search.patterns import Pattern

MOST_PAGES = 2000


def explore(
    url: str, pattern: Pattern, seconds: float, on_progress: Callable[[int], None]
) -> Iterator[tuple[str, Document]]:
    """Every page that is read. `on_progress` is told their number, at least once a second."""
    deadline = time.monotonic() + seconds
    # No match is ever reported to the itinerary, so it keeps hunting.
    topics = frozenset([pattern.fingerprint])
    brief = Brief(start_url(url), {}, MOST_PAGES, topics, quick=True, first=True)
    finder = PathFinder([pattern.terms], texts_that_worked(topics))
    itinerary = Itinerary(brief, finder, PathTracker({}), lambda _: Document(), Notes(), Frontier())
    pages = 0
    with Session[Reading | Miss]() as session:
        reader = PageReader(session.fetcher, lambda _: None)
        while time.monotonic() < deadline and pages < MOST_PAGES:
            while visit := itinerary.next(session.fetcher.concurrency):
                session.send(visit, reader.read(visit.url, itinerary.redirect_rule(visit)))
            if not session.busy:
                return
            for visit, result in session.collect(min(deadline - time.monotonic(), 1)):
                if page := _take(itinerary, visit, result):
                    pages += 1
                    yield page
            on_progress(pages)


def _take(
    itinerary: Itinerary, asked: Visit, result: Reading | Miss
) -> tuple[str, Document] | None:
    if isinstance(result, Miss):
        if not itinerary.notes.reached:
            raise WorkFailedError(result.why)
        itinerary.frontier.land(asked, "failed")
        return None
    visit, is_new = itinerary.arrive(asked, result.url)
    if not is_new or result.document is None:
        return None
    itinerary.read(visit, result.document, {})
    return visit.url, result.document
