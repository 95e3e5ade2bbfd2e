"""After an edit that brings more pages into reach, those are no news, and new pages still are."""

import pytest

from crawling.crawler.runner import crawl_now
from crawling.regions.edits import remove_region, save_region
from crawling.sites import update_site
from tests.support.watching import links
from tests.support.website import Reply, html, sitemap

NAMES = ("road", "school", "bridge", "pier", "vault", "sauna")


def page(name, to=(), aside=()):
    text = f"<p>The town wants a tender for the {name} this year.</p>"
    return html(f"<main>{text}<div id=list>{links(*to)}</div><div id=side>{links(*aside)}</div>")


def told(watched):
    pages = {each.url.rpartition("/")[2] for each in watched.crawl() if not each.initial}
    return [name for name in NAMES if name in pages]


@pytest.fixture(params=[(), ("tender",)])
def town(request, watch, website):
    for name in NAMES:
        website[f"/{name}"] = page(name)
    website["/"] = page("hall", ["/road"], aside=["/vault"])
    return lambda **fields: watch(*request.param, **fields)


def follow(site, region=None, path="#list"):
    return save_region(site, region, role="follow", path=path)


@pytest.mark.parametrize("is_down_at_first", [False, True])
@pytest.mark.parametrize(
    "edit",
    [lambda region: follow(region.site, region, "main"), remove_region],
    ids=["widened", "removed"],
)
def test_edit_of_the_links_to_follow(town, website, edit, is_down_at_first):
    watched = town()
    region = follow(watched.site)
    watched.crawl()
    edit(region)
    if is_down_at_first:
        website["/"] = Reply(status=404)
        watched.crawl()
    website["/"] = page("hall", ["/road", "/bridge"], aside=["/vault"])
    website["/road"] = page("road", ["/pier"])
    website["/vault"] = page("vault", ["/sauna"])
    assert told(watched) == ["bridge", "pier"]
    assert watched.site.source.pages.readable().count() == 6
    assert told(watched) == []


def test_first_choice_of_the_links_to_follow(town, website):
    watched = town()
    watched.crawl()
    follow(watched.site)
    website["/"] = page("hall", ["/road", "/bridge"], aside=["/vault", "/sauna"])
    assert told(watched) == ["bridge"]


def test_page_that_was_long_out_of_reach_has_no_new_links(town, website):
    watched = town()
    watched.crawl()
    region = follow(watched.site)
    website["/vault"] = page("vault", ["/sauna"])
    assert told(watched) == []
    remove_region(region)
    assert "sauna" not in told(watched)
    assert watched.site.source.pages.readable().count() == 4


def test_new_page_behind_a_new_page(town, website):
    watched = town(depth=2)
    watched.crawl()
    update_site(watched.site, depth=3)
    website["/"] = page("hall", ["/road", "/bridge"], aside=["/vault"])
    website["/bridge"], website["/pier"] = page("bridge", ["/pier"]), page("pier", ["/sauna"])
    assert told(watched) == ["bridge", "pier"]


def test_crash_after_the_new_link_is_stored(town, website, monkeypatch):
    class Crash(BaseException):
        pass

    def crash(crawl):
        if "/bridge" in str(watched.site.source.pages.get(depth=0).document.links):
            raise Crash

    monkeypatch.setattr("crawling.crawler.crawler._WRITE_SECONDS", 0)
    watched = town(depth=2)
    watched.crawl()
    update_site(watched.site, depth=3)
    website["/"] = page("hall", ["/road", "/bridge"], aside=["/vault"])
    with pytest.raises(Crash):
        crawl_now(watched.site, progress=crash)
    assert told(watched) == ["bridge"]


def test_greater_depth(town, website):
    website["/road"] = page("road", ["/school"])
    watched = town(depth=1)
    watched.crawl()
    update_site(watched.site, depth=2)
    website["/"] = page("hall", ["/road", "/bridge"], aside=["/vault"])
    website["/vault"] = page("vault", ["/school"])
    assert told(watched) == ["bridge"]
    assert watched.site.source.pages.readable().count() == 5


def test_whole_site_instead_of_a_folder(town, website):
    website["/works/"], website["/works/bridge"] = page("hall"), page("bridge")
    watched = town(path="/works/")
    watched.crawl()
    update_site(watched.site, whole_site=True)
    website["/works/"] = page("hall", ["/works/bridge", "/vault"])
    assert told(watched) == ["bridge"]
    assert watched.site.source.pages.readable().count() == 3


def list_pages(website, *paths):
    website["/sitemap.xml"] = sitemap(website, *((path, "2025-01-01") for path in paths))


def test_new_page_that_only_a_sitemap_names(town, website):
    website["/works/"], website["/works/road"] = page("hall"), page("road")
    list_pages(website, "/works/road", "/vault")
    watched = town(path="/works/")
    watched.crawl()
    update_site(watched.site, whole_site=True)
    website["/works/bridge"], website["/works/pier"] = page("bridge", ["/works/pier"]), page("pier")
    list_pages(website, "/works/road", "/works/bridge", "/vault", "/sauna")
    assert told(watched) == ["bridge", "pier"]
    assert watched.site.source.pages.readable().count() == 6
    assert told(watched) == []


@pytest.mark.parametrize("limit", ["depth", "links to follow"])
def test_sitemap_that_was_not_used_before_has_no_news(town, website, limit):
    list_pages(website, "/sauna")
    watched = town(depth=3 if limit == "depth" else None)
    region = None if limit == "depth" else follow(watched.site)
    watched.crawl()
    if region:
        remove_region(region)
    else:
        update_site(watched.site, depth=None)
    assert told(watched) == []
    assert watched.site.source.pages.readable().filter(url__endswith="/sauna").exists()


def test_sitemap_that_failed_before_has_no_news(town, website):
    website["/works/"], website["/works/road"] = page("hall"), page("road")
    website["/sitemap.xml"] = Reply(status=500)
    watched = town(path="/works/")
    watched.crawl()
    list_pages(website, "/works/road")
    update_site(watched.site, whole_site=True)
    assert told(watched) == []
    assert watched.site.source.pages.readable().count() == 2


@pytest.mark.parametrize("linked", [0, 4, 7])
@pytest.mark.parametrize("edit", [{}, {"max_pages": 100}, {"max_pages": 100, "whole_site": True}])
def test_old_pages_of_a_sitemap_beyond_the_page_limit_are_no_news(watch, website, linked, edit):
    paths = [f"/works/{letter * 3}" for letter in "abcdefghijklmnop"]
    website.pages.update({path: page(f"{path[-3:]} street") for path in paths})
    website["/works/"], website["/works/bridge"] = page("hall", paths[:linked]), page("bridge")
    list_pages(website, *paths)
    watched = watch(path="/works/", max_pages=5)
    watched.crawl()
    update_site(watched.site, **edit)
    assert [each.url for _ in range(6) for each in watched.crawl() if not each.initial] == []
    assert watched.site.source.pages.readable().count() == 17
    update_site(watched.site, max_pages=100)
    list_pages(website, *paths, "/works/bridge")
    assert told(watched) == ["bridge"]


def test_page_that_came_before_a_reader_joined_is_no_news_to_them(town, website, other_user):
    first = town(depth=1)
    first.crawl()
    website["/"] = page("hall", ["/road", "/bridge"], aside=["/vault"])
    second = town(depth=2, who=other_user)
    assert told(second) == []
    assert any(each.url.endswith("/bridge") and not each.initial for each in first.news())
