import fcntl
import resource
import sqlite3
import subprocess
import threading
from contextlib import closing
from zipfile import ZipFile

import pytest
from django.db import connection

from aigents_lib.errors import WorkFailedError
from aigents_site import datadir
from aigents_site.database import locks, upgrade
from tests.support.servers import query

OLDER = """
    DROP TABLE django_session;
    DROP TABLE accounts_submission;
    ALTER TABLE accounts_user DROP COLUMN deleted;
    DELETE FROM django_migrations WHERE app = 'sessions' OR app = 'accounts' AND name > '0003';
    INSERT INTO search_source (url, title, private, revision, deleted)
    VALUES ('a.example', '', false, 0, false)
"""
NEWER = "INSERT INTO django_migrations (app, name, applied) VALUES ('search', '9999', '2030-01-01')"


def run_sql(installation, sql):
    if url := installation.env["DATABASE_URL"]:
        query(url, sql)
    else:
        with closing(sqlite3.connect(installation.folder / "aigents.sqlite3")) as store:
            store.executescript(sql)


def with_room_for(size, installation, *args):
    return subprocess.run(
        [*installation.command, *args],
        env=installation.env | {"AIGENTS_TRACEBACK": ""},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.once
def test_a_store_opens_for_reading_with_no_room_at_all(small_aigents):
    small_aigents("token")
    writing, reading = (with_room_for(0, small_aigents, name) for name in ("token", "export"))
    assert (writing.returncode, writing.stdout, writing.stderr.count("\n")) == (1, "", 1)
    assert "the disk is full" in writing.stderr
    assert (reading.returncode, reading.stderr) == (0, "")


@pytest.mark.once
def test_sqlite_is_migrated_only_once_it_is_backed_up(small_aigents):
    aigents, backups = small_aigents, small_aigents.folder / "backups"
    run_sql(aigents, OLDER)
    backups.mkdir()
    for year in range(2001, 2005):
        (backups / f"before-upgrade-{year}0101-000000-{year}.zip").touch()

    without_room = with_room_for(100_000, aigents, "sites")
    assert without_room.returncode == 1
    assert "the disk is full" in without_room.stderr
    upgraded = aigents("sites")

    *earlier, kept = sorted(backups.iterdir())
    assert (upgraded.returncode, str(kept) in upgraded.stderr) == (0, True)
    assert [each.name[15:19] for each in earlier] == ["2003", "2004"]
    with ZipFile(kept) as backup:
        stored = backup.read("aigents.sqlite3")
    assert (b"a.example" in stored, b"django_session" in stored) == (True, False)
    run_sql(aigents, "SELECT * FROM django_session")


def test_a_newer_store_is_refused(aigents):
    run_sql(aigents, NEWER)
    refused = aigents("sites")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "newer Aigents" in refused.stderr


def test_a_store_in_use_is_not_changed_under_its_user(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "PATIENCE", 0)
    with (tmp_path / "store.lock").open("w") as other:
        fcntl.flock(other, fcntl.LOCK_SH)
        with pytest.raises(WorkFailedError, match="Another Aigents process"), locks.alone(tmp_path):
            pass
        fcntl.flock(other, fcntl.LOCK_UN)
        with locks.alone(tmp_path), pytest.raises(BlockingIOError):
            fcntl.flock(other, fcntl.LOCK_SH | fcntl.LOCK_NB)


@pytest.mark.postgres_only("SQLite is on one machine")
@pytest.mark.django_db(transaction=True)
def test_machines_migrate_one_at_a_time(monkeypatch):
    events, waiting = [], threading.Event()
    monkeypatch.setattr(upgrade.time, "sleep", lambda seconds: waiting.set())

    def second_machine():
        with upgrade.one_machine_at_a_time():
            events.append("second")
        waiting.set()
        connection.close()

    with upgrade.one_machine_at_a_time():
        (thread := threading.Thread(target=second_machine)).start()
        waiting.wait()
        events.append("first")
    thread.join()
    assert events == ["first", "second"]


def test_a_data_folder_that_cannot_be_used_is_named(tmp_path):
    (tmp_path / "secret-key").touch()
    with pytest.raises(WorkFailedError, match="secret-key is empty"):
        datadir.secret_key(tmp_path)
    with pytest.raises(WorkFailedError, match="cannot be used: Not a directory"):
        datadir.secret_key(tmp_path / "secret-key" / "data")
