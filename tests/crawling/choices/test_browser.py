"""Adding a site in Chromium."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from playwright.sync_api import expect

from tests.support import shop

JOBS = ("Welder", "Senior welder", "Rigger", "Crane driver")


@pytest.fixture
def news(news):
    """On a thread of its own, since Playwright's event loop runs on this one."""
    with ThreadPoolExecutor(1) as thread:
        yield lambda: thread.submit(news).result()
        thread.submit(lambda: connection.close()).result()


def paste(page, text):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    expect(page.get_by_label("Address", exact=True)).to_be_focused()
    page.keyboard.press("Control+V")


def without_pictures(markup):
    return re.sub("<img[^>]*>", "", markup)


@pytest.mark.parametrize("width", [1200, 390])
@pytest.mark.parametrize(
    ("before", "words", "preview", "after", "told"),
    [
        (shop.kettle(), "", "price $39", shop.kettle("$31"), "$31"),
        (shop.kettle(stock="Sold out"), "", "it is sold out", shop.kettle(), "in stock"),
        (
            shop.jobs(*JOBS),
            "senior",
            "1 of the 4 jobs",
            shop.jobs("Cook", "Senior diver", *JOBS),
            "diver",
        ),
        (shop.terms(), "", "to compare with", shop.terms(14), "14"),
    ],
    ids=["price", "restock", "filtered list", "document"],
)
def test_one_paste_and_two_clicks_from_an_empty_account_to_news(
    live_server, make_page, sign_in, user, website, news, width, before, words, preview, after, told
):
    website["/page"] = without_pictures(before)
    page = make_page(viewport={"width": width, "height": 800})
    sign_in(page, live_server, user)
    page.goto(live_server.url)
    paste(page, website.url("/page"))
    if words:
        page.get_by_role("textbox", name="with these words").click()
        page.keyboard.type(words)
    expect(page.get_by_role("region", name="Preview")).to_contain_text(preview)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.get_by_role("button", name="Watch", exact=True).click()
    expect(page.get_by_text("Watching ")).to_be_visible()
    news()
    website["/page"] = without_pictures(after)
    [finding] = news()
    assert told in finding.headline
    assert news() == []


@pytest.mark.parametrize("width", [1200, 390])
def test_a_further_site_is_one_click_from_the_newsfeed(
    live_server, make_page, sign_in, user, website, width
):
    website["/a"] = website["/b"] = shop.terms()
    page = make_page(viewport={"width": width, "height": 800})
    sign_in(page, live_server, user)
    page.goto(live_server.url)
    paste(page, website.url("/a"))
    page.get_by_role("button", name="Watch", exact=True).click()
    expect(page.get_by_text("Watching ")).to_be_visible()
    page.locator(".feed-header").get_by_role("link", name="Add a site").click()
    page.wait_for_url("**/sites/new/")
    paste(page, website.url("/b"))
    expect(page.get_by_role("region", name="Preview")).to_contain_text("to compare with")


def test_a_shared_page_is_looked_at_and_one_click_corrects_its_price(
    live_server, page, sign_in, user, website, news
):
    website["/"] = without_pictures(shop.kettle(more='<p>Members: <b class="club">$35</b></p>'))
    sign_in(page, live_server, user)
    page.goto(f"{live_server.url}/share/?text=Look: {website.url()}")
    page.get_by_role("button", name="Wrong price?").click()
    page.get_by_role("button", name="$35 Members").click()
    expect(page.get_by_role("region", name="Preview")).to_contain_text("price $35")
    page.get_by_role("button", name="Watch and edit it").click()
    expect(page.get_by_label("Pattern", exact=True)).to_have_value("@item price $money")
    assert [each.item["price"] for each in news()] == [35]
