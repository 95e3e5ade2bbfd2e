"""The dates that feeds and sitemaps give."""

from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


def read_moment(written: str) -> datetime | None:
    """ISO 8601 or RFC 822, in UTC. A time without a zone is taken as UTC."""
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            moment = parse(written.strip().upper())
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None
