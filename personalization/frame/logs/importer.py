"""Stores a log's visits, each only once however often the log is imported.

Nothing about the client is kept, so a visit is recognised by its start time and its pages.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import IO

from django.db import transaction

from aigents_lib.batches import batches
from aigents_lib.errors import BadInputError
from crawling.net.urlnorm import host_of
from personalization.frame.logs.lines import read_lines
from personalization.frame.logs.tagged import DELAY, SKEW, TagMatcher, TagSession
from personalization.frame.logs.visits import AccessLog, PastVisit, read_log
from personalization.frame.models import Host, VisitorSession

_BATCH = 2000
_LONGEST_SESSION = 6 * 3600


@dataclass(frozen=True)
class Imported:
    log: AccessLog
    added: int

    def record(self) -> dict[str, object]:
        return {
            "lines": self.log.lines,
            "visits": self.added,
            "already_known": len(self.log.visits) - self.added,
            "dropped": dict(self.log.dropped),
        }

    def __str__(self) -> str:
        known = len(self.log.visits) - self.added
        sentences = [
            f"Added {self.added:,} visit{'s' * (self.added != 1)} from {self.log.lines:,} lines.",
            f"Already known: {known:,}." if known else "",
            f"Lines dropped ({self.log.describe_dropped()})." if self.log.dropped.total() else "",
        ]
        return " ".join(filter(None, sentences))


def import_log(host: Host, file: IO[bytes], name: str) -> Imported:
    try:
        log = read_log(read_lines(file), set(map(host_of, host.own_origins)))
    except BadInputError as error:
        raise BadInputError(f"{name}: {error}") from None
    matched: set[int] = set()
    matcher, added = TagMatcher(), 0
    for batch in batches(log.visits, _BATCH):
        if unrecorded := matcher.unrecorded(batch, _tag_sessions(host, batch)):
            added += _store(host, unrecorded, matched)
    return Imported(log, added)


def _tag_sessions(host: Host, visits: Sequence[PastVisit]) -> list[TagSession]:
    first, last = visits[0].start - SKEW - DELAY, max(v.end for v in visits) + SKEW + DELAY
    during = host.visits.exclude(token="").filter(
        started_at__range=(_moment(first - _LONGEST_SESSION), _moment(last)),
        last_seen_at__gte=_moment(first),
    )
    rows = during.order_by("pk").values_list("pk", "started_at", "last_seen_at", "trail")
    return [
        TagSession(pk, int(start.timestamp()), int(end.timestamp()), trail.split())
        for pk, start, end, trail in rows
    ]


@transaction.atomic
def _store(host: Host, visits: Sequence[PastVisit], matched: set[int]) -> int:
    """`matched` holds the stored visits that are already paired with one of this log's."""
    Host.objects.select_for_update(no_key=True).values("pk").get(pk=host.pk)
    span = _moment(visits[0].start), _moment(visits[-1].start)
    stored = defaultdict(list)
    for session in host.visits.filter(started_at__range=span, token="").order_by("pk"):
        stored[int(session.started_at.timestamp()), session.paths[0]].append(session)
    new = []
    for visit in visits:
        trail, end = " ".join(visit.paths), _moment(visit.end)
        twins = [s for s in stored[visit.start, visit.paths[0]] if s.pk not in matched]
        if twin := _same_visit(twins, trail):
            matched.add(twin.pk)
            if len(trail) > len(twin.trail):
                host.visits.filter(pk=twin.pk).update(trail=trail, last_seen_at=end)
        else:
            start = _moment(visit.start)
            new.append(VisitorSession(host=host, trail=trail, started_at=start, last_seen_at=end))
    matched.update(session.pk for session in VisitorSession.objects.bulk_create(new))
    return len(new)


def _same_visit(sessions: list[VisitorSession], trail: str) -> VisitorSession | None:
    """The session whose trail is a prefix of this one, or the reverse, since logs grow."""
    fitting = [
        session
        for session in sessions
        if f"{trail} ".startswith(f"{session.trail} ") or session.trail.startswith(f"{trail} ")
    ]
    return min(fitting, key=lambda session: abs(len(session.trail) - len(trail)), default=None)


def _moment(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
