from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from search.topics import save_topic
from tests.support.serving import eventually
from tests.support.stored import store, stored_site

KEPT = """async () => (await Promise.all(
  ["/", "/static/js/feed.js", "/offline-diary"].map((url) => caches.match(url, {ignoreVary: true}))
)).filter(Boolean).length"""


@pytest.fixture
def reading(transactional_db, page, live_server, sign_in, user):
    save_topic(user, "kettle")
    store(stored_site(user, "The red kettle is back."), "blue", "A blue kettle was sold.")
    sign_in(page, live_server, user)
    page.goto(live_server.url)
    eventually(lambda: page.evaluate(KEPT) == 3)
    return page


def test_feed_opens_offline_and_a_checkmark_waits_for_the_network(reading, user):
    page = reading
    page.context.set_offline(True)
    page.reload()
    expect(page.get_by_text("You are offline")).to_be_visible()
    red = user.findings.get(text__contains="red")
    check = page.locator(f"#finding-{red.pk}").get_by_role("button", name="Check")
    with page.expect_response("**/news/act/"):
        check.click()
    page.reload()
    expect(check).to_have_attribute("aria-pressed", "true")
    assert not user.feedback.exists()
    page.context.set_offline(False)
    page.reload()
    expect(page.get_by_text("You are offline")).to_have_count(0)
    expect(check).to_have_attribute("aria-pressed", "true")
    assert user.feedback.get().finding == red
    page.errors.clear()


def test_signing_out_clears_the_device(reading):
    reading.locator("summary", has=reading.locator(".account-name")).click()
    reading.get_by_role("button", name="Sign out").click()
    reading.wait_for_url("**/sign-in/**")
    eventually(lambda: reading.evaluate(KEPT) == 0)


def test_browser_finds_the_app_installable(reading):
    devtools = reading.context.new_cdp_session(reading)
    assert devtools.send("Page.getAppManifest")["errors"] == []
    errors = devtools.send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert {error["errorId"] for error in errors} <= {"in-incognito"}


def test_shared_link_fills_the_form_and_saves_nothing(signed_in, user):
    action = signed_in.get("/manifest.webmanifest").json()["share_target"]["action"]
    page = signed_in.get(action, {"text": "Look: https://example.org/a?b=1&c"}, follow=True)
    assert page.context["form"]["url"].value() == "https://example.org/a?b=1&c"
    assert not user.subscriptions.exists()
    assert action in unquote(signed_in.get("/settings/app/").context["bookmarklet"])


def test_address_shared_in_a_sentence_loses_the_sentences_punctuation(signed_in):
    def shared(**query):
        return signed_in.get("/share/", query).url.rpartition("%2F")[2]

    assert shared(text="Look (at https://example.org/news).") == "news"
    assert shared(text="See https://example.org/Go_(game).") == "Go_%28game%29"
    assert shared(url="https://example.org/Inc.") == "Inc."
