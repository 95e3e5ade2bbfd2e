"""Where a crawl goes next.

It follows known paths, then links that are new, then pages that were never read, the most
promising first. When those run out it goes through its stages: sitemaps, a search for topics
whose paths failed, and the pages seen longest ago.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from crawling.crawler.config import CrawlConfig
from crawling.crawler.frontier import CrawlNotes, Frontier, Reason, Visit
from crawling.crawler.links import CrawlBounds, LinkFollower
from crawling.crawler.traps import Traps
from crawling.download.outcomes import StoredPage
from crawling.paths.finder import PathFinder
from crawling.paths.tracker import PathTracker
from search.documents import Document
from search.patterns import Match

# A search starts with one request at a time, and adds one for each so many pages read.
_REQUESTS_PER_SLOT = 12


class CrawlPlanner:
    def __init__(
        self,
        config: CrawlConfig,
        finder: PathFinder,
        tracker: PathTracker,
        stored: Callable[[str], Document],
        notes: CrawlNotes,
        frontier: Frontier,
    ) -> None:
        self.config, self.notes, self.frontier = config, notes, frontier
        self.bounds = CrawlBounds(config, notes, frontier)
        self.traps = Traps(notes.barren, notes.family_content)
        self._finder, self._tracker, self._stored = finder, tracker, stored
        self.follower = LinkFollower(
            config, notes, frontier, self.bounds, self.traps, finder, tracker
        )
        self._remembered = defaultdict(set)
        for topic, routes in tracker.routes.items():
            for route in routes:
                self._remembered[route.target].add(topic)
        if not frontier.visits:
            self.enter_at(config.entrances[0])

    def enter_at(self, url: str) -> None:
        start = self.frontier.meet(url, 0)
        start.places, start.backlog = tuple(self._tracker.starts), self.config.first
        self.frontier.push(start, Reason.PATH)

    @property
    def unmatched(self) -> frozenset[str]:
        return self.config.topics.difference(self.notes.matched)

    @property
    def settled(self) -> bool:
        """Whether it is a first quick crawl that has matched every topic, and so may stop."""
        return self.config.quick and self.config.first and not self.unmatched

    def depth_of(self, url: str) -> int:
        page = self.frontier.visits.get(url) or self.config.known.get(url)
        return page.depth if page else 0

    def next(self, concurrency: int) -> Visit | None:
        def window(reason: Reason) -> int:
            searching = self.config.quick and reason not in (Reason.NEW, Reason.ROTATION)
            if searching or reason == Reason.SEARCH:
                return min(concurrency, 1 + self.frontier.taken // _REQUESTS_PER_SLOT)
            return concurrency

        visit = None if self.settled else self.frontier.take(self._is_wanted, window)
        if visit and visit.reason == Reason.SEARCH:
            self.notes.searched += 1
        return visit

    def arrive(self, visit: Visit, url: str) -> tuple[Visit, bool]:
        """The visit at which a request's redirects ended, and whether no other ended there."""
        if not self.notes.reached:
            self.bounds.begin_at(url)
        self.frontier.land(visit, "read")
        if visit.trap:
            self.traps.followed(visit.trap, dead=False)
        url = self.bounds.scope.locate(url) or url
        if url == visit.url:
            return visit, True
        final = self.frontier.meet(url, visit.depth)
        if is_new := final.state == "waiting":
            final.state, final.reason, final.score = "read", visit.reason, visit.score
            final.kind, final.backlog, final.trap = visit.kind, visit.backlog, visit.trap
            final.nesting, final.linked_since = visit.nesting, visit.linked_since
        final.listed |= visit.listed
        final.depth = min(final.depth, visit.depth)
        final.places = tuple({*final.places, *visit.places})
        return final, is_new

    def ask_for(self, url: str, beside: Visit) -> Visit:
        """Have an address fetched as urgently as another."""
        visit = self.frontier.meet(url, beside.depth)
        visit.backlog = beside.backlog
        self.frontier.push(visit, Reason.NEW, beside.score)
        return visit

    def read(
        self,
        visit: Visit,
        document: Document,
        matches: Mapping[str, Sequence[Match[str]]],
        before: Document | None = None,
    ) -> None:
        """Take in a page: what it matched, and where it leads."""
        for topic in matches:
            self.notes.matched.setdefault(topic, []).append(visit.url)
        if visit.url == self.notes.reached and self.frontier.taken == 1:
            self.notes.from_feed = document.kind == "feed"
            self._queue_known()
        sentences = (match.sentence for each in matches.values() for match in each)
        self.follower.expand(visit, document, sentences, before)
        while self.follower.again:
            earlier = self.follower.again.pop()
            self.follower.expand(earlier, self._stored(earlier.url))

    def found(self, url: str, depth: int) -> None:
        """Queue an address from a lead's results, unless it is stored and is rechecked anyway."""
        page, admitted = self.config.known.get(url), self.bounds.admits(url)
        if not (page and page.readable and admitted) and self.bounds.may_meet(url, depth):
            visit = self.frontier.meet(url, depth)
            if visit.state == "waiting":
                visit.kind, visit.backlog = "page" if admitted else "record", self.config.first
                self.frontier.push(visit, Reason.NEW)

    def search_from_deepest(self) -> None:
        for topic in self.unmatched.intersection(self.notes.deepest):
            for url in dict.fromkeys([self.notes.deepest[topic], self.notes.reached]):
                visit = self.frontier.visits[url]
                visit.reason, visit.score = Reason.SEARCH, 4.0 * (url != self.notes.reached)
                self.follower.expand(visit, self._stored(url))

    def explore(self) -> None:
        config, room = self.config, self.config.budget
        for url in config.by_age:
            page = config.known[url]
            is_resting = page.error and not page.readable and not config.is_retried(url)
            is_wanted = config.full or room > 0 or config.is_stale(page)
            if is_wanted and not is_resting and (visit := self._known_visit(url)):
                self.frontier.push(visit, Reason.ROTATION, config.lead_scores.get(url, 0))
                room -= 1

    def reaches(self, url: str) -> bool:
        """Whether a stored page is still within the crawl's bounds."""
        depth = self.config.known[url].depth
        return self.bounds.admits(url) == url and self.bounds.within_depth(depth)

    def is_done_with(self, page: StoredPage) -> bool:
        """A feed's articles are read once, and only for the sake of topics."""
        was_read = page.checked_at or page.text_hash
        return self.notes.from_feed and bool(was_read or not self.config.topics)

    def _queue_retries(self) -> None:
        """Those that failed first at the last check are all tried, and so many of the others."""
        config, room = self.config, self.config.budget
        for url in config.by_age:
            is_recent = config.failing.get(url) == 1
            is_due = config.known[url].error and (is_recent or room) and config.is_retried(url)
            if is_due and (visit := self._known_visit(url)):
                self.frontier.push(visit, Reason.NEW)
                room -= not is_recent

    def _queue_known(self) -> None:
        self._queue_retries()
        for url in self.config.by_age:
            page = self.config.known[url]
            if self.is_done_with(page):
                continue
            if url in self._remembered:
                reason, score = Reason.REMEMBERED, 0.0
            elif self.config.full and url in self.config.lead_scores:
                reason, score = Reason.UNREAD, self.config.lead_scores[url]
            elif page.checked_at is None:
                reason, score = Reason.UNREAD, self._finder.score_address(url, page.depth)
            else:
                continue
            if visit := self._known_visit(url):
                self.frontier.push(visit, reason, score)

    def _known_visit(self, url: str) -> Visit | None:
        page = self.config.known[url]
        if not self.reaches(url):
            return None
        visit = self.frontier.meet(url, page.depth)
        visit.backlog = page.checked_at is None
        return visit if visit.state == "waiting" else None

    def _is_wanted(self, visit: Visit, reason: Reason) -> bool:
        if visit.trap and self.traps.is_closed(visit.trap):
            return False
        if reason == Reason.SEARCH:
            lost = self.unmatched.intersection(self.notes.deepest)
            return bool(lost) and self.notes.searched < self.config.budget
        if not self.config.quick or visit.depth == 0 or reason in (Reason.NEW, Reason.ROTATION):
            return True
        if reason == Reason.UNREAD:
            return bool(self.unmatched)
        topics = self._tracker.topics_at(visit.places) | self._remembered.get(visit.url, set())
        return not self.unmatched.isdisjoint(topics)
