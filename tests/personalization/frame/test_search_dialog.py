import json
import re

import pytest
from playwright.sync_api import expect

from personalization.frame.models import SiteQuery
from tests.support.browser import in_a_thread
from tests.support.serving import eventually
from tests.support.showcase import png
from tests.support.website import Reply, html

FILLER = "<p>A paragraph that only makes the page longer than the screen is high.</p>" * 60


@pytest.fixture
def site(tagged):
    long = f"<h1>Tools</h1>{FILLER}<h2 id=spade>Spades</h2><p>Dig &lt;img src=x&gt; in.{FILLER}"
    tagged.website["/about"] = html(long, "Tools", tagged.host.tag)
    in_a_thread(tagged.update)
    return tagged.website


def open_search(page, url):
    page.goto(url)
    page.get_by_role("button", name="Search this site").press("Enter")
    expect(page.get_by_role("combobox", name="Search this site")).to_be_focused()
    return page.get_by_role("dialog")


def has_recorded(page, *rows):
    stored = SiteQuery.objects.order_by("pk").values_list("text", "results", "clicked")
    eventually(lambda: page.evaluate("1") and list(stored.all()) == list(rows))


def test_a_visitor_searches_by_keyboard_under_a_strict_policy(site, page):
    dialog = open_search(page, site.url("/garden/pea"))
    page.evaluate("keys = 0; addEventListener('keydown', () => keys++)")
    page.keyboard.type("telesc")
    expect(dialog.get_by_role("status")).to_have_text("6 pages")
    expect(dialog.locator("mark").first).to_have_text("telescope")
    for key in ("ArrowDown", "ArrowDown", "ArrowUp"):
        page.keyboard.press(key)
    chosen = dialog.get_by_role("option", selected=True)
    expect(chosen).to_have_id("found-1")
    expect(dialog.get_by_role("combobox")).to_have_attribute("aria-activedescendant", "found-1")
    assert page.evaluate("keys") == 0
    url = chosen.get_attribute("href")
    page.keyboard.press("Enter")
    page.wait_for_url(url)
    has_recorded(page, ("telesc", 6, url.removeprefix(site.origin)))


def test_a_product_shows_its_picture_price_and_stock(tagged, page):
    offer = {"price": "24.99", "priceCurrency": "USD", "availability": "OutOfStock"}
    data = json.dumps({"@type": "Product", "name": "Spade", "image": "/spade.png", "offers": offer})
    head = f'<script type="application/ld+json">{data}</script>'
    tagged.website["/about"] = html("<h1>Spade</h1><p>$24.99</p>", "Spade", head)
    tagged.website["/spade.png"] = Reply(png(), content_type="image/png")
    in_a_thread(tagged.update)
    result = open_search(page, tagged.website.url("/garden/pea")).get_by_role("option")
    page.keyboard.insert_text("spade")
    expect(result).to_contain_text("$24.99 · Sold out")
    expect(result.locator("img")).not_to_have_js_property("naturalWidth", 0)
    page.keyboard.press("Escape")
    has_recorded(page, ("spade", 1, ""))


def test_enter_waits_for_the_answer_to_what_was_typed(site, page):
    open_search(page, site.url("/garden/pea"))
    page.keyboard.type("kale\n")
    page.wait_for_url("**/garden/kale")
    has_recorded(page, ("kale", 1, "/garden/kale"))
    expect(page.locator("aigents-frame aside")).to_be_visible()


def test_an_arrow_key_waits_for_the_answer_to_what_was_typed(site, page):
    dialog = open_search(page, site.url("/garden/pea"))
    held = []
    page.route("**/search", lambda route: held.append(route), times=1)
    page.keyboard.insert_text("telescope")
    page.keyboard.press("ArrowDown")
    eventually(lambda: page.evaluate("1") and held)
    held[0].continue_()
    expect(dialog.get_by_role("option", selected=True)).to_have_id("found-1")
    page.keyboard.press("Escape")
    has_recorded(page, ("telescope", 6, ""))


def test_a_pause_and_closing_record_one_query_and_escape_returns_the_focus(site, page):
    dialog = open_search(page, site.url("/garden/pea"))
    page.keyboard.type("telscope")
    expect(dialog.get_by_role("status")).to_contain_text("Showing 6 pages for “telescope”")
    has_recorded(page, ("telscope", 6, ""))
    page.keyboard.type(" mars")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Search this site")).to_be_focused()
    has_recorded(page, ("telscope mars", 1, ""))
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("combobox")).to_be_focused()
    page.keyboard.type("submarine\n")
    expect(dialog.get_by_role("status")).to_have_text("No pages found for “submarine”.")
    has_recorded(page, ("telscope mars", 1, ""), ("submarine", 0, ""))


def test_more_results_come_by_the_button_or_the_arrow_key(site, page):
    dialog = open_search(page, site.url("/garden/pea"))
    for by_key, words in enumerate(["splendid", "newsletter"]):
        dialog.get_by_role("combobox").fill(words)
        expect(dialog.get_by_role("option")).to_have_count(8)
        if by_key:
            page.mouse.move(0, 0)
            for _ in range(8):
                page.keyboard.press("ArrowDown")
        else:
            dialog.get_by_role("button", name="More results").click()
        expect(dialog.get_by_role("option")).to_have_count(13)
        expect(dialog.get_by_role("button", name="More results")).to_be_hidden()
    page.keyboard.press("Escape")
    eventually(lambda: page.evaluate("1") and SiteQuery.objects.filter(text="newsletter").exists())


def test_a_section_of_this_page_is_shown_and_text_stays_text(site, page):
    dialog = open_search(page, site.url("/about"))
    page.keyboard.type("spades")
    expect(dialog.get_by_role("option")).to_contain_text("Dig <img src=x> in.")
    dialog.get_by_role("option").click()
    expect(dialog).to_be_hidden()
    expect(page).to_have_url(re.compile("#spade$"))
    expect(page.locator("#spade")).to_be_in_viewport()
    has_recorded(page, ("spades", 1, "/about"))


def test_it_fills_a_phones_screen_though_the_page_has_no_viewport_tag(site, make_page):
    page = make_page(viewport={"width": 390, "height": 700}, is_mobile=True, has_touch=True)
    dialog = open_search(page, site.url("/about"))
    sizes = """(dialog) => {
      const { left, top, width, height } = dialog.getBoundingClientRect(), v = visualViewport;
      const box = [left - v.offsetLeft, top - v.offsetTop, width, height];
      return [...box.map((each) => Math.round(each * v.scale)), dialog.offsetWidth];
    }"""
    assert dialog.evaluate(sizes) == [0, 0, 390, 700, 390]


def test_a_failure_is_said_and_enter_tries_again(site, page):
    dialog = open_search(page, site.url("/garden/pea"))
    page.route("**/search", lambda route: route.abort())
    page.keyboard.insert_text("kale")
    expect(dialog.get_by_role("status")).to_contain_text("not available")
    page.unroute("**/search")
    page.keyboard.press("Enter")
    page.wait_for_url("**/garden/kale")
    has_recorded(page, ("kale", 1, "/garden/kale"))
    expect(page.locator("aigents-frame aside")).to_be_visible()
    page.errors[:] = [error for error in page.errors if "Failed to load resource" not in error]
