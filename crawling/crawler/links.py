"""Which links and feed entries a crawl follows, for what reason and how urgently."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from crawling.crawler.config import CrawlConfig, Reach
from crawling.crawler.frontier import MOST_ADDRESSES, CrawlNotes, Frontier, Reason, Visit
from crawling.crawler.traps import Traps, family_of, family_reached, floods_among, repeats_itself
from crawling.download.frames import MOST_NESTED, content_links
from crawling.download.scope import Scope, is_action, may_change_account
from crawling.net.urlnorm import origin_of
from crawling.paths.finder import PathFinder
from crawling.paths.tracker import PathTracker
from crawling.translators import worth_fetching
from search.documents import Document, Link
from search.news.changes import really_differs

_AVOIDED_NAMED = 5
_MOST_PAGER_LINKS = 12


class CrawlBounds:
    """How far a crawl may go: its site and folder, its depth, and the addresses that it avoids."""

    def __init__(self, config: CrawlConfig, notes: CrawlNotes, frontier: Frontier) -> None:
        self._config, self._notes, self._frontier = config, notes, frontier
        self.scope = Scope.of(config.start, notes.reached or config.start)

    def begin_at(self, url: str) -> None:
        """Set the scope from where the start URL's redirects ended."""
        self._notes.reached = url
        self.scope = Scope.of(self._config.start, url)

    def admits(self, url: str) -> str | None:
        """The address as it is stored, if the crawl may go there."""
        if url.startswith(self.scope.folder):
            return url
        located = self.scope.locate(url)
        page = self._config.known.get(located or url)
        if page and page.listed:
            return self.admits_item(url)
        wide = self._config.whole_site or self._notes.from_feed
        return located if located and (wide or self.scope.in_folder(located)) else None

    def admits_item(self, url: str) -> str | None:
        """The start page's items may lead anywhere in its domain, and a feed's to any host."""
        if located := self.scope.locate(url):
            return located
        return url if (self._notes.from_feed and origin_of(url)) or self.scope.is_kin(url) else None

    def redirect_rule(self, visit: Visit) -> Callable[[str], bool] | None:
        """The start page, feeds and their articles may lead anywhere. Others stay on the site."""
        if not self._notes.reached:
            return None
        if self._notes.from_feed or self.scope.locate(visit.url) is None:
            # Another host must not make us sign out, or delete something, with the user's cookies.
            return lambda url: not is_action(url, signed_in=self._config.signed_in)
        return lambda url: self.scope.locate(url) is not None

    def records_in(self, results: Document, lead: str, *, trusted: bool = False) -> list[str]:
        """A search within the site's folder may keep its records elsewhere on the host."""
        locate = self.scope.locate if trusted or self.admits(lead) else self.admits
        return list(dict.fromkeys(filter(None, (locate(link.url) for link in results.links))))

    def is_stranger(self, url: str, depth: int) -> bool:
        unmet = url not in self._config.known and url not in self._frontier.visits
        return unmet and self.may_meet(url, depth)

    def may_meet(self, url: str, depth: int) -> bool:
        if len(self._frontier.visits) >= max(MOST_ADDRESSES, 2 * self._config.max_pages):
            return False
        if not worth_fetching(url) or is_action(url, signed_in=self._config.signed_in):
            self._note_avoided(url)
            return False
        if not self.within_depth(depth):
            self._notes.too_deep = True
            return False
        return not repeats_itself(url)

    def _note_avoided(self, url: str) -> None:
        avoided = self._notes.avoided
        is_new = len(avoided) < _AVOIDED_NAMED and url not in avoided
        if is_new and self._config.signed_in and may_change_account(url):
            avoided.append(url)

    def within_depth(self, depth: int) -> bool:
        return self._config.depth is None or depth <= self._config.depth


class LinkFollower:
    def __init__(
        self,
        config: CrawlConfig,
        notes: CrawlNotes,
        frontier: Frontier,
        bounds: CrawlBounds,
        traps: Traps,
        finder: PathFinder,
        tracker: PathTracker,
    ) -> None:
        self._config, self._notes, self._frontier = config, notes, frontier
        self._bounds, self._traps, self._finder, self._tracker = bounds, traps, finder, tracker
        self.again: list[Visit] = []  # pages already read whose links are to be weighed anew
        self._has_new_links = False

    def expand(
        self,
        visit: Visit,
        document: Document,
        matches: Iterable[str] = (),
        before: Document | None = None,
    ) -> None:
        """`before` is the page's stored copy, where `compares` asks for it."""
        if self._notes.from_feed and (visit.depth or not self._config.topics):
            return
        links = list(self._links(visit, document))
        known, met = self._config.known, self._frontier.visits
        new = {link.url for link in links if link.url not in known and link.url not in met}
        if visit.url in known and known[visit.url].text_hash:
            family = family_of(visit.url)
        else:
            family = self._traps.observe(visit.url, document, new, matches)
        self._follow_entries(visit, document)
        self._follow_content(visit, document)
        own = 0.0 if visit.score == self._config.lead_scores.get(visit.url) else visit.score
        scent, pager = None, _pager(links)
        changed = bool(
            pager and before and before is not document and really_differs(before, document)
        )
        for link in links:
            # New rows push older ones, which we may not have seen either, onto the next page.
            spills = (changed and link.url in pager) or (bool(new) and link.rel == "next")
            if step := self._step(visit, link, family, spills):
                onward, reason = step
                blocks = document.blocks
                onward.in_menu = 0 <= link.block < len(blocks) and blocks[link.block].chrome
                scent = self._finder.scent(document, own) if scent is None else scent
                score = scent + self._finder.score(link, document, onward.depth)
                self._frontier.push(onward, reason, score)
        if visit.depth == 0 and visit.kind == "page":
            self._follow_items(visit, document, before)
        if (reach := self._config.widened_from) and before is not document:
            self._note_new_links(visit, document, before, reach)
        for url, flood in floods_among(new).items():
            if url in met and not met[url].trap:
                met[url].trap = flood
        if visit.places:
            self._track(visit, links)

    def compares(self, visit: Visit, document: Document) -> bool:
        """Whether it matters what this page said before."""
        return visit.depth == 0 or bool(self._config.widened_from or _pager(document.links))

    def take_has_new_links(self) -> bool:
        """Whether a visit has got its `linked_since` since the last call."""
        had, self._has_new_links = self._has_new_links, False
        return had

    def _note_new_links(
        self, visit: Visit, document: Document, before: Document | None, reach: Reach
    ) -> None:
        """Those that the former settings would have followed too lead to news."""
        scope, stored = self._bounds.scope, self._config.known.get(visit.url)
        since, links = visit.linked_since, document.addresses.difference(document.uncovered or ())
        if before and stored and stored.checked_at:
            since, links = stored.checked_at.timestamp(), links - before.addresses
            was_set_aside = stored.gone and since < reach.began
            is_reread = before.reading != document.reading
            if was_set_aside or is_reread or not self._is_within(reach, visit):
                return
        for url in links if since else ():
            onward = self._frontier.visits.get(scope.locate(url) or url)
            if onward and onward.url not in self._config.known and self._is_within(reach, onward):
                onward.linked_since, self._has_new_links = since, True

    def take_from_sitemap(self, url: str, stamp: str) -> None:
        """A page that was never read. It is news if the last crawl would have met it there."""
        config, reach = self._config, self._config.widened_from
        self.listed(url, 1, stamp, changed=False, may_be_old=config.behind_sitemaps)
        if reach and reach.depth is None and config.had_sitemaps:
            visit = self._frontier.visits.get(url)
            if visit and not visit.backlog and self._is_within(reach, visit):
                visit.linked_since = reach.began

    def _is_within(self, reach: Reach, visit: Visit) -> bool:
        is_near = reach.whole_site or visit.listed or self._bounds.scope.in_folder(visit.url)
        return is_near and (reach.depth is None or visit.depth <= reach.depth)

    def note_uncovered(self, document: Document, before: Document) -> None:
        """The pages to which only the new way of reading a page leads were there all along."""
        new = {
            at
            for at, each in enumerate(document.blocks)
            if each.text in (document.always_read or ())
        }
        linked = {link.url for link in document.links if link.block in new}
        for url in document.addresses - before.addresses - linked:
            if onward := self._frontier.visits.get(self._bounds.scope.locate(url) or url):
                onward.backlog = True

    def listed(
        self, url: str, depth: int, stamp: str, *, changed: bool, may_be_old: bool = False
    ) -> None:
        """Take in an address from a sitemap or a feed."""
        page = self._config.known.get(url)
        if not (
            self._bounds.within_depth(page.depth) if page else self._bounds.may_meet(url, depth)
        ):
            return
        visit = self._frontier.meet(url, page.depth if page else depth)
        visit.stamp = stamp
        if page is None or page.checked_at is None:
            visit.backlog = self._config.first or may_be_old or page is not None
            reason = Reason.UNREAD if visit.backlog else Reason.NEW
            self._frontier.push(visit, reason, self._finder.score_address(url, depth))
        elif changed:
            self._frontier.push(visit, Reason.NEW)

    def _links(self, visit: Visit, document: Document) -> Iterator[Link]:
        for link in document.links:
            url = self._bounds.admits(link.url)
            if url is None and link.rel == "feed" and visit.depth == 0:
                url = self._bounds.scope.locate(link.url) or link.url
            if url and url != visit.url:
                yield link if url == link.url else link._replace(url=url)

    def _step(
        self, visit: Visit, link: Link, family: str, spills: bool
    ) -> tuple[Visit, Reason] | None:
        """Whether, and why, one link is to be followed."""
        depth = visit.depth + (link.rel not in ("frame", "refresh") or self._config.depth == 0)
        page, onward = self._config.known.get(link.url), self._frontier.visits.get(link.url)
        if onward is None:
            if not self._bounds.may_meet(link.url, min(depth, page.depth) if page else depth):
                return None
            onward = self._frontier.meet(link.url, min(depth, page.depth) if page else depth)
            onward.trap = family_reached(link.url, family) if family and page is None else ""
            onward.backlog = page.checked_at is None if page else visit.backlog
        else:
            if depth < onward.depth:
                self._shorten(onward, depth)
            queued = self._config.full or page is None or page.checked_at is None
            if onward.trap and not family:
                onward.trap = ""
            # Scoring each further link to a waiting page pays only in a quick crawl.
            elif onward.state != "waiting" or (queued and not self._config.quick):
                return None
        if page is None or page.checked_at is None:
            return onward, Reason.UNREAD if onward.backlog else Reason.NEW
        if link.rel == "feed" and visit.depth == 0:
            onward.kind = "feed"
        if spills or onward.kind == "feed" or (page.gone and self._config.is_overdue(page)):
            return onward, Reason.NEW
        if self._config.full:
            return onward, Reason.UNREAD
        return (onward, Reason.SEARCH) if visit.reason == Reason.SEARCH else None

    def _shorten(self, visit: Visit, depth: int) -> None:
        visit.depth = depth
        # Links that were too deep from there may now be within the limit.
        if self._config.depth is not None and visit.state == "read":
            self.again.append(visit)

    def _track(self, visit: Visit, links: Sequence[Link]) -> None:
        for topic in self._tracker.topics_at(visit.places):
            deepest = self._frontier.visits.get(self._notes.deepest.get(topic, ""))
            if self._tracker.routes[topic] and (deepest is None or visit.depth > deepest.depth):
                self._notes.deepest[topic] = visit.url
        for move in self._tracker.moves(visit.places, links):
            onward = self._frontier.visits.get(move.link.url)
            # A known page that merely looks like a step did not match when it was last read.
            plausible = move.sure or move.link.url not in self._config.known
            if onward is None or move.step in onward.places or not plausible:
                continue
            onward.places += (move.step,)
            if onward.state == "read":
                self.again.append(onward)
            reason = Reason.PATH if move.sure else Reason.LIKELY
            self._frontier.push(onward, reason, -move.remaining)

    def _follow_content(self, visit: Visit, document: Document) -> None:
        """A page's frames are read whenever it is, at its depth, in any folder of the site."""
        for link in content_links(document, visit.url) if visit.nesting < MOST_NESTED else ():
            url = self._bounds.scope.locate(link.url)
            if url and self._bounds.may_meet(url, visit.depth):
                onward = self._frontier.meet(url, visit.depth)
                if visit.depth < onward.depth:
                    self._shorten(onward, visit.depth)
                if onward.state == "waiting":
                    page = self._config.known.get(url)
                    onward.backlog = page.checked_at is None if page else visit.backlog
                    onward.nesting = visit.nesting + 1
                    self._frontier.push(onward, Reason.NEW, visit.score)

    def _follow_items(self, visit: Visit, document: Document, before: Document | None) -> None:
        config, bounds = self._config, self._bounds
        earlier = self._linked_before(visit, before)
        # A user's regions may have taken some links away.
        linked = {link.url for link in document.links}
        for item in document.items:
            is_link = item.url and not item.main and (item.guid or item.url in linked)
            url = bounds.admits_item(item.url) if is_link else None
            if not url or url == visit.url:
                continue
            page = config.known.get(url)
            if url not in self._frontier.visits and not bounds.may_meet(url, 1):
                continue
            onward = self._frontier.meet(url, 1)
            if onward.depth > 1:
                self._shorten(onward, 1)
            onward.listed = True
            if page is None or page.checked_at is None:
                onward.backlog = visit.backlog or page is not None or item.url in earlier
                reason = Reason.UNREAD if onward.backlog else Reason.NEW
                self._frontier.push(onward, reason, self._finder.score_address(url, 1))
            elif page.error and config.is_retried(url):
                self._frontier.push(onward, Reason.NEW)

    def _linked_before(self, visit: Visit, before: Document | None) -> set[str]:
        stored, began = self._config.known.get(visit.url), self._config.started_at
        # After a crash, the stored copy may be this crawl's own.
        if not before or (stored and stored.checked_at and began and stored.checked_at > began):
            return set()
        return before.addresses

    def _follow_entries(self, visit: Visit, document: Document) -> None:
        for entry in document.entries:
            admits = self._bounds.admits_item if self._notes.from_feed else self._bounds.admits
            if url := admits(entry.url):
                page = self._config.known.get(url)
                changed = page is not None and page.stamp not in ("", entry.updated[:40])
                self.listed(url, visit.depth + 1, entry.updated, changed=changed)


def _pager(links: Sequence[Link]) -> set[str]:
    """A list's next page, or else the pages that its pager names by number."""
    if following := {link.url for link in links if link.rel == "next"}:
        return following
    numbered = [link.url for link in links if len(link.text) <= 3 and link.text.isdigit()]
    return set(numbered) if len(set(numbered)) <= _MOST_PAGER_LINKS else set()
