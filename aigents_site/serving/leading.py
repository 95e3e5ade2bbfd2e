"""Of any number of schedulers one leads, and another takes over when it is gone."""

import fcntl

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, Error, connection, connections

from search.hashing import hash_of

# A leader that has hung, or whose machine has vanished, loses its session after this long.
SILENCE_SECONDS = 120


class FileLead:
    def __init__(self) -> None:
        self._file = (settings.DATA_DIR / "scheduler.lock").open("w")

    def is_ours(self) -> bool:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def close(self) -> None:
        self._file.close()


class DatabaseLead:
    """An advisory lock, on a session of its own since Django replaces its own now and then."""

    def __init__(self) -> None:
        self._session = connections.create_connection(DEFAULT_DB_ALIAS)
        self._held: bool = False

    def is_ours(self) -> bool:
        try:
            with self._session.cursor() as cursor:
                cursor.execute(
                    "SELECT %s OR pg_try_advisory_lock(%s), "
                    "set_config('idle_session_timeout', %s, false)",
                    [self._held, hash_of("aigents", "scheduler"), f"{SILENCE_SECONDS}s"],
                )
                self._held = bool(cursor.fetchone()[0])
        except Error:
            self.close()
            raise
        return self._held

    def close(self) -> None:
        self._held = False
        self._session.close()


def lead() -> FileLead | DatabaseLead:
    return DatabaseLead() if connection.vendor == "postgresql" else FileLead()
