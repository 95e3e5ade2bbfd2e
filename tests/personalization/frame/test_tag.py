import gzip
import hashlib

from playwright.sync_api import expect

from personalization.frame.hosts import update_host
from personalization.frame.models import Banner, VisitorSession
from tests.support.browser import in_a_thread
from tests.support.installation import ROOT
from tests.support.serving import eventually
from tests.support.website import html


def panel(page):
    return page.get_by_role("complementary", name="Read next")


def test_the_script_is_under_5_kb_gzipped_and_cached(client):
    response = client.get("/frame/any/frame.js", headers={"Accept-Encoding": "gzip"})
    assert len(response.content) < 5000
    assert gzip.decompress(response.content) == client.get("/frame/any/frame.js").content
    again = {"Accept-Encoding": "gzip", "If-None-Match": response["ETag"]}
    assert client.get("/frame/any/frame.js", headers=again).status_code == 304


def test_the_script_was_built_from_the_present_sources(client):
    sources = sorted((ROOT / "personalization/frame/tag").iterdir())
    digest = hashlib.sha256(b"".join(each.read_bytes() for each in sources)).hexdigest()
    script = client.get("/frame/any/frame.js").content.decode()
    assert script.startswith(f"// make tag: {digest[:8]}\n"), "Run: make tag"


def test_a_visitor_gets_links_and_a_banner_under_a_strict_policy(tagged, page):
    in_a_thread(tagged.update)
    tagged.banner("/stars/moon", title="<b>Moon</b> week")
    page.goto(tagged.website.url("/stars/venus"))
    expect(panel(page).get_by_role("link", name="Moon")).to_have_count(1)
    panel(page).get_by_role("link", name="<b>Moon</b> week").click()
    page.wait_for_url("**/stars/moon")
    panel(page).get_by_role("link", name="Mars").click()
    page.wait_for_url("**/stars/mars")
    trail = "/stars/venus /stars/moon /stars/mars"
    eventually(VisitorSession.objects.filter(trail=trail, link_clicks=1).exists)
    assert (Banner.objects.get().clicks, page.context.cookies()) == (1, [])


def test_it_follows_a_single_page_site(tagged, page):
    page.goto(tagged.website.url("/about"))
    expect(panel(page)).to_be_visible()
    page.evaluate("document.body.replaceChildren('Mars')")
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


def test_a_banner_counts_once_it_has_been_seen_for_a_second(tagged, page):
    tagged.banner("/stars/moon")
    tagged.website["/long"] = html("<p>Words.</p>" * 200, head=tagged.host.tag)
    told = []
    page.on("request", lambda sent: "/exposure" in sent.url and told.append(sent.post_data_json))
    page.clock.install()
    page.goto(tagged.website.url("/long"))
    banner = panel(page).get_by_role("link", name="An offer")
    expect(banner).to_be_attached()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    assert (told, Banner.objects.get().shown) == ([], 0)

    def scroll_to_it():
        with page.expect_response("**/exposure"):
            banner.evaluate("(element) => element.scrollIntoView()")

    scroll_to_it()
    page.clock.run_for(900)
    page.evaluate("scrollTo(0, 0)")
    expect(banner).not_to_be_in_viewport()
    page.clock.run_for(5000)
    assert Banner.objects.get().shown == 0
    scroll_to_it()
    with page.expect_response("**/exposure"):
        page.clock.run_for(1000)
    assert [each["seen"] for each in told] == [False, False, True]
    assert Banner.objects.get().shown == 1


def test_a_banner_whose_contract_others_have_met_is_withdrawn(tagged, page):
    tagged.banner("/stars/moon", exposures=1)
    tagged.website["/long"] = html("<p>Words.</p>" * 200, head=tagged.host.tag)
    page.goto(tagged.website.url("/long"))
    banner = page.locator("[part=banner]")
    expect(banner).to_be_visible()
    assert tagged.visit("/")["banner"]
    banner.evaluate("(element) => element.scrollIntoView()")
    expect(banner).to_be_hidden()
    assert Banner.objects.get().shown == 1


def test_the_owner_sets_its_look_and_its_place_and_previews_it(
    tagged, page, sign_in, live_server, user
):
    update_host(tagged.host, heading="Read on", accent="#aa0000", theme="light", search_label="")
    tagged.website["/own"] = html("<div data-aigents-frame></div>", head=tagged.host.tag)
    page.goto(tagged.website.url("/own"))
    placed = page.locator("[data-aigents-frame]").get_by_role("complementary", name="Read on")
    expect(placed.get_by_role("link")).to_have_css("color", "rgb(170, 0, 0)")
    expect(placed.get_by_role("button")).to_have_count(0)
    sign_in(page, live_server, user)
    page.goto(f"{live_server.url}/hosts/{tagged.host.pk}/preview/?visit=/about")
    expect(page.get_by_role("complementary", name="Read on")).to_be_visible()
    assert VisitorSession.objects.count() == 1
