"""Trying a subscription's topics on the pages that are already stored, without a crawl."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace

from django.db import transaction
from django.db.models import Exists, F, OuterRef

from aigents_lib.batches import batches
from search.models import Page, Source, Subscription, lock_sources
from search.news.detect import report, settle_backlog
from search.news.page_diff import PageDiff
from search.news.subscribers import Subscribers

_PAGES_PER_TRANSACTION = 200


@transaction.atomic(savepoint=False)
def mark_behind(subscriptions: Iterable[Subscription]) -> list[int]:
    """Note that their topics or their reach changed, also for crawls that are under way."""
    ids = [subscription.pk for subscription in subscriptions]
    lock_sources(Subscription.objects.filter(pk__in=ids).values_list("source", flat=True))
    Source.objects.filter(subscriptions__in=ids).update(revision=F("revision") + 1)
    Subscription.objects.filter(pk__in=ids).update(catch_up_from=0)
    return ids


def catch_up(subscription_ids: Iterable[int], seconds: float = 5.0) -> None:
    """Work for about that long. What is left stays marked, for a worker or the next crawl."""
    deadline = time.monotonic() + seconds
    for subscription_id in _with_pages(subscription_ids):
        compiled: dict[tuple[int, int], Subscribers] = {}
        while _advance(subscription_id, compiled):
            if time.monotonic() > deadline:
                return


def _with_pages(subscription_ids: Iterable[int]) -> Iterator[int]:
    """The others have caught up, since their first crawl will try all their topics."""
    for some in batches(subscription_ids):
        behind = Subscription.objects.filter(pk__in=some, catch_up_from__isnull=False)
        unread = behind.filter(~Exists(Page.objects.filter(source=OuterRef("source"))))
        if sources := list(unread.values_list("source", flat=True)):
            with transaction.atomic():
                lock_sources(sources)
                unread.filter(source__in=sources).update(catch_up_from=None)
        yield from list(behind.order_by("pk").values_list("pk", flat=True))


@transaction.atomic
def _advance(subscription_id: int, compiled: dict[tuple[int, int], Subscribers]) -> bool:
    """`compiled` keeps its topics from batch to batch, by its source and that one's revision."""
    behind = Subscription.objects.filter(pk=subscription_id, catch_up_from__isnull=False)
    lock_sources(behind.values_list("source", flat=True))
    subscription = behind.select_related("source").select_for_update().first()
    if subscription is None:
        return False
    stored = Page.objects.readable().filter(
        source=subscription.source_id, pk__gte=subscription.catch_up_from or 0
    )
    if not subscription.catch_up_from:
        # Their text is forgotten, so the next crawl has to fetch them whole.
        abridged = stored.filter(abridged=True)
        if abridged.update(etag="", last_modified="", stamp="", body_hash=0, checked_at=None):
            Source.objects.filter(pk=subscription.source_id).update(revision=F("revision") + 1)
    whole = stored.filter(abridged=False).order_by("pk")
    pages = list(whole[:_PAGES_PER_TRANSACTION]) if subscription.reports_news else []
    revision = subscription.source_id, subscription.source.revision
    if pages and revision not in compiled:
        compiled[revision] = Subscribers([subscription])
    subscribers = compiled[revision] if pages else Subscribers([])
    members = [replace(each, subscription=subscription) for each in subscribers.members]
    diffs = []
    for page in pages:
        document = page.document
        matches = subscribers.match(document)
        diffs.append(PageDiff(subscribers, page, document, matches, backlog=True))
    report(members, diffs)
    more = len(pages) == _PAGES_PER_TRANSACTION
    if subscription.baselined and not more:
        settle_backlog(subscription)
    behind.update(catch_up_from=pages[-1].pk + 1 if more else None)
    return True
