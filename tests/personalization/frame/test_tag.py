import gzip
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections
from playwright.sync_api import expect

from personalization.frame.hosts import update_host
from personalization.frame.models import Banner, SiteQuery, VisitorSession
from tests.support.hosts import fill
from tests.support.serving import eventually
from tests.support.website import Reply, html


@pytest.fixture
def tagged(new_frame, live_server, settings):
    """Its pages carry the tag, under a policy that allows nothing else."""
    settings.PUBLIC_URL = ours = live_server.url
    fill(new_frame.website, head=new_frame.host.tag)
    policy = (
        f"default-src 'none'; script-src {ours}; connect-src {ours}; img-src {ours}; "
        "form-action 'none'; require-trusted-types-for 'script'"
    )
    for path, body in new_frame.website.pages.items():
        new_frame.website[path] = Reply(body, headers={"Content-Security-Policy": policy})
    return new_frame


def panel(page):
    return page.get_by_role("complementary", name="Related pages")


def test_the_script_is_under_5_kb_gzipped_and_cached(client):
    response = client.get("/frame/any/frame.js", headers={"Accept-Encoding": "gzip"})
    assert len(response.content) < 5000
    assert gzip.decompress(response.content) == client.get("/frame/any/frame.js").content
    again = {"Accept-Encoding": "gzip", "If-None-Match": response["ETag"]}
    assert client.get("/frame/any/frame.js", headers=again).status_code == 304


def test_a_visitor_gets_links_a_banner_and_a_search_under_a_strict_policy(tagged, page):
    # The crawler needs an event loop of its own, and Playwright's runs in this thread.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(tagged.update).result()
        thread.submit(connections.close_all).result()
    tagged.banner("/stars/moon", title="<b>Moon</b> week")
    page.goto(tagged.website.url("/garden/pea"))
    expect(panel(page).get_by_role("listitem")).to_have_count(5)
    panel(page).get_by_role("link", name="<b>Moon</b> week").click()
    page.wait_for_url("**/stars/moon")
    panel(page).get_by_role("link", name="Mars").click()
    page.wait_for_url("**/stars/mars")
    panel(page).get_by_role("searchbox").fill("kale")
    page.keyboard.press("Enter")
    expect(panel(page).get_by_role("status")).to_have_text("Pages found: 1")
    panel(page).get_by_role("link", name="Kale").click()
    trail = "/garden/pea /stars/moon /stars/mars /garden/kale"
    eventually(VisitorSession.objects.filter(trail=trail, link_clicks=1).exists)
    eventually(SiteQuery.objects.filter(clicked="/garden/kale").exists)
    assert (Banner.objects.get().clicks, page.context.cookies()) == (1, [])


def test_it_follows_a_single_page_site_and_shifts_nothing(tagged, page):
    page.goto(tagged.website.url("/about"))
    expect(panel(page)).to_be_visible()
    height = "document.documentElement.getBoundingClientRect().height"
    with_frame = page.evaluate(height)
    assert (
        page.evaluate(f"document.querySelector('aigents-frame').remove(), {height}") == with_frame
    )
    page.evaluate("history.pushState(null, '', '/stars/mars')")
    eventually(lambda: page.evaluate("1") and VisitorSession.objects.get().paths[1:])
    expect(panel(page)).to_be_visible()
    assert VisitorSession.objects.get().paths == ["/about", "/stars/mars"]


def test_with_global_privacy_control_nothing_is_kept_on_either_side(tagged, page):
    page.add_init_script("navigator.globalPrivacyControl = true")
    page.goto(tagged.website.url("/about"))
    expect(panel(page).get_by_role("link")).to_have_count(1)
    assert (page.evaluate("sessionStorage.length"), VisitorSession.objects.count()) == (0, 0)


def test_when_we_are_down_the_page_is_untouched(tagged, page):
    page.route("**/visit", lambda route: route.abort())
    with page.expect_event("requestfailed"):
        page.goto(tagged.website.url("/about"))
    expect(page.locator("aigents-frame")).to_have_count(0)
    page.errors[:] = [error for error in page.errors if "Failed to load resource" not in error]


def test_on_a_phone_it_starts_closed_and_uses_no_exposure(tagged, make_page):
    tagged.banner()
    page = make_page(viewport={"width": 380, "height": 700})
    page.goto(tagged.website.url("/about"))
    expect(panel(page)).to_be_visible()
    expect(panel(page).get_by_role("link")).to_have_count(0)
    assert Banner.objects.get().shown == 0


def test_the_owner_sets_its_look_and_its_place_and_previews_it(
    tagged, page, sign_in, live_server, user
):
    update_host(tagged.host, heading="Read on", accent="#aa0000", theme="light", search_label="")
    tagged.website["/own"] = html("<div data-aigents-frame></div>", head=tagged.host.tag)
    page.goto(tagged.website.url("/own"))
    placed = page.locator("[data-aigents-frame]").get_by_role("complementary", name="Read on")
    expect(placed.get_by_role("link")).to_have_css("color", "rgb(170, 0, 0)")
    expect(placed.get_by_role("searchbox")).to_have_count(0)
    sign_in(page, live_server, user)
    page.goto(f"{live_server.url}/hosts/{tagged.host.pk}/preview/?visit=/about")
    expect(page.get_by_role("complementary", name="Read on")).to_be_visible()
    assert VisitorSession.objects.count() == 1
