import pytest
from django.urls import reverse

from crawling.net.steps import Step
from crawling.steps.edits import steps_of
from tests.support.members import PASSWORD, Members


@pytest.mark.timeout(600)
def test_steps_are_added_tried_and_saved(page, sign_in, live_server, user, watch, website):
    from playwright.sync_api import expect

    Members(website)
    site = watch(path="/club/").site
    sign_in(page, live_server, user)
    page.set_default_timeout(120_000)
    page.goto(live_server.url + reverse("steps:site", args=[site.pk]))
    for preset in ("Accept cookies", "Sign in"):
        page.get_by_role("button", name=preset).click()
    page.get_by_role("textbox", name="Text to type").fill("ada@example.org")
    page.locator("[type=password]:visible").fill(PASSWORD)
    page.get_by_role("button", name="Load more").click()
    page.get_by_role("button", name="Try them").click()
    expect(page.get_by_role("heading", name="The steps work")).to_be_visible()
    expect(page.get_by_text("The green kettle costs $10.")).to_be_visible()
    assert steps_of(site) == []

    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The steps are saved.")).to_be_visible()
    assert steps_of(site)[2] == Step("secret", "Password", PASSWORD)
