import json
import os
import random
import sqlite3
import sys
from contextlib import closing
from zipfile import ZipFile

import pytest

from aigents_lib.errors import BadInputError, WorkFailedError
from aigents_site import files
from aigents_site.accounts.users import owner
from aigents_site.database import archive
from aigents_site.database.backup import back_up
from aigents_site.database.copy import holds_data
from aigents_site.database.restore import check
from search.models import Finding, PageVersion
from tests.support import stored
from tests.support.belongings import belongings
from tests.support.dumps import dump, dump_of
from tests.support.everything import everything
from tests.support.installation import Installation
from tests.support.servers import query

pytestmark = pytest.mark.django_db(transaction=True)

# Every query still answers, and only a check of the whole store notices.
WRONG_INDEX = (
    "PRAGMA writable_schema = ON; UPDATE sqlite_master "
    "SET sql = replace(sql, '\"series\"', '\"url\"') WHERE name = 'findings_by_series'"
)
DYING_BEFORE_THE_KEY = """
import os, pathlib
from aigents_site.cli import main
replace = pathlib.Path.replace
pathlib.Path.replace = lambda a, b: os._exit(9) if b.name == "secret-key" else replace(a, b)
main()
"""


@pytest.fixture
def backup(user, tmp_path):
    belongings(user, "walrus")
    return back_up(tmp_path / "backup.zip")


def repacked(backup, path, sql="", **manifest):
    with ZipFile(backup) as old, ZipFile(path, "w") as new:
        database = old.extract("aigents.sqlite3", path.parent / "unpacked")
        with closing(sqlite3.connect(database)) as store:
            store.executescript(sql)
        new.writestr("manifest.json", json.dumps(json.loads(old.read("manifest.json")) | manifest))
        new.writestr("secret-key", old.read("secret-key"))
        new.write(database, "aigents.sqlite3")
    return path


@pytest.mark.once
def test_every_row_survives_the_way_through_postgresql_and_back(
    user, large_aigents, database_url, tmp_path, settings
):
    everything(user, "walrus")
    log = stored.stored_site(user, "The log begins.", url="https://log.example/")
    for entry in ("Rain fell.", "A ship came in."):
        stored.store(log, "", "The log begins.", entry)
    assert PageVersion.objects.filter(is_whole=False).exists()
    Finding.objects.filter(pk=user.findings.latest("pk").pk).update(
        vars={"a": "\\u0000 \U0001f600"}, marks=[None]
    )
    highest = user.topics.create(pattern="gone").pk
    user.topics.filter(pk=highest).delete()
    before = dump("walrus")
    assert before["index_page_words", "walrus"]
    assert before["index_finding_words", "walrus"]
    first, second = back_up(tmp_path / "first.zip"), tmp_path / "second.zip"
    assert first.stat().st_mode & 0o777 == 0o600
    large_aigents.env |= {"AIGENTS_SECRET_KEY": "", "AIGENTS_TRACEBACK": ""}
    query(
        database_url,
        "INSERT INTO search_source VALUES (9, 'https://old.example/', '', false, 0, NULL, false)",
    )

    assert "--force" in large_aigents("restore", first).stderr
    (done,) = large_aigents.json("restore", first, "--force")
    large_aigents.json("backup", second)
    small = Installation(tmp_path / "new" / "folder")
    small.json("restore", second)

    assert dump_of(small.folder, "walrus") == before
    assert (small.folder / "secret-key").read_text() == settings.SECRET_KEY
    assert query(database_url, "SELECT nextval('search_topic_id_seq')") == [(highest + 1,)]
    assert query(database_url, "SELECT count(*) FROM index_page_words WHERE words @@ 'walrus'") == [
        (len(before["index_page_words", "walrus"]),)
    ]
    with closing(sqlite3.connect(small.folder / "aigents.sqlite3")) as store:
        sql = "SELECT seq FROM sqlite_sequence WHERE name = 'search_topic'"
        assert store.execute(sql).fetchone() == (highest,)
    with ZipFile(done["replaced"]) as kept:
        assert b"https://old.example/" in kept.read("aigents.sqlite3")


@pytest.mark.once
def test_restore_replaces_a_damaged_store_only_when_told_and_keeps_it(backup, small_aigents):
    store = small_aigents.folder / "aigents.sqlite3"
    store.write_bytes(damaged := b"not a database" * 1000)

    failed = small_aigents("sites", AIGENTS_TRACEBACK="")
    assert (failed.returncode, failed.stderr.split(".")[0]) == (1, "The database is damaged")
    assert small_aigents("restore", backup).returncode == 2
    assert store.read_bytes() == damaged
    small_aigents.json("restore", backup, "--force")

    assert dump_of(small_aigents.folder, "walrus") == dump("walrus")
    (kept,) = small_aigents.folder.glob("backups/*/aigents.sqlite3")
    assert kept.read_bytes() == damaged


@pytest.mark.once
def test_hidden_damage_does_not_replace_the_last_backup(backup, small_aigents):
    with ZipFile(backup) as packed:
        packed.extractall(small_aigents.folder)
    with closing(sqlite3.connect(small_aigents.folder / "aigents.sqlite3")) as store:
        store.executescript(WRONG_INDEX)
    last = backup.read_bytes()

    failed = small_aigents("backup", backup, AIGENTS_TRACEBACK="")
    assert (failed.returncode, failed.stderr.split(".")[0]) == (1, "The database is damaged")
    assert backup.read_bytes() == last
    assert small_aigents.json("restore", backup, "--force")[0]["replaced"].endswith("-damaged")


@pytest.mark.once
def test_an_empty_installation_does_not_replace_the_backup_of_another(tmp_path, settings):
    backup = back_up(tmp_path / "backup.zip")
    last, settings.SECRET_KEY = backup.read_bytes(), "another"
    with pytest.raises(BadInputError, match="AIGENTS_DATA_DIR"):
        back_up(backup)
    assert backup.read_bytes() == last
    assert back_up(back_up(backup.with_name("empty.zip")))


@pytest.mark.once
def test_a_restore_that_dies_midway_is_finished_by_the_next_command(
    backup, small_aigents, settings
):
    dying = Installation(small_aigents.folder)
    dying.command = [sys.executable, "-c", DYING_BEFORE_THE_KEY]
    assert dying("restore", backup).returncode == 9
    assert small_aigents.json("sites", "--user", "ada")
    assert (small_aigents.folder / "secret-key").read_text() == settings.SECRET_KEY


def test_what_root_restores_belongs_to_the_owner_of_the_folder(tmp_path):
    owner_id = os.getuid() or 4321
    os.chown(tmp_path, owner_id, -1)
    (tmp_path / "drafts").mkdir()
    (tmp_path / "drafts" / "store").touch()
    files.put_all_in_place(tmp_path / "drafts", tmp_path)
    assert [(each.name, each.stat().st_uid) for each in tmp_path.iterdir()] == [("store", owner_id)]


def test_a_file_is_refused_unless_it_is_a_whole_backup_that_this_version_knows(backup, tmp_path):
    other, whole, rng = tmp_path / "other.zip", backup.read_bytes(), random.Random(1)
    assert check(backup)

    def refusal(path):
        with pytest.raises(BadInputError) as refused:
            check(path)
        return str(refused.value)

    assert "Cannot read" in refusal(other)
    for content in (b"", b'{"aigents_export": 1}'):
        other.write_bytes(content)
        assert "not an Aigents backup" in refusal(other)
    for at in rng.sample(range(400, len(whole) - 400), 8):
        for content in (whole[:at], whole[:at] + rng.randbytes(4) + whole[at + 4 :]):
            other.write_bytes(content)
            assert "damaged" in refusal(other)
    assert "newer" in refusal(repacked(backup, other, aigents_backup=archive.FORMAT + 1))
    later = "INSERT INTO django_migrations VALUES (NULL, 'search', '9999_later', '2030-01-01')"
    assert "newer" in refusal(repacked(backup, other, later))
    assert "damaged" in refusal(repacked(backup, other, WRONG_INDEX))


@pytest.mark.once
def test_an_older_backup_is_migrated(backup, tmp_path):
    before_sessions = (
        "DROP TABLE django_session; ALTER TABLE accounts_user DROP COLUMN deleted; "
        "DROP TABLE accounts_submission; "
        "DELETE FROM django_migrations WHERE app = 'sessions' OR app = 'accounts' AND name > '0003'"
    )
    new = Installation(tmp_path / "new")
    new.json("restore", repacked(backup, tmp_path / "old.zip", before_sessions))
    assert dump_of(new.folder, "walrus") == dump("walrus")


@pytest.mark.once
def test_a_failed_backup_leaves_the_last_one_and_no_litter(backup, settings, monkeypatch):
    last = backup.read_bytes()

    def run_out_of_room(contents, path):
        path.write_bytes(b"half")
        with open("/dev/full", "wb", buffering=0) as full:  # noqa: PTH123
            full.write(b"more")

    monkeypatch.setattr(archive, "pack", run_out_of_room)
    with pytest.raises(WorkFailedError, match=r"backup\.zip: the disk is full"):
        back_up(backup)
    assert [file.read_bytes() for file in backup.parent.iterdir()] == [last]
    with pytest.raises(WorkFailedError, match="No such file"):
        back_up(backup.parent / "missing" / "backup.zip")
    with pytest.raises(BadInputError, match="part of the store"):
        back_up(settings.DATA_DIR / "aigents.sqlite3")


def test_an_untouched_owner_is_no_data_to_lose():
    first = owner()
    assert not holds_data()
    first.topics.create(pattern="boots")
    assert holds_data()
    first.topics.all().delete()
    first.set_password("chosen")
    first.save()
    assert holds_data()
