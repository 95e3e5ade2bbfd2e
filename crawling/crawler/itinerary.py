"""Where a crawl goes next.

It follows known paths, then links that are new, then pages that were never read, the most
promising first. When those run out it goes through its stages: sitemaps, a search for topics
whose paths failed, and the pages seen longest ago.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from crawling.crawler.brief import Brief
from crawling.crawler.frontier import MOST_ADDRESSES, Frontier, Reason, Visit
from crawling.crawler.scope import Scope, is_action
from crawling.crawler.traps import Traps, family_of, family_reached, floods_among, repeats_itself
from crawling.paths.finder import PathFinder
from crawling.paths.tracker import PathTracker
from crawling.translators import worth_fetching
from search.documents import Document, Link
from search.patterns import Match

# A search looks at what one page brought before it asks for many more.
_REQUESTS_PER_SLOT = 12


@dataclass
class Notes:
    """What a crawl has worked out so far, in JSON's types, to be kept between its slices."""

    reached: str = ""  # where the start URL's redirects ended
    from_feed: bool = False
    stage: int = 0
    searched: int = 0
    too_deep: bool = False
    matched: dict[str, list[str]] = field(default_factory=dict)
    changed: list[str] = field(default_factory=list)
    deepest: dict[str, str] = field(default_factory=dict)  # the furthest page on a topic's paths
    barren: dict[str, int] = field(default_factory=dict)
    family_content: dict[str, list[int]] = field(default_factory=dict)
    sitemaps: dict[str, Any] = field(default_factory=dict)


class Itinerary:
    def __init__(
        self,
        brief: Brief,
        finder: PathFinder,
        tracker: PathTracker,
        stored: Callable[[str], Document],
        notes: Notes,
        frontier: Frontier,
    ) -> None:
        self.brief, self.notes, self.frontier = brief, notes, frontier
        self.scope = Scope.of(brief.start, notes.reached or brief.start)
        self.traps = Traps(notes.barren, notes.family_content)
        self._finder, self._tracker, self._stored = finder, tracker, stored
        self._again: list[Visit] = []
        # Generated leads only order what is read anyway: before any other score, the first first.
        self._lead_scores = {url: 1e9 - at for at, url in enumerate(brief.leads)}
        self._remembered = defaultdict(set)
        for topic, routes in tracker.routes.items():
            for route in routes:
                self._remembered[route.target].add(topic)
        if not frontier.visits:
            start = frontier.meet(brief.start, 0)
            start.places, start.backlog = tuple(tracker.starts), brief.first
            frontier.push(start, Reason.PATH)

    @property
    def unmatched(self) -> frozenset[str]:
        return self.brief.topics.difference(self.notes.matched)

    @property
    def settled(self) -> bool:
        """A first quick crawl ends with its matches; later ones still look around."""
        return self.brief.quick and self.brief.first and not self.unmatched

    def next(self, concurrency: int) -> Visit | None:
        def window(reason: Reason) -> int:
            hunting = self.brief.quick and reason not in (Reason.NEW, Reason.ROTATION)
            if hunting or reason == Reason.SEARCH:
                return min(concurrency, 1 + self.frontier.taken // _REQUESTS_PER_SLOT)
            return concurrency

        visit = None if self.settled else self.frontier.take(self._is_wanted, window)
        if visit and visit.reason == Reason.SEARCH:
            self.notes.searched += 1
        return visit

    def arrive(self, visit: Visit, url: str) -> tuple[Visit, bool]:
        """The page at which a request's redirects ended, and whether no other request did."""
        if not self.notes.reached:
            self.notes.reached = url
            self.scope = Scope.of(self.brief.start, url)
        self.frontier.land(visit, "read")
        if visit.trap:
            self.traps.followed(visit.trap, dead=False)
        url = self.scope.locate(url) or url
        if url == visit.url:
            return visit, True
        final = self.frontier.meet(url, visit.depth)
        if is_new := final.state == "waiting":
            final.state, final.reason, final.score = "read", visit.reason, visit.score
            final.kind, final.backlog, final.trap = visit.kind, visit.backlog, visit.trap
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
        self, visit: Visit, document: Document, matches: Mapping[str, Sequence[Match[str]]]
    ) -> None:
        """Take in a page: what it matched, and where it leads."""
        for topic in matches:
            self.notes.matched.setdefault(topic, []).append(visit.url)
        if visit.url == self.notes.reached and self.frontier.taken == 1:
            self.notes.from_feed = document.kind == "feed"
            self._queue_known()
        self._expand(visit, document, (m.sentence for each in matches.values() for m in each))
        while self._again:
            earlier = self._again.pop()
            self._expand(earlier, self._stored(earlier.url))

    def listed(self, url: str, depth: int, stamp: str, *, changed: bool) -> None:
        """Take in an address from a sitemap or a feed."""
        page = self.brief.known.get(url)
        if not (self._within_depth(page.depth) if page else self._may_meet(url, depth)):
            return
        visit = self.frontier.meet(url, page.depth if page else depth)
        visit.stamp = stamp
        if page is None or page.checked_at is None:
            visit.backlog = self.brief.first or page is not None
            reason = Reason.UNREAD if visit.backlog else Reason.NEW
            self.frontier.push(visit, reason, self._finder.score_address(url, depth))
        elif changed:
            self.frontier.push(visit, Reason.NEW)

    def records_in(self, results: Document, lead: str, *, trusted: bool = False) -> list[str]:
        """A search within the site's folder may keep its records elsewhere on the host."""
        locate = self.scope.locate if trusted or self.admits(lead) else self.admits
        return list(dict.fromkeys(filter(None, (locate(link.url) for link in results.links))))

    def is_stranger(self, url: str, depth: int) -> bool:
        unmet = url not in self.brief.known and url not in self.frontier.visits
        return unmet and self._may_meet(url, depth)

    def found(self, url: str, depth: int) -> None:
        """Take in an address from a lead's results. A page that is known has its turn anyway."""
        page, admitted = self.brief.known.get(url), self.admits(url)
        if not (page and page.readable and admitted) and self._may_meet(url, depth):
            visit = self.frontier.meet(url, depth)
            if visit.state == "waiting":
                visit.kind, visit.backlog = "page" if admitted else "record", self.brief.first
                self.frontier.push(visit, Reason.NEW)

    def admits(self, url: str) -> str | None:
        """The address as it is stored, if the crawl may go there."""
        located = self.scope.locate(url)
        wide = self.brief.whole_site or self.notes.from_feed
        return located if located and (wide or self.scope.in_folder(located)) else None

    def redirect_rule(self, visit: Visit) -> Callable[[str], bool] | None:
        """The start page and its feeds may lead anywhere; other pages must stay on the site."""
        if not self.notes.reached or self.scope.locate(visit.url) is None:
            return None
        return lambda url: self.scope.locate(url) is not None

    def search_from_deepest(self) -> None:
        for topic in self.unmatched.intersection(self.notes.deepest):
            for url in dict.fromkeys([self.notes.deepest[topic], self.notes.reached]):
                visit = self.frontier.visits[url]
                visit.reason, visit.score = Reason.SEARCH, 4.0 * (url != self.notes.reached)
                self._expand(visit, self._stored(url))

    def explore(self) -> None:
        brief = self.brief
        waiting = (visit for url in brief.by_age if (visit := self._known_visit(url)))
        for visit in islice(waiting, None if brief.full else brief.budget):
            self.frontier.push(visit, Reason.ROTATION, self._lead_scores.get(visit.url, 0))

    def _queue_known(self) -> None:
        if self.notes.from_feed:
            return
        retries = self.brief.budget
        for url in self.brief.by_age:
            page = self.brief.known[url]
            if url in self._remembered:
                reason, score = Reason.REMEMBERED, 0.0
            elif self.brief.full and url in self._lead_scores:
                reason, score = Reason.UNREAD, self._lead_scores[url]
            elif page.checked_at is None:
                reason, score = Reason.UNREAD, self._finder.score_address(url, page.depth)
            elif page.error and retries:
                reason, score, retries = Reason.NEW, 0.0, retries - 1
            else:
                continue
            if visit := self._known_visit(url):
                self.frontier.push(visit, reason, score)

    def _known_visit(self, url: str) -> Visit | None:
        page = self.brief.known[url]
        if self.admits(url) != url or not self._within_depth(page.depth):
            return None
        visit = self.frontier.meet(url, page.depth)
        visit.backlog = page.checked_at is None
        return visit if visit.state == "waiting" else None

    def _is_wanted(self, visit: Visit, reason: Reason) -> bool:
        if visit.trap and self.traps.is_closed(visit.trap):
            return False
        if reason == Reason.SEARCH:
            lost = self.unmatched.intersection(self.notes.deepest)
            return bool(lost) and self.notes.searched < self.brief.budget
        if not self.brief.quick or visit.depth == 0 or reason in (Reason.NEW, Reason.ROTATION):
            return True
        if reason == Reason.UNREAD:
            return bool(self.unmatched)
        topics = self._tracker.topics_at(visit.places) | self._remembered.get(visit.url, set())
        return not self.unmatched.isdisjoint(topics)

    def _expand(self, visit: Visit, document: Document, matches: Iterable[str] = ()) -> None:
        if self.notes.from_feed and (visit.depth or not self.brief.topics):
            return
        links = list(self._links(visit, document))
        known, met = self.brief.known, self.frontier.visits
        new = {link.url for link in links if link.url not in known and link.url not in met}
        if visit.url in known and known[visit.url].text_hash:
            family = family_of(visit.url)
        else:
            family = self.traps.observe(visit.url, document, new, matches)
        self._follow_entries(visit, document)
        own = 0.0 if visit.score == self._lead_scores.get(visit.url) else visit.score
        scent = self._finder.scent(document, own) if links else 0.0
        for link in links:
            if step := self._step(visit, link, family, bool(new)):
                onward, reason = step
                score = scent + self._finder.score(link, document, onward.depth)
                self.frontier.push(onward, reason, score)
        for url, flood in floods_among(new).items():
            if url in met and not met[url].trap:
                met[url].trap = flood
        if visit.places:
            self._track(visit, links)

    def _links(self, visit: Visit, document: Document) -> Iterator[Link]:
        for link in document.links:
            url = self.admits(link.url)
            if url is None and link.rel == "feed" and visit.depth == 0:
                url = self.scope.locate(link.url) or link.url
            if url and url != visit.url:
                yield link if url == link.url else link._replace(url=url)

    def _step(
        self, visit: Visit, link: Link, family: str, page_grew: bool
    ) -> tuple[Visit, Reason] | None:
        """Whether, and why, one link is to be followed."""
        depth = visit.depth + (link.rel not in ("frame", "refresh") or self.brief.depth == 0)
        page, onward = self.brief.known.get(link.url), self.frontier.visits.get(link.url)
        if onward is None:
            if not self._may_meet(link.url, min(depth, page.depth) if page else depth):
                return None
            onward = self.frontier.meet(link.url, min(depth, page.depth) if page else depth)
            onward.trap = family_reached(link.url, family) if family and page is None else ""
            onward.backlog = page.checked_at is None if page else visit.backlog
        else:
            self._shorten(onward, depth)
            queued = self.brief.full or page is None or page.checked_at is None
            if onward.trap and not family:
                onward.trap = ""
            # Weighing every link to every waiting page pays only where the order decides the cost.
            elif onward.state != "waiting" or (queued and not self.brief.quick):
                return None
        if page is None or page.checked_at is None:
            return onward, Reason.UNREAD if onward.backlog else Reason.NEW
        if link.rel == "feed" and visit.depth == 0:
            onward.kind = "feed"
        # New items push older ones, which we may not have seen either, onto the next page.
        spills = link.rel == "next" and page_grew
        if spills or onward.kind == "feed" or (page.gone and self.brief.is_overdue(page)):
            return onward, Reason.NEW
        if self.brief.full:
            return onward, Reason.UNREAD
        return (onward, Reason.SEARCH) if visit.reason == Reason.SEARCH else None

    def _shorten(self, visit: Visit, depth: int) -> None:
        if depth < visit.depth:
            visit.depth = depth
            # Links that were too deep from there may now be within the limit.
            if self.brief.depth is not None and visit.state == "read":
                self._again.append(visit)

    def _track(self, visit: Visit, links: Sequence[Link]) -> None:
        for topic in self._tracker.topics_at(visit.places):
            deepest = self.frontier.visits.get(self.notes.deepest.get(topic, ""))
            if self._tracker.routes[topic] and (deepest is None or visit.depth > deepest.depth):
                self.notes.deepest[topic] = visit.url
        for move in self._tracker.moves(visit.places, links):
            onward = self.frontier.visits.get(move.link.url)
            # A known page that merely looks like a step did not match when it was last read.
            plausible = move.sure or move.link.url not in self.brief.known
            if onward is None or move.step in onward.places or not plausible:
                continue
            onward.places += (move.step,)
            if onward.state == "read":
                self._again.append(onward)
            reason = Reason.PATH if move.sure else Reason.LIKELY
            self.frontier.push(onward, reason, -move.remaining)

    def _follow_entries(self, visit: Visit, document: Document) -> None:
        for entry in document.entries:
            if url := self.admits(entry.url):
                page = self.brief.known.get(url)
                changed = page is not None and page.stamp not in ("", entry.updated[:40])
                self.listed(url, visit.depth + 1, entry.updated, changed=changed)

    def _may_meet(self, url: str, depth: int) -> bool:
        if len(self.frontier.visits) >= max(MOST_ADDRESSES, 2 * self.brief.max_pages):
            return False
        if not worth_fetching(url) or is_action(url, signed_in=self.brief.signed_in):
            return False
        if not self._within_depth(depth):
            self.notes.too_deep = True
            return False
        return not repeats_itself(url)

    def _within_depth(self, depth: int) -> bool:
        return self.brief.depth is None or depth <= self.brief.depth
