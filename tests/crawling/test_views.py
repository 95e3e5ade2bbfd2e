from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from crawling import activity
from crawling.crawler.runner import crawl_now
from crawling.models import Crawl, Site
from crawling.sites import add_site, sites_of
from search.models import Finding, Page
from search.pages import PageStore
from search.topics import save_topic
from tests.support.stored import HOSTILE, is_inert, set_schedule, store, stored_site
from tests.support.website import html

SETTINGS = {
    "name": "Mine",
    "depth": "2",
    "max_pages": "500",
    "max_time_amount": "1.5",
    "max_time_unit": "hours",
    "min_interval_amount": "5",
    "min_interval_unit": "minutes",
    "read_within_amount": "3",
    "read_within_unit": "days",
    "max_interval_amount": "2",
    "max_interval_unit": "days",
}


@pytest.fixture
def site(user):
    return stored_site(user, "The blue kettle costs $30 this week.")


def url(name, *objects):
    return reverse(f"crawling:{name}", args=[each.pk for each in objects])


def queries_of(client, path):
    with CaptureQueriesContext(connection) as queries:
        assert client.get(path).status_code == 200
    return len(queries)


def test_empty_list_asks_for_a_site(signed_in):
    assert "Watch your first site" in signed_in.get("/sites/").text


def test_site_is_added_with_a_topic_of_its_own(signed_in, user):
    data = {"url": "shop.example/deals/", "pattern": "costs $money", "reach": "page"}
    assert signed_in.post("/sites/new/", data | {"choice": "subject"}).url == "/"
    site = sites_of(user).get()
    assert (site.url, site.depth) == ("https://shop.example/deals/", 0)
    assert site.topics.get().pattern == "costs $money"


def test_list_shows_and_filters_by_each_status(signed_in, user):
    now = timezone.now()
    sites = {name: add_site(user, f"https://{name}.example/") for name in activity.STATUSES}
    set_schedule(sites["ok"], checked_at=now, due_at=now + timedelta(hours=3))
    set_schedule(sites["partial"], checked_at=now, notice="Stopped at 500 pages.")
    set_schedule(sites["failing"], failures=2, error="The host does not answer.")
    set_schedule(sites["crawling"], crawl=Crawl.objects.create(source=sites["crawling"].source))
    signed_in.post(url("pause-site", sites["paused"]))
    text = signed_in.get("/sites/").text
    for words in ("in 3 hours", "Stopped at 500 pages.", "The host does not answer.", "0 fetched"):
        assert words in text
    for name, site in sites.items():
        [listed] = signed_in.get("/sites/", {"status": name}).context["page"]
        assert (listed, listed.status) == (site, name)


def test_list_is_filtered_by_name_or_address(signed_in, user, site):
    add_site(user, "https://other.example/", name="Gazette")
    assert list(signed_in.get("/sites/", {"q": "SHOP.ex"}).context["page"]) == [site]
    assert len(signed_in.get("/sites/", {"q": "gazette"}).context["page"]) == 1


def test_queries_do_not_grow_with_sites_pages_topics_or_crawls(signed_in, user, site):
    def grow(numbers):
        for number in numbers:
            other = add_site(user, f"https://s{number}.example/")
            set_schedule(other, crawl=Crawl.objects.create(source=other.source))
            Crawl.objects.create(source=site.source, finished_at=timezone.now())
            store(site, f"p{number}", "Some text.")
            PageStore(site.source).mark_failed(f"{site.url}f{number}", "HTTP 500")
            save_topic(user, f"word{number}", sites=[site])

    paths = ["/sites/", url("site", site), url("site-pages", site)]
    grow(range(1))
    few = [queries_of(signed_in, path) for path in paths]
    grow(range(1, 8))
    assert [queries_of(signed_in, path) for path in paths] == few


def test_findings_are_counted_for_the_crawl_that_made_them(user, other_user, site):
    save_topic(user, "costs $money")
    add_site(other_user, site.url)
    save_topic(other_user, "costs $money")
    Crawl.objects.create(source=site.source, finished_at=timezone.now(), requests=3)
    Crawl.objects.create(source=site.source, requests=7)
    store(site, "new", "The red toaster costs $12 from today.")
    reports = activity.recent_crawls(site)
    assert [(report.crawl.requests, report.findings) for report in reports] == [(7, 1), (3, 0)]


def test_crawls_from_before_the_user_came_are_not_shown(other_user, site):
    Crawl.objects.create(source=site.source, finished_at=timezone.now())
    assert activity.recent_crawls(add_site(other_user, site.url)) == []


def test_overview_says_why_pages_failed_and_when_no_worker_comes(signed_in, site):
    PageStore(site.source).mark_failed(f"{site.url}broken", "The server answered 503.")
    assert "aigents serve" not in signed_in.get(url("site", site)).text
    set_schedule(site, due_at=timezone.now() - timedelta(hours=1))
    text = signed_in.get(url("site", site)).text
    assert "The server answered 503." in text
    assert "aigents serve" in text


def test_pages_are_listed_by_kind_and_within_the_sites_reach(signed_in, user):
    site = stored_site(user, "Start.", depth=1)
    store(site, "deep", "Read for somebody else.", depth=2)
    pages = PageStore(site.source)
    pages.note_unread([(f"{site.url}later", 1)])
    pages.mark_failed(f"{site.url}broken", "HTTP 500")
    pages.mark_gone([f"{site.url}old"], "HTTP 404")
    for show, path in [("", ""), ("failed", "broken"), ("gone", "old")]:
        [page] = signed_in.get(url("site-pages", site), {"show": show}).context["page"]
        assert page.url == site.url + path
        shown = signed_in.get(url("site-page", site, page)).text
        assert (page.error or "Start.") in shown


def test_settings_are_shown_and_saved_in_human_units(signed_in, site):
    assert signed_in.post(url("site-settings", site), SETTINGS).status_code == 302
    site.refresh_from_db()
    assert (site.name, site.depth, site.max_pages) == ("Mine", 2, 500)
    assert (site.max_time, site.max_interval) == (timedelta(minutes=90), timedelta(days=2))
    field = str(signed_in.get(url("site-settings", site)).context["form"]["max_time"])
    assert 'value="90"' in field
    assert '"minutes" selected' in field


@pytest.mark.parametrize(
    "wrong",
    [
        {"min_interval_unit": "days"},
        {"max_time_amount": "1e300"},
        {"max_time_amount": "nan"},
        {"max_time_amount": ""},
        {"max_pages": "0"},
        {"depth": "-1"},
    ],
)
def test_refused_settings_change_nothing(signed_in, site, wrong):
    assert signed_in.post(url("site-settings", site), SETTINGS | wrong).context["form"].errors
    assert Site.objects.get().name == ""


def test_crawl_now_queues_and_returns_only_to_our_own_pages(signed_in, user, site):
    set_schedule(site, due_at=timezone.now() + timedelta(days=1), full_wanted=False)
    assert signed_in.get(url("crawl-site", site)).status_code == 405
    assert signed_in.post(url("crawl-site", site), {"next": "/sites/?q=a"}).url == "/sites/?q=a"
    schedule = sites_of(user).get().schedule
    assert (schedule.requested, schedule.full_wanted) == (True, False)
    response = signed_in.post(url("crawl-site", site), {"next": "//elsewhere.example", "full": ""})
    assert response.url == url("site", site)
    assert sites_of(user).get().schedule.full_wanted


def test_paused_site_resumes(signed_in, site):
    signed_in.post(url("pause-site", site))
    assert Site.objects.get().paused
    signed_in.post(url("pause-site", site), {"resume": ""})
    assert not Site.objects.get().paused


def test_removal_is_confirmed_first(signed_in, user, site):
    save_topic(user, "costs $money")
    assert "Its findings (1)" in signed_in.get(url("remove-site", site)).text
    assert Site.objects.exists()
    signed_in.post(url("remove-site", site))
    assert not Site.objects.exists()
    assert not Finding.objects.exists()


def test_another_users_site_does_not_exist(client, other_user, site):
    client.force_login(other_user)
    for name in ("site", "site-pages", "site-settings", "crawl-site", "pause-site", "remove-site"):
        assert client.post(url(name, site)).status_code == 404
    own = add_site(other_user, "https://own.example/")
    assert client.get(url("site-page", own, Page.objects.get())).status_code == 404
    assert list(client.get("/sites/").context["page"]) == [own]


def test_text_from_the_web_stays_text(signed_in, user):
    site = stored_site(user, HOSTILE, title=HOSTILE, name=HOSTILE)
    set_schedule(site, error=HOSTILE, notice=HOSTILE, failures=1)
    Crawl.objects.create(source=site.source, error=HOSTILE)
    PageStore(site.source).mark_failed(site.url, HOSTILE)
    paths = [url(name, site) for name in ("site", "site-pages", "site-settings", "remove-site")]
    for path in ["/sites/", url("site-page", site, Page.objects.get()), *paths]:
        assert is_inert(signed_in.get(path)), path


def test_progress_is_live_until_the_crawl_ends(page, live_server, sign_in, user, site):
    crawl = Crawl.objects.create(source=site.source, requests=5, waiting=95)
    set_schedule(site, crawl=crawl)
    sign_in(page, live_server, user)
    page.clock.install()
    page.goto(f"{live_server.url}/sites/")
    expect(page.get_by_text("5 fetched")).to_be_visible()
    page.get_by_role("link", name="Shop").focus()
    Crawl.objects.update(requests=60, waiting=40)
    page.clock.fast_forward(2000)
    expect(page.get_by_role("progressbar")).to_have_attribute("value", "60")
    expect(page.get_by_role("link", name="Shop")).to_be_focused()
    now = timezone.now()
    set_schedule(site, crawl=None, checked_at=now, due_at=now + timedelta(hours=2))
    page.clock.fast_forward(2000)
    expect(page.get_by_role("listitem")).to_contain_text("Up to date")
    page.get_by_role("button", name="Crawl now").click()
    expect(page.get_by_role("listitem")).to_contain_text("queued")


def test_list_is_ordered_as_it_reads_and_paged(signed_in, user, monkeypatch):
    monkeypatch.setattr("crawling.groups.site_list.PER_PAGE", 2)
    last = add_site(user, "http://zebra.example/")
    middle = add_site(user, "https://x.example/", name="Mole")
    first = add_site(user, "https://ant.example/")
    response = signed_in.get("/sites/", {"q": "example"})
    assert list(response.context["page"]) == [first, middle]
    assert "?q=example&amp;page=2" in response.text
    assert list(signed_in.get("/sites/", {"page": 2}).context["page"]) == [last]


def test_overview_tells_of_real_crawls(signed_in, user, website):
    website["/"] = html('<p>A kettle costs $30 today.</p><a href="/lost">Lost</a>', "Kettles")
    signed_in.post(
        "/sites/new/", {"url": website.url(), "choice": "subject", "pattern": "costs $money"}
    )
    site = sites_of(user).get()
    crawl_now(site)
    crawl_now(site, full=True)
    response = signed_in.get(url("site", site))
    assert [report.findings for report in response.context["reports"]] == [0, 1]
    for words in ("Kettles", "Up to date", "Requests in each crawl"):
        assert words in response.text
    assert "404" in signed_in.get(url("site-pages", site), {"show": "gone"}).text


@pytest.mark.parametrize("reach", ["page", "host"])
def test_adding_a_site_again_says_so_and_changes_no_setting(signed_in, user, reach):
    site = add_site(user, "https://shop.example/a/", depth=3)
    again = {"url": site.url, "choice": "subject", "reach": reach, "pattern": "kettle"}
    assert "already watch" in signed_in.post("/sites/new/", again, follow=True).text
    site.refresh_from_db()
    assert (site.depth, site.whole_site, site.topics.get().pattern) == (3, False, "kettle")
