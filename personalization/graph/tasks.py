"""Traces the links of each source soon after it was read."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from aigents_lib.jobs import job
from personalization.graph.link_history import trace, untraced
from personalization.graph.models import TracedSource
from search.models import Source

QUEUED_FOR = timedelta(minutes=15)
SLICE_SECONDS = 30
MOST_SOURCES = 20_000  # in one job


def enqueue_due() -> None:
    now = timezone.now()
    waiting = Source.objects.exclude(survey__queued_until__gt=now)
    if due := list(untraced(waiting))[:MOST_SOURCES]:
        with transaction.atomic():
            surveys = [TracedSource(source_id=pk) for pk in due]
            TracedSource.objects.bulk_create(surveys, ignore_conflicts=True)
            TracedSource.objects.filter(source__in=due).update(queued_until=now + QUEUED_FOR)
            trace_sources.enqueue(due)


@job("learn")
def trace_sources(source_ids: list[int]) -> None:
    """Stop after SLICE_SECONDS, so that other jobs of the queue get their turn."""
    if not trace(Source.objects.filter(pk__in=source_ids), SLICE_SECONDS):
        TracedSource.objects.filter(source__in=source_ids).update(queued_until=None)
