"""Which pages a crawl reads, by the server's own log."""

import gzip
from datetime import date, timedelta
from itertools import count

import pytest

from crawling.crawler.traps import BARREN_RUN
from crawling.leads.access import set_credentials
from tests.support.watching import links
from tests.support.website import Reply, html, sitemap

OVERHEAD = {"/robots.txt", "/sitemap.xml", "/docs/sitemap.xml"}


def pages_read(website):
    return sorted(path for path in website.take_paths() if path not in OVERHEAD)


def test_crawl_keeps_to_its_site_and_folder_unless_widened(website, make_website, watch):
    elsewhere = make_website()
    website["/docs/"] = html(links("a", "/shop", elsewhere.url("/docs/b"), "away"))
    website["/docs/a"], website["/shop"] = html("Kettle A."), html("Kettle shop.")
    website["/docs/away"] = Reply(status=302, headers={"Location": elsewhere.url("/docs/c")})
    assert watch("kettle", path="/docs/").texts() == ["Kettle A."]
    assert watch("kettle", path="/docs/", whole_site=True).texts()[-1] == "Kettle shop."
    assert elsewhere.hits == []


def test_folder_is_that_of_the_page_that_the_start_leads_to(website, watch):
    website["/docs"] = Reply(status=301, headers={"Location": "/docs/"})
    website["/docs/"], website["/docs/a"] = html(links("a", "/shop")), html("Kettle.")
    watched = watch("kettle", path="/docs")
    assert watched.texts() == ["Kettle."]
    assert watched.crawl() == []
    assert set(pages_read(website)) == {"/docs", "/docs/", "/docs/a"}


def test_one_page_under_many_spellings_is_fetched_once(website, watch):
    spellings = links("a#top", "a?utm_source=x", "./a", "a;jsessionid=1F", "/docs/x/../a")
    website["/"], website["/docs/a"] = html(spellings, head='<base href="/docs/">'), html("A.")
    watch("kettle").crawl()
    assert pages_read(website) == ["/", "/docs/a"]


def test_canonical_address_is_believed_only_for_the_same_text(website, watch):
    canonical = '<link rel="canonical" href="/kettle">'
    website["/"] = html(links("/print", "/pan"))
    website["/print"] = website["/kettle"] = html("The kettle is back.", head=canonical)
    website["/pan"] = html("The pan is back.", head=canonical)
    watched = watch("back")
    assert {each.url for each in watched.crawl()} == {website.url("/kettle"), website.url("/pan")}
    assert watched.site.source.pages.readable().count() == 3


@pytest.mark.parametrize(("depth", "read"), [(0, ["/"]), (1, ["/", "/a"]), (2, ["/", "/a", "/b"])])
def test_depth_limit_holds_and_is_told(website, watch, depth, read):
    website.pages.update({"/": html(links("/a")), "/a": html(links("/b")), "/b": html(links("/c"))})
    watched = watch("kettle", depth=depth)
    watched.crawl()
    assert pages_read(website) == read
    assert f"depth limit of {depth}" in watched.last.notice
    assert watched.site.status == "ok"


def test_page_first_met_the_long_way_round_is_still_followed_to_its_true_depth(website, watch):
    website["/"] = html(links(("/lure", "Kettle"), ("/short", "Other")))
    website["/lure"], website["/lure2"] = (
        html(links(("/lure2", "Kettle"))),
        html(links(("/hub", "Kettle"))),
    )
    website["/short"], website["/hub"] = html(links("/hub")), html(links("/end"))
    website["/end"] = html("Kettle sold.")
    assert watch("kettle sold", depth=3, quick=True).texts() == ["Kettle sold."]


def test_page_limit_is_told_and_the_next_crawl_reads_on(website, watch):
    website["/"] = html(links(*(f"/{at}" for at in range(9))))
    website.pages.update({f"/{at}": html(f"Pan number {at} is sold here.") for at in range(9)})
    watched = watch("kettle", max_pages=6)
    watched.crawl()
    assert len(pages_read(website)) == 6
    assert "limit of 6 pages, with 4 still unread" in watched.last.notice
    assert watched.site.status == "partial"
    watched.crawl()
    assert watched.site.source.pages.readable().count() == 10


def test_time_limit_is_told(website, watch):
    website["/"] = html(links("/a"))
    watched = watch("kettle")
    type(watched.site).objects.update(max_time=timedelta(0))
    watched.crawl()
    assert "time limit, with 1 still unread" in watched.last.notice


def test_dead_links_and_pages_that_robots_txt_forbids_are_no_failure(website, watch):
    website["/robots.txt"] = Reply("User-agent: *\nDisallow: /private", content_type="text/plain")
    website["/"] = html(links("/dead", "/private", "/?add-to-cart=1", "/photo.jpg"))
    watched = watch("kettle")
    watched.crawl()
    assert (pages_read(website), watched.site.status) == (["/", "/dead"], "ok")
    website["/dead"] = html("The kettle is alive.")
    assert [each.initial for each in watched.crawl()] == [False]


def test_page_about_signing_out_is_read_unless_we_are_signed_in_and_then_it_is_named(
    website, watch
):
    website["/"] = html(links("/docs/logout"))
    website["/docs/logout"] = html("<p>The kettle signs you out.")
    watched = watch("kettle")
    assert (watched.texts(), watched.last.notice) == (["The kettle signs you out."], "")
    website["/own/"] = html(links("/own/sign-out?token=hush"))
    watched = watch("kettle", path="/own/")
    set_credentials(watched.site, cookies="s=1")
    website.take_paths()
    watched.crawl()
    assert (pages_read(website), watched.site.status) == (["/own/", "/own/sitemap.xml"], "ok")
    assert f"not followed: {website.url('/own/sign-out')}." in watched.last.notice


def test_unchanged_pages_are_asked_for_conditionally(website, watch):
    website["/"], website["/a"] = html(links("/a")), html("Kettle.")
    watched = watch("kettle")
    watched.crawl()
    website.take_paths()
    watched.crawl(full=True)
    assert [hit.status for hit in website.hits if hit.path not in OVERHEAD] == [304, 304]


def test_broken_file_is_reported_by_name_and_stops_nothing(website, watch):
    website["/"], website["/a"] = html(links("/bad.pdf", "/a")), html("Kettle.")
    website["/bad.pdf"] = Reply(b"%PDF-1.4 broken", content_type="application/pdf")
    watched = watch("kettle")
    assert watched.texts() == ["Kettle."]
    assert "bad.pdf" in watched.site.schedule.notice


def test_page_named_only_in_a_gzipped_sitemap_of_an_index_is_found(website, watch):
    website["/"], website["/hidden"] = html("Welcome."), html("The hidden kettle.")
    website["/robots.txt"] = Reply(f"Sitemap: {website.url('/maps')}", content_type="text/plain")
    website["/maps"] = sitemap(website, ("/pages.xml.gz", "2025-01-01"), tag="sitemap")
    packed = gzip.compress(sitemap(website, ("/hidden", "2025-01-01")).body.encode())
    website["/pages.xml.gz"] = Reply(packed, content_type="application/gzip")
    assert watch("kettle").texts() == ["The hidden kettle."]


@pytest.fixture
def large(website):
    """More pages than one crawl explores."""
    paths = [f"/p{at}" for at in range(130)]
    website["/"] = html(links(*paths))
    website.pages.update({path: html(f"Nothing on {path}.") for path in paths})
    return paths


def test_changed_lastmod_brings_a_page_forward(website, watch, large):
    website["/sitemap.xml"] = sitemap(website, *((path, "2020-01-01") for path in large))
    watched = watch("kettle")
    watched.crawl()
    watched.crawl()
    fresh = website.take_paths()[-1]
    website[fresh] = html("A kettle.")
    dates = [(path, "2021-01-01" if path == fresh else "2020-01-01") for path in large]
    website["/sitemap.xml"] = sitemap(website, *dates)
    assert watched.texts() == ["A kettle."]
    assert len(pages_read(website)) == 52


def test_discovered_feed_is_read_at_every_crawl(website, watch, large):
    def feed(path):
        item = f"<item><title>Item</title><link>{website.url(path)}</link></item>"
        return Reply(f"<rss><channel>{item}</channel></rss>", content_type="application/rss+xml")

    website["/"] += '<link rel="alternate" type="application/rss+xml" href="/feed">'
    website["/feed"] = feed("/p1")
    watched = watch("kettle")
    watched.crawl()
    for at in range(3):
        website["/feed"], website[f"/new{at}"] = (
            feed(f"/new{at}"),
            html(f"We got kettle no {at} in."),
        )
        assert len(watched.crawl()) == 1


def test_every_page_has_its_turn(website, watch, large):
    watched = watch("kettle")
    watched.crawl()
    website.take_paths()
    turns = []
    for _ in range(3):
        watched.crawl()
        turns.append(pages_read(website))
    assert [len(turn) for turn in turns] == [51] * 3
    assert set().union(*turns) == {"/", *large}


def test_list_is_followed_through_its_next_links(website, watch):
    for page in range(1, 61):
        body = f"<p>Lot {page * 7} is sold.</p>" + links((f"/list?page={page + 1}", "Next"))
        website[f"/list?page={page}"] = html(body)
    assert len(watch("lot $number", path="/list?page=1").crawl()) == 60


def calendar_page(hit, handler):
    month = date.fromisoformat(hit.params.get("month", "2026-01") + "-15")
    around = [(f"/cal?month={month + timedelta(days):%Y-%m}", "Month") for days in (-30, 30)]
    event = "<p>The kettle fair." if f"{month:%Y-%m}" == "2026-05" else "<p>No events."
    return html(f"<h1>{month:%B %Y}</h1>{event}{links(*around)}")


def facet_page(hit, handler):
    chosen = hit.path.partition("?")[2]
    more = [f"/shop?{chosen}&{name}={value}" for name in ("size", "colour") for value in "abc"]
    return html(
        f"<p>{len(chosen)} results for {chosen}.<p>The kettle fair."
        + links(*((url, "Filter") for url in more))
    )


def endless_list(hit, handler):
    page = int(hit.params.get("page", 1))
    return html(
        f"<h1>Page {page}</h1><p>The kettle fair." + links((f"/list?page={page + 1}", "Next"))
    )


@pytest.mark.parametrize(
    ("path", "trap"), [("/cal", calendar_page), ("/shop", facet_page), ("/list", endless_list)]
)
def test_endless_address_space_is_cut_off_and_stays_so(website, watch, path, trap):
    website["/"], website[path] = html(links(path)), trap
    watched = watch("kettle")
    assert watched.texts() == ["The kettle fair."]
    first = pages_read(website)
    assert len(first) < 3 * BARREN_RUN
    assert watched.last.notice == ""
    watched.crawl()
    assert set(pages_read(website)) <= set(first)


def test_repeating_path_segments_are_cut_off(website, watch):
    for depth in range(30):
        website["/" + "a/b/" * depth] = html(f"Level {depth}." + links("a/b/"))
    watch("kettle").crawl()
    assert pages_read(website) == ["/", "/a/b/", "/a/b/a/b/"]


def test_dated_archive_that_has_something_to_say_is_no_trap(website, watch):
    days = [date(2025, 1, 1) + timedelta(at) for at in range(3 * BARREN_RUN)]
    for at, day in zip(count(), days):
        body = f"<p>On that day we sold {at} kettles." + links((f"/log/{day + timedelta(1)}", "On"))
        website[f"/log/{day}"] = html(body)
    assert len(watch("sold $number", path="/log/2025-01-01").crawl()) == len(days)


def test_calendar_with_plain_numbers_for_addresses_is_told_by_its_links(website, watch):
    def day(hit, handler):
        number = int(hit.params["id"])
        return html(f"Nothing on day {number}." + links((f"/diary?id={number + 1}", "Next day »")))

    website["/"], website["/diary"] = html(links("/diary?id=1")), day
    watch("kettle", max_pages=200).crawl()
    assert len(website.take_paths()) < 50


def test_articles_with_dated_addresses_are_no_calendar(website, watch):
    posts = [f"/2025/03/post-{number}/" for number in range(70)]
    website["/"], website["/2025/03/"] = html(links("/2025/03/")), html(links(*posts))
    website.pages.update({path: html(f"Post {at}.") for at, path in enumerate(posts)})
    website[posts[-1]] = html("A kettle at last.")
    assert watch("kettle").texts() == ["A kettle at last."]


def test_sitemap_that_is_cut_is_named_also_while_it_is_unchanged(website, watch, monkeypatch):
    monkeypatch.setattr("crawling.translators.limits.SITEMAP_URLS", 2)
    website["/"] = html("Welcome.")
    website["/sitemap.xml"] = sitemap(website, *((f"/{at}", "2025-01-01") for at in range(9)))
    watched = watch("kettle")
    for _ in range(2):
        watched.crawl()
        assert f"first 2 addresses of {website.url('/sitemap.xml')}" in watched.last.notice


def test_sitemaps_past_their_limit_are_told(website, watch, monkeypatch):
    monkeypatch.setattr("crawling.crawler.sitemaps.MOST_SITEMAPS", 2)
    website["/"] = html("Welcome.")
    maps = ((f"/{at}.xml", "2025-01-01") for at in range(9))
    website["/sitemap.xml"] = sitemap(website, *maps, tag="sitemap")
    (watched := watch("kettle")).crawl()
    assert "sitemaps were read" in watched.last.notice


def test_sitemap_of_many_times_the_page_limit_is_read_to_its_end(website, watch):
    paths = [f"/p{at}" for at in range(30)]
    website["/"] = html("Welcome.")
    website.pages.update({path: html(f"Nothing is on {path} today.") for path in paths})
    website["/sitemap.xml"] = sitemap(website, *((path, "2025-01-01") for path in paths))
    watched = watch("kettle", max_pages=8)
    for _ in range(10):
        watched.crawl()
    assert set(paths) <= set(website.take_paths())
