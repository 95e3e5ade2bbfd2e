"""Keeping the index in step with pages and findings, inside the transaction that stores them."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from django.db import transaction
from django.utils import timezone

from aigents_lib.batches import batches
from aigents_lib.prepared import fetch, update_rows
from search.codec import unpack_document
from search.documents import Document
from search.index.analysis import EDGE, line_of, page_line, word_statistics
from search.index.models import IndexEntry, SourceIndex
from search.index.postings import FINDINGS, PAGES, backend, rows
from search.index.vocabulary import record_words
from search.models import Finding, Page, terms_for

_BATCH = 100
_SWEEP_AT = 0.1


def index_pages(pages: Iterable[tuple[Page, Document]]) -> None:
    by_source: dict[int, dict[int, Document]] = defaultdict(dict)
    for page, document in pages:
        by_source[page.source_id][page.pk] = document
    for source_id, documents in by_source.items():
        with transaction.atomic(savepoint=False):
            index = _restamped(source_id)
            for some in batches(documents.items(), _BATCH):
                _index(index, dict(some))


def _restamped(source_id: int) -> SourceIndex:
    fresh = {"stamp": secrets.randbits(63), "changed_at": timezone.now()}
    if not update_rows(SourceIndex, {"pk": source_id}, **fresh):
        new = SourceIndex(source_id=source_id, vocabulary_id=secrets.randbits(63), **fresh)
        SourceIndex.objects.bulk_create(
            [new], update_conflicts=True, unique_fields=["source"], update_fields=list(fresh)
        )
    return fetch(SourceIndex.objects, pk=source_id)[0]


def _index(index: SourceIndex, documents: dict[int, Document]) -> None:
    terms = terms_for(index.source_id)
    lines, entries = {}, []
    used: dict[str, set[str]] = defaultdict(set)
    for page_id, document in documents.items():
        lines[page_id] = page_line(document, terms)
        distinct, length, language = word_statistics(document, lines[page_id])
        used[language].update(distinct)
        entries.append(
            IndexEntry(page_id=page_id, source_id=index.source_id, language=language, length=length)
        )
    drop_pages(list(documents))
    IndexEntry.objects.bulk_create(entries)
    _add_pages([(entry.pk, lines[entry.page_id]) for entry in entries])
    for language, words_used in used.items():
        record_words(index, language, words_used)


def drop_pages(page_ids: Sequence[int]) -> None:
    for some in batches(page_ids, 10_000):
        rows(f"DELETE FROM index_entry WHERE page_id IN ({', '.join(['%s'] * len(some))})", some)


def index_findings(findings: Iterable[Finding]) -> None:
    """Make newly saved findings searchable."""
    texts = {finding.pk: line_of(_texts_of(finding)) for finding in findings}
    with transaction.atomic(savepoint=False):
        backend().add(FINDINGS, sorted(texts.items()))


def _texts_of(finding: Finding) -> list[str]:
    about = [finding.title, *(each.text for each in finding.details)] if finding.item else []
    whole = [text for text in (finding.added, finding.removed) if text and text != finding.text]
    return [finding.text, finding.heading, *about, *whole]


def _add_pages(lines: Sequence[tuple[int, str]]) -> None:
    """The words around a page's main text go under its negated key, where they add no score."""
    parts = [(key, *line.partition(EDGE)[::2]) for key, line in lines]
    around = [(-key, words) for key, _, words in reversed(parts) if words.strip()]
    backend().add(PAGES, [*around, *((key, words) for key, words, _ in parts)])


def reindex(source_id: int) -> None:
    """Index a source's pages afresh, as after its specialist terms have changed."""
    stored = Page.objects.readable().filter(source=source_id).defer("links")
    page_ids = list(stored.values_list("pk", flat=True))
    for some in batches(page_ids, _BATCH):
        with transaction.atomic():
            batch = stored.select_for_update().filter(pk__in=some)
            index_pages((page, unpack_document(page.content)) for page in batch)


def rebuild() -> Iterator[tuple[int, int]]:
    """Write all postings anew under the keys that they had. Yields texts done, and in all."""
    entries = IndexEntry.objects.order_by("pk").values_list("pk", "source", "page__content")
    findings = Finding.objects.order_by("pk").defer("vars", "parsed", "marks")
    done, total, terms = 0, entries.count() + findings.count(), cache(terms_for)
    backend().clear(PAGES)
    backend().clear(FINDINGS)
    last = 0
    while batch := list(entries.filter(pk__gt=last)[:_BATCH]):
        lines = [(key, page_line(unpack_document(text), terms(at))) for key, at, text in batch]
        _add_pages(lines)
        last, done = batch[-1][0], done + len(batch)
        yield done, total
    last = 0
    while found := list(findings.filter(pk__gt=last)[: 10 * _BATCH]):
        index_findings(found)
        last, done = found[-1].pk, done + len(found)
        yield done, total


def sweep(*, thorough: bool = False) -> None:
    """Free the space of deleted texts once they are a tenth of all, or always if `thorough`."""
    for table in (PAGES, FINDINGS):
        dead, total = backend().dead_and_all(table)
        if dead > (0 if thorough else total * _SWEEP_AT):
            backend().sweep(table)


def clear_if_flushed() -> None:
    """Django's `flush` knows nothing of the postings, and starts their keys from 1 again."""
    for table in (PAGES, FINDINGS):
        if not rows(f"SELECT 1 FROM {table.owner} LIMIT 1"):
            backend().clear(table)
