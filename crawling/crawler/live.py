"""A best-first crawl of a site that nobody watches, with a time limit. It stores nothing.

It also submits the first search form that it meets, and reads those results first.
"""

import time
from collections.abc import Callable, Iterator
from typing import Any

from aigents_lib.errors import WorkFailedError
from crawling.crawler.config import CrawlConfig
from crawling.crawler.frontier import CrawlNotes, Frontier, Visit
from crawling.crawler.planner import CrawlPlanner
from crawling.download.loader import LoadOptions, PageLoader
from crawling.download.outcomes import LoadedPage, LoadFailure
from crawling.download.session import DownloadSession
from crawling.leads.form_scan import FormScanner
from crawling.leads.planner import LeadPosition, is_usable, plans_for
from crawling.leads.walk import LeadWalk, ResultPage
from crawling.net.messages import Credentials
from crawling.net.urlnorm import start_url
from crawling.paths.finder import PathFinder
from crawling.paths.learner import texts_that_worked
from crawling.paths.tracker import PathTracker
from search.documents import Document
from search.patterns import Pattern

MOST_PAGES = 2000
MOST_SEARCH_STEPS = 10


def explore(
    url: str,
    pattern: Pattern,
    seconds: float,
    on_progress: Callable[[int], None],
    credentials: Credentials | None = None,
) -> Iterator[tuple[str, Document]]:
    """Every page that is read. `on_progress` is told their number, at least once a second."""
    deadline = time.monotonic() + seconds
    pages = 0
    with DownloadSession[Visit, Any](credentials) as session:
        crawl = _LiveCrawl(session, start_url(url), pattern)
        while time.monotonic() < deadline and pages < MOST_PAGES:
            crawl.launch()
            if not session.busy:
                return
            for visit, result in session.collect(min(deadline - time.monotonic(), 1)):
                if page := crawl.take(visit, result):
                    pages += 1
                    yield page
            on_progress(pages)


class _LiveCrawl:
    def __init__(self, session: DownloadSession[Visit, Any], start: str, pattern: Pattern) -> None:
        # The planner is never told of a match, so it keeps searching.
        topics = frozenset([pattern.fingerprint])
        config = CrawlConfig(start, {}, MOST_PAGES, topics, quick=True, first=True)
        finder = PathFinder([pattern.terms], texts_that_worked(topics))
        self._planner = CrawlPlanner(
            config, finder, PathTracker({}), lambda _: Document(), CrawlNotes(), Frontier()
        )
        self._session, self._pattern, self._scanner = session, pattern, FormScanner()
        self._loader = PageLoader(session, LoadOptions(on_form=self._scanner.look))
        self._walks: list[LeadWalk] = []
        self._steps = 0

    def launch(self) -> None:
        planner, session = self._planner, self._session
        if walk := self._search():
            if not session.busy:
                self._steps += 1
                session.send(Visit(walk.plan.url, 1, kind="lead"), walk.step())
            return
        while visit := planner.next(session.fetcher.concurrency):
            session.send(visit, self._loader.read(visit.url, planner.bounds.redirect_rule(visit)))

    def take(
        self, asked: Visit, result: LoadedPage | ResultPage | LoadFailure | None
    ) -> tuple[str, Document] | None:
        planner = self._planner
        if isinstance(result, ResultPage):
            for url in planner.bounds.records_in(result.document, asked.url):
                planner.found(url, 2)
            return result
        if isinstance(result, LoadedPage):
            visit, is_new = planner.arrive(asked, result.url)
            if is_new and result.document:
                planner.read(visit, result.document, {})
                return visit.url, result.document
        elif result and asked.kind != "lead":
            if not planner.notes.reached:
                raise WorkFailedError(result.why)
            planner.frontier.land(asked, "failed")
        return None

    def _search(self) -> LeadWalk | None:
        scope = self._planner.bounds.scope
        for form in self._scanner.take():
            if not self._walks and is_usable(form, scope, whole_site=False):
                plans = plans_for(form, [self._pattern], approved=False)
                self._walks = [
                    LeadWalk(plan, LeadPosition(), self._loader, scope) for plan in plans
                ]
        unfinished = (walk for walk in self._walks if not walk.place.done)
        return next(unfinished, None) if self._steps < MOST_SEARCH_STEPS else None
