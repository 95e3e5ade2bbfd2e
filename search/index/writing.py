"""Keeping the index in step with pages and findings, inside the transaction that stores them."""

import math
import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from django.db import transaction
from django.utils import timezone

from search.documents import Document
from search.index.analysis import index_words
from search.index.models import Entry, Shelf
from search.index.postings import FINDINGS, PAGES, backend, rows
from search.index.vocabulary import record_words
from search.models import Finding, Page
from search.packing import unpack_document
from search.terms import terms_for
from search.text.words import guess_language

TITLE_REPEATS = 2
_BATCH = 100
_SWEEP_AT = 0.1


def index_pages(pages: Iterable[tuple[Page, Document]]) -> None:
    by_source: dict[int, dict[int, Document]] = defaultdict(dict)
    for page, document in pages:
        by_source[page.source_id][page.pk] = document
    for source_id, documents in by_source.items():
        with transaction.atomic(savepoint=False):
            page_ids = list(documents)
            shelf = _restamped(source_id)
            for at in range(0, len(page_ids), _BATCH):
                _index(shelf, {pk: documents[pk] for pk in page_ids[at : at + _BATCH]})


def _restamped(source_id: int) -> Shelf:
    fresh = {"stamp": secrets.randbits(63), "changed_at": timezone.now()}
    if Shelf.objects.filter(pk=source_id).update(**fresh):
        return Shelf.objects.get(pk=source_id)
    shelf, _ = Shelf.objects.update_or_create(
        source_id=source_id,
        defaults=fresh,
        create_defaults={**fresh, "edition": secrets.randbits(63)},
    )
    return shelf


def _index(shelf: Shelf, documents: dict[int, Document]) -> None:
    terms = terms_for(shelf.source_id)
    entries, texts = [], []
    used: dict[str, set[str]] = defaultdict(set)
    for page_id, document in documents.items():
        blocks = [block.text for block in document.blocks]
        words = index_words([document.title] * TITLE_REPEATS + blocks, terms)
        counts = Counter(words)
        language = language_of(document)
        used[language].update(counts)
        texts.append(words)
        entries.append(
            Entry(
                page_id=page_id,
                source_id=shelf.source_id,
                language=language,
                length=len(words),
                norm=math.hypot(*map(_damped, counts.values())),
            )
        )
    drop_pages(list(documents))
    Entry.objects.bulk_create(entries)
    backend().add(PAGES, [(entry.pk, words) for entry, words in zip(entries, texts, strict=True)])
    for language, words_used in used.items():
        record_words(shelf, language, words_used)


@lru_cache(maxsize=1024)
def _damped(count: int) -> float:
    return 1 + math.log(count)


def language_of(document: Document) -> str:
    declared = document.language[:2].lower()
    if declared.isascii() and declared.isalpha():
        return declared
    return guess_language(" ".join(block.text[:600] for block in document.blocks[:30])) or "en"


def drop_pages(page_ids: Sequence[int]) -> None:
    for at in range(0, len(page_ids), 10_000):
        Entry.objects.filter(page__in=page_ids[at : at + 10_000]).delete()


def index_findings(findings: Iterable[Finding]) -> None:
    """Make newly saved findings searchable."""
    texts = {finding.pk: index_words([finding.text, finding.heading]) for finding in findings}
    with transaction.atomic(savepoint=False):
        backend().add(FINDINGS, sorted(texts.items()))


def reindex(source_id: int) -> None:
    """Index a source's pages afresh, as after its specialist terms have changed."""
    stored = Page.objects.readable().filter(source=source_id).defer("links")
    page_ids = list(stored.values_list("pk", flat=True))
    for at in range(0, len(page_ids), _BATCH):
        with transaction.atomic():
            batch = stored.select_for_update().filter(pk__in=page_ids[at : at + _BATCH])
            index_pages((page, unpack_document(page.content)) for page in batch)


def sweep(*, thorough: bool = False) -> None:
    """Give back the space of deleted texts: once they are a tenth of all, or whatever there is."""
    for table in (PAGES, FINDINGS):
        dead, total = backend().dead_and_all(table)
        if dead > (0 if thorough else total * _SWEEP_AT):
            backend().sweep(table)


def clear_if_flushed() -> None:
    """Django's `flush` knows nothing of the postings, and starts their keys from 1 again."""
    for table in (PAGES, FINDINGS):
        if not rows(f"SELECT 1 FROM {table.owner} LIMIT 1"):
            backend().clear(table)
