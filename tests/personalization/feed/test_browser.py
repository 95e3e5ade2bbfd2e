from importlib import import_module

import pytest
from playwright.sync_api import expect

from personalization.feed.feedback import give_feedback
from tests.support.reading import finding, site_of
from tests.support.website import html

PASSWORD = "a long pass phrase"


def saved(page):
    return page.expect_response(lambda response: "/news/act/" in response.url)


@pytest.fixture
def three(transactional_db, user):
    # On a busy machine, loading numpy and scipy within a request may outlast the browser.
    import_module("personalization.feed.relevance.scorer")
    site = site_of(user)
    return [finding(site, text) for text in ("Wheat harvest", "Guitar album", "Rocket launch")]


def test_from_the_printed_link_to_a_first_finding_and_its_checkmark(served, website, page):
    website["/"] = html('<p>Welcome.</p><a href="/a">One</a> <a href="/b">Two</a>')
    website["/a"] = html("<p>The release date of Anvil is 3 March 2025.</p>", "Anvil")
    website["/b"] = html("<p>The release date of Bellows is 9 May 2025.</p>", "Bellows")
    page.goto(served.link)
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Save and sign in").click()
    page.locator("[name=url]").fill(website.url())
    page.keyboard.press("Enter")
    page.get_by_text("More choices").click()
    page.locator("[name=pattern]").fill("release date $date")
    page.get_by_role("button", name="Watch", exact=True).click()

    expect(page.locator(".finding")).to_have_count(2, timeout=90_000)
    anvil, bellows = (page.locator(".finding", has_text=name) for name in ("of Anvil", "of Bell"))
    expect(anvil.locator("mark.value")).to_have_text("3 March 2025")
    with saved(page):
        anvil.get_by_role("button", name="Check").click()
    with saved(page):
        bellows.get_by_role("button", name="Remove").click()
    expect(bellows.get_by_role("button", name="Undo")).to_be_visible()
    page.reload()
    expect(page.locator(".finding")).to_have_count(1)
    expect(anvil.get_by_role("button", name="Check")).to_have_attribute("aria-pressed", "true")
    expect(anvil.get_by_label("Personal relevance")).to_be_visible()


def test_keys_move_check_remove_undo_and_mark(page, live_server, sign_in, user, three):
    sign_in(page, live_server, user)
    page.goto(live_server.url)
    for keys in ("jc", "jx", "m"):
        with saved(page):
            page.keyboard.type(keys)
    assert dict(user.feedback.values_list("finding", "value")) == {three[2].pk: 1, three[1].pk: -1}
    assert three[0].read_marks.exists()
    with saved(page):
        page.keyboard.press("u")
    expect(page.get_by_text("Guitar album")).to_be_visible()
    assert not three[1].feedback.exists()
    with saved(page):
        page.keyboard.press("A")
    expect(page.locator('.finding[data-read="1"]')).to_have_count(3)


def test_a_click_that_is_not_saved_is_taken_back(page, live_server, sign_in, user, three):
    sign_in(page, live_server, user)
    page.goto(live_server.url)
    page.context.clear_cookies()
    check = page.get_by_role("button", name="Check").first
    check.click()
    expect(page.get_by_role("alert")).to_contain_text("not saved")
    expect(check).to_have_attribute("aria-pressed", "false")
    page.errors.clear()


def test_everything_works_without_javascript(make_page, live_server, sign_in, user, three):
    page = make_page(java_script_enabled=False)
    sign_in(page, live_server, user)
    page.goto(live_server.url)
    page.get_by_role("button", name="Remove").first.click()
    expect(page.locator(".finding")).to_have_count(2)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".finding")).to_have_count(3)
    page.get_by_role("button", name="Check").first.click()
    page.get_by_label("Show", exact=True).select_option("checked")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator(".finding")).to_have_count(1)


@pytest.mark.parametrize("scripts", [True, False])
def test_undo_button_brings_a_checkmark_back(make_page, live_server, sign_in, user, three, scripts):
    give_feedback(user, three[0], 1)
    sign_in(page := make_page(java_script_enabled=scripts), live_server, user)
    page.goto(live_server.url)
    with saved(page):
        page.locator(f"#finding-{three[0].pk}").get_by_role("button", name="Remove").click()
    with saved(page):
        page.get_by_role("button", name="Undo").click()
    assert user.feedback.get().value == 1
