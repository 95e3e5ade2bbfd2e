"""Measuring the database and giving space back to the disk, on SQLite and on PostgreSQL."""

import shutil
from collections.abc import Callable
from pathlib import Path
from time import monotonic, sleep

from django.apps import apps
from django.db import OperationalError, connection

from aigents_lib.errors import WorkFailedError
from search.index.postings import rows


class SqliteDisk:
    _PAGES_AT_ONCE = 5000
    # VACUUM keeps writers waiting while it copies the file, and they give up after a minute.
    _LARGEST_REPACKED = 10**9

    @property
    def _file(self) -> Path:
        return Path(connection.settings_dict["NAME"])

    def on_disk(self) -> int:
        """The file and its write-ahead log."""
        return _size_of(self._file) + self.log_size()

    def log_size(self) -> int:
        return _size_of(Path(f"{self._file}-wal"))

    def in_use(self) -> int:
        """The size that the file will have once its free pages are released."""
        return (_pragma("page_count") - _pragma("freelist_count")) * _pragma("page_size")

    def tables(self) -> dict[str, int]:
        """The size of each table with its indexes. Empty if SQLite was built without dbstat."""
        try:
            return dict(
                rows(
                    "SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_master USING (name) "
                    "WHERE aggregate = TRUE GROUP BY tbl_name"
                )
            )
        except OperationalError:
            return {}

    def settle(self, beat: Callable[[], None]) -> None:
        """Deleted rows count as free at once."""

    def repack(self) -> None:
        """Run VACUUM if there is space for it. Nothing else reclaims half-empty pages."""
        size = self.in_use()
        if size <= self._LARGEST_REPACKED and shutil.disk_usage(self._file.parent).free > 3 * size:
            rows("VACUUM")

    def release(self, beat: Callable[[], None]) -> None:
        if _pragma("auto_vacuum") != 2 and _pragma("freelist_count"):
            self.repack()
        for _ in range(0, _pragma("freelist_count"), self._PAGES_AT_ONCE):
            beat()
            # A plain execute would stop after the first page.
            connection.connection.executescript(f"PRAGMA incremental_vacuum({self._PAGES_AT_ONCE})")
        self.checkpoint()

    def checkpoint(self) -> None:
        """Truncate the log. Writers are blocked while it waits for readers, so it waits 3 s."""
        patience = _pragma("busy_timeout")
        rows("PRAGMA busy_timeout = 3000")
        try:
            rows("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            rows(f"PRAGMA busy_timeout = {patience}")


class PostgresqlDisk:
    """Only our tables count: the server's catalogue and its log are not ours to shrink."""

    _PATIENCE = 60

    def __init__(self) -> None:
        self._rewritten_at: dict[str, int] = {}

    def on_disk(self) -> int:
        return sum(self.tables().values())

    in_use = on_disk

    def tables(self) -> dict[str, int]:
        ours = {config.label for config in apps.get_app_configs()} | {"django"}
        sizes = rows(
            "SELECT relname, pg_total_relation_size(oid) FROM pg_class "
            "WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace"
        )
        return {name: size for name, size in sizes if name.partition("_")[0] in ours}

    def settle(self, beat: Callable[[], None]) -> None:
        """A plain VACUUM leaves the files as large as they were, so tables are rewritten."""
        counts = _change_counts()
        changed = [
            name
            for name, size in self.tables().items()
            if size > 2**16 and (not counts or counts[name] != self._rewritten_at.get(name, 0))
        ]
        if changed:
            self._outwait_transactions(beat)
        for name in changed:
            beat()
            _rewrite(name)
            self._rewritten_at[name] = counts.get(name, 0)

    def _outwait_transactions(self, beat: Callable[[], None]) -> None:
        """A rewrite keeps the deleted rows that a transaction or a replica may still read.

        The store would then seem as full as before, however much was forgotten. Rewriting a
        small table shows how far the server has come, whatever holds it back.
        """
        [(now,)] = rows("SELECT pg_current_xact_id()::xid::text")
        deadline = monotonic() + self._PATIENCE
        while True:
            _rewrite("django_migrations")
            if rows(
                "SELECT 1 FROM pg_class WHERE oid = 'django_migrations'::regclass "
                "AND age(relfrozenxid) < age(%s::xid)",
                [now],
            ):
                return
            if monotonic() >= deadline:
                raise WorkFailedError(
                    "PostgreSQL frees no space while an older transaction is open or a replica "
                    "lags. See pg_stat_activity and pg_replication_slots."
                )
            beat()
            sleep(0.5)

    def repack(self) -> None:
        """`settle` has done it."""

    def release(self, beat: Callable[[], None]) -> None:
        """`settle` has done it."""

    def checkpoint(self) -> None:
        """Its log is not counted."""


def disk() -> SqliteDisk | PostgresqlDisk:
    return PostgresqlDisk() if connection.vendor == "postgresql" else SqliteDisk()


def _change_counts() -> dict[str, int]:
    """Rows deleted or updated, by table. Empty if the server counts them late, or not at all."""
    [(is_prompt,)] = rows(
        "SELECT current_setting('track_counts')::bool "
        "AND current_setting('server_version_num')::int >= 150000"
    )
    if not is_prompt:
        return {}
    rows("SELECT pg_stat_force_next_flush()")
    return dict(
        rows(
            "SELECT relname, n_tup_del + n_tup_upd FROM pg_stat_user_tables "
            "WHERE schemaname = current_schema()"
        )
    )


def _rewrite(table: str) -> None:
    rows("SET lock_timeout = '5s'")
    try:
        rows(f"VACUUM FULL {connection.ops.quote_name(table)}")
    except OperationalError as error:
        raise WorkFailedError(f"PostgreSQL could not rewrite {table}: {error}") from None
    finally:
        rows("RESET lock_timeout")


def _pragma(name: str) -> int:
    return int(rows(f"PRAGMA {name}")[0][0])


def _size_of(file: Path) -> int:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0
