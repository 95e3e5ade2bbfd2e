"""What the start page's items lead to, and what is read again and when."""

from datetime import timedelta

import pytest
from django.utils import timezone

from crawling.crawler.runner import crawl_now, run_slice
from crawling.download.scope import Scope
from crawling.leads.access import set_credentials
from crawling.models import Schedule
from crawling.sites import request_crawl, update_site
from personalization.frame.hosts import add_host, pages_of
from search.models import Page
from search.topics import watch_for
from tests.crawling.crawler.test_links import large, pages_read, sitemap  # noqa: F401
from tests.crawling.crawler.test_start import shop
from tests.support.watching import links, rss, teasers
from tests.support.website import Reply, html

OLD = ["/2026/gutters", "/2026/beans", "/2026/fences"]


@pytest.fixture
def blog(website):
    website["/news/"] = html(teasers(*OLD) + f"<footer>{links('/shop')}</footer>")
    website.pages.update({path: html(f"<p>All about {path}.") for path in OLD})
    return website


def test_items_are_read_outside_the_folder_and_stay_watched(blog, watch):
    watched = watch("kettle", path="/news/")
    assert watched.crawl() == []
    assert "/shop" not in blog.take_paths()
    blog["/news/"] = html(teasers("/2026/tea", *OLD[:2]))
    blog["/2026/tea"] = html("<p>Descale the kettle first.")
    assert [(each.url, each.initial) for each in watched.crawl()] == [
        (blog.url("/2026/tea"), False)
    ]
    blog[OLD[2]] = html("<p>A kettle hangs on the fence.")
    assert watched.texts() == ["A kettle hangs on the fence."]


@pytest.mark.parametrize(
    ("own", "other", "is_kin"),
    [
        ("www.news.example", "tech.news.example", True),
        ("blog.news.example", "www.news.example", True),
        ("news.example", "fakenews.example", False),
        ("ada.pages.example", "bob.pages.example", False),
    ],
)
def test_items_may_lead_to_a_subdomain_but_not_to_a_neighbour(own, other, is_kin):
    start = f"https://{own}/"
    assert Scope.of(start, start).is_kin(f"https://{other}/story") == is_kin


@pytest.mark.parametrize("topics", [(), ("$money",)])
def test_pages_that_an_earlier_version_left_out_repeat_no_card(website, watch, monkeypatch, topics):
    shop(website, "/goods/")
    website["/shop/"] = website.pages.pop("/goods/")
    watched = watch(*topics, path="/shop/")
    with monkeypatch.context() as patched:
        patched.setattr("crawling.crawler.links.LinkFollower._follow_items", lambda *_: None)
        watched.crawl()
    assert watched.texts() == []
    assert "/goods/kettle" in website.take_paths()


def test_one_page_alone_leads_to_no_item(blog, watch):
    watch("kettle", path="/news/", depth=0).crawl()
    assert pages_read(blog) == ["/news/"]


def test_page_that_another_user_had_read_counts_once_an_item_leads_to_it(blog, watch, other_user):
    blog["/shop"] = html("<p>The kettle is in.")
    watch("pan", path="/news/", whole_site=True, who=other_user).crawl()
    narrow = watch("kettle", path="/news/")
    assert narrow.crawl() == []
    blog["/news/"] = html(teasers("/shop", *OLD))
    assert narrow.texts() == ["The kettle is in."]


def test_articles_that_were_listed_before_they_were_read_are_no_news(website, watch, user):
    website["/feed"], website["/a"] = rss("/a"), html("<p>The kettle is old.")
    watched = watch(path="/feed")
    watched.crawl()
    watch_for(user, watched.site, "kettle")
    assert [each.initial for each in watched.crawl()] == [True]


def test_articles_on_another_host_are_read_without_credentials(website, make_website, watch):
    other = make_website()
    website["/feed"] = rss(other.url("/a"), "/out", other.url("/trick"))
    website["/out"] = Reply(status=302, headers={"Location": other.url("/b")})
    other["/trick"] = Reply(status=302, headers={"Location": website.url("/logout")})
    other["/a"], other["/b"] = html("<p>A kettle." + links("/more")), html("<p>The kettle sings.")
    watched = watch("kettle", path="/feed")
    set_credentials(watched.site, cookies="s=hush", headers="X-Key: hush")
    assert sorted(watched.texts()) == ["A kettle.", "The kettle sings."]
    assert "hush" not in str([hit.headers for hit in other.hits])
    assert pages_read(other) == ["/a", "/b", "/trick"]
    assert "/logout" not in website.take_paths()


def test_frame_has_no_page_of_another_host(website, make_website, watch, other_user):
    (other := make_website())["/a"] = website["/b"] = html("<p>A kettle.")
    website["/"] = rss(other.url("/a"), "/b")
    watch("kettle").crawl()
    host = add_host(other_user, website.url())
    assert [page.url for page in pages_of(host)] == [website.url("/b")]


def test_another_host_that_sends_us_away_does_not_fail_the_feed(website, make_website, watch):
    (other := make_website())["/a"] = Reply(status=429, headers={"Retry-After": "3600"})
    website["/"] = rss(other.url("/a"))
    watched = watch("kettle")
    watched.crawl()
    assert watched.site.status == "partial"


@pytest.mark.parametrize("status", [401, 403, 429, 500, 404])
@pytest.mark.parametrize("is_feed", [True, False])
def test_refused_page_is_shown_and_tried_again(website, watch, large, status, is_feed):  # noqa: F811
    def listing(*paths):
        return rss(*paths) if is_feed else html(teasers(*paths))

    website["/"] = listing(*large)
    watched = watch("kettle")
    watched.crawl()
    website["/"], website["/new"] = listing("/new", *large), Reply(status=status)
    watched.crawl()
    assert watched.site.status == ("ok" if status == 404 else "partial")
    website["/new"] = html("<p>The kettle is here.")
    assert [each.initial for each in watched.crawl()] == [False]
    assert watched.site.status == "ok"
    assert Page.objects.get(url=website.url("/new")).depth == 1


@pytest.mark.parametrize(("around", "status"), [("nav", "ok"), ("main", "partial")])
def test_sign_in_behind_a_link_is_a_failure_except_in_a_menu(website, watch, around, status):
    website["/"] = html(f"<{around}>{links('/mine')}</{around}><p>We sell tea by the pound.")
    website["/mine"] = Reply(status=302, headers={"Location": "/login?next=/mine"})
    website["/login"] = html("<h1>Sign in</h1><form><input type=password></form>", "Sign in")
    watched = watch("kettle")
    for _ in range(2):
        watched.crawl()
        assert watched.site.status == status


def test_page_and_sitemap_that_keep_failing_are_tried_ever_more_rarely(website, watch):
    website["/"], website["/closed"] = html(links("/closed")), Reply(status=403)
    website["/sitemap.xml"] = Reply(status=500)
    watched, asked = watch("kettle"), []
    for _ in range(10):
        watched.crawl()
        asked.append(website.take_paths())
        assert "/closed" in watched.site.schedule.notice
        assert "/sitemap.xml" in watched.site.schedule.notice
    for path in ("/closed", "/sitemap.xml"):
        assert [at for at, paths in enumerate(asked) if path in paths] == [0, 1, 2, 3, 4, 8]


def test_article_that_never_answered_is_given_up_a_week_after_its_feed_lists_it(website, watch):
    website["/"], website["/a"] = rss("/a"), Reply(status=403)
    watched = watch("kettle")
    watched.crawl()
    Page.objects.update(first_seen_at=timezone.now() - timedelta(days=8))
    watched.crawl()
    assert watched.site.status == "partial"
    website["/"], website["/b"] = rss("/b"), html("<p>Tea.")
    watched.crawl()
    assert watched.site.status == "ok"


@pytest.mark.parametrize("broken", [Reply(status=403), Reply(status=404), html("<p>Oops.")])
def test_named_sitemap_that_cannot_be_read_is_shown_and_tried_again(website, watch, broken):
    website["/"], website["/hidden"] = html("Welcome."), html("The hidden kettle.")
    website["/sitemap.xml"] = sitemap(website, ("/map", "2025-01-01T10:00:00Z"), tag="sitemap")
    website["/map"] = broken
    watched = watch("kettle")
    watched.crawl()
    assert "/map" in watched.site.schedule.notice
    website["/map"] = sitemap(website, ("/hidden", "2025-01-01"))
    assert (watched.texts(), watched.site.status) == (["The hidden kettle."], "ok")


def test_site_that_refuses_a_guessed_sitemap_has_none(website, watch):
    website["/"], website["/sitemap.xml"] = html("Welcome."), Reply(status=403)
    watched = watch("kettle")
    watched.crawl()
    assert watched.site.status == "ok"


def test_every_page_is_read_before_it_is_a_week_old(website, watch, large):  # noqa: F811
    watched = watch("kettle")
    watched.crawl()
    assert watched.site.schedule.read_whole_at == watched.last.started_at
    Page.objects.update(checked_at=(then := timezone.now() - timedelta(days=5)))
    watched.crawl()
    assert watched.site.schedule.read_whole_at == then
    Page.objects.update(checked_at=timezone.now() - timedelta(days=6))
    website.take_paths()
    watched.crawl()
    assert set(pages_read(website)) == {"/", *large}
    assert watched.site.schedule.read_whole_at == watched.last.started_at


def test_site_that_was_cut_short_has_not_been_read_whole(watch, large):  # noqa: F811
    watched = watch("kettle", max_pages=100)
    watched.crawl()
    assert watched.site.schedule.read_whole_at is None
    watched.crawl()
    assert watched.site.schedule.read_whole_at


@pytest.mark.parametrize("label", ["Next", "2"])
def test_rows_pushed_to_the_next_page_are_not_gone(website, watch, monkeypatch, label):
    def fill(*trades):
        rows = [f"<p>We need a welder for {trade}.</p>" for trade in trades]
        website["/"] = html("".join(rows[:2]) + links(("/?page=2", label)))
        website["/?page=2"] = html("".join(rows[2:]))

    fill("ships", "pipes", "cranes")
    watched = watch("welder")
    watched.site.topics.update(tells_gone=True)
    watched.crawl()
    monkeypatch.setattr("crawling.crawler.config.CrawlConfig.budget", 0)
    watched.site.source.paths.update(rows=[])
    fill("rails", "ships", "pipes", "cranes")
    assert watched.texts() == ["We need a welder for rails."]


@pytest.mark.parametrize("ending", ["start page", "bug", "pause"])
def test_what_waited_is_told_however_the_crawl_ends(website, watch, monkeypatch, ending):
    website["/"] = html("<p>We open on Monday.")
    watched = watch()
    watched.crawl()
    website["/"] += "<p>The shop is closed in August."
    with monkeypatch.context() as patched:
        patched.setattr("search.pages.PageStore.settle", lambda store: None)
        assert watched.crawl() == []
    request_crawl(watched.site)
    if ending == "start page":
        website["/"] = Reply(status=500)
        crawl_now(watched.site)
    elif ending == "bug":
        monkeypatch.setattr("crawling.crawler.slices._prepare", None)
        run_slice(watched.site.source_id, 10)
    else:
        Schedule.objects.update(crawl=watched.last, requested=False)
        update_site(watched.site, paused=True)
    assert [each.text for each in watched.news()] == ["The shop is closed in August."]
