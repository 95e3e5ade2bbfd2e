"""When the next request to a host may start: its delay, and any Retry-After that it sent.

Fetchers in all processes take turns at a host through its row in the database.
"""

import asyncio
import math
import random
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from time import monotonic
from typing import NamedTuple

from django.db import transaction
from django.db.models.functions import Now
from django.utils import timezone

from crawling.net.messages import FetchError, spelled_duration
from crawling.net.models import HostTurn, RobotsCopy
from crawling.net.queries import Queries

# A Retry-After up to this long is waited out; a longer one is the caller's to schedule.
SHORT_WAIT = 10.0
MAX_RETRY_AFTER = 24 * 3600.0
# One answer must not shut all users out of a whole host for a day.
MAX_HOLD = 3600.0
# A turn further off than any Crawl-delay was given before the clock was set back.
_LONGEST_OTHER_DELAY = timedelta(minutes=2)
_NEVER = datetime(2000, 1, 1, tzinfo=UTC)


class Wait(NamedTuple):
    """Seconds until a host's next turn, and until the end of its Retry-After."""

    turn: float
    held: float


class HostPacer:
    """One loop's queue for one host. Given queries, it takes turns with all other processes."""

    def __init__(self, host: str, delay: float, queries: Queries | None) -> None:
        self.host = host
        self.delay = delay
        self._queries = queries
        self._queue = asyncio.Lock()
        self._last_start = self._held_until = -math.inf

    async def turn(self, url: str) -> None:
        async with self._queue:
            while wait := await self._try_turn(url):
                await asyncio.sleep(wait)
            self._last_start = monotonic()

    def note_sent(self) -> None:
        """The delay counts from now: a busy loop may send a request well after its turn."""
        self._last_start = monotonic()
        if self.delay:
            # The timer keeps this pacer in use, for a fetcher that comes within the delay.
            asyncio.get_running_loop().call_later(self.delay, lambda _: None, self)

    async def hold(self, seconds: float) -> None:
        seconds = min(seconds, MAX_HOLD)
        self._held_until = max(self._held_until, monotonic() + seconds)
        if self._queries:
            await self._queries.ask(_hold, (self.host, seconds))

    async def _try_turn(self, url: str) -> float:
        """0 if the turn is ours, or else how long to wait before asking again."""
        now = monotonic()
        turn, held = self._last_start + self.delay - now, self._held_until - now
        if turn <= 0 and held <= 0:
            wait = (
                await self._queries.ask(claim_turns, (self.host, self.delay))
                if self._queries
                else None
            )
            if wait is None:
                return 0
            turn, held = wait
        if held > SHORT_WAIT:
            message = f"{self.host} asked us to come back in {spelled_duration(held)}."
            raise FetchError(message, "busy", url, retry_after=held)
        # Fetchers that wait for one turn wake in random order, so that none is starved.
        return max(turn, held, 0.001) + random.uniform(0, min(self.delay, 1) / 20)


def claim_turns(wanted: Sequence[tuple[str, float]]) -> list[Wait | None]:
    """For each host and delay: None if the turn is ours, and nobody gets another for that long."""
    hosts = {host for host, _ in wanted}
    rows = HostTurn.objects.filter(host__in=hosts)
    # Before any row is locked, or two batches could deadlock.
    if missing := sorted(hosts.difference(rows.values_list("host", flat=True))):
        new = [HostTurn(host, _NEVER, _NEVER) for host in missing]
        HostTurn.objects.bulk_create(new, ignore_conflicts=True)
    with transaction.atomic():
        locked = rows.select_for_update().order_by("host")
        found = locked.values_list("host", "next_at", "held_until", Now())
        return _take_turns(wanted, {row[0]: row[1:] for row in found})


def _take_turns(
    wanted: Sequence[tuple[str, float]], turns: dict[str, tuple[datetime, ...]]
) -> list[Wait | None]:
    waits: list[Wait | None] = []
    taken = defaultdict(list)
    for host, delay in wanted:
        if host not in turns:  # It was forgotten as idle just now.
            waits.append(Wait(0, 0))
            continue
        next_at, held_until, now = turns[host]
        span = timedelta(seconds=delay)
        if next_at - now > span + _LONGEST_OTHER_DELAY:
            next_at = held_until = now
            HostTurn.objects.filter(host=host).update(held_until=now)
        if max(next_at, held_until) > now:
            waits.append(Wait((next_at - now).total_seconds(), (held_until - now).total_seconds()))
        else:
            waits.append(None)
            turns[host] = now + span, held_until, now
            taken[span].append(host)
    for span, names in taken.items():
        HostTurn.objects.filter(host__in=names).update(next_at=Now() + span)
    return waits


def _hold(holds: Sequence[tuple[str, float]]) -> list[None]:
    for host, seconds in holds:
        until = Now() + timedelta(seconds=seconds)
        HostTurn.objects.filter(host=host, held_until__lt=until).update(held_until=until)
    return [None] * len(holds)


def forget_idle_hosts() -> None:
    long_ago = timezone.now() - timedelta(days=1)
    HostTurn.objects.filter(next_at__lt=long_ago, held_until__lt=long_ago).delete()
    RobotsCopy.objects.filter(fetched_at__lt=long_ago).delete()


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds to stay away. A date is read against the server's own clock, where it gives that."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        seconds = float(value)
    elif until := _date(value):
        seconds = (until - (_date(headers.get("date", "")) or datetime.now(UTC))).total_seconds()
    else:
        return None
    return min(max(seconds, 0), MAX_RETRY_AFTER)


def _date(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)
