"""What a crawl has read and not yet stored. It is written in batches, one transaction each."""

from collections import defaultdict
from typing import Any

from aigents_lib.batches import batches
from aigents_lib.prepared import update_rows
from crawling.crawler.frontier import Visit
from crawling.crawler.moves import carry_over
from crawling.download.outcomes import LoadedPage, LoadFailure, StoredPage
from crawling.models import DeferredDocument
from search.documents import Document
from search.models import Page
from search.news.backfill import mark_behind
from search.news.subscribers import Matches
from search.pages import PageCopy, PageStore

_BATCH = 100
_BATCH_BLOCKS = 20_000
_BATCH_BYTES = 16 * 2**20
_SAME_TEXT = 0.9


class WriteBuffer:
    def __init__(self, store: PageStore) -> None:
        self.store = store
        self.stamps: dict[str, str] = {}
        self.refused: list[str] = []
        self.listed: list[str] = []
        self._copies: dict[str, PageCopy] = {}
        # Pages that name a canonical address, each held until that one has been read.
        self._held: list[tuple[PageCopy, Visit]] = []
        self._unchanged: dict[tuple[tuple[str, object], ...], list[str]] = defaultdict(list)
        self._moved: dict[str, str] = {}
        self._depths: dict[str, int] = {}  # of addresses that may not be stored yet
        self._carried: dict[str, tuple[str, str, str]] = {}
        self._failures: list[tuple[Visit, LoadFailure]] = []
        self._deferred: dict[str, DeferredDocument] = {}
        self._blocks = 0

    @property
    def is_full(self) -> bool:
        heavy = sum(len(row.body) for row in self._deferred.values()) >= _BATCH_BYTES
        return heavy or len(self._copies) >= _BATCH or self._blocks >= _BATCH_BLOCKS

    def document_at(self, url: str) -> Document:
        if copy := self._copies.get(url):
            return copy.document
        return self.store.document_at(url)

    def changed(
        self,
        visit: Visit,
        loaded: LoadedPage,
        matches: Matches,
        *,
        outside: bool,
        original: Visit | None,
    ) -> None:
        assert loaded.document is not None
        details = _details(visit, loaded, outside)
        copy = PageCopy(visit.url, loaded.document, matches=matches, **details)
        if original:
            self._held.append((copy, original))
        else:
            self.add(copy)

    def add(self, copy: PageCopy) -> None:
        self._copies[copy.url] = copy
        self._blocks += len(copy.document.blocks)

    def deferred(self, visit: Visit, loaded: LoadedPage, *, outside: bool) -> None:
        assert loaded.deferred is not None
        self._deferred[visit.url] = DeferredDocument(
            source=self.store.source,
            url=visit.url,
            content_type=loaded.deferred.content_type,
            details=_details(visit, loaded, outside),
            body=loaded.deferred.body,
        )

    def unchanged(self, visit: Visit, loaded: LoadedPage, stored: StoredPage) -> None:
        now = {
            "etag": loaded.etag,
            "last_modified": loaded.last_modified,
            "depth": visit.depth,
            "stamp": visit.stamp[:40] or stored.stamp,
        }
        fields = tuple((name, new) for name, new in now.items() if new != getattr(stored, name))
        self._unchanged[fields].append(visit.url)

    def moved(self, url: str, to: Visit) -> None:
        self._moved[url], self._depths[url] = to.url, to.depth

    def carry(self, url: str, former: str, old_folder: str, new_folder: str) -> None:
        """Compare this address's copy with what was stored at its former one."""
        self._carried[url] = former, old_folder, new_folder

    def failed(self, visit: Visit, failure: LoadFailure) -> None:
        self._failures.append((visit, failure))
        self._depths[visit.url] = visit.depth

    def write(self, *, everything: bool) -> None:
        """The caller holds the transaction."""
        self._settle_copies(everything or len(self._held) > _BATCH)
        for url in self._carried.keys() & self._copies.keys():
            carry_over(self.store, self._copies[url], *self._carried.pop(url))
        self.store.note_unread(self._depths.items())
        note_listed(self.store, self.listed)
        # Before the pages, so that a value which changed in the move finds its old page gone.
        for url, to in self._moved.items():
            self.store.mark_gone([url], moved_to=to)
        for visit, failure in self._failures:
            if failure.gone:
                self.store.mark_gone([visit.url], failure.why)
            else:
                self.store.mark_failed(visit.url, failure.why, visit.depth)
        self.store.mark_refused(self.refused)
        self.refused.clear()
        self.store.save(list(self._copies.values()))
        for fields, urls in self._unchanged.items():
            self.store.mark_unchanged(urls, **dict(fields))
        for url, stamp in self.stamps.items():
            update_rows(Page, {"source": self.store.source.pk, "url": url}, stamp=stamp)
        while self._deferred:
            url, row = self._deferred.popitem()
            DeferredDocument.objects.filter(source=self.store.source, url=url).delete()
            row.save()
        for pending in (self._copies, self._unchanged, self._moved, self._failures, self.stamps):
            pending.clear()
        self._depths.clear()
        self.listed.clear()
        self._blocks = 0

    def _settle_copies(self, at_once: bool) -> None:
        """Trust a canonical address only if its text is the same: many sites get them wrong."""
        held, self._held = self._held, []
        for copy, original in held:
            if original.state in ("waiting", "flying") and not at_once:
                self._held.append((copy, original))
            elif (
                original.state == "read"
                and original.url not in self._moved
                and _holds(self.document_at(original.url), copy.document)
            ):
                self._moved[copy.url], self._depths[copy.url] = original.url, copy.depth
            else:
                self._copies[copy.url] = copy


def note_listed(store: PageStore, urls: list[str]) -> None:
    """The start page's items link to these, so they are every subscriber's pages from now on."""
    store.note_unread((url, 1) for url in urls)
    for some in batches(urls):
        pages = Page.objects.filter(source=store.source, url__in=some, listed=False)
        if pages.readable().filter(outside=True).exists():
            mark_behind(store.source.subscriptions.filter(whole_site=False))
        pages.update(listed=True)


def _details(visit: Visit, loaded: LoadedPage, outside: bool) -> dict[str, Any]:
    """The fields of a PageCopy that do not come from the document."""
    return {
        "body_hash": loaded.body_hash,
        "etag": loaded.etag,
        "last_modified": loaded.last_modified,
        "depth": visit.depth,
        "outside": outside,
        "stamp": visit.stamp,
        "backlog": visit.backlog,
        "linked_since": visit.linked_since,
    }


def _holds(original: Document, copy: Document) -> bool:
    present = {block.text for block in original.blocks}
    own = [block.text for block in copy.blocks if not block.chrome]
    return bool(own) and sum(text in present for text in own) >= _SAME_TEXT * len(own)
