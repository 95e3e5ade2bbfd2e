"""When a message may go. Digests and quiet hours follow the wall clock of the user's zone."""

from datetime import UTC, datetime, time, timedelta, tzinfo

FIRST_RETRY = timedelta(seconds=10)
LONGEST_RETRY = timedelta(minutes=30)


def next_time(now: datetime, zone: tzinfo, at: time, weekday: int | None = None) -> datetime:
    """The first moment after `now` at which the clock shows `at`, on that weekday if given."""
    today = now.astimezone(zone).date()
    days = (today + timedelta(days=ahead) for ahead in range(8))
    moments = (
        datetime.combine(day, at, zone).astimezone(UTC)
        for day in days
        if weekday in (None, day.weekday())
    )
    return next(moment for moment in moments if moment > now)


def after_quiet(moment: datetime, zone: tzinfo, start: time | None, end: time | None) -> datetime:
    """The moment itself, or the end of the quiet hours that it falls in."""
    if start is None or end is None:
        return moment
    clock = moment.astimezone(zone).time()
    if not (start <= clock < end if start <= end else clock >= start or clock < end):
        return moment
    # When clocks go back the end comes twice, and the first may have passed.
    return min(next_time(moment, zone, end.replace(fold=fold)) for fold in (0, 1))


def retry_delay(failures: int) -> timedelta:
    return min(FIRST_RETRY * (1 << min(failures - 1, 20)), LONGEST_RETRY)
