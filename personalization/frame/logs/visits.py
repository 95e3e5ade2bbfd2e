"""Cuts a log's page views into visits: one client, until it has been idle for 30 minutes."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from aigents_lib.errors import BadInputError
from crawling.net.urlnorm import host_of
from personalization.frame.bots import is_robot
from personalization.frame.logs.lines import LogLine, advice_for, parse_line
from personalization.frame.paths import clean_path

IDLE_SECONDS = 30 * 60
MAX_VIEWS = 5_000_000
# No person reads this many pages without a break.
MAX_PAGES = 500
_LINES_TO_TRY = 1000
_ROBOTS_FILE = "/robots.txt"
_ASSET = re.compile(
    r"[^?]*(?:\.(?:css|m?js|map|json|xml|rss|atom|webmanifest|wasm|png|jpe?g|gif|svgz?|ico|webp"
    r"|avif|bmp|tiff?|woff2?|[ot]tf|eot|mp[34]|m4[av]|m3u8|web[am]|og[gv]|wav|mov|avi|swf|zip"
    r"|t?gz|bz2|xz|7z|rar|tar|exe|msi|dmg|iso|deb|rpm|apk)|/(?:feed|rss|atom)/?)(?:\?.*)?"
    r"|/\.well-known/.*|/(?:ads|humans)\.txt",
    re.IGNORECASE,
)

View = tuple[int, str]


class PastVisit(NamedTuple):
    start: int
    end: int
    paths: tuple[str, ...]
    times: tuple[int, ...]  # when each was first asked for


@dataclass
class AccessLog:
    visits: list[PastVisit] = field(default_factory=list)
    lines: int = 0
    dropped: Counter[str] = field(default_factory=Counter)  # lines, by the reason
    first_unreadable: str = ""
    advice: str = ""

    def describe_dropped(self) -> str:
        return ", ".join(f"{why}: {lines:,}" for why, lines in self.dropped.most_common())


def read_log(lines: Iterable[str], names: Collection[str]) -> AccessLog:
    """`names` are the host's own, for a log that several sites share."""
    log = AccessLog()
    views: defaultdict[tuple[str, str], list[View]] = defaultdict(list)
    kept = 0
    for hit in _hits(lines, log):
        path = _path(hit.target)
        if why := _why_dropped(hit, path, names):
            log.dropped[why] += 1
            continue
        views[hit.client, sys.intern(hit.agent)].append((hit.time, path))
        if (kept := kept + 1) > MAX_VIEWS:
            raise BadInputError(f"It holds more than {MAX_VIEWS:,} page views. Split it.")
    for visit in (visit for of_client in views.values() for visit in _cut(of_client)):
        firsts = (next(reloads) for _, reloads in groupby(visit, lambda view: view[1]))
        times, paths = zip(*firsts, strict=True)
        if _ROBOTS_FILE in paths or len(paths) > MAX_PAGES:
            log.dropped["robots"] += len(visit)
        else:
            log.visits.append(PastVisit(visit[0][0], visit[-1][0], paths, times))
    log.visits.sort()
    if not log.visits:
        raise BadInputError(f"It holds no visit to a page. Dropped: {log.describe_dropped()}.")
    return log


def _hits(lines: Iterable[str], log: AccessLog) -> Iterator[LogLine]:
    for number, line in enumerate(lines, 1):
        if not line or line.startswith("#"):
            continue
        log.lines += 1
        if hit := parse_line(line):
            yield hit
            continue
        log.dropped["unreadable"] += 1
        if not log.first_unreadable:
            shown = "".join(letter if letter.isprintable() else "?" for letter in line[:100])
            log.first_unreadable = f"line {number}: {shown}"
            log.advice = advice_for(line)
        if log.dropped["unreadable"] == log.lines == _LINES_TO_TRY:
            break
    if not log.lines:
        raise BadInputError("It is empty.")
    if log.dropped["unreadable"] == log.lines:
        why = f"It is not in the Common or Combined Log Format. {log.advice}".strip()
        raise BadInputError(f"{why} See {log.first_unreadable}")


@lru_cache(maxsize=1 << 15)
def _path(target: str) -> str:
    return sys.intern(clean_path(target) or "")


def _why_dropped(hit: LogLine, path: str, names: Collection[str]) -> str:
    site = hit.virtual_host if hit.target.startswith("/") else host_of(hit.target)
    if site and site not in names:
        return "other sites"
    if is_robot(hit.agent):
        return "robots"
    if path == _ROBOTS_FILE:
        return ""  # kept whatever its status: it marks the whole visit as a robot's
    if hit.status >= 400:
        return "errors"
    if hit.status not in (200, 203, 304) or hit.method != "GET" or not path:
        return "not page views"
    return "assets" if _ASSET.fullmatch(path) else ""


def _cut(views: list[View]) -> Iterator[list[View]]:
    # By time alone: views within one second stay in the log's order.
    views.sort(key=lambda view: view[0])
    start = 0
    for at in range(1, len(views) + 1):
        if at == len(views) or views[at][0] - views[at - 1][0] >= IDLE_SECONDS:
            yield views[start:at]
            start = at
