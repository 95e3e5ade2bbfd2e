"""The dates that feeds and sitemaps give."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


def read_moment(written: str) -> datetime | None:
    """ISO 8601 or RFC 822, in UTC. A time without a zone is taken as UTC."""
    # The W3C's profile, which sitemaps use, also has a year alone and a year with its month.
    if coarse := re.fullmatch(r"\s*(\d{4})(-\d\d)?\s*", written):
        written = f"{coarse[1]}{coarse[2] or '-01'}-01"
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            moment = parse(written.strip().upper())
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None
