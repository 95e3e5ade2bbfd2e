"""What the status strip above the newsfeed shows."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from aigents_lib.prepared import prepared
from aigents_lib.users import User
from crawling.hours import next_opening
from crawling.models import Site
from crawling.sites import sites_of
from personalization.feed.models import TrustLink
from personalization.feed.selection import FeedQuery, newest_ids

MOST_ARRIVALS = 100
NAMED_SITES = 3


@dataclass(frozen=True)
class SomeSites:
    """There may be thousands, so only those that are named are loaded."""

    ids: list[int]

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def first(self) -> list[Site]:
        ids = self.ids[:NAMED_SITES]
        sites = Site.objects.select_related("source__schedule__crawl").in_bulk(ids)
        return [sites[pk] for pk in ids if pk in sites]

    @property
    def more(self) -> int:
        return max(len(self.ids) - NAMED_SITES, 0)


@dataclass(frozen=True)
class Activity:
    reading: SomeSites  # in their first crawl, or waiting for it
    failing: SomeSites
    trust_requests: int
    arrivals: int

    @property
    def poll_seconds(self) -> int:
        return 2 if self.reading else 30


def activity_of(user: User, query: FeedQuery) -> Activity:
    """Arrivals are counted from `query.since`, if it is set."""
    running: list[int] = []
    waiting: list[int] = []
    failing: list[int] = []
    now = timezone.now()
    for pk, baselined, hours, *schedule in _states(user, query.site):
        crawl, requested, checked_at, failures = schedule
        is_open = not hours or next_opening([(hours, user.time_zone)], now) == now
        if not baselined and (crawl or requested or (is_open and not (failures or checked_at))):
            (running if crawl else waiting).append(pk)
        elif failures:
            failing.append(pk)
    return Activity(
        reading=SomeSites(running + waiting),
        failing=SomeSites(failing),
        trust_requests=len(_trust_requests(user)),
        arrivals=len(newest_ids(user, query, MOST_ARRIVALS)) if query.since else 0,
    )


@prepared
def _states(user: User, site: int | None) -> QuerySet[Site, Any]:
    unsettled = Q(baselined=False) | Q(source__schedule__failures__gt=0)
    sites = sites_of(user).filter(unsettled, Q(pk=site) if site else Q(), paused=False)
    fields = ("crawl", "requested", "checked_at", "failures")
    return sites.values_list(
        "pk", "baselined", "hours", *(f"source__schedule__{each}" for each in fields)
    )


@prepared
def _trust_requests(user: User) -> QuerySet[TrustLink, Any]:
    return TrustLink.objects.filter(trusted=user, accepted_at=None).values_list("pk")
