import json
import threading
from datetime import timedelta
from urllib.request import Request

import pytest
from django.utils import timezone

from aigents_lib.errors import BadInputError
from crawling.crawler.runner import run_slice
from crawling.models import Crawl, Quota, Schedule
from crawling.scheduler import LeaseLostError, claim_crawl, renew_crawl
from crawling.sites import add_site, make_own, remove_site, update_site
from search.models import Page, Source
from search.news import page_news
from search.news.changes import sentences_of
from tests.support.serving import eventually, fetch
from tests.support.watching import links
from tests.support.website import Reply, html


@pytest.fixture
def chain(website):
    for at in range(6):
        website[f"/{at or ''}"] = html(f"<p>We sold kettle no {at} today." + links(f"/{at + 1}"))


def test_crawl_that_runs_out_of_its_slice_resumes_where_it_stopped(website, watch, chain):
    watched, slices = watch("kettle"), 0
    while not Schedule.objects.get().checked_at:
        run_slice(watched.site.source_id, seconds=0)
        slices += 1
    paths = [path for path in website.take_paths() if path != "/robots.txt"]
    assert slices > 6
    assert len(paths) == len(set(paths))
    assert (len(watched.news()), Crawl.objects.count()) == (6, 1)
    assert len(watched.site.source.paths.get().routes) == 6
    assert Quota.objects.get().spent > 0


def test_site_with_no_topic_takes_its_baseline_once(website, watch, chain, monkeypatch):
    compared = []

    def counting(outline, url):
        compared.append(url)
        return sentences_of(outline, url)

    monkeypatch.setattr(page_news, "sentences_of", counting)
    watched = watch()
    assert watched.texts() == []
    assert len(compared) == len(set(compared)) == 6
    website["/"] += "<p>We sold kettle no 5 today.<p>We now sell teapots as well."
    assert watched.texts() == ["We now sell teapots as well."]


def test_slice_that_is_not_due_or_is_held_by_another_does_nothing(website, watch, chain):
    watched = watch("kettle")
    lease = claim_crawl(watched.site.source_id, only_if_due=True)
    run_slice(watched.site.source_id, 60)
    assert website.hits == []
    lease.release()
    run_slice(watched.site.source_id, 60)
    website.take_paths()
    run_slice(watched.site.source_id, 60)
    assert (website.hits, len(watched.news())) == ([], 6)


def test_lease_that_ran_out_is_taken_over_and_its_old_holder_can_write_no_more(watch):
    source = watch().site.source_id
    old = claim_crawl(source, only_if_due=True)
    Schedule.objects.update(leased_until=timezone.now() - timedelta(seconds=1))
    assert claim_crawl(source, only_if_due=True)
    with pytest.raises(LeaseLostError):
        renew_crawl(old)
    old.release()
    assert claim_crawl(source, only_if_due=True) is None


def test_killed_crawl_is_taken_over_at_once_and_loses_nothing(aigents, start, website, chain):
    reached, release, page = threading.Event(), threading.Event(), website.pages["/3"]
    website["/3"] = lambda hit, handler: (reached.set(), release.wait(), page)[-1]
    victim = start("watch", website.url(), "--topic", "kettle")
    assert reached.wait(90)
    victim.process.kill()
    victim.process.wait()
    release.set()
    aigents.json("crawl")
    assert len(aigents.json("search", "kettle", "--limit", 50)) == 6 + 6


def test_next_check_comes_a_little_before_the_interval_is_over(website, watch):
    website["/"] = html("<p>Nothing new.")
    watched = watch("kettle")
    watched.crawl()
    watched.crawl()
    schedule = watched.site.schedule
    assert 0.8 <= (schedule.due_at - schedule.checked_at) / schedule.interval < 1


def test_failing_site_backs_off_as_long_as_it_asks(website, watch):
    website["/"] = Reply(status=500)
    watched, waits = watch("kettle"), []
    for _ in range(2):
        watched.crawl()
        waits.append(watched.site.schedule.due_at - watched.site.schedule.checked_at)
    website["/"] = Reply(status=429, headers={"Retry-After": "7200"})
    watched.crawl()
    schedule = watched.site.schedule
    assert waits == [timedelta(minutes=2), timedelta(minutes=4)]
    assert (schedule.due_at - schedule.checked_at, schedule.failures) == (timedelta(hours=2), 3)


def test_first_crawl_that_is_sent_away_is_completed_by_the_next(website, watch, chain):
    page, website["/3"] = website.pages["/3"], Reply(status=503, headers={"Retry-After": "60"})
    watched = watch("kettle")
    assert len(watched.crawl()) == 3
    assert watched.site.status == "failing"
    website["/3"] = page
    assert len(watched.crawl()) == 3


def test_interval_grows_while_nothing_changes(website, watch):
    watched, intervals = watch("kettle"), []
    for text in ("A.", "A.", "A.", "B."):
        website["/"] = html(text)
        watched.crawl()
        intervals.append(watched.site.schedule.interval / timedelta(minutes=15))
    assert intervals == [1, 1.5, 2.25, 1.125]


def test_changed_page_reaches_the_newsfeed_through_scheduler_and_worker(aigents, website, served):
    website["/"] = html("<h1>Kettle</h1><p>Price: $10")
    aigents.json("watch", website.url(), "--topic", "price $money", "--every", "1s")
    token = aigents("token").stdout.strip()
    website["/"] = html("<h1>Kettle</h1><p>Price: $12")

    def changes():
        url = f"{served.url}/api/v1/findings/?order=newest"
        with fetch(Request(url, headers={"Authorization": f"Token {token}"})) as answer:
            findings = json.load(answer)["results"]
        return [(each["previous_vars"], each["vars"]) for each in findings if each["previous_vars"]]

    assert eventually(changes) == [({"money": "$10"}, {"money": "$12"})]


def test_pages_stay_until_their_last_watcher_leaves(watch, other_user, chain):
    ada, bob = watch("kettle"), watch("kettle", who=other_user)
    ada.crawl()
    remove_site(ada.site)
    assert (Page.objects.readable().count(), len(bob.news())) == (6, 6)
    remove_site(bob.site)
    assert not Source.objects.exists()


def test_site_made_private_shares_no_more_and_repeats_no_fact(website, watch, other_user, chain):
    ada, bob = watch("kettle"), watch("kettle", who=other_user)
    ada.crawl()
    bob.news()
    make_own(ada.site, private=True)
    website["/"] += "<p>A secret kettle."
    assert [(each.text, each.private) for each in ada.crawl()] == [("A secret kettle.", True)]
    assert bob.news() == []


@pytest.mark.parametrize(
    "fields",
    [{"depth": -1}, {"depth": 10**9}, {"max_pages": 0}, {"min_interval": timedelta(days=2)}],
)
def test_limits_that_make_no_sense_are_refused(user, fields):
    with pytest.raises(BadInputError):
        add_site(user, "http://127.0.0.1/", **fields)
    assert not Source.objects.exists()
    site = add_site(user, "http://127.0.0.1/")
    with pytest.raises(BadInputError):
        update_site(site, **fields)


def test_one_page_that_asks_for_a_short_wait_does_not_end_the_crawl(website, watch):
    website["/"] = html(links("/busy", "/fine"))
    website["/busy"] = Reply(status=503, headers={"Retry-After": "1"})
    website["/fine"] = html("<p>We sold a kettle today.")
    watched = watch("kettle")
    assert watched.texts() == ["We sold a kettle today."]
    assert (watched.last.error, watched.last.failed) == ("", 1)


@pytest.mark.parametrize("others", [[], ["teapot"]])
def test_matches_past_the_limit_are_left_out_and_starve_no_other_topic(
    website, watch, monkeypatch, caplog, others
):
    monkeypatch.setattr("search.news.matching.MOST_MATCHES", 3)
    kettles = [f"Kettle {number} is here." for number in range(9)]
    website["/"] = html("".join(f"<p>{each}" for each in [*kettles, "One teapot is left."]))
    found = watch("kettle $number", *others).texts()
    assert sorted(found) == kettles[:3] + ["One teapot is left."] * len(others)
    assert caplog.text.count("first 3 matches") == 1
