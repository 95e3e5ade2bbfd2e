"""Waking workers for due crawls, and for the heavy documents that those leave."""

from datetime import timedelta

from django.utils import timezone

from aigents_lib.jobs import job, waiting_in
from crawling import scheduler
from crawling.models import DeferredDocument, Schedule

_DEFERRED_SECONDS = 20
_DEFERRED_SOURCES = 200
# A message that no worker has acted on is taken for lost after this long.
_PATIENCE = timedelta(minutes=2)


def dispatch() -> None:
    """The scheduler's round. It also takes back what a crash has left behind."""
    now = timezone.now()
    if Schedule.objects.filter(due_at__lte=now).order_by("due_at").values("pk")[:1]:
        scheduler.free_abandoned_crawls()
        # One message is enough, since its engine takes all that it has room for.
        if scheduler.wants_engine(now) and not waiting_in("crawl"):
            crawl_due.enqueue()


@job("crawl")
def crawl_due() -> None:
    from crawling.crawler.runner import run_due

    run_due()


def dispatch_deferred() -> None:
    now = timezone.now()
    due = DeferredDocument.objects.filter(due_at__lte=now, held_until__lte=now)
    translate_deferred.enqueue_each(
        due, key="source", most=_DEFERRED_SOURCES, due_at=now + _PATIENCE
    )


@job("translate")
def translate_deferred(source_id: int) -> None:
    from crawling.crawler.deferred import translate_waiting

    translate_waiting(source_id, _DEFERRED_SECONDS)
    now = timezone.now()
    DeferredDocument.objects.filter(source=source_id, due_at__gt=now).update(due_at=now)
