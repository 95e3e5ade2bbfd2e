"""Keeps an export's new sites from being crawled before their facts and regions are back.

A hold is only a later due time, so the sites of an import that was stopped start by themselves.
"""

from collections.abc import Iterable
from datetime import timedelta

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from aigents_lib.users import User
from crawling.models import Schedule
from search.models import Subscription

HOLD = timedelta(hours=1)


def hold(user: User, site_ids: Iterable[int]) -> None:
    others = Subscription.objects.filter(source=OuterRef("source")).exclude(user=user)
    _unchecked(site_ids).filter(~Exists(others)).update(due_at=timezone.now() + HOLD)


def release(site_ids: Iterable[int]) -> None:
    now = timezone.now()
    _unchecked(site_ids).filter(due_at__gt=now).update(due_at=now)


def _unchecked(site_ids: Iterable[int]) -> QuerySet[Schedule]:
    sources = Subscription.objects.filter(pk__in=list(site_ids)).values("source")
    return Schedule.objects.filter(source__in=sources, checked_at=None, failures=0)
