"""What goes on behind the newsfeed: first crawls, failing sites, findings that have arrived."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db.models import Q

from crawling.models import Site
from crawling.sites import sites_of
from personalization.feed.models import TrustLink
from personalization.feed.selection import FeedQuery, newest_ids

if TYPE_CHECKING:
    from aigents_site.accounts.models import User

MOST_ARRIVALS = 100


@dataclass(frozen=True)
class Activity:
    reading: list[Site]  # waiting for their first crawl, or in it
    failing: list[Site]
    trust_requests: int
    arrivals: int

    @property
    def poll_seconds(self) -> int:
        return 2 if self.reading else 30


def activity_of(user: "User", query: FeedQuery) -> Activity:
    """Arrivals are counted from `query.since`, if it is set."""
    sites = sites_of(user).filter(paused=False)
    if query.site:
        sites = sites.filter(pk=query.site)
    busy = Q(source__schedule__crawl__isnull=False) | Q(source__schedule__requested=True)
    untried = Q(source__schedule__checked_at=None, source__schedule__failures=0)
    first = Q(baselined=False) & (busy | untried)
    reading = sites.filter(first)
    failing = sites.filter(source__schedule__failures__gt=0).exclude(first)
    return Activity(
        reading=sorted(reading, key=lambda site: not site.schedule.running),
        failing=list(failing),
        trust_requests=TrustLink.objects.filter(trusted=user, accepted_at=None).count(),
        arrivals=len(newest_ids(user, query, MOST_ARRIVALS)) if query.since else 0,
    )
