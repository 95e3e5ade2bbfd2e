import os
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import psutil
import pytest

from tests.support.documents import pdf
from tests.support.serving import eventually, is_alive
from tests.support.website import Reply, html

pytestmark = pytest.mark.once


def rows(aigents, sql):
    with closing(sqlite3.connect(aigents.folder / "aigents.sqlite3", timeout=60)) as database:
        return database.execute(sql).fetchall()


class Errands:
    """Jobs sent to /slow run until `gate` is set."""

    def __init__(self, aigents, start, website):
        aigents.command = [sys.executable, "-m", "tests.support.errands"]
        self.aigents, self.worker, self.website = aigents, start, website
        self.gate = threading.Event()
        website["/slow"] = lambda hit, handler: self.gate.wait() and "done"
        website["/quick"] = "done"

    def send(self, *jobs):
        pairs = [part for queue, path in jobs for part in (queue, self.website.url(path))]
        result = self.aigents(*pairs)
        assert result.returncode == 0, result.stderr

    def pids(self, path):
        return [int(hit.params["pid"]) for hit in self.website.hits if hit.path.startswith(path)]

    def wait_for(self, path, count):
        eventually(lambda: len(self.pids(path)) >= count)

    def rows(self, sql):
        return rows(self.aigents, sql)

    def messages(self):
        return list((self.aigents.folder / "queue").iterdir())


@pytest.fixture
def errands(aigents, start, website):
    errands = Errands(aigents, start, website)
    yield errands
    errands.gate.set()


@pytest.mark.parametrize("broker", ["files", "redis"])
def test_crawls_run_side_by_side_and_never_hold_up_other_jobs(errands, broker, request):
    if broker == "redis":
        errands.aigents.env["REDIS_URL"] = request.getfixturevalue("redis_url")
    worker = errands.worker()
    errands.send(*[("crawl", "/slow")] * 10)
    errands.wait_for("/slow", 2)
    errands.send(*[("deliver", "/quick"), ("fetch", "/quick")] * 15)
    errands.wait_for("/quick", 30)
    assert len(errands.pids("/slow")) == 2
    errands.gate.set()
    errands.wait_for("/slow", 10)
    assert worker.stop() == 0
    assert (len(errands.pids("/slow")), len(errands.pids("/quick"))) == (10, 30)
    assert (errands.aigents.folder / "queue").exists() == (broker == "files")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_job_of_a_worker_that_is_stopped_runs_again(errands, number):
    worker = errands.worker()
    errands.send(("crawl", "/slow"))
    errands.wait_for("/slow", 1)
    pool_process = psutil.Process(errands.pids("/slow")[0])
    worker.process.send_signal(number)
    worker.process.wait(60)
    eventually(lambda: not is_alive(pool_process))
    assert "Traceback" not in worker.output
    assert "exited with" not in worker.output
    errands.gate.set()
    errands.worker()
    errands.wait_for("/slow", 2)
    eventually(lambda: not errands.messages())


def test_two_workers_never_take_the_same_message(errands):
    errands.worker()
    errands.worker()
    errands.send(*[("crawl", f"/slow/{n}") for n in range(40)])
    eventually(lambda: not errands.messages())
    paths = [hit.path.partition("?")[0] for hit in errands.website.hits]
    assert sorted(paths) == sorted(f"/slow/{n}" for n in range(40))


def test_pool_outlives_failing_jobs_and_killed_processes(errands):
    worker = errands.worker()
    errands.send(("crawl", "/slow"), ("deliver", "/missing"), ("deliver", "/quick"))
    errands.wait_for("/slow", 1)
    eventually(lambda: len(errands.messages()) == 1)
    worker.wait_for("deliver.*raised unexpected")
    for busy_or_idle in worker.process.children():
        busy_or_idle.kill()
    errands.send(*[("deliver", "/quick")] * 5)
    errands.wait_for("/quick", 6)


def test_pool_grows_to_the_prediction_and_shrinks_around_one_that_runs(errands):
    last = threading.Event()
    errands.website["/last"] = lambda hit, handler: last.wait() and "done"
    worker = errands.worker(COOL_DOWN="0.2", ENGINES="20")
    try:
        # The model gives 12 workers for 20 documents.
        errands.send(("crawl", "/last"), *[("crawl", "/slow")] * 19)
        errands.wait_for("/slow", 11)
        peaks = "SELECT max(predicted), max(target), max(running) FROM scaling_minute"
        eventually(lambda: errands.rows(peaks) == [(12, 12, 12)])
        assert len(errands.pids("/slow")) == 11
        errands.gate.set()
        errands.wait_for("/slow", 19)
        # Beside it is the planner.
        eventually(lambda: len(worker.process.children()) == 2)
        assert errands.pids("/last")[0] in [each.pid for each in worker.process.children()]
    finally:
        last.set()
    eventually(lambda: not worker.process.children())
    assert (worker.stop(), len(errands.website.hits), worker.output) == (0, 20, "")
    assert errands.rows("SELECT * FROM scaling_node") == []


@pytest.mark.parametrize(
    ("queue", "shared"), [("deliver", "aigents_site.urls"), ("learn", "sklearn")]
)
def test_only_a_busy_worker_loads_heavy_modules_for_its_processes_to_share(errands, queue, shared):
    errands.worker(ENGINES="4")
    errands.send((queue, "/quick"))
    errands.wait_for("/quick", 1)
    errands.send(*[("crawl", "/slow")] * 4)
    errands.wait_for("/slow", 4)
    errands.send((queue, "/quick"))
    errands.wait_for("/quick", 2)
    quick = [hit for hit in errands.website.hits if hit.path.startswith("/quick")]
    assert [hit.params.get("loaded", "") for hit in quick] == ["", shared]


def test_machine_without_memory_refuses_more_workers_but_starves_no_queue(errands):
    errands.worker(PROCESS_BYTES="1e18", ENGINES="8")
    errands.send(*[("crawl", "/slow")] * 4, ("deliver", "/missing"))
    refusal = 'SELECT "limit" FROM scaling_minute WHERE refused'
    assert eventually(lambda: errands.rows(refusal))[0] == ("memory",)
    eventually(lambda: errands.rows("SELECT * FROM scaling_tally WHERE failed_jobs = 1"))
    # The process that the delivery left idle may be put to use, and no other is forked.
    assert 1 <= len(errands.pids("/slow")) <= 2
    errands.gate.set()
    errands.wait_for("/slow", 4)


def test_heavy_document_waits_for_a_worker_of_the_translate_queue(aigents, start, website):
    website["/"] = html('<p>Our leaflet: <a href="/prices.pdf">prices</a></p>')
    website["/prices.pdf"] = Reply(pdf(["The price is $39."]), content_type="application/pdf")
    script = f"""
from aigents_site.accounts.users import owner
from crawling.sites import add_site
from search.topics import watch_for
watch_for(owner(), add_site(owner(), "{website.url()}", all_news=False), "price $money")
"""
    assert aigents("shell", "--no-imports", "-c", script).returncode == 0
    start("scheduler")
    start("worker", "--queues=crawl", "--crawlers=1", "--fixed")
    eventually(lambda: rows(aigents, "SELECT * FROM crawling_schedule WHERE checked_at"))
    assert rows(aigents, "SELECT url FROM leads_parcel") == [(website.url("/prices.pdf"),)]
    assert rows(aigents, "SELECT * FROM search_finding") == []
    start("worker", "--queues=translate")
    assert "$39" in str(eventually(lambda: rows(aigents, "SELECT * FROM search_finding")))
    fetched = "SELECT documents FROM scaling_tally WHERE queue = 'crawl'"
    assert eventually(lambda: rows(aigents, fetched)) == [(len(website.hits),)]


def test_one_engine_carries_the_sites_and_reports_while_it_runs(aigents, start, website):
    gate = threading.Event()
    website["/slow/"] = lambda hit, handler: gate.wait() and html("<p>At last.</p>")
    for number in range(5):
        website[f"/{number}/"] = html(f"<p>Shop {number}.</p>")
    script = f"""
from aigents_site.accounts.users import owner
from crawling.sites import add_site
for path in ["slow", *range(5)]:
    add_site(owner(), f"{website.url()}{{path}}/")
"""
    assert aigents("shell", "--no-imports", "-c", script).returncode == 0
    start("scheduler")
    start("worker", "--queues=crawl")
    tally = "SELECT jobs, failed_jobs, documents >= 5, cpu_seconds > 0 FROM scaling_tally"
    try:
        eventually(lambda: rows(aigents, tally) == [(5, 0, True, True)])
    finally:
        gate.set()
    eventually(lambda: rows(aigents, tally) == [(6, 0, True, True)])
    assert rows(aigents, "SELECT max(running) FROM scaling_minute") == [(1,)]


def test_pool_is_empty_again_once_the_work_is_done(errands):
    worker = errands.worker(COOL_DOWN="0.2")
    for done in (6, 12):
        errands.send(*[("deliver", "/quick")] * 6)
        errands.wait_for("/quick", done)
        eventually(lambda: not worker.process.children())
    eventually(lambda: errands.rows("SELECT running FROM scaling_node") == [(0,)])
    assert worker.output == ""


def test_damaged_messages_and_abandoned_drafts_are_cleared(errands):
    errands.send(("deliver", "/quick"))
    folder = errands.aigents.folder / "queue"
    for number, text in enumerate(["", '{"body": "cut o', "[]", "{}"]):
        (folder / f"0_{number}.deliver.msg").write_text(text)
    for name in ("old.draft", "fresh.draft"):
        (folder / name).write_text('{"bo')
    os.utime(folder / "old.draft", (0, 0))
    errands.worker()
    eventually(lambda: errands.messages() == [folder / "fresh.draft"])
    assert len(errands.pids("/quick")) == 1


@pytest.mark.parametrize("broker", ["files", "redis"])
def test_message_for_a_job_that_was_renamed_is_dropped(errands, broker, request):
    if broker == "redis":
        errands.aigents.env["REDIS_URL"] = request.getfixturevalue("redis_url")
    script = "from aigents_site.celery import app; app.send_task('old.tasks.send', [1])"
    shell = [sys.executable, "-m", "aigents_site", "shell", "--no-imports", "-c", script]
    subprocess.run(shell, env=errands.aigents.env, check=True)
    errands.send(("deliver", "/quick"))
    worker = errands.worker()
    errands.wait_for("/quick", 1)
    worker.wait_for("unregistered task")
    if broker == "files":
        eventually(lambda: not errands.messages())
    assert worker.stop() == 0
