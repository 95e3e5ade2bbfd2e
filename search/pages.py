"""Storing pages: the last good copy and earlier versions. Saving also indexes and reports news."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

from django.db import transaction
from django.utils import timezone

from aigents_lib.batches import batches
from aigents_lib.hashing import hash_of
from aigents_lib.prepared import fetch, has_rows, update_rows
from aigents_lib.users import User
from search.boilerplate import SAMPLE_PAGES, Boilerplate
from search.codec import hash_text, pack_content, pack_links, unpack_document
from search.documents import Block, Document
from search.index.writer import drop_pages, index_pages
from search.models import Finding, Page, PageQuerySet, Source, Subscription
from search.news.changes import changed_files, really_differs
from search.news.detect import report, settle, settle_early
from search.news.noise import steady
from search.news.page_diff import PageDiff
from search.news.subscribers import Matches, Subscribers
from search.signals import pages_gone, pages_saved, pages_withheld
from search.versions import keep_version

# Stands for a block that was dropped from an abridged page and has since changed.
LOST = Block("[…]")
# For the rest of a crawl to show whether changed text has only moved.
_LONGEST_WAIT = timedelta(minutes=10)
# A `body_hash` for a page to translate again, without reporting what it gains as news.
RESTATED = 1
_REVISION = Source.objects.select_for_update().values_list("revision", flat=True)
_DOCUMENT = Page.objects.values_list("content", "links")
_UNINDEXED = Page.objects.filter(index_entry=None).values_list("pk", flat=True)
_SAMPLE = Page.objects.readable().filter(kind="html", abridged=False).values_list("url", "content")


@dataclass(frozen=True, slots=True)
class PageCopy:
    url: str
    document: Document
    body_hash: int = 0
    etag: str = ""
    last_modified: str = ""
    depth: int = 0
    outside: bool = False
    stamp: str = ""
    # The page is not new at its source: an earlier read ran out before it got here.
    backlog: bool = False
    # The POSIX time at which a page that now links to it was last read without that link.
    linked_since: float = 0
    # The result of `store.subscribers.match`, if the caller already has it.
    matches: Matches | None = None


def visible_pages(user: User) -> PageQuerySet:
    sources = Subscription.objects.filter(user=user).values("source")
    return Page.objects.readable().filter(source__in=sources)


def read_afresh(pages: PageQuerySet, *, restated: bool) -> None:
    """Have them translated again even if unchanged. What a restated page gains is no news."""
    pages.exclude(body_hash=RESTATED).update(
        etag="", last_modified="", body_hash=RESTATED if restated else 0
    )


class PageStore:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._created: list[str] = []
        self._revised: list[str] = []
        self._revision, self.subscribers = self._load_subscribers()
        self._matched_at = self._revision  # that of the topics which callers have matched with

    @transaction.atomic
    def save(self, copies: Sequence[PageCopy]) -> list[Finding]:
        if not copies:
            return []
        self._lock_and_refresh()
        if self._matched_at != self._revision:
            self._matched_at = self._revision
            copies = [replace(copy, matches=None) for copy in copies]
        known = {page.url: page for page in self._among(copy.url for copy in copies)}
        created, saved, stored, now = [], [], [], timezone.now()
        unindexed = self._unindexed(known.values())
        diffs: list[PageDiff] = []
        for copy in self._without_boilerplate({copy.url: copy for copy in copies}.values()):
            page = known.get(copy.url) or Page(
                source=self.source, url=copy.url, first_seen_at=now, changed_at=now, checked_at=now
            )
            old_hash, is_back = page.text_hash, page.gone or page.abridged
            if page.text_hash and copy.document.noindex and not page.noindex:
                pages_withheld.send(Page, page_ids=[page.pk])
            diffs += self._update(page, copy, now)
            if page.pk:
                page.save()
            else:
                created.append(page)
            saved.append((page, copy.document))
            if is_back or old_hash != page.text_hash or page.pk in unindexed:
                stored.append((page, copy.document))
        Page.objects.bulk_create(created)
        index_pages(stored)
        pages_saved.send(Page, source=self.source, pages=saved)
        members = self.subscribers.members
        return settle_early(members, now - _LONGEST_WAIT) + report(members, diffs)

    @transaction.atomic(savepoint=False)
    def mark_gone(self, urls: Iterable[str], why: str = "", moved_to: str = "") -> None:
        """The copies are kept, so that a page that comes back unchanged is not news."""
        self._lock_and_refresh()
        wanted = set(urls)
        pages = self._among(wanted)
        self.note_unread((url, 0) for url in wanted - {page.url for page in pages})
        for url in wanted:
            self._note_checked(url, gone=True, error=why, moved_to=moved_to)
        if lost := [page for page in pages if page.text_hash and not page.gone]:
            self._withdraw(ids := [page.pk for page in lost])
            drop_pages(ids)
            pages_gone.send(Page, page_ids=ids)
            subscribers = self.subscribers
            diffs = [
                PageDiff(subscribers, page, Document(), {}, page.document, is_gone=True)
                for page in (lost if subscribers.patterns else ())
            ]
            report(subscribers.members, diffs)

    @transaction.atomic(savepoint=False)
    def mark_refused(self, urls: Iterable[str]) -> None:
        """The site now denies access. Only existing subscribers still see the stored copies."""
        for chunk in batches(urls):
            served = self._pages.readable().filter(withdrawn_at=None, url__in=chunk)
            if refused := list(served.values_list("pk", flat=True)):
                self._withdraw(refused)
                pages_withheld.send(Page, page_ids=refused)

    def mark_failed(self, url: str, why: str, depth: int = 0) -> None:
        self.note_unread([(url, depth)])
        self._note_checked(url, error=why)

    def mark_unchanged(self, urls: Iterable[str], **fields: object) -> None:
        for chunk in batches(urls):
            self._pages.filter(url__in=chunk).update(
                error="", withdrawn_at=None, checked_at=timezone.now(), **fields
            )

    def note_unread(self, addresses: Iterable[tuple[str, int]]) -> None:
        """Remember addresses, with their depth, that a later read should get to."""
        stubs = [
            Page(source=self.source, url=url, depth=depth, checked_at=None)
            for url, depth in addresses
        ]
        Page.objects.bulk_create(stubs, ignore_conflicts=True)

    def document_at(self, url: str) -> Document:
        rows = fetch(_DOCUMENT, source=self.source.pk, url=url)
        return unpack_document(*rows[0]) if rows else Document()

    def take_changes(self) -> tuple[list[str], list[str]]:
        """The addresses first stored, and those whose text really changed, since the last call."""
        changes = self._created, self._revised
        self._created, self._revised = [], []
        return changes

    def finish(self) -> None:
        """End a read. After the first, a new page is news."""
        self.settle()
        update_rows(Subscription, {"source": self.source.pk, "baselined": False}, baselined=True)
        for subscriber in self.subscribers.members:
            subscriber.subscription.baselined = True

    @transaction.atomic(savepoint=False)
    def settle(self) -> None:
        """Tell what had to wait until the other pages were read."""
        self._lock_and_refresh()
        settle(self.subscribers.members)

    def _without_boilerplate(self, copies: Collection[PageCopy]) -> Iterator[PageCopy]:
        """The start page is left as it is, so that a notice on every page is told once."""
        for copy in copies if any(copy.depth for copy in copies) else ():
            self._boilerplate.add(copy.url, copy.document)
        for copy in copies:
            document = self._boilerplate.applied(copy.document) if copy.depth else copy.document
            if document is not copy.document:
                copy = replace(
                    copy, document=document, matches=None if copy.matches else copy.matches
                )
            yield copy

    @cached_property
    def _pages(self) -> PageQuerySet:
        return Page.objects.filter(source=self.source)

    @cached_property
    def _boilerplate(self) -> Boilerplate:
        boilerplate = Boilerplate()
        if has_rows(_SAMPLE, source=self.source.pk):
            for url, content in _SAMPLE.filter(source=self.source)[:SAMPLE_PAGES]:
                boilerplate.add(url, unpack_document(content))
        return boilerplate

    def _update(self, page: Page, copy: PageCopy, now: datetime) -> list[PageDiff]:
        """Update the page from the copy, and return the diffs that may hold news."""
        subscribers, diffs = self.subscribers, []
        before = page.document if page.text_hash else None
        old_hash, restated = page.text_hash, page.body_hash == RESTATED
        if before and page.abridged:
            before = refill(before, copy.document)
            page.content, page.abridged = pack_content(before), False
            # For the topics and subscribers that came while its text was forgotten.
            diffs.append(
                PageDiff(subscribers, page, before, subscribers.match(before), backlog=True)
            )
        was_gone, checked_at = page.gone, page.checked_at
        self._overwrite(page, copy, before, now)
        document = copy.document
        is_same = before and old_hash == page.text_hash and before.reading == document.reading
        if was_gone or not (before and is_same) or changed_files(before, document):
            matches = subscribers.match(document) if copy.matches is None else copy.matches
            diff = PageDiff(subscribers, page, document, matches, before, copy.backlog, restated)
            diff.appeared, diff.checked_at = was_gone and not page.depth, checked_at
            diff.linked_since = copy.linked_since
            diffs.append(diff)
        return diffs

    def _overwrite(
        self, page: Page, copy: PageCopy, before: Document | None, now: datetime
    ) -> None:
        document = copy.document
        text_hash = hash_text(document)
        if before is None or (
            (text_hash != page.text_hash or before.links != document.links)
            and really_differs(before, document)
        ):
            if before is not None:
                keep_version(page, now)
            page.changed_at = now
            (self._created if before is None else self._revised).append(page.url)
        page.title, page.kind = document.title[:300], document.kind
        page.language, page.noindex = document.language[:20], document.noindex
        page.content, page.links = pack_content(document), pack_links(document.links)
        page.body_hash, page.text_hash = copy.body_hash, text_hash
        # A validator that does not fit would be sent back cut, and never match.
        page.etag = copy.etag if len(copy.etag) <= 300 else ""
        page.last_modified = copy.last_modified if len(copy.last_modified) <= 100 else ""
        page.depth, page.outside, page.stamp = (
            copy.depth,
            copy.outside,
            copy.stamp[:40] or page.stamp,
        )
        page.gone, page.error, page.moved_to, page.checked_at = False, "", "", now
        page.withdrawn_at = None

    def _unindexed(self, pages: Iterable[Page]) -> set[int]:
        """Copies from a shared source, which have not been read since."""
        ids = [page.pk for page in pages] if self.source.owner_id else []
        return {pk for some in batches(ids) for pk in fetch(_UNINDEXED, pk__in=some)}

    def _note_checked(self, url: str, **fields: object) -> None:
        page = {"source": self.source.pk, "url": url}
        update_rows(Page, page, checked_at=timezone.now(), **fields)

    def _withdraw(self, page_ids: list[int]) -> None:
        self._pages.filter(pk__in=page_ids, withdrawn_at=None).update(withdrawn_at=timezone.now())

    def _among(self, urls: Iterable[str]) -> list[Page]:
        found = (fetch(Page.objects, source=self.source.pk, url__in=some) for some in batches(urls))
        return [page for pages in found for page in pages]

    def _lock_and_refresh(self) -> None:
        """Lock the source, and reload its subscribers if they have changed."""
        if fetch(_REVISION, pk=self.source.pk) != [self._revision]:
            self._revision, self.subscribers = self._load_subscribers()

    def _load_subscribers(self) -> tuple[int, Subscribers]:
        if not (found := fetch(Source.objects, pk=self.source.pk)):
            raise Source.DoesNotExist
        subscriptions = fetch(Subscription.objects, source=self.source.pk)
        for subscription in subscriptions:
            subscription.source = found[0]
        return found[0].revision, Subscribers(subscriptions)


def abridge(document: Document, matched: Iterable[int]) -> Document:
    """Keep headings, entries, the matched blocks, and the block before each, which may label it.

    Each dropped block leaves a digest, by which `refill` restores it from the page's next copy.
    """
    kept = {at - back for at in matched for back in (0, 1)}
    kept.update(at for entry in document.entries for at in range(entry.start, entry.end))
    blocks = [
        block if at in kept or block.kind == "heading" else Block("", anchor=_digest(block))
        for at, block in enumerate(document.blocks)
    ]
    return replace(document, blocks=tuple(blocks), images=())


def refill(abridged: Document, current: Document) -> Document:
    known = {_digest(block): block for block in current.blocks}
    blocks = [block if block.text else known.get(block.anchor, LOST) for block in abridged.blocks]
    return replace(abridged, blocks=tuple(blocks), images=())


def _digest(block: Block) -> str:
    return f"{hash_of(steady(block.text) or block.text) & 0xFFFFFFFF:x}"
