"""Claims on rows, each taken by one conditional UPDATE, so that only one process wins it.

A lease also names its holder, so that a killed process need not be waited for. On PostgreSQL the
name is that of an advisory lock, which lasts as long as the holder's session and which every
machine can see. On SQLite all processes run on one machine, and the name has the process id.
"""

import os
import secrets
import socket
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any, Self
from weakref import WeakKeyDictionary

from django.db import connection, transaction
from django.db.models import Model, Q, QuerySet
from django.utils import timezone

from aigents_lib.hashing import hash_of
from aigents_lib.prepared import update_rows

_SESSION = "session-"
_session_keys: WeakKeyDictionary[object, int] = WeakKeyDictionary()


def has_passed(field: str, now: datetime) -> Q:
    """The time in this field is over, or none is set."""
    return Q(**{field: None}) | Q(**{f"{field}__lte": now})


def claim(rows: QuerySet[Any], field: str, span: timedelta, **changes: object) -> bool:
    """If the time in `field` has come, put it off by `span`. The caller then owns the work,
    which becomes due again if the caller dies."""
    now = timezone.now()
    return bool(rows.filter(**{f"{field}__lte": now}).update(**{field: now + span}, **changes))


@dataclass(frozen=True)
class Lease:
    """A hold on a row that has the fields `holder` and `leased_until`."""

    model: type[Model]
    pk: int
    holder: str
    span: timedelta

    @classmethod
    def claim(cls, rows: QuerySet[Any], pk: int, span: timedelta, **changes: object) -> Self | None:
        """None if that row is not among `rows`, or if a living process holds it."""
        now, name, row = timezone.now(), holder(), rows.filter(pk=pk)
        if not _free(row, now).update(holder=name, leased_until=now + span, **changes):
            return None
        return cls(rows.model, pk, name, span)

    @classmethod
    def claim_all(cls, rows: QuerySet[Any], span: timedelta) -> list[Self]:
        """Those that no living process holds. It passes over any that is being written."""
        now, name, model = timezone.now(), holder(), rows.model
        free = _free(rows, now).select_for_update(skip_locked=True)
        with transaction.atomic():
            pks = list(free.values_list("pk", flat=True))
            model.objects.filter(pk__in=pks).update(holder=name, leased_until=now + span)
        return [cls(model, pk, name, span) for pk in pks]

    @property
    def row(self) -> QuerySet[Any]:
        """Empty once the lease is lost."""
        return self.model._base_manager.filter(pk=self.pk, holder=self.holder)

    def renew(self, **conditions: object) -> bool:
        return self._update(conditions, leased_until=timezone.now() + self.span)

    def release(self, **changes: object) -> None:
        self._update({}, holder="", leased_until=None, **changes)

    def _update(self, conditions: dict[str, object], **changes: object) -> bool:
        held = {"pk": self.pk, "holder": self.holder, **conditions}
        return bool(update_rows(self.model, held, **changes))


def rows_of(leases: Collection[Lease]) -> QuerySet[Any]:
    """The rows that these leases, one or more on one model, still hold."""
    rows = next(iter(leases)).model._base_manager.filter(pk__in=[each.pk for each in leases])
    return rows.filter(holder__in={each.holder for each in leases})


def _free(rows: QuerySet[Any], now: datetime) -> QuerySet[Any]:
    dead = _dead_among(set(rows.exclude(holder="").values_list("holder", flat=True)))
    return rows.filter(has_passed("leased_until", now) | Q(holder__in=dead))


def free_abandoned(rows: QuerySet[Any], **changes: object) -> None:
    """End the leases on these rows whose holders are known to be gone."""
    held = rows.filter(leased_until__gt=timezone.now())
    if dead := _dead_among(set(held.values_list("holder", flat=True))):
        held.filter(holder__in=dead).update(holder="", leased_until=None, **changes)


def holder() -> str:
    """A new name for this process to hold something under."""
    place = _session() if connection.vendor == "postgresql" else _machine()
    return f"{place}:{os.getpid()}:{secrets.token_hex(4)}"


def is_dead(name: str) -> bool:
    return bool(_dead_among([name]))


def _dead_among(names: Collection[str]) -> list[str]:
    """The holders that are known to be gone. The others keep their leases until these expire."""
    if connection.vendor != "postgresql":
        return list(filter(_process_has_ended, names))
    sessions = [name for name in names if name.startswith(_SESSION)]
    alive = _live_sessions() if sessions else set()
    return [name for name in sessions if name.partition(":")[0] not in alive]


def _session() -> str:
    connection.ensure_connection()
    session = connection.connection
    if session not in _session_keys:
        key = secrets.randbits(63)
        # By default the session of a machine that vanished, and its row locks, last two hours.
        session.execute(
            "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; "
            f"SET tcp_keepalives_count = 3; SELECT pg_advisory_lock_shared({key})"
        )
        _session_keys[session] = key
    return f"{_SESSION}{_session_keys[session]:x}"


def _live_sessions() -> set[str]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT classid, objid FROM pg_locks WHERE locktype = 'advisory'")
        return {f"{_SESSION}{high << 32 | low:x}" for high, low in cursor.fetchall()}


def _process_has_ended(name: str) -> bool:
    machine, _, rest = name.partition(":")
    if machine != _machine():
        return False
    import psutil

    try:
        return bool(psutil.Process(int(rest.partition(":")[0])).status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True


@cache
def _machine() -> str:
    namespace = ""
    # Containers may share a host name, and still not see each other's processes.
    with suppress(OSError):
        namespace = str(Path("/proc/self/ns/pid").readlink())
    return f"{hash_of(socket.gethostname(), namespace):x}"
