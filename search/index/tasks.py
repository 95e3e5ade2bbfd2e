"""The index's background work: learning the spaces of changed sources, and sweeping."""

import logging
import time
from datetime import timedelta

from django.conf import settings
from django.db.models import Count, Exists, F, OuterRef, Q
from django.utils import timezone

from aigents_lib.jobs import job
from aigents_lib.storage_errors import is_outage
from search.index.models import MIN_PAGES, IndexEntry, SourceIndex, Space, learned_state, unlearned

QUIET = timedelta(seconds=20)
LEASE = timedelta(minutes=30)
PAUSE = timedelta(minutes=5)
_MOST, _IN_A_JOB, _JOB_SECONDS = 20_000, 500, 25

logger = logging.getLogger(__name__)


def learn_changed_sources() -> None:
    """A source is learned once its crawl has gone quiet, or has gone on for long."""
    now = timezone.now()
    settled = Q(changed_at__lte=now - QUIET) | Q(leased_until__lte=now - LEASE)
    due = unlearned().filter(settled, leased_until__lte=now)
    if not settings.EMBEDDING_MODEL:
        # Most feeds are one page, which has no concepts to learn.
        entries = IndexEntry.objects.filter(source=OuterRef("pk")).order_by()
        has_enough = Exists(
            entries.values("source").annotate(n=Count("pk")).filter(n__gte=MIN_PAGES)
        )
        has_space = Exists(Space.objects.filter(source=OuterRef("pk")))
        if small := list(due.exclude(has_enough | has_space).values_list("pk", flat=True)[:_MOST]):
            due.filter(pk__in=small).update(learned=learned_state())
    ids = list(due.order_by("leased_until").values_list("pk", flat=True)[:_IN_A_JOB])
    if ids and due.filter(pk__in=ids).update(leased_until=now + LEASE):
        learn_sources.enqueue(ids)


@job("learn")
def learn_sources(source_ids: list[int]) -> None:
    """What it does not get to in time is due again, so that other jobs have their turn."""
    from search.index.spaces import learn

    deadline, indexes = time.monotonic() + _JOB_SECONDS, SourceIndex.objects.all()
    for at, source_id in enumerate(source_ids):
        if time.monotonic() > deadline:
            indexes.filter(pk__in=source_ids[at:]).update(leased_until=F("leased_until") - LEASE)
            return
        try:
            learn(source_id)
        except Exception as error:
            if is_outage(error):
                raise
            logger.exception("The concepts of source %s could not be learned.", source_id)
        else:
            indexes.filter(pk=source_id).update(leased_until=timezone.now() + PAUSE)


def request_sweep() -> None:
    sweep_index.enqueue()


@job("learn")
def sweep_index() -> None:
    from search.index.writer import sweep

    sweep()
