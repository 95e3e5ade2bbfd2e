import threading
from datetime import timedelta
from functools import cache
from urllib.parse import urlsplit

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from crawling import scheduler
from crawling.crawler import engine, quiet, slices
from crawling.crawler.runner import crawl_now, run_due
from crawling.models import Crawl, Schedule
from crawling.net.queries import QueryBatches
from crawling.sites import add_site, request_crawl, update_site
from search.models import Page
from search.topics import watch_for
from tests.support.watching import links, rss
from tests.support.website import Reply, html


@pytest.fixture
def check(monkeypatch):
    """Checks all sites as a worker would, and says how many crawls had to be set up."""
    prepare, prepared = slices._prepare, []
    monkeypatch.setattr(
        slices, "_prepare", lambda *a, **k: (prepared.append(1), prepare(*a, **k))[1]
    )

    def check():
        prepared.clear()
        Schedule.objects.update(due_at=timezone.now())
        run_due()
        return len(prepared)

    return check


@pytest.fixture
def feed(website, watch):
    website["/feed"] = rss(website.url("/one"))
    website["/one"] = html("<p>We sold a kettle today.")
    watched = watch(path="/feed")
    watched.crawl()
    website.take_paths()
    return watched


def asked(website):
    return [path for path in website.take_paths() if path != "/robots.txt"]


def test_queries_of_a_round_do_not_grow_with_the_feeds(user, make_website, check, monkeypatch):
    monkeypatch.setattr(engine, "_RECORD_SECONDS", 600)
    monkeypatch.setattr("crawling.crawler.runner._POLL_SECONDS", 600)
    monkeypatch.setattr(engine.Engine, "room", 100)
    counts = []
    for more in (2, 18):
        for website in (make_website() for _ in range(more)):
            website["/feed"] = rss(website.url("/one"))
            add_site(user, website.url("/feed"))
        assert check() == more
        with CaptureQueriesContext(connection) as queries:
            assert check() == 0
        counts.append(len(queries))
    assert counts[0] == counts[1]


@pytest.mark.parametrize("kind", ["feed", "page", "page without validators"])
def test_quiet_check_leaves_what_a_whole_crawl_would(website, watch, check, kind):
    page = Reply(
        html("<p>Hello." + links("/more")), headers={"ETag": ""} if "without" in kind else {}
    )
    outcomes = []
    for path in ("/quiet", "/whole"):
        website[path] = rss(website.url("/one")) if kind == "feed" else page
        site = watch(path=path, depth=None if kind == "feed" else 0).site
        check()
        if path == "/whole":
            schedule = Schedule.objects.get(pk=site.source_id)
            del schedule.notes["quiet"]
            schedule.save()
        began = timezone.now()
        website.take_paths()
        assert check() == (path == "/whole")
        schedule, crawl = Schedule.objects.get(pk=site.source_id), site.source.crawls.last()
        start = Page.objects.get(url=site.url)
        times = (start.checked_at, schedule.checked_at, schedule.read_whole_at, crawl.finished_at)
        assert all(began <= at <= timezone.now() for at in times)
        assert 0.8 <= (schedule.due_at - schedule.checked_at) / schedule.interval <= 1
        fields = ("changed", "failed", "error", "notice", "full")
        assert crawl.requests >= asked(website).count(path) == 1
        outcomes.append([getattr(crawl, name) for name in fields])
        outcomes[-1] += [schedule.interval, schedule.holder, site.source.crawls.count()]
    assert outcomes[0] == outcomes[1]


def test_new_entry_is_told_from_the_same_request(website, feed, check):
    assert check() == 0
    website.take_paths()
    website["/feed"] = rss(website.url("/two"), website.url("/one"))
    assert (check(), asked(website)) == (1, ["/feed"])
    assert [each.title for each in feed.news()] == ["Story two"]
    assert check() == 0


@pytest.mark.parametrize(
    "answer", [Reply(status=500), Reply(html("<h1>Welcome</h1><p>This domain is for sale."))]
)
def test_failure_and_recovery_are_seen(website, feed, check, answer):
    good, website["/feed"] = website["/feed"], answer
    assert (check(), asked(website), Schedule.objects.get().failures) == (1, ["/feed"], 1)
    website["/feed"] = good
    assert (check(), Schedule.objects.get().failures, check()) == (1, 0, 0)


def test_move_is_followed(website, feed, check):
    website["/new"], website["/feed"] = (
        website["/feed"],
        Reply(status=301, headers={"Location": "/new"}),
    )
    assert (check(), Schedule.objects.get().moved_to) == (1, website.url("/new"))
    website.take_paths()
    check()
    assert (asked(website), feed.news()) == (["/new"], [])


def test_new_validators_are_kept_for_the_same_body(website, feed, check):
    website["/feed"].headers["ETag"] = '"other"'
    assert (check(), check()) == (0, 0)
    assert [hit.status for hit in website.hits if hit.path == "/feed"] == [200, 304]


def test_noindex_header_is_seen_on_the_same_body(website, feed, check):
    website["/feed"].headers["X-Robots-Tag"] = "noindex"
    check()
    assert Page.objects.get().noindex


def test_new_topic_reads_the_articles_of_an_unchanged_feed(user, feed, check):
    watch_for(user, feed.site, "kettle")
    assert check() == 1
    assert [each.text for each in feed.news()] == ["We sold a kettle today."]
    assert check() == 0


def test_article_that_failed_is_tried_again_though_its_feed_is_unchanged(website, watch, check):
    website["/feed"], website["/one"] = rss(website.url("/one")), Reply(status=500)
    watched = watch("kettle", path="/feed")
    watched.crawl()
    website["/one"] = html("<p>We sold a kettle today.")
    check()
    assert len(watched.news()) == 1


def test_watcher_who_resumes_gets_a_crawl_as_deep_as_theirs(website, watch, other_user, check):
    website["/"], website["/more"] = html(links("/more")), html("<p>We sold a kettle today.")
    watch(depth=0)
    deep = watch("kettle", who=other_user, paused=True)
    assert (check(), check(), deep.news()) == (1, 0, [])
    update_site(deep.site, paused=False)
    check()
    assert len(deep.news()) == 1


def test_site_of_several_pages_is_never_checked_by_its_start_page_alone(website, watch, check):
    website["/"], website["/more"] = html(links("/more")), html("<p>Nothing yet.")
    watched = watch("kettle")
    check()
    website["/more"] = html("<p>We sold a kettle today.")
    assert (check(), len(watched.news())) == (1, 1)


def test_full_crawl_that_is_asked_for_during_a_check_is_still_made(feed, check, monkeypatch):
    record = engine.record_checks

    def ask_then_record(checks):
        request_crawl(feed.site, full=True)
        return record(checks)

    monkeypatch.setattr(engine, "record_checks", ask_then_record)
    assert check() == 1
    assert Crawl.objects.last().full


def test_command_sees_the_requests_of_checks(feed):
    seen = {}
    crawl_now(feed.site, progress=lambda crawl: seen.update({crawl.source_id: crawl}))
    assert seen[feed.site.source_id].requests >= 1


def test_command_can_be_interrupted_while_a_check_waits(website, feed):
    waiting, release, page = threading.Event(), threading.Event(), website["/feed"]
    website["/feed"] = lambda *_: (waiting.set(), release.wait(10), page)[2]

    def progress(crawl):
        if waiting.is_set():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        crawl_now(feed.site, progress=progress)
    release.set()
    assert (Crawl.objects.count(), Schedule.objects.get().holder) == (1, "")


def test_history_of_checks_is_cut(feed, check):
    long_ago = timezone.now() - timedelta(days=9)
    Crawl.objects.bulk_create(
        Crawl(source=feed.site.source, started_at=long_ago) for _ in range(250)
    )
    check()
    assert Crawl.objects.count() == scheduler.CRAWLS_KEPT
    assert Crawl.objects.last().started_at > long_ago


@pytest.fixture
def feeds(user, make_website, check):
    sites = []
    for website in (make_website() for _ in range(4)):
        website["/feed"] = rss(website.url("/one"))
        sites.append(add_site(user, website.url("/feed")))
    check()
    return sites


def test_check_that_cannot_be_recorded_fails_alone(feeds, check, monkeypatch):
    def forget(sources):
        if feeds[1].source_id in sources:
            raise KeyError

    monkeypatch.setattr(quiet, "forget_old_crawls", forget)
    assert check() == 0
    failed = Schedule.objects.get(failures=1)
    assert (failed.pk, "broke down: KeyError" in failed.error) == (feeds[1].source_id, True)
    assert [site.source.crawls.count() for site in feeds] == [2] * 4
    assert not Schedule.objects.exclude(holder="").exists()


def test_check_that_cannot_be_loaded_becomes_a_crawl(feeds, check):
    schedule = Schedule.objects.get(pk=feeds[1].source_id)
    del schedule.notes["quiet"]["page"]
    schedule.save()
    assert (check(), check()) == (1, 0)


def test_host_whose_turn_cannot_be_written_fails_alone(feeds, check, monkeypatch, settings):
    settings.HOST_DELAY = 0.01
    ask, port = QueryBatches.ask, str(urlsplit(feeds[1].url).port)

    @cache
    def picky(query):
        return lambda arguments: [1 / (port not in str(arguments)), query(arguments)][1]

    monkeypatch.setattr(QueryBatches, "ask", lambda self, query, one: ask(self, picky(query), one))
    check()
    assert Schedule.objects.get(failures=1).pk == feeds[1].source_id
    assert [site.source.crawls.count() for site in feeds] == [2] * 4
