"""When a host is updated: the four triggers, and the quiet hours in which they are checked.

A trigger compares the host with the mark stored at its last update. The quiet hours are the owner's
choice, or else the hours in which the fewest visits begin.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from django.db.models import Count, Max, Sum

from personalization.frame.hosts import pages_of
from personalization.frame.models import Host

HOURS = 3
USUAL_START = 2
_ENOUGH_VISITS = 200
_VISITS_COUNTED = 5000
MANY_SESSIONS = 50
FREQUENT = 3
MAX_QUERIES = 200


def quietest_start(hours_of_visits: Iterable[int]) -> int:
    visits = Counter(hours_of_visits)
    if visits.total() < _ENOUGH_VISITS:
        return USUAL_START
    starts = [(USUAL_START + later) % 24 for later in range(24)]
    return min(starts, key=lambda start: sum(visits[(start + n) % 24] for n in range(HOURS)))


def quiet_start(host: Host) -> int:
    """The first quiet hour, in the owner's time zone."""
    if host.quiet_hour is not None:
        return host.quiet_hour
    zone = ZoneInfo(host.user.time_zone)
    times = host.visits.order_by("-started_at").values_list("started_at", flat=True)
    return quietest_start(time.astimezone(zone).hour for time in times[:_VISITS_COUNTED])


def is_quiet(host: Host, now: datetime) -> bool:
    return (now.astimezone(ZoneInfo(host.user.time_zone)).hour - quiet_start(host)) % 24 < HOURS


class Trigger(NamedTuple):
    label: str
    step: str
    mark: Callable[[Host], Any]
    fires: Callable[[Any, Any], bool] = lambda then, now: then != now


def frequent_queries(host: Host) -> dict[str, int]:
    counted = host.queries.values_list("text").annotate(times=Count("pk"))
    return dict(counted.filter(times__gte=FREQUENT).order_by("-times", "text")[:MAX_QUERIES])


def _pages_mark(host: Host) -> str:
    found = pages_of(host).aggregate(count=Count("pk"), ids=Sum("pk"), last=Max("changed_at"))
    return " ".join(map(str, found.values()))


def _banners_mark(host: Host) -> str:
    banners = list(host.banners.order_by("pk").values_list("pk", "title", "target_url"))
    return hashlib.sha256(repr(banners).encode()).hexdigest()


def _sessions_mark(host: Host) -> dict[str, int]:
    seen = host.marks.get("sessions", {}).get("newest", 0)
    return {
        "newest": host.visits.aggregate(newest=Max("pk"))["newest"] or 0,
        "all": host.visits.count(),
        "new": host.visits.filter(pk__gt=seen).count(),
    }


TRIGGERS = {
    "pages": Trigger("Changed or dead pages", "pages", _pages_mark),
    "sessions": Trigger(
        "Many new sessions",
        "sessions",
        _sessions_mark,
        lambda then, now: now["new"] >= max(MANY_SESSIONS, min(then["all"] / 10, 5000)),
    ),
    "banners": Trigger("A changed banner", "banners", _banners_mark),
    "queries": Trigger(
        "Newly frequent queries",
        "queries",
        lambda host: sorted(frequent_queries(host)),
        lambda then, now: bool(set(now) - set(then)),
    ),
}


def fired(host: Host, names: Iterable[str] = TRIGGERS) -> list[str]:
    return [
        name
        for name in names
        if name not in host.marks
        or TRIGGERS[name].fires(host.marks[name], TRIGGERS[name].mark(host))
    ]
