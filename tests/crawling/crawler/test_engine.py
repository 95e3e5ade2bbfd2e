import os
import signal
import threading
import time
from datetime import timedelta
from types import SimpleNamespace

import psutil
import pytest
from django.utils import timezone

from aigents_site.progress import FindingPrinter, crawl_and_report
from crawling.crawler import engine, runner, slices
from crawling.crawler.runner import crawl_all_now, run_due
from crawling.download import translator_pool
from crawling.models import Crawl, Schedule
from crawling.signals import crawl_finished
from crawling.sites import add_site, remove_site
from crawling.translators import registry
from search.models import Finding
from search.topics import save_topic
from tests.support.watching import links
from tests.support.website import Reply, html

PAGE = html("<p>We sold a kettle today.")


@pytest.fixture
def shops(user, make_website):
    save_topic(user, "kettle")

    def shops(count, page=PAGE):
        made = [make_website() for _ in range(count)]
        for each in made:
            each["/"] = page
            each.site = add_site(user, each.url(), all_news=False)
        return made

    return shops


@pytest.fixture
def on_finish():
    kept = []

    def on_finish(act):
        kept.append(lambda crawl, **_: act(crawl))
        crawl_finished.connect(kept[-1])

    yield on_finish
    for receiver in kept:
        crawl_finished.disconnect(receiver)


def told():
    return set(Finding.objects.values_list("subscription", flat=True))


def ids(shops):
    return {each.site.pk for each in shops}


@pytest.mark.parametrize("by", ["worker", "command"])
def test_all_sites_are_waited_for_at_once(shops, by):
    together = threading.Barrier(40, timeout=60)
    all_shops = shops(40, lambda *_: (together.wait(), PAGE)[1])
    run_due() if by == "worker" else crawl_all_now([each.site for each in all_shops])
    assert told() == ids(all_shops)
    assert not Schedule.objects.exclude(holder="", leased_until=None).exists()


def test_no_more_sites_are_crawled_at_once_than_the_operator_allows(shops, settings, on_finish):
    settings.CRAWLS_AT_ONCE, held = 2, []
    all_shops = shops(7)
    on_finish(lambda _: held.append(Schedule.objects.exclude(holder="").count()))
    run_due()
    assert (max(held), told()) == (2, ids(all_shops))


def test_crawls_past_their_start_page_make_room_for_more(shops, monkeypatch, on_finish):
    monkeypatch.setattr(engine, "MOST_STARTING", 2)
    monkeypatch.setattr(engine, "MOST_CRAWLS", 4)
    together, held = threading.Barrier(4, timeout=60), []
    all_shops = shops(8, html(links("/kettle")))
    for each in all_shops:
        each["/kettle"] = lambda *_: (together.wait(), PAGE)[1]
    on_finish(lambda _: held.append(Schedule.objects.exclude(holder="").count()))
    with engine.Engine(forgiving=False) as idle:
        assert idle.room == 2
    run_due()
    assert (max(held), together.broken, told()) == (4, False, ids(all_shops))


def test_sites_wait_while_those_under_way_hold_too_many_pages(shops, monkeypatch, on_finish):
    monkeypatch.setattr(engine, "MOST_PAGES", 1)
    all_shops, others = shops(5), []
    on_finish(lambda _: others.append(Crawl.objects.filter(finished_at=None).count()))
    run_due()
    assert (max(others), told()) == (1, ids(all_shops))


def hanging(release):
    return lambda *_: (release.wait(60), PAGE)[1]


def flooding(release):
    def flood(hit, handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n")
        for _ in range(400):
            handler.wfile.write(b" " * 2**16)
        release.wait(60)

    return flood


@pytest.mark.parametrize("misbehaving", [hanging, flooding])
@pytest.mark.parametrize("most_pages", [engine.MOST_PAGES, 1])
def test_site_that_hangs_or_floods_ends_after_all_others(
    shops, on_finish, monkeypatch, misbehaving, most_pages
):
    monkeypatch.setattr(engine, "MOST_PAGES", most_pages)
    release, order = threading.Event(), []
    [bad], good = shops(1, misbehaving(release)), shops(5)

    def note(crawl):
        order.append(crawl.source_id)
        if len(order) == len(good):
            release.set()

    on_finish(note)
    run_due()
    assert order[-1] == bad.site.source_id
    assert told() >= ids(good)


def test_site_that_is_added_meanwhile_does_not_wait_for_one_that_hangs(shops, on_finish):
    release, added = threading.Event(), []
    shops(1, hanging(release))
    shops(1)
    on_finish(lambda _: release.set() if added else added.extend(shops(1)))
    run_due()
    assert Crawl.objects.order_by("finished_at")[1].source_id == added[0].site.source_id
    assert len(told()) == 3


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_page_that_crashes_or_stalls_its_translator_costs_no_news(
    shops, monkeypatch, tmp_path, number
):
    read_here, ours = registry.read_here, os.getpid()

    def read_or_die(kind, body, *rest):
        if b"poison" in body:
            assert os.getpid() != ours
            (tmp_path / "hit").touch()
            os.kill(os.getpid(), number)
        return read_here(kind, body, *rest)

    monkeypatch.setattr(registry, "read_here", read_or_die)
    monkeypatch.setattr(translator_pool, "TICK", 0.1)
    all_shops = shops(1, PAGE + "<!-- poison -->") + shops(8)
    before = psutil.Process().children()
    run_due()
    assert (tmp_path / "hit").exists()
    assert told() == ids(all_shops)
    assert set(psutil.Process().children()) <= set(before)


def test_crawl_that_breaks_down_ends_alone(shops, monkeypatch):
    bad, *good = shops(4)
    conclude = slices.conclude

    def break_down(crawler, store):
        if store.source.pk == bad.site.source_id:
            raise KeyError
        conclude(crawler, store)

    monkeypatch.setattr(slices, "conclude", break_down)
    run_due()
    assert "broke down: KeyError" in Schedule.objects.get(failures=1).error
    assert Schedule.objects.filter(failures=0, checked_at__isnull=False).count() == len(good)


def test_command_names_the_site_that_breaks_down_and_reads_the_others(
    shops, user, monkeypatch, capsys, transactional_db
):
    bad, *good = all_shops = shops(3)
    prepare = slices._prepare

    def break_down(crawl, *rest, **options):
        if crawl.source_id == bad.site.source_id:
            raise KeyError
        return prepare(crawl, *rest, **options)

    monkeypatch.setattr(slices, "_prepare", break_down)
    printer, sites = FindingPrinter(user, as_json=False), [each.site for each in all_shops]
    assert crawl_and_report(printer, sites, timezone.now()) == 1
    assert told() == ids(good)
    assert f"The crawl of {bad.url()} broke down: KeyError" in capsys.readouterr().err


def test_command_ends_though_a_broken_crawl_cannot_be_closed(shops, on_finish):
    bad, good = shops(2)
    on_finish(lambda crawl: crawl.source_id == bad.site.source_id and {}["key"])
    crawls = crawl_all_now([bad.site, good.site], full=True)
    assert ["broke down" in crawl.error for crawl in crawls] == [True, False]


def test_site_that_is_removed_meanwhile_ends_alone(shops, on_finish):
    release = threading.Event()
    [gone], [kept] = shops(1, hanging(release)), shops(1)
    on_finish(lambda _: (remove_site(gone.site), release.set()))
    run_due()
    assert told() == {kept.site.pk}


def test_command_reads_on_when_one_of_its_sites_is_removed(shops, on_finish):
    release = threading.Event()
    [gone], [first] = shops(1, hanging(release)), shops(1)
    [late] = shops(1, hanging(release))
    on_finish(lambda _: release.is_set() or (remove_site(gone.site), release.set()))
    crawls = crawl_all_now([gone.site, first.site, late.site])
    assert told() == ids([first, late])
    assert [crawl.error for crawl in crawls] == [f"{gone.url()} was removed meanwhile.", "", ""]


def test_crawl_that_only_waits_keeps_its_lease(shops, monkeypatch):
    release, renew, ends = threading.Event(), engine.renew_crawls, []

    def renewing(leases):
        Schedule.objects.update(leased_until=timezone.now())
        renew(leases)
        ends.append(Schedule.objects.get().leased_until - timezone.now())
        release.set()

    monkeypatch.setattr(engine, "_RENEW_SECONDS", 0)
    monkeypatch.setattr(engine, "renew_crawls", renewing)
    shops(1, hanging(release))
    run_due()
    assert ends[0] > timedelta(minutes=1)


def test_engine_that_has_run_long_hands_its_crawls_on(shops, monkeypatch):
    [shop] = shops(1, html(links("/news")))
    shop["/news"] = PAGE
    with monkeypatch.context() as patched:
        start = engine.Engine.start

        def start_last(self, claims):
            start(self, claims)
            self.wind_down()
            patched.setattr(runner.scheduler, "take_due", lambda *_, **__: [])

        patched.setattr(engine.Engine, "start", start_last)
        run_due()
    assert (told(), Schedule.objects.get().holder) == (set(), "")
    run_due()
    assert (told(), shop.take_paths().count("/")) == ({shop.site.pk}, 1)


def test_engine_that_has_run_long_does_not_wait_for_a_site_that_hangs(shops, monkeypatch):
    asked, release = threading.Event(), threading.Event()
    [shop] = shops(1, lambda *_: (asked.set(), release.wait(60), PAGE)[2])
    with monkeypatch.context() as patched:
        clock = SimpleNamespace(monotonic=lambda: time.monotonic() + asked.is_set() * 1000)
        patched.setattr(runner, "time", clock)
        patched.setattr(runner, "_LAST_SECONDS", 0)
        run_due()
    release.set()
    assert (told(), Schedule.objects.values_list("holder", "failures").get()) == (set(), ("", 0))
    run_due()
    assert told() == {shop.site.pk}


def test_sites_on_one_host_share_its_delay_and_its_robots_file_but_no_cookies(
    user, website, settings
):
    settings.HOST_DELAY, times = 0.2, []

    def page(hit, handler):
        times.append(time.monotonic())
        folder = hit.path.split("/")[1]
        return Reply(html(links(f"/{folder}/next")), headers={"Set-Cookie": f"{folder}=1; Path=/"})

    for folder in "ab":
        website[f"/{folder}/"] = website[f"/{folder}/next"] = page
        add_site(user, website.url(f"/{folder}/"), depth=1)
    began = time.monotonic()
    run_due()
    # The nth request cannot have left before n delays were over, robots.txt being the first.
    assert all(at - began >= 0.2 * nth for nth, at in enumerate(times, 1))
    cookies = {hit.path: hit.headers.get("Cookie") for hit in website.hits if "next" in hit.path}
    assert cookies == {"/a/next": "a=1", "/b/next": "b=1"}
    assert website.take_paths().count("/robots.txt") == 1
