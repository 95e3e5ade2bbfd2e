from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from crawling.models import Site
from crawling.sites import add_site, sites_of
from search.models import Source
from search.topics import save_topic
from tests.support.stored import HOSTILE, is_inert, set_schedule, stored_site

SITES = "/admin/crawling/site/"


def test_list_is_searched_and_filtered_in_a_fixed_number_of_queries(admin_client, user):
    failing = add_site(user, "https://failing.example/", name=HOSTILE)
    set_schedule(failing, failures=1, error=HOSTILE)
    with CaptureQueriesContext(connection) as few:
        assert is_inert(admin_client.get(SITES))
    count = len(few)
    for number in range(5):
        add_site(user, f"https://s{number}.example/")
    with CaptureQueriesContext(connection) as many:
        admin_client.get(SITES)
    assert len(many) == count
    for query in ({"status": "failing"}, {"q": "failing.example"}):
        assert list(admin_client.get(SITES, query).context["cl"].result_list) == [failing]


def test_actions_pause_resume_and_remove(admin_client, user):
    site = stored_site(user, "Text.")
    for action, paused in [("pause", True), ("resume", False)]:
        admin_client.post(SITES, {"action": action, "_selected_action": site.pk})
        assert Site.objects.get().paused is paused
    removal = {"action": "delete_selected", "_selected_action": site.pk}
    assert "Are you sure" in admin_client.post(SITES, removal).text
    admin_client.post(SITES, removal | {"post": "yes"})
    assert not Source.objects.exists()


def test_admin_works_under_the_strict_policy(page, live_server, sign_in, user, admin_user):
    sign_in(page, live_server, admin_user)
    page.goto(f"{live_server.url}{SITES}add/")
    page.get_by_label("Address").fill("shop.example")
    page.get_by_label("User:").select_option("ada")
    page.get_by_role("button", name="Save and continue").click()
    page.get_by_label("Most pages").fill("0")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".errorlist")).to_contain_text("between 1 and")
    page.get_by_label("Most pages").fill("70")
    page.get_by_role("button", name="Save", exact=True).click()
    page.locator("#action-toggle").check()
    page.get_by_label("Action:").select_option("Crawl now")
    page.get_by_role("button", name="Go").click()
    expect(page.locator(".messagelist")).to_contain_text("Crawls queued: 1")
    site = sites_of(user).get()
    assert (site.url, site.max_pages) == ("https://shop.example/", 70)
    assert site.schedule.requested
    topic = save_topic(user, "kettle")
    for path in ("", f"search/topic/{topic.pk}/change/", "search/finding/", "crawling/quota/"):
        assert page.goto(f"{live_server.url}/admin/{path}").ok


def test_address_that_the_user_watches_is_refused(admin_client, admin_user):
    form = {"address": "shop.example", "user": admin_user.pk, "name": "First", "max_pages": 9}
    for name in ("max_time", "min_interval", "max_interval", "read_within"):
        form |= {f"{name}_amount": 1, f"{name}_unit": "hours"}
    assert admin_client.post(f"{SITES}add/", form).status_code == 302
    assert "already watches" in admin_client.post(f"{SITES}add/", form | {"name": "Second"}).text
    assert Site.objects.get().name == "First"
