"""Telling a database that is away, full or busy from a statement that is wrong."""

from django.db import InterfaceError, OperationalError

# PostgreSQL's classes: connection, rolled back (a deadlock), resources, shut down, disk.
_SQLSTATES = ("08", "40", "53", "57", "58")
_SQLITE = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")


def is_outage(error: BaseException) -> bool:
    """Whether the same work may well succeed later."""
    if not isinstance(error, OperationalError):
        return isinstance(error, InterfaceError)
    if name := getattr(error.__cause__, "sqlite_errorname", ""):
        return name.startswith(_SQLITE)
    # No state means that the server never answered.
    return (getattr(error.__cause__, "sqlstate", None) or "08").startswith(_SQLSTATES)
