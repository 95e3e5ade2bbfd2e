from playwright.sync_api import expect

from aigents_site.accounts.tokens import new_token
from search.models import Topic


def test_route_can_be_tried_from_the_page_under_the_strict_policy(page, live_server, user):
    Topic.objects.create(user=user, pattern="heron sightings")
    page.goto(f"{live_server.url}/api/v1/docs/")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(f"Token {new_token(user, 'Docs')}")
    page.get_by_role("button", name="Apply credentials").click()
    page.get_by_role("button", name="Close").click()
    page.get_by_text("List your topics").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("heron sightings")
