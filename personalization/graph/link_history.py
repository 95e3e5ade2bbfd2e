"""Records when each link between stored pages appears and disappears. It runs after the crawl."""

import math
import time
from collections.abc import Iterable, Sequence
from datetime import datetime

from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from aigents_lib.batches import batches
from aigents_lib.hashing import hash_of
from personalization.graph.models import PageLink, TracedPage, TracedSource
from search.codec import unpack_links
from search.models import Page, Source, lock_sources

_BATCH, _SOURCES = 100, 100
_COPY = ("body_hash", "text_hash", "gone", "moved_to")


def address_of(url: str) -> int:
    """Equal with or without TLS, www and a fragment, as the crawler takes a site's links."""
    return hash_of(url.partition("#")[0].split("://", 1)[-1].removeprefix("www."))


def untraced(sources: QuerySet[Source]) -> dict[int, str]:
    """The present state of each source that was crawled or written to since it was traced."""
    rows = sources.values_list("pk", "survey__state", "index__stamp", "schedule__checked_at")
    states = ((pk, traced, f"{stamp} {checked}") for pk, traced, stamp, checked in rows)
    return {pk: state for pk, traced, state in states if traced != state}


def trace(sources: QuerySet[Source], seconds: float = math.inf) -> bool:
    """Trace for about `seconds`. Returns whether the sources' links are up to date."""
    deadline = time.monotonic() + seconds
    for number, some in enumerate(batches(untraced(sources).items(), _SOURCES)):
        states = dict(some)
        for at, page_ids in enumerate(batches(_changed_pages(states), _BATCH)):
            if (number or at) and time.monotonic() > deadline:
                return False
            _trace_pages(page_ids)
        with transaction.atomic():
            present = Source.objects.select_for_update().filter(pk__in=states).order_by("pk")
            TracedSource.objects.bulk_create(
                [
                    TracedSource(source_id=pk, state=states[pk])
                    for pk in present.values_list("pk", flat=True)
                ],
                update_conflicts=True,
                unique_fields=["source"],
                update_fields=["state", "queued_until"],
            )
    return True


def forget_links(page_ids: Iterable[int]) -> int:
    """Delete the pages' links. They return when a page changes, or after `recall_links`."""
    ids = list(page_ids)
    TracedPage.objects.filter(page__in=ids).update(forgotten=True)
    return PageLink.objects.filter(page__in=ids).delete()[0]


def recall_links() -> None:
    if TracedPage.objects.filter(forgotten=True).update(forgotten=False, copy=0):
        TracedSource.objects.update(state="")


def _changed_pages(source_ids: Iterable[int]) -> list[int]:
    pages = Page.objects.filter(~Q(text_hash=0) | ~Q(moved_to=""), source__in=source_ids)
    rows = pages.values_list("pk", "trace__copy", *_COPY).iterator(2000)
    return sorted(pk for pk, traced, *copy in rows if traced != hash_of(*copy))


@transaction.atomic
def _trace_pages(page_ids: Sequence[int]) -> None:
    wanted = Page.objects.filter(pk__in=page_ids)
    lock_sources(wanted.values_list("source", flat=True).distinct())
    pages = list(wanted.defer("content").select_for_update())
    earlier = TracedPage.objects.in_bulk(page_ids)
    standing: dict[int, dict[int, int]] = {pk: {} for pk in page_ids}
    links = PageLink.objects.filter(page__in=page_ids, last_seen_at=None)
    for pk, page_id, address in links.values_list("pk", "page", "address"):
        standing[page_id][address] = pk

    traces, new = [], []
    for page in pages:
        before, old = earlier.get(page.pk), standing[page.pk]
        moment = _moment(page, first=before is None or not before.copy)
        own = address_of(page.url)
        now = set() if page.gone else {address_of(link.url) for link in unpack_links(page.links)}
        stamp = connection.ops.adapt_datetimefield_value(moment)
        new += [(page.pk, address, stamp) for address in now - old.keys() - {own}]
        if ended := [pk for address, pk in old.items() if address not in now]:
            PageLink.objects.filter(pk__in=ended).update(last_seen_at=moment)
        traces.append(
            TracedPage(
                page=page,
                address=own,
                leads_to=address_of(page.moved_to or page.url),
                copy=hash_of(*(getattr(page, name) for name in _COPY)),
                gone_at=((before and before.gone_at) or moment) if page.gone else None,
            )
        )
    TracedPage.objects.filter(page__in=page_ids).delete()
    TracedPage.objects.bulk_create(traces)
    # A site has tens of links for each page: too many to pass through model instances.
    with connection.cursor() as cursor:
        cursor.executemany(
            "INSERT INTO graph_pagelink (page_id, address, first_seen_at) VALUES (%s, %s, %s)", new
        )


def _moment(page: Page, *, first: bool) -> datetime:
    """When the links changed. Only the first tracing can use the time of the text's change."""
    if first and not page.gone:
        return page.changed_at
    return page.checked_at or timezone.now()
