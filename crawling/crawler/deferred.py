"""Translates and stores the heavy documents that a crawl left for the translate queue."""

import time
from collections import defaultdict
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from crawling.download.loader import read_document
from crawling.download.outcomes import LoadFailure
from crawling.download.scope import Scope, is_action
from crawling.leads.access import scope_of
from crawling.models import DeferredDocument, Schedule, Site
from crawling.net.messages import Response
from crawling.paths import learner
from crawling.paths.graph import LinkGraph
from crawling.paths.models import CHANGES
from crawling.translators import worth_fetching
from search.documents import Document
from search.models import Page, Source
from search.pages import PageCopy, PageStore

LEASE = timedelta(minutes=10)
MOST_ATTEMPTS = 3


def translate_waiting(source_id: int, seconds: float) -> None:
    """Work through a source's deferred documents for about that long."""
    source = Source.objects.filter(pk=source_id).first()
    waiting = DeferredDocument.objects.filter(source=source_id).order_by("pk")
    if source is None or not waiting.exists():
        return
    store, scope, deadline = PageStore(source), scope_of(source), time.monotonic() + seconds
    matched: dict[str, list[str]] = defaultdict(list)
    # A command ignores workers' holds: a document that is read twice is still stored once.
    patient = seconds != float("inf")
    while row := _claim(waiting.filter(held_until__lte=timezone.now()) if patient else waiting):
        for topic in _store(row, store, scope):
            matched[topic].append(row.url)
        if time.monotonic() >= deadline:
            break
    if not Schedule.objects.filter(source=source, crawl__isnull=False).exists():
        store.settle()
    matched[CHANGES] = store.take_changes()[1]
    if topics := [topic for topic in learner.topics_of(store.subscribers) if matched.get(topic)]:
        with transaction.atomic():
            if Source.objects.select_for_update().filter(pk=source_id).first():
                graph = LinkGraph(source_id, source.url, scope.locate)
                learner.learn(source, graph, topics, matched)


def _claim(free: QuerySet[DeferredDocument]) -> DeferredDocument | None:
    while row := free.first():
        until = timezone.now() + LEASE
        if free.filter(pk=row.pk).update(held_until=until, attempts=F("attempts") + 1):
            return row
    return None


def _store(row: DeferredDocument, store: PageStore, scope: Scope) -> list[str]:
    """Translate and store it. Returns the topics that it matches."""
    document: Document | LoadFailure = LoadFailure(
        f"{row.url}: its translation broke off each time."
    )
    if row.attempts < MOST_ATTEMPTS:
        response = Response(row.url, body=bytes(row.body), content_type=row.content_type)
        document = read_document(response)
    matches = {} if isinstance(document, LoadFailure) else store.subscribers.match(document)
    newer = Page.objects.filter(source=store.source, url=row.url, checked_at__gt=row.fetched_at)
    with transaction.atomic():
        if not DeferredDocument.objects.filter(pk=row.pk).delete()[0] or newer.exists():
            return []
        if isinstance(document, LoadFailure):
            store.mark_failed(row.url, document.why, row.details["depth"])
            return []
        store.save([PageCopy(row.url, document, matches=matches, **row.details)])
        _note_links(document, row.details["depth"] + 1, store, scope)
    return list(matches)


def _note_links(document: Document, depth: int, store: PageStore, scope: Scope) -> None:
    """Note the document's new links as unread, and make the next crawl due at once."""
    source = store.source
    sites = [s for s in Site.objects.filter(source=source) if s.depth is None or depth <= s.depth]
    wide = any(site.whole_site for site in sites)
    located = {scope.locate(link.url) for link in document.links if sites}
    urls = [
        url
        for url in located
        if url and (wide or scope.in_folder(url)) and worth_fetching(url)
        if not is_action(url, signed_in=source.private)
    ]
    pages = Page.objects.filter(source=source)
    before = pages.count() if urls else 0
    store.note_unread((url, depth) for url in urls)
    if urls and pages.count() > before:
        Schedule.objects.filter(source=source, failures=0).update(due_at=timezone.now())
