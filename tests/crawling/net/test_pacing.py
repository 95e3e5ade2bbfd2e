import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connections
from django.utils import timezone

from crawling.net import pacing
from crawling.net.fetcher import fetch_now
from crawling.net.messages import Request
from crawling.net.models import HostTurn
from crawling.net.pacing import retry_after
from tests.support.fetching import failure_of, fetch_all
from tests.support.website import Reply

NOON = "Mon, 03 Mar 2025 12:00:00 GMT"


def busy(wait, status=429):
    return Reply(status=status, headers={"Retry-After": wait})


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        (" 120 ", 120),
        ("Mon, 03 Mar 2025 12:05:00 GMT", 300),
        ("Monday, 03-Mar-25 12:05:00 GMT", 300),
        ("Mon Mar  3 12:05:00 2025", 300),
        ("Mon, 03 Mar 2025 11:00:00 GMT", 0),
        ("9" * 30, 24 * 3600),
        *[(junk, None) for junk in ("", "soon", "-5", "nan")],
    ],
)
def test_retry_after_is_read_in_both_forms_by_the_servers_clock(value, seconds):
    assert retry_after({"retry-after": value, "date": NOON}) == seconds


def test_a_short_retry_after_is_waited_out(website):
    opens_at = []

    def page(*_):
        opens_at.append(time.monotonic() + 1)
        return "open" if time.monotonic() >= opens_at[0] else busy("1", 503)

    website["/"] = page
    assert fetch_now(Request(website.url())).body == b"open"
    assert len(opens_at) == 2


@pytest.mark.parametrize(
    ("wait", "seconds", "tries"), [("0", 0, 3), ("600", 600, 1), ("", None, 1)]
)
def test_a_host_that_stays_busy_is_given_up(website, wait, seconds, tries):
    website["/"] = busy(wait)
    error = failure_of(website.url())
    assert (error.kind, error.status, error.retry_after) == ("busy", 429, seconds)
    assert website.take_paths().count("/") == tries


def test_a_long_retry_after_keeps_other_fetchers_away(website, transactional_db, settings):
    settings.HOST_DELAY = 0.001
    website["/"], website["/hook"] = busy("600"), "ok"
    failure_of(website.url())
    website.take_paths()
    error = failure_of(website.url("/other"))
    assert (error.kind, website.hits) == ("busy", [])
    assert "10 minutes" in str(error)
    assert fetch_now(Request(website.url("/hook"), paced=False)).body == b"ok"


def test_of_many_connections_one_gets_a_hosts_turn(transactional_db):
    start = threading.Barrier(6)

    def claim(_):
        start.wait()
        try:
            return pacing.claim_turns([("a.test", 600)])[0]
        finally:
            connections.close_all()

    with ThreadPoolExecutor(6) as pool:
        waits = list(pool.map(claim, range(6)))
    assert [round(wait.turn, -2) for wait in waits if wait] == [600] * 5
    assert pacing.claim_turns([("b.test", 600)])[0] is None


def test_a_fetcher_waits_for_a_turn_that_another_has_taken(website, transactional_db, settings):
    settings.HOST_DELAY = 0.001
    pacing.claim_turns([("127.0.0.1", 0.4)])
    opens_at = HostTurn.objects.get().next_at
    website["/"] = lambda *_: "in turn" if timezone.now() >= opens_at else "early"
    assert fetch_now(Request(website.url(), obey_robots=False)).body == b"in turn"


def test_crawl_delay_holds_even_without_a_delay_of_our_own(website):
    asked_at = time.monotonic()
    website["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.2"
    website["/"] = lambda *_: str(time.monotonic() - asked_at)
    assert max(float(response.body) for response in fetch_all([website.url()] * 3)) >= 0.6


def test_without_a_delay_sixteen_requests_run_at_once_and_need_no_database(website):
    together = threading.Barrier(16, timeout=20)
    website["/"] = lambda _, handler: str((together.wait(), handler.client_address[1])[1])
    assert len({response.body for response in fetch_all([website.url()] * 48)}) == 16


def test_idle_hosts_are_forgotten(db):
    long_ago = timezone.now() - timedelta(days=2)
    HostTurn.objects.create(host="idle.test", next_at=long_ago, held_until=long_ago)
    pacing.claim_turns([("busy.test", 1)])
    pacing.forget_idle_hosts()
    assert HostTurn.objects.get().host == "busy.test"
