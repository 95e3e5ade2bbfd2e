"""Keeps a card for each page of a host, written in the transaction that stores the page."""

import json
from collections.abc import Callable, Iterable

from django.db import transaction
from django.db.models import F

from aigents_lib.batches import batches
from aigents_lib.prepared import has_rows
from personalization.frame.hosts import pages_of, site_of
from personalization.frame.models import Host, PageCard
from search.documents import Document
from search.models import Page, Source, lock_sources

_PAGES_AT_ONCE = 100


def card_of(page: Page, document: Document) -> PageCard:
    from personalization.frame.mining.summaries import price_and_stock, summarise

    price, sold_out = price_and_stock(document)
    summary = (
        json.dumps(summarise(document, page.url), ensure_ascii=False)
        .encode(errors="replace")
        .decode()
    )
    return PageCard(
        page=page, text_hash=page.text_hash, price=price, sold_out=sold_out, summary=summary
    )


def keep_in_step(source: Source, pages: list[tuple[Page, Document]], **_: object) -> None:
    """A new price or stock reaches visitors at once, and all else when the crawl ends."""
    if not has_rows(Host.objects, site__source=source.pk):
        return
    cards = {page.pk: card_of(page, document) for page, document in pages}
    before = PageCard.objects.filter(pk__in=cards).values_list("pk", "price", "sold_out")
    changed = any((cards[pk].price, cards[pk].sold_out) != tuple(was) for pk, *was in before)
    _save(cards.values())
    if changed:
        Host.objects.filter(site__source=source).update(revision=F("revision") + 1)


def add_missing_cards(host: Host, check: Callable[[], None]) -> None:
    """For the pages that were stored before the site became a host."""
    missing = pages_of(host).exclude(card__text_hash=F("text_hash"))
    ids = list(missing.values_list("pk", flat=True))
    for some in batches(ids, _PAGES_AT_ONCE):
        check()
        with transaction.atomic():
            # As a crawl does, so that an older card never replaces its newer one.
            lock_sources([site_of(host).source_id])
            _save(card_of(page, page.document) for page in Page.objects.filter(pk__in=some))
    if ids:
        Host.objects.filter(pk=host.pk).update(revision=F("revision") + 1)


def _save(cards: Iterable[PageCard]) -> None:
    PageCard.objects.bulk_create(
        cards,
        update_conflicts=True,
        unique_fields=["page"],
        update_fields=["text_hash", "price", "sold_out", "summary"],
    )
