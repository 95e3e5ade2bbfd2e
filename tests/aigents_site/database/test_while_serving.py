import json
import resource
import sqlite3
from contextlib import closing, contextmanager, suppress
from urllib.error import HTTPError
from urllib.request import Request

import psutil
import pytest

from benchmarks.harness import damage_in
from benchmarks.kills import survive
from tests.support.serving import eventually, fetch

pytestmark = pytest.mark.once


@contextmanager
def no_room(server):
    """Every write to SQLite's log then fails in the kernel, as it does on a full disk."""

    def limit(size):
        for _ in range(2):  # Again, for a process that was forked meanwhile.
            for process in (server.process, *server.process.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit(4000)
    yield
    limit(resource.RLIM_INFINITY)


def test_a_server_is_backed_up_outlasts_a_full_disk_and_is_restored(
    aigents, start, website, tmp_path
):
    website["/"] = "<p>The oven costs $10 today.</p>"
    token, backup = aigents("token").stdout.strip(), tmp_path / "backup.zip"
    server = start("serve", "--port", "0", AIGENTS_RATE_LIMITS="off")

    def call(route, **body):
        headers = {"Authorization": f"Token {token}", "Content-Type": "application/json"}
        data = json.dumps(body).encode() if body else None
        with fetch(Request(f"{server.url}/api/v1/{route}/", data, headers)) as answer:
            return json.load(answer)

    def prices():
        return sorted(finding["vars"]["money"] for finding in call("findings")["results"])

    call("topics", pattern="costs $money")
    call("sites", url=website.url(), min_interval=1, max_interval=1)
    eventually(lambda: prices() == ["$10"])
    aigents.json("backup", backup)

    with no_room(server):
        website["/"] = "<p>The oven costs $12 today.</p>"
        with pytest.raises(HTTPError) as refused:
            call("topics", pattern="boots")
        assert refused.value.code == 507
        assert "the disk is full" in json.load(refused.value)["detail"]
        assert prices() == ["$10"]
        server.wait_for(r"(ERROR|WARNING) (?!django).*Writing failed: the disk is full")
    with closing(sqlite3.connect(aigents.folder / "aigents.sqlite3", timeout=60)) as store, store:
        # A crawl that could not give up its lease would be waited for, for a minute and a half.
        store.execute("UPDATE crawling_schedule SET leased_until = NULL")
    eventually(lambda: prices() == ["$10", "$12"])
    assert "Traceback" not in server.output

    website["/"] = "<p>The oven costs $10 today.</p>"
    (done,) = aigents.json("restore", backup, "--force")
    assert prices() == ["$10"]
    assert done["replaced"].startswith(str(aigents.folder / "backups"))
    assert damage_in(aigents.folder / "aigents.sqlite3") == []


def test_kills_lose_and_duplicate_nothing(tmp_path):
    plan = [("crawling", "job"), ("updating", "job"), ("alerting", "all")]
    counts, faults, _ = survive(tmp_path, plan, seed=1, sites=2)
    assert (counts["Kills"], {name for name, count in faults.items() if count}) == (3, set())
