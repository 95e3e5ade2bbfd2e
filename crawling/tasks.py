"""Handing due crawls to workers, a slice at a time, and their heavy documents likewise."""

from collections import defaultdict
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from crawling.leads.models import Parcel
from crawling.leases import unleased
from crawling.models import Schedule, Site
from crawling.quotas import accounts_of
from crawling.timing import slices
from search.jobs import job

# The queue is kept short, so that fairness is decided late and a newcomer waits behind few.
MOST_QUEUED = 16
# After this long, a message is taken for lost and sent again.
_PATIENCE = timedelta(minutes=2)
_PARCEL_SECONDS = 20


def dispatch() -> None:
    now = timezone.now()
    due = Schedule.objects.filter(unleased(now), due_at__lte=now)
    if not due.exists():
        return
    unsent = due.filter(Q(queued_until=None) | Q(queued_until__lt=now))
    room = MOST_QUEUED - due.filter(queued_until__gte=now).count()
    wanted = Q(paused=False, user__is_active=True) | Q(source__schedule__requested=True)
    sites = Site.objects.filter(wanted, source__schedule__in=unsent)
    watchers = defaultdict(list)
    by_age = sites.order_by("-source__schedule__requested", "source__schedule__due_at")
    for source, user in by_age.values_list("source", "user") if room > 0 else ():
        watchers[source].append(user)
    accounts = accounts_of({user for users in watchers.values() for user in users})
    for source, seconds in slices(watchers, accounts, room):
        if unsent.filter(source=source).update(queued_until=now + _PATIENCE):
            crawl_slice.enqueue(source, seconds)


@job("crawl")
def crawl_slice(source_id: int, seconds: float) -> None:
    from crawling.runner import run_slice

    run_slice(source_id, seconds)
    dispatch()


def dispatch_parcels() -> None:
    now = timezone.now()
    due = Parcel.objects.filter(due_at__lte=now, held_until__lte=now)
    for source in list(due.values_list("source", flat=True).distinct()[:MOST_QUEUED]):
        if due.filter(source=source).update(due_at=now + _PATIENCE):
            translate_parcels.enqueue(source)


@job("translate")
def translate_parcels(source_id: int) -> None:
    from crawling.crawler.parcels import unpack

    unpack(source_id, _PARCEL_SECONDS)
    now = timezone.now()
    Parcel.objects.filter(source=source_id, due_at__gt=now).update(due_at=now)
