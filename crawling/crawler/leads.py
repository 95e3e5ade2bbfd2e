"""Following leads during a crawl, and storing their results.

No other request goes to the site while a lead runs, since a session may hold one query and one
token. A search that no user approved is first only tried. Its pages are kept once it finds
something that links do not reach, and only in a source of its user's own, since they reveal that
user's words.
"""

from base64 import b64decode, b64encode
from collections.abc import Collection, Coroutine, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from django.db.models import F, QuerySet
from django.utils import timezone

from aigents_lib.prepared import fetch
from crawling.crawler.frontier import Visit
from crawling.crawler.planner import CrawlPlanner
from crawling.crawler.write_buffer import WriteBuffer
from crawling.download.loader import PageLoader
from crawling.download.outcomes import LoadFailure
from crawling.leads.form_scan import FormScanner
from crawling.leads.models import FoundForm, Outcome
from crawling.leads.order import ordinary_pages
from crawling.leads.planner import LeadPlan, LeadPosition, automatic_plans, own_plans
from crawling.models import Site
from crawling.sites import make_own, request_crawl
from search.codec import pack_content, pack_links, unpack_document
from search.documents import Document, joined
from search.news.subscribers import Matches
from search.pages import PageCopy, read_afresh
from search.text.words import words

if TYPE_CHECKING:
    from crawling.leads.walk import LeadWalk, ResultPage

MOST_BLOCKS = 20_000


TRIAL_PAGES = 5
REST = 9  # crawls that skip a search after it found nothing that links do not reach
MOST_FOUND = 30


class _ResultList:
    """The pages of one list of results, joined to be stored as one.

    Stored apart, a row that new rows push onto the next page would seem to replace the row there.
    """

    def __init__(self, dumped: Sequence[str] = ()) -> None:
        self._address = dumped[0] if dumped else ""
        self._document = unpack_document(*map(b64decode, dumped[1:])) if dumped else None

    def takes(self, address: str) -> bool:
        room = self._document is not None and len(self._document.blocks) < MOST_BLOCKS
        return room and address == self._address

    def add(self, address: str, page: Document) -> None:
        self._address = address
        self._document = joined(self._document, page) if self._document else page

    def take(self, used: Collection[str]) -> tuple[str, Document] | None:
        """A list that is too long for one stored page continues under another address."""
        document, self._document = self._document, None
        address = f"{self._address}.{len(used)}" if self._address in used else self._address
        return (address, document) if document else None

    def dump(self) -> list[str]:
        if self._document is None:
            return []
        packed = pack_content(self._document), pack_links(self._document.links)
        return [self._address, *(b64encode(each).decode() for each in packed)]


@dataclass
class _LeadState:
    """Saved as JSON between slices, under these names."""

    plans: list[dict[str, Any]] = field(default_factory=list)  # the first is being followed
    place: dict[str, Any] = field(default_factory=dict)
    addresses: list[str] = field(default_factory=list)
    records: list[str] = field(default_factory=list)
    pile: list[str] = field(default_factory=list)  # the _ResultList that is not yet stored
    pages: int = 0
    tried: int = 0
    proven: bool = False  # the site's search reaches what its links do not
    errors: list[str] = field(default_factory=list)
    shortfalls: list[str] = field(default_factory=list)


def _cut_short(plan: LeadPlan, shortfall: str) -> str:
    what = f'The search for "{plan.words[0][:60]}"' if plan.words[0] else "A lead"
    return f"{what} ended early. {shortfall} Add a lead that asks for the other pages."


class LeadRunner:
    def __init__(self, planner: CrawlPlanner, buffer: WriteBuffer, saved: dict[str, Any]) -> None:
        self.scanner = FormScanner()
        self._planner, self._buffer, self._store = planner, buffer, buffer.store
        self._source = self._store.source
        self._walk: LeadWalk | None = None
        self._ended: list[tuple[LeadPlan, dict[str, Any], LoadFailure | None]] = []
        self._progress = _LeadState(**saved)
        self._results = _ResultList(self._progress.pile)
        if not (saved or planner.config.as_shared):
            self._queue(own_plans(self._source, self._store.subscribers))

    @property
    def has_work(self) -> bool:
        return bool(self._progress.plans and self._planner.notes.reached)

    @property
    def notice(self) -> str:
        failed = [f"A lead failed: {error}" for error in self._progress.errors[:1]]
        return " ".join([*failed, *self._progress.shortfalls[:3]])

    @property
    def _outcomes(self) -> QuerySet[Outcome]:
        return Outcome.objects.filter(source=self._source)

    @property
    def _forms(self) -> QuerySet[FoundForm]:
        return FoundForm.objects.filter(source=self._source)

    def dump(self) -> dict[str, Any]:
        if self._walk:
            self._progress.place, self._progress.pile = (
                asdict(self._walk.place),
                self._results.dump(),
            )
        return asdict(self._progress)

    def search(self) -> None:
        """Queue the site's own searches. It is the last stage, when all linked pages are known."""
        self._write_forms()
        planner, config = self._planner, self._planner.config
        if config.as_shared:
            return
        plans = automatic_plans(
            self._source,
            self._store.subscribers,
            planner.bounds.scope,
            planner.depth_of,
            whole_site=config.whole_site,
        )
        outcomes = {each.key: each for each in fetch(Outcome.objects, source=self._source.pk)}
        if not (plans or outcomes):
            return
        thrifty = not config.full and len(config.by_age) > config.budget
        resting = {key for key, outcome in outcomes.items() if outcome.rest and thrifty}
        self._outcomes.filter(key__in=resting).update(rest=F("rest") - 1)
        self._progress.proven = any(outcomes[p.key].useful for p in plans if p.key in outcomes)
        self._queue([plan for plan in plans if plan.key not in resting])
        plans += own_plans(self._source, self._store.subscribers)
        for key in outcomes.keys() - {plan.key for plan in plans}:
            self._store.mark_gone(outcomes[key].addresses)
            outcomes[key].delete()

    def step(self, loader: PageLoader) -> tuple[Visit, Coroutine[Any, Any, Any]]:
        from crawling.leads.walk import LeadWalk

        if self._walk is None:
            plan, place = LeadPlan(**self._progress.plans[0]), LeadPosition(**self._progress.place)
            subscribers, scope = self._store.subscribers, self._planner.bounds.scope
            entries = bool(subscribers.patterns)
            self._walk = LeadWalk(
                plan, place, loader, scope, entries=entries, matches=subscribers.match
            )
        self._planner.frontier.taken += 1
        return Visit(self._walk.plan.url, self._walk.plan.depth, kind="lead"), self._walk.step()

    def take(self, result: "ResultPage | LoadFailure | None") -> None:
        walk, progress = self._walk, self._progress
        assert walk is not None
        if result and not isinstance(result, LoadFailure):
            if walk.plan.approved or progress.pages:
                self._keep(walk.plan, result)
            else:
                self._try(walk, result, self._store.subscribers.match(result.document))
        if walk.place.done:
            self._end(walk.plan, result if isinstance(result, LoadFailure) else None)

    def stop(self) -> None:
        if self._walk:
            self._end(self._walk.plan, LoadFailure("The crawl ended before the lead did."))

    def write(self) -> None:
        """The caller holds the transaction."""
        self._write_forms()
        for plan, fields, failure in self._ended:
            outcome = self._outcomes.get_or_create(source=self._source, key=plan.key)[0]
            if failure:
                fields["addresses"] = sorted({*outcome.addresses, *fields["addresses"]})
            if failure and failure.gone and not plan.approved:
                self._forms.filter(url=plan.url, parameters=plan.parameters).delete()
                # The form may have moved to a page that would pass for unchanged.
                read_afresh(ordinary_pages(self._source), restated=False)
            self._store.mark_gone(set(outcome.addresses).difference(fields["addresses"]))
            self._outcomes.filter(pk=outcome.pk).update(ran_at=timezone.now(), **fields)
        self._ended.clear()

    def _try(self, walk: "LeadWalk", results: "ResultPage", matches: Matches) -> None:
        plan, progress = walk.plan, self._progress
        if not (progress.proven or self._is_beyond_links(plan, results.document, matches)):
            progress.tried += bool(results.document.links or matches)
            walk.place.done |= progress.tried >= TRIAL_PAGES
        elif not self._claim(plan):
            walk.place.done = True
        elif progress.tried:
            progress.proven, progress.tried, walk.place = (
                True,
                0,
                LeadPosition(rung=walk.place.rung),
            )
        else:
            progress.proven = True
            self._keep(plan, results)

    def _is_beyond_links(self, plan: LeadPlan, document: Document, matches: Matches) -> bool:
        planner = self._planner
        records = planner.bounds.records_in(document, plan.url)
        if any(planner.bounds.is_stranger(url, plan.depth + 1) for url in records):
            return True
        # A search engine's excerpts only repeat the pages that they link to.
        linked = (self._buffer.document_at(url) for url in records[:50] if matches)
        told = {word for page in linked for word in words(f"{page.title} {page.text}")}
        sentences = (words(match.sentence) for each in matches.values() for match in each)
        return any(sum(word in told for word in said) < 0.7 * len(said) for said in sentences)

    def _claim(self, plan: LeadPlan) -> bool:
        """Give each user behind this search a source of their own. True if one keeps this one."""
        askers = Site.objects.filter(pk__in=plan.sites, source=self._source)
        for site in askers.order_by("pk") if self._source.owner_id is None else ():
            if make_own(site).pk == self._source.pk:
                self._source.owner_id = site.user_id
            else:
                request_crawl(site, full=not site.quick)
        return askers.exists()

    def _keep(self, plan: LeadPlan, results: "ResultPage") -> None:
        planner, progress = self._planner, self._progress
        records = planner.bounds.records_in(results.document, plan.url, trusted=plan.approved)
        for url in records:
            planner.found(url, plan.depth + 1)
        progress.records += records
        progress.pages += 1
        if not self._results.takes(results.address):
            self._store_results(plan)
        self._results.add(*results)

    def _store_results(self, plan: LeadPlan) -> None:
        if stored := self._results.take(self._progress.addresses):
            first = self._planner.config.first
            self._buffer.add(PageCopy(*stored, depth=plan.depth, backlog=first))
            self._progress.addresses.append(stored[0])

    def _end(self, plan: LeadPlan, failure: LoadFailure | None) -> None:
        progress = self._progress
        self._store_results(plan)
        useful = plan.approved or progress.proven
        shortfall = self._walk.place.shortfall if self._walk and progress.pages else ""
        fields = {
            "useful": useful,
            "rest": REST if (progress.tried or failure) and not useful else 0,
            "addresses": progress.addresses,
            "pages": progress.pages,
            "records": len(set(progress.records)),
            "error": failure.why if failure else "",
            "shortfall": shortfall,
        }
        self._ended.append((plan, fields, failure))
        own = plan.approved or (useful and self._claim(plan))
        errors = [*progress.errors, *([failure.why] if failure and own else [])]
        shortfalls = [*progress.shortfalls, *([_cut_short(plan, shortfall)] if shortfall else [])]
        self._progress = _LeadState(
            progress.plans[1:], proven=progress.proven, errors=errors, shortfalls=shortfalls
        )
        self._walk = None

    def _queue(self, plans: list[LeadPlan]) -> None:
        self._progress.plans += map(asdict, plans)

    def _write_forms(self) -> None:
        scope = self._planner.bounds.scope
        for seen in self.scanner.take():
            alike = self._forms.filter(verdict=seen.verdict)
            if scope.locate(seen.url) and alike.count() < MOST_FOUND:
                self._forms.get_or_create(
                    source=self._source, key=seen.key, defaults=seen._asdict()
                )
