"""A web server, two schedulers and two workers that share nothing but PostgreSQL and Redis."""

import itertools
import threading
import time
from urllib.parse import urlsplit

import pytest
from redis import Redis

from tests.support.machines import Api, Machines
from tests.support.servers import shared_redis
from tests.support.serving import eventually
from tests.support.watching import links
from tests.support.website import html

pytestmark = pytest.mark.once

DELAY = 0.1
WORKER = ("worker", "--crawlers", 1, "--fixed", "--queues", "crawl")
# Less than a lease, and less than the wait for a message that may only be slow.
PROMPTLY = 80
hosts = (f"127.0.1.{number}" for number in itertools.count(1))


@pytest.fixture(scope="module")
def machines(tmp_path_factory, postgres, migrated_database):
    urls = postgres.new_url(like=migrated_database), shared_redis().new_url()
    machines = Machines(tmp_path_factory.mktemp("machines"), *urls, AIGENTS_HOST_DELAY=str(DELAY))
    try:
        web = machines.start("web", "--port", 0)
        machines.start("scheduler")
        machines.start("scheduler")
        machines.workers = [machines.start(*WORKER), machines.start(*WORKER)]
        token = machines.new()("token").stdout.strip()
        machines.api = Api(web.url, token)
        machines.api("topics/", {"pattern": "kettle $number costs $money"})
        yield machines
    finally:
        machines.close()
        print(machines.output)


class Shops:
    """Four sites of six pages. The fourth page of each is held back until `gate` is set."""

    FACTS = sorted((f"/{n or ''}", f"Our kettle {n} costs ${n + 10} today.") for n in range(6))

    def __init__(self, machines, make_website):
        self.machines, self.gate, self.held = machines, threading.Event(), []
        self.websites = [make_website(next(hosts)) for _ in range(4)]
        for website in self.websites:
            for number, (path, fact) in enumerate(self.FACTS):
                website[path] = html(f"<p>{fact}" + links(f"/{(number + 1) % 6 or ''}"))
            website["/3"] = self._holding(website["/3"])
        self.ids = [machines.api("sites/", {"url": site.url()})["id"] for site in self.websites]

    def _holding(self, page):
        return lambda hit, handler: (self.held.append(hit), self.gate.wait(), page)[-1]

    def reach_the_middle(self):
        """Both workers have stored half a site, and a message for the other two waits in Redis."""
        eventually(lambda: len(self.held) == 2 and sum(map(len, self.findings())) == 6)
        with Redis.from_url(self.machines.redis_url) as redis:
            eventually(lambda: redis.llen("crawl") == 1)

    def findings(self):
        sql = "SELECT url, text FROM search_finding WHERE subscription_id = %s"
        found = [self.machines.query(sql, [site]) for site in self.ids]
        return [sorted((urlsplit(url).path, text) for url, text in rows) for rows in found]

    def assert_end_as_in_a_calm_run(self):
        self.gate.set()
        sql = (
            "SELECT error FROM crawling_crawl JOIN search_subscription s USING (source_id) "
            "WHERE s.id = ANY(%s) AND finished_at IS NOT NULL"
        )
        eventually(lambda: len(self.machines.query(sql, [self.ids])) >= 4, PROMPTLY)
        assert self.machines.query(sql, [self.ids]) == [("",)] * 4
        assert self.findings() == [self.FACTS] * 4
        assert [self.machines.api(f"sites/{site}/")["status"] for site in self.ids] == ["ok"] * 4


@pytest.fixture
def shops(machines, make_website):
    shops = Shops(machines, make_website)
    try:
        shops.reach_the_middle()
        yield shops
    finally:
        shops.gate.set()


def test_calm_run_fetches_no_page_twice(shops):
    shops.assert_end_as_in_a_calm_run()
    for website in shops.websites:
        paths = website.take_paths()
        assert len(paths) == len(set(paths))


def test_killed_worker_is_relieved_by_another(machines, shops):
    machines.kill(machines.workers.pop())
    try:
        shops.assert_end_as_in_a_calm_run()
    finally:
        machines.workers.append(machines.start(*WORKER))


def test_redis_that_restarts_empty_loses_no_crawl(machines, shops):
    shared_redis().stop()
    shared_redis().start()
    shops.assert_end_as_in_a_calm_run()


def test_crash_of_postgresql_loses_no_finding_and_fails_no_site(machines, shops, postgres):
    postgres.stop()
    try:
        for worker in machines.workers:
            worker.wait_for("crawls wait for the database")
    finally:
        postgres.start()
    shops.assert_end_as_in_a_calm_run()


def test_delay_for_a_host_holds_across_workers(machines, make_website):
    host, both_started, times = next(hosts), threading.Barrier(2), []
    paths = [f"/{number}" for number in range(10)]

    def start_page(hit, handler):
        both_started.wait(PROMPTLY)
        times.append(time.monotonic())
        return html(links(*paths))

    for website in (make_website(host), make_website(host)):
        website["/"] = start_page
        for path in paths:
            website[path] = lambda hit, handler: times.append(time.monotonic()) or html("<p>Hello.")
        machines.api("sites/", {"url": website.url()})
    eventually(lambda: len(times) == 22)
    # With a pace of its own, each worker would need half as long.
    assert max(times) - min(times) >= 19 * DELAY
