"""A host's quiet hours: the owner's choice, or else when the fewest visits begin."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from zoneinfo import ZoneInfo

from personalization.frame.models import Host

HOURS = 3
USUAL_START = 2
_ENOUGH_VISITS = 200
_VISITS_COUNTED = 5000


def quietest_start(hours_of_visits: Iterable[int]) -> int:
    visits = Counter(hours_of_visits)
    if visits.total() < _ENOUGH_VISITS:
        return USUAL_START
    starts = [(USUAL_START + later) % 24 for later in range(24)]
    return min(starts, key=lambda start: sum(visits[(start + n) % 24] for n in range(HOURS)))


def quiet_start(host: Host) -> int:
    """In the owner's time zone."""
    if host.quiet_hour is not None:
        return host.quiet_hour
    zone = ZoneInfo(host.user.time_zone)
    times = host.visits.order_by("-started_at").values_list("started_at", flat=True)
    return quietest_start(time.astimezone(zone).hour for time in times[:_VISITS_COUNTED])


def is_quiet(host: Host, now: datetime) -> bool:
    return (now.astimezone(ZoneInfo(host.user.time_zone)).hour - quiet_start(host)) % 24 < HOURS
