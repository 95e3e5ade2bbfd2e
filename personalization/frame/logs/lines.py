"""One line of the Common or Combined Log Format, with the additions that servers make to them."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from search.text.folding import fold
from search.text.months import MONTHS

_QUOTED = r'"((?:[^"\\]++|\\.)*+)"'
_LINE = re.compile(
    rf'([^"]*?)\[(\d[^\[\]"]{{9,40}})\]\s+(?:[^\s"]++\s+)?{_QUOTED}\s+(\d{{3}})(?!\S)'
    rf'(?:\s+[^\s"]++)?(?:\s+{_QUOTED}\s+{_QUOTED}(?:\s+{_QUOTED})?)?'
)
_REQUEST = re.compile(r"([A-Za-z]+) (.+?)(?: HTTP/[\d.]+)?", re.IGNORECASE)
_TIME = re.compile(
    r"(\d\d?)[/ -]([^\W\d]{3,})\.?[/ -](\d{4})[: ](\d\d?):(\d\d):(\d\d)(?:[.,]\d+)?"
    r"\s*(?:([+-])(\d\d):?(\d\d)|Z|UTC|GMT)?"
)
_NUMERIC_DATE = re.compile(r"\[(\d\d?[/.-]\d\d?[/.-]\d{2,4})\b")
_VIRTUAL_HOST = re.compile(r"((?:[a-z0-9-]+\.)+[a-z]{2,})(?::\d+)?", re.IGNORECASE)
_ADDRESSES = re.compile(r"[0-9a-fA-F]*[.:][0-9a-fA-F.:, ]+")
_ESCAPED_BYTE = re.compile(r"\\x([0-9a-fA-F]{2})")


class Hit(NamedTuple):
    client: str
    agent: str
    time: int  # seconds since 1970
    method: str
    target: str
    status: int
    virtual_host: str


def parse_line(line: str) -> Hit | None:
    if line.startswith('"'):  # a spreadsheet has saved the whole line as one cell
        line = line.rstrip(",;")[1:-1].replace('""', '"')
    found = _LINE.match(line)
    if not found:
        return None
    before, stamp, request, status, _, agent, forwarded = found.groups("")
    fields, time = before.split(), _seconds(stamp)
    if not fields or time is None:
        return None
    # The client stands before the ident and the user, whose name may have spaces in it.
    at = max(0, fields.index("-") - 1 if "-" in fields else len(fields) - 3)
    client = forwarded if _ADDRESSES.fullmatch(forwarded) else fields[at]
    host = _VIRTUAL_HOST.fullmatch(fields[at - 1]) if at else None
    asked = _REQUEST.fullmatch(request)
    method, target = asked.groups() if asked else ("", "")
    return Hit(
        client=client.partition(",")[0],
        agent=agent,
        time=time,
        method=method.upper(),
        target=_ESCAPED_BYTE.sub(r"%\1", target).replace('\\"', '"'),
        status=int(status),
        virtual_host=host[1].lower() if host else "",
    )


def advice_for(line: str) -> str:
    """What is wrong with a line that cannot be read, where that is plain."""
    if date := _NUMERIC_DATE.search(line):
        return f"In {date[1]}, day and month cannot be told apart: write the month's name."
    if line.startswith("{"):
        return "It is JSON: have the server write the combined format."
    if re.match(r"\d{4}-\d\d-\d\d\s\d\d:\d\d:\d\d\s", line) and '"' not in line:
        return "It looks like the W3C format of IIS: have the server write the NCSA format."
    return ""


@lru_cache(maxsize=256)
def _seconds(stamp: str) -> int | None:
    """A time without a zone is taken as UTC."""
    try:
        if found := _TIME.fullmatch(stamp):
            day, month, year, hour, minute, second, sign, hours, minutes = found.groups("0")
            date = int(year), MONTHS[fold(month)], int(day)
            ahead = timedelta(hours=int(hours), minutes=int(minutes)) * (-1 if sign == "-" else 1)
            moment = datetime(*date, int(hour), int(minute), int(second), tzinfo=UTC) - ahead
        else:
            moment = datetime.fromisoformat(stamp)
        moment = moment.replace(tzinfo=moment.tzinfo or UTC)
        return int(moment.timestamp()) if 1980 < moment.year < 3000 else None
    except (KeyError, ValueError, OverflowError):
        return None
