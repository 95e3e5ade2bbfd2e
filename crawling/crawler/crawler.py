"""One site's crawl: it keeps requests in flight, and hands each answer on."""

import json
import time
import zlib
from collections.abc import Callable, Generator
from dataclasses import asdict, replace
from typing import Any

from django.db import transaction

from aigents_lib.leases import Lease
from aigents_lib.prepared import save_fields
from crawling.crawler.config import CrawlConfig
from crawling.crawler.frontier import CrawlNotes, Frontier, Visit
from crawling.crawler.leads import LeadRunner
from crawling.crawler.moves import counterparts
from crawling.crawler.planner import CrawlPlanner
from crawling.crawler.sitemaps import Sitemaps
from crawling.crawler.start import start_page
from crawling.crawler.write_buffer import WriteBuffer
from crawling.download.loader import Answer, LoadOptions, PageLoader, wall_failure
from crawling.download.outcomes import LoadedPage, LoadFailure, StoredPage
from crawling.download.page_kinds import DrawingMemory
from crawling.download.scope import Scope
from crawling.download.session import DownloadSession
from crawling.models import FEED_READER_OFFER, Crawl
from crawling.net.messages import Response
from crawling.net.pacing import SHORT_WAIT
from crawling.paths.finder import PathFinder
from crawling.paths.tracker import PathTracker
from crawling.regions.extractor import extractor_for
from crawling.scheduler import renew_crawl
from crawling.steps.crawls import (
    edits_before,
    recall_ends,
    resume_session,
    save_outcome,
    sealed_session,
)
from crawling.steps.signed_out import with_news_marked
from search.documents import Document
from search.models import Page, PageQuerySet
from search.pages import PageCopy, PageStore, read_afresh

MOST_FAILURES_IN_A_ROW = 20
# At a page a second, a transaction for each would cost more than reading it.
_WRITE_SECONDS = 3.0
_CHECKPOINT_SECONDS = 15.0


class Crawler:
    def __init__(
        self,
        crawl: Crawl,
        lease: Lease,
        store: PageStore,
        config: CrawlConfig,
        finder: PathFinder,
        tracker: PathTracker,
        last_notes: dict[str, Any],
    ) -> None:
        self.crawl, self.config = crawl, config
        self.fatal: LoadFailure | None = None
        self.has_deferred = self.passed_trial = False
        self.follows_edit = False  # of the site's steps
        self.is_signed_out = False  # by that edit
        self._lease, self._store, self._buffer = lease, store, WriteBuffer(store)
        state = json.loads(zlib.decompress(crawl.state)) if crawl.state else {}
        if state:
            notes, frontier = CrawlNotes(**state["notes"]), Frontier.load(state["frontier"])
        else:
            barren, former = dict(last_notes.get("barren", {})), last_notes.get("former", "")
            notes, frontier = CrawlNotes(barren=barren, former=former), Frontier()
            notes.drawing = last_notes.get("drawing", {})
        stored = self._buffer.document_at
        self.planner = CrawlPlanner(config, finder, tracker, stored, notes, frontier)
        self._sitemaps = Sitemaps(self.planner, last_notes.get("sitemaps", {}), self._buffer.stamps)
        self._extractor = extractor_for(store.source)
        self.lead_runner = LeadRunner(self.planner, self._buffer, state.get("leads", {}))
        self._sealed_session = state.get("session", "")
        self._failures_in_a_row = 0
        self._first_failure: LoadFailure | None = None
        self._requests_before = crawl.requests
        self._saved_at, self._unwritten_since = time.monotonic(), 0.0

    @property
    def out_of_pages(self) -> bool:
        return self.planner.frontier.taken >= self.config.max_pages

    @property
    def stored_start(self) -> PageQuerySet:
        return Page.objects.filter(source=self.crawl.source_id, url=self.config.reached)

    def run(
        self,
        session: DownloadSession[Visit, Any],
        keep_going: Callable[[Crawl], bool],
        ahead: Answer | None,
    ) -> Generator[None, None, bool]:
        """Yields to wait for answers, never within a transaction.

        Gives True if nothing is left to crawl, and False if `keep_going` paused it.
        """
        self._session, self._loader = session, PageLoader(session, self._options())
        recall_ends(session.steps, self.crawl.source_id, None)
        self._loader.ahead = ahead
        yield from resume_session(session, self._sealed_session)
        done = yield from self._work(keep_going)
        del self._loader  # It refers back to this, whose pages would wait for a collection.
        if done:
            self.lead_runner.stop()
        self._count()
        self._write(checkpoint=not done, everything=True)
        return done

    def read_start(self, session: DownloadSession[Visit, Any]) -> Generator[None, None, bool]:
        """Instead of `run`: store the start page alone. Gives whether it was read where it was."""
        config, loader = self.config, PageLoader(session, self._options())
        start = Visit(config.moved_to or config.start, 0)
        read = loader.read(start.url, None, as_feed_reader=config.feed_reader)
        page = yield from session.result_of(read)
        if isinstance(page, LoadFailure) or page.url != config.reached:
            return False
        if self._wall_in_place(start, page):
            return False
        if page.document:
            with transaction.atomic():
                renew_crawl(self._lease)
                self._store.save([PageCopy(page.url, page.document)])
        return True

    def _options(self) -> LoadOptions:
        return LoadOptions(
            known=self._known,
            render=self.config.render,
            browser=self.config.browser,
            drawing=DrawingMemory(self.planner.notes.drawing),
            lacks_matches=self._lacks_matches,
            on_form=self._look_for_forms,
            refine=self._extractor.apply if self._extractor else None,
        )

    def _work(self, keep_going: Callable[[Crawl], bool]) -> Generator[None, None, bool]:
        going = True
        while not (self.fatal or self.passed_trial):
            if going:
                self._launch()
            if self._session.busy:
                yield
                for visit, result in self._session.take():
                    self._take(visit, result)
                    self._unwritten_since = self._unwritten_since or time.monotonic()
                self._count()
                self._write_if_due()
                going = going and keep_going(self.crawl)
            elif not going and (self.planner.frontier.waiting or self.lead_runner.has_work):
                return False
            elif self.out_of_pages or not (yield from self._next_stage()):
                break
        return True

    def _launch(self) -> None:
        planner, session = self.planner, self._session
        if self.lead_runner.has_work:
            if not (session.busy or self.out_of_pages):
                session.send(*self.lead_runner.step(self._loader))
            return
        while not self.out_of_pages and (visit := planner.next(session.window)):
            if visit.kind == "sitemap":
                session.send(visit, self._sitemaps.read(session, visit))
            else:
                # The start page and its feeds decide where the crawl goes, so it waits for them.
                defer = self.config.defers and visit.kind != "feed" and bool(planner.notes.reached)
                rule = planner.bounds.redirect_rule(visit)
                exempt = self.config.feed_reader and not planner.notes.reached
                read = self._loader.read(visit.url, rule, defer=defer, as_feed_reader=exempt)
                session.send(visit, read)

    def _next_stage(self) -> Generator[None, None, bool]:
        planner, session, notes = self.planner, self._session, self.planner.notes
        after_sitemaps = [planner.search_from_deepest, planner.explore, self.lead_runner.search]
        if planner.settled or notes.from_feed or notes.stage > len(after_sitemaps):
            return False
        if notes.stage:
            after_sitemaps[notes.stage - 1]()
        # A user who chose the links to follow wants no pages from sitemaps.
        elif not (self._extractor and self._extractor.limits_links):
            yield from session.result_of(self._sitemaps.begin(session.fetcher))
        notes.stage += 1
        return True

    def _take(self, visit: Visit, result: Any) -> None:
        if visit.kind == "sitemap":
            self._sitemaps.take(visit, result)
        elif visit.kind == "lead":
            self.lead_runner.take(result)
        else:
            if isinstance(result, LoadedPage):
                result = self._wall_in_place(visit, result) or result
            if not self.planner.notes.reached:
                self._take_start(visit, result)
            elif isinstance(result, LoadFailure):
                self._take_failure(visit, result)
            else:
                self._take_page(visit, result)

    def _wall_in_place(self, visit: Visit, loaded: LoadedPage) -> LoadFailure | None:
        if loaded.suspect is None:
            return None
        urls = (visit.url, loaded.url)
        stored = next((url for url in urls if (page := self._known(url)) and page.readable), "")
        if stored:
            why = loaded.suspect.instead_of(self._buffer.document_at(stored), *urls)
        else:
            why = loaded.suspect.when_linked(visit.url) if visit.depth else ""
        return wall_failure(visit.url, why, was_good=bool(stored)) if why else None

    def _take_start(self, asked: Visit, result: LoadedPage | LoadFailure) -> None:
        config, notes, buffer = self.config, self.planner.notes, self._buffer
        if isinstance(result, LoadedPage):
            home = result.borrowed_by or result.url
            if config.reached not in ("", result.url):
                document = result.document or buffer.document_at(result.url)
                result = start_page(config, result, document, buffer.document_at(config.reached))
        if isinstance(result, LoadFailure):
            self._take_start_failure(asked, result)
            return
        if config.is_trial:
            self.passed_trial = True
            return
        notes.home, notes.borrowed = home, bool(result.borrowed_by)
        if config.reached not in ("", result.url):
            notes.former = Scope.of(config.start, config.reached).folder
        stub = config.known.get(config.start)
        if config.first and stub and stub.gone and result.url != config.start:
            buffer.failed(Visit(result.url, 0), LoadFailure(stub.error, gone=True))
        self._take_page(asked, result)

    def _take_start_failure(self, asked: Visit, failure: LoadFailure) -> None:
        config, planner = self.config, self.planner
        planner.frontier.land(asked, "failed")
        first, *others = config.entrances
        if others and asked.url == first and (failure.gone or first == config.start):
            planner.frontier.forget(asked)
            planner.enter_at(others[0])
            self._first_failure = failure if first == config.moved_to else None
            return
        failure = self._first_failure or failure
        offer = f" {FEED_READER_OFFER}" if failure.forbidden and not config.feed_reader else ""
        self.fatal = replace(failure, why=failure.why + offer)
        if failure.refused:
            # A refused start page ends the crawl, so all stored pages count as refused.
            self._buffer.refused += config.known
        is_missing = failure.refused and (failure.gone or failure.empty) and not failure.forbidden
        if is_missing and not any(page.text_hash for page in config.known.values()):
            self._buffer.failed(asked, replace(failure, gone=True))

    def _take_failure(self, visit: Visit, failure: LoadFailure) -> None:
        # Most menus have a link like "My account", which is no failure of their site.
        if failure.for_members and visit.in_menu and not visit.listed:
            failure = replace(failure, gone=True)
        self.planner.frontier.land(visit, "missing" if failure.gone else "failed")
        if failure.gone or failure.empty or failure.refused:
            self.planner.traps.followed(visit.trap, dead=True)
        # Another host's trouble is no reason to give up on this one.
        if self.planner.bounds.scope.locate(visit.url):
            self._failures_in_a_row = self._failures_in_a_row + 1 if failure.sitewide else 0
            sent_away = (failure.retry_after or 0) > SHORT_WAIT
            if sent_away or self._failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
                self.fatal = self.fatal or failure
        if failure.refused:
            self._buffer.refused.append(visit.url)
        self._buffer.failed(visit, failure)
        self._note_listed(visit)
        self.crawl.failed += not failure.gone

    def _take_page(self, asked: Visit, loaded: LoadedPage) -> None:
        planner, buffer = self.planner, self._buffer
        self._failures_in_a_row = 0
        is_start = not planner.notes.reached
        visit, is_new = planner.arrive(asked, loaded.url)
        if visit is not asked:
            buffer.moved(asked.url, visit)
        self._note_listed(visit)
        document = loaded.document or buffer.document_at(visit.url)
        if not is_new:
            planner.read(visit, document, {})
            return
        matches = self._store.subscribers.match(document)
        former = self._carry_over(visit, is_start=is_start) if loaded.document else None
        before = None if loaded.document else document
        if loaded.document and planner.follower.compares(visit, document):
            known = self.config.known.get(former or visit.url)
            before = buffer.document_at(former or visit.url) if known and known.text_hash else None
        if is_start and self.is_signed_out and loaded.document and before:
            document = with_news_marked(document, before)
            loaded = replace(loaded, document=document)
        if planner.notes.has_other_steps and (known := self.config.known.get(asked.url)):
            visit.backlog |= not known.text_hash  # the former steps were not let in
        planner.read(visit, document, matches, before)
        if is_start and planner.notes.has_other_steps and before:
            planner.follower.note_uncovered(document, before)
        if is_start and self.config.reached != visit.url:
            buffer.refused += self._out_of_reach()
        scope = planner.bounds.scope
        brought = planner.notes.from_feed or visit.kind == "record" or visit.nesting > 0
        outside = not (scope.in_folder(visit.url) or (brought and scope.locate(visit.url)))
        if loaded.deferred:
            buffer.deferred(visit, loaded, outside=outside)
            self.has_deferred = True
            known = self.config.known.get(visit.url)
            self.crawl.changed += not (known and known.error)
        elif loaded.document is None:
            buffer.unchanged(visit, loaded, self.config.known[visit.url])
        else:
            original = self._original(visit, document)
            buffer.changed(visit, loaded, matches, outside=outside, original=original)

    def _note_listed(self, visit: Visit) -> None:
        known = self.config.known.get(visit.url)
        if visit.listed and not (known and known.listed):
            self._buffer.listed.append(visit.url)

    def _carry_over(self, visit: Visit, *, is_start: bool) -> str | None:
        """After a move of the site, the address at which this page is stored."""
        config, old, new = self.config, self.planner.notes.former, self.planner.bounds.scope.folder
        if not old or (visit.url in config.known and config.known[visit.url].text_hash):
            return None
        for url in [config.reached] if is_start else counterparts(visit.url, new, old):
            met = self.planner.frontier.visits.get(url)
            is_left = is_start or met is None or met.state == "waiting"
            if is_left and url in config.known and config.known[url].text_hash:
                self._buffer.carry(visit.url, url, old, new)
                return url
        return None

    def _look_for_forms(self, response: Response) -> None:
        if not self.planner.notes.reached or self.planner.bounds.scope.locate(response.url):
            self.lead_runner.scanner.look(response)

    def _out_of_reach(self) -> list[str]:
        """The stored pages out of scope now that the start page redirects, say to a sign-in."""
        reached = self.planner.notes.reached
        if (page := self.config.known.get(reached)) and page.readable and page.depth == 0:
            return []
        return [url for url in self.config.known if self.planner.bounds.admits(url) != url]

    def _original(self, visit: Visit, document: Document) -> Visit | None:
        url = document.canonical and self.planner.bounds.admits(document.canonical)
        if not url or url == visit.url or visit.depth == 0:
            return None
        return self.planner.ask_for(url, visit)

    def _known(self, url: str) -> StoredPage | None:
        scope = self.planner.bounds.scope
        return self.config.known.get((self.planner.notes.reached and scope.locate(url)) or url)

    def _lacks_matches(self, document: Document) -> bool:
        return bool(self.config.topics) and not self._store.subscribers.match(document)

    def _count(self) -> None:
        frontier = self.planner.frontier
        self.crawl.requests = self._requests_before + self._session.fetcher.requests
        self.crawl.waiting = frontier.waiting + frontier.flying

    def _write_if_due(self) -> None:
        now = time.monotonic()
        if self._buffer.is_full or now - (self._unwritten_since or now) >= _WRITE_SECONDS:
            # Once a page is stored, only the frontier knows which of its links were new.
            is_urgent = self.planner.follower.take_has_new_links()
            checkpoint = is_urgent or now - self._saved_at >= _CHECKPOINT_SECONDS
            self._write(checkpoint=checkpoint, everything=checkpoint)

    def _write(self, *, checkpoint: bool, everything: bool) -> None:
        """After a crash, the pages since the last checkpoint are asked for again."""
        crawl, planner = self.crawl, self.planner
        fields = ["requests", "waiting", "changed", "failed"]
        with transaction.atomic():
            renew_crawl(self._lease)
            if self.follows_edit and planner.notes.reached:
                self.follows_edit = False
                edits_before(crawl).delete()
                read_afresh(self.stored_start, restated=planner.notes.has_other_steps)
            self._buffer.write(everything=everything)
            self.lead_runner.write()
            save_outcome(self._session.steps, crawl.source_id)
            if self._extractor:
                self._extractor.save()
            created, revised = self._store.take_changes()
            crawl.changed += len(created) + len(revised)
            planner.notes.changed += revised
            if checkpoint:
                state: dict[str, Any] = {"notes": asdict(planner.notes)}
                state["frontier"] = planner.frontier.dump()
                state["leads"] = self.lead_runner.dump()
                state["session"] = sealed_session(self._session.steps)
                crawl.state = zlib.compress(json.dumps(state).encode(), 1)
                fields.append("state")
                self._saved_at = time.monotonic()
            save_fields(crawl, *fields)
        self._unwritten_since = 0.0
