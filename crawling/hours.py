"""The days and hours in which a site may be checked, written as "Mon-Fri 09:00-17:00; Sat".

They follow the wall clock of the user's time zone. Hours that end before they start run past
midnight, and belong to the day on which they start.
"""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple
from zoneinfo import ZoneInfo

from aigents_lib.errors import BadInputError

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
EVERY_DAY = frozenset(range(7))
DAY = 24 * 60
LONGEST_TEXT = 300
_CLOCK = r"([0-9]{1,2})(?::([0-5][0-9]))?"
_WINDOW = re.compile(rf"([a-z, -]*?) ?(?:{_CLOCK}-{_CLOCK})?")


class Window(NamedTuple):
    days: frozenset[int] = EVERY_DAY  # 0 is Monday
    start: int = 0  # minutes after midnight
    end: int = DAY

    @property
    def length(self) -> timedelta:
        return timedelta(minutes=(self.end - self.start) % DAY or DAY)

    def __str__(self) -> str:
        days = "" if self.days == EVERY_DAY else _spelled_days(self.days)
        clock = "-".join(f"{at // 60:02}:{at % 60:02}" for at in (self.start, self.end))
        return days if (self.start, self.end) == (0, DAY) else f"{days} {clock}".strip()


@lru_cache(maxsize=1024)
def parse_hours(text: str) -> tuple[Window, ...]:
    """No window means any time."""
    if len(text) > LONGEST_TEXT:
        raise BadInputError(f"Hours can have {LONGEST_TEXT} characters.")
    plain = re.sub(r" ?[-–] ?", "-", " ".join(text.lower().split()))
    return tuple(_window(part.strip()) for part in plain.split(";") if part.strip())


def spell_hours(windows: Iterable[Window]) -> str:
    days: dict[tuple[int, int], frozenset[int]] = {}
    for each in windows:
        days[each.start, each.end] = days.get((each.start, each.end), frozenset()) | each.days
    spelled = [str(Window(on, *clock)) for clock, on in days.items()]
    return "; ".join(spelled) if all(spelled) else ""


def next_opening(watchers: Iterable[tuple[str, str]], moment: datetime) -> datetime:
    """The first time from `moment` on that one of them allows. Each is hours and a time zone."""
    openings = []
    for hours, zone in set(watchers):
        if not (windows := parse_hours(hours)):
            return moment
        openings += [_opening(window, ZoneInfo(zone), moment) for window in windows]
    return min(openings, default=moment)


def _opening(window: Window, zone: ZoneInfo, moment: datetime) -> datetime:
    day = moment.astimezone(zone).date() - timedelta(days=1)
    while True:
        if day.weekday() in window.days:
            local = datetime.combine(day, time(*divmod(window.start, 60)), zone)
            start, end = local.astimezone(UTC), (local + window.length).astimezone(UTC)
            # Hours that the clock skips in spring are made up for right after the change.
            if moment < (end if end > start else start + window.length):
                return max(start, moment)
        day += timedelta(days=1)


def _window(text: str) -> Window:
    if not (found := _WINDOW.fullmatch(text)):
        raise BadInputError(f'Hours: "{text[:60]}" is not like "Mon-Fri 09:00-17:00".')
    days = frozenset(day for span in re.findall(r"[^, ]+", found[1]) for day in _days(span))
    if found[2] is None:
        return Window(days or EVERY_DAY)
    start, end = (int(found[at]) * 60 + int(found[at + 1] or 0) for at in (2, 4))
    if start >= DAY or end > DAY:
        raise BadInputError(f'Hours: "{text[:60]}" has a time that no clock shows.')
    return Window(days or EVERY_DAY, start, end or DAY)


def _days(span: str) -> list[int]:
    first, dash, last = span.partition("-")
    start, end = _day(first), _day(last if dash else first)
    return [(start + ahead) % 7 for ahead in range((end - start) % 7 + 1)]


def _day(name: str) -> int:
    for number, day in enumerate(WEEKDAYS):
        if len(name) > 1 and day.lower().startswith(name):
            return number
    raise BadInputError(f'Hours: "{name[:20]}" is no day. Write Mon, Tue and so on.')


def _spelled_days(days: frozenset[int]) -> str:
    runs = (list(run) for chosen, run in groupby(range(7), days.__contains__) if chosen)
    return ",".join("-".join(WEEKDAYS[day][:3] for day in sorted({r[0], r[-1]})) for r in runs)
