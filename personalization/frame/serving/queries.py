"""The queries of a visit request, in plain SQL because the ORM would double its cost.

Each runs outside any transaction, so that a write holds SQLite's lock as briefly as possible.
"""

import secrets
from datetime import datetime
from typing import Any, NamedTuple

from django.db import connection

from personalization.frame.models import IDLE_LIMIT


class VisitRow(NamedTuple):
    """The columns of a VisitorSession that a request needs."""

    id: int
    token: str
    trail: str
    banners: str
    held_back: bool


class HostVersion(NamedTuple):
    revision: int
    generation_id: int | None


def look_up(key: str, token: str, now: datetime) -> tuple[HostVersion, VisitRow | None] | None:
    """The host's version, and its visit with this token unless that has lapsed."""
    rows, _ = _run(
        "SELECT h.revision, h.generation_id, s.id, s.token, s.trail, s.banners, s.held_back "
        "FROM frame_host h LEFT JOIN frame_visitorsession s "
        # The + keeps SQLite from walking all the host's visits instead of the index of tokens.
        "ON s.token = %s AND +s.host_id = h.id AND s.last_seen_at > %s WHERE h.key = %s",
        token or None,
        now - IDLE_LIMIT,
        key,
    )
    if not rows:
        return None
    revision, generation_id, *session = rows[0]
    return HostVersion(revision, generation_id), VisitRow(*session) if session[0] else None


def start_session(
    host_id: int, path: str, banners: str, now: datetime, *, hold_back: int, held_back: bool
) -> str:
    token = secrets.token_urlsafe(16)
    _run(
        "INSERT INTO frame_visitorsession (host_id, token, trail, banners, banners_clicked, "
        "frames, link_clicks, started_at, last_seen_at, hold_back, held_back) "
        "VALUES (%s, %s, %s, %s, '', 1, 0, %s, %s, %s, %s)",
        *(host_id, token, path, banners, now, now, hold_back, held_back),
    )
    return token


def extend_session(session: VisitRow, trail: str, banners: str, now: datetime) -> bool:
    """Append to it. False, with nothing stored, if another tab has just been given a banner."""
    _, changed = _run(
        "UPDATE frame_visitorsession SET trail = trail || %s, banners = banners || %s, "
        "frames = frames + 1, last_seen_at = %s WHERE id = %s AND (%s OR banners = %s)",
        *(trail, banners, now, session.id, not banners, session.banners),
    )
    return bool(changed)


def exposures_so_far(host_id: int) -> dict[int, int]:
    return dict(_run("SELECT id, shown FROM frame_banner WHERE host_id = %s", host_id)[0])


def claim_exposure(banner_id: int, now: datetime) -> bool:
    _, changed = _run(
        "UPDATE frame_banner SET shown = shown + 1 WHERE id = %s AND exposures > shown + "
        "(SELECT count(*) FROM frame_exposurehold WHERE banner_id = %s AND until > %s) "
        "AND (starts_at IS NULL OR starts_at <= %s) AND (ends_at IS NULL OR ends_at > %s)",
        *(banner_id, banner_id, now, now, now),
    )
    return bool(changed)


def refund_exposure(banner_id: int) -> None:
    _run("UPDATE frame_banner SET shown = shown - 1 WHERE id = %s", banner_id)


def _run(sql: str, *values: Any) -> tuple[list[Any], int]:
    with connection.cursor() as cursor:
        adapt = cursor.db.ops.adapt_datetimefield_value
        cursor.execute(sql, [adapt(v) if isinstance(v, datetime) else v for v in values])
        return cursor.fetchall() if sql.startswith("SELECT") else [], cursor.rowcount
