import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from crawling.groups.actions import act_on
from crawling.models import Schedule, Site
from crawling.sites import add_site, create_sites, sites_of
from personalization.feed.feedback import give_feedback
from search import deletion
from search.models import Source, Subscription
from search.tags import tag_sites
from search.topics import save_topic
from tests.support.stored import HOSTILE, is_inert, stored_site

SELECTION = "/sites/selection/"


@transaction.atomic
def many(user, count):
    return create_sites(user, {f"https://s{n}.example/": {} for n in range(count)})


def test_all_means_the_sites_of_the_filter_on_every_page(signed_in, user):
    many(user, 120)
    signed_in.post(f"{SELECTION}?q=s1", {"all": "on", "action": "tag", "tags": "ones, more"})
    tag = user.tags.get(name="ones")
    assert tag.sites.count() == 31
    signed_in.post(f"{SELECTION}?tag=none", {"all": "on", "action": "pause"})
    assert Site.objects.filter(paused=True).count() == 89
    signed_in.post(f"{SELECTION}?tag={tag.pk}", {"all": "on", "action": "crawl"})
    assert Schedule.objects.filter(requested=True).count() == 31
    signed_in.post(f"{SELECTION}?status=paused", {"all": "on", "action": "resume"})
    assert not Site.objects.filter(paused=True).exists()


@pytest.mark.parametrize("action", ["tag", "pause", "crawl", "remove"])
def test_queries_grow_by_the_batch_and_not_by_the_site(user, action):
    ids = [site.pk for site in many(user, 100)]
    with CaptureQueriesContext(connection) as queries:
        assert act_on(user, ids, action, ["x"]) == 100
    assert len(queries) < 100


def test_removal_asks_first_and_takes_only_what_it_named(signed_in, user, other_user):
    many(user, 3)
    theirs = add_site(other_user, "https://s0.example/")
    asked = signed_in.post(SELECTION, {"all": "on", "action": "remove"})
    assert "Remove 3 sites?" in asked.text
    later, carried = add_site(user, "https://later.example/"), asked.context["carried"]
    assert sites_of(user).count() == 4
    signed_in.post(SELECTION, carried | {"sites": f"{carried['sites']} {theirs.pk} x"})
    assert set(Site.objects.all()) == {later, theirs}
    assert Source.objects.count() == 2


@pytest.mark.parametrize("batch", [1, 1000])
def test_checked_findings_outlive_the_removal_of_many(user, monkeypatch, batch):
    monkeypatch.setattr(deletion, "BATCH", batch)
    save_topic(user, "kettle")
    sites = [stored_site(user, "A kettle.", url=f"https://{n}.example/") for n in "abc"]
    give_feedback(user, kept := sites[1].findings.get(), 1)
    act_on(user, [site.pk for site in sites], "remove")
    assert (list(user.findings.shown()), Site.objects.count()) == ([kept], 0)
    deletion.finish_deletions()
    assert (Subscription.with_deleted.count(), Source.with_deleted.count()) == (0, 0)
    assert list(user.findings.all()) == [kept]


def test_empty_selection_and_missing_tag_are_explained(signed_in, user):
    [site] = many(user, 1)
    assert "Tick some sites" in signed_in.post(SELECTION, {"action": "pause"}, follow=True).text
    unnamed = {"action": "tag", "sites": site.pk}
    assert "Name the tag" in signed_in.post(SELECTION, unnamed, follow=True).text


def test_name_of_a_tag_stays_text(signed_in, user):
    tag_sites(user, [many(user, 1)[0].pk], [HOSTILE])
    tag = user.tags.get()
    save_topic(user, "kettle", tags=[tag])
    own = [f"/sites/tags/{tag.pk}/{rest}" for rest in ("", "delete/", "alerts/")]
    for path in ["/sites/", "/sites/tags/", "/topics/", "/topics/new/", "/settings/feeds/", *own]:
        assert is_inert(signed_in.get(path)), path


def test_sites_are_tagged_limited_and_removed_without_javascript(
    make_page, live_server, sign_in, user
):
    first, *_ = many(user, 3)
    page = make_page(java_script_enabled=False)
    sign_in(page, live_server, user)
    page.goto(f"{live_server.url}/sites/{first.pk}/settings/")
    page.get_by_label("Tags").fill("work, Prices")
    for day in ("Sat", "Sun"):
        page.get_by_label(day, exact=True).uncheck()
    page.get_by_label("from", exact=True).fill("09:00")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("only Mon-Fri 09:00-24:00").wait_for()
    page.goto(f"{live_server.url}/sites/")
    page.get_by_label("Select https://s1.example/").check()
    page.get_by_label("Tags, with commas").fill("Work")
    page.get_by_role("button", name="Tag", exact=True).click()
    page.get_by_role("link", name="work", exact=True).first.click()
    page.get_by_label("Select all 2").check()
    page.get_by_role("button", name="Remove…").click()
    page.get_by_role("button", name="Remove 2 sites").click()
    page.get_by_text("Removed 2 sites.").wait_for()
    assert sites_of(user).get().url == "https://s2.example/"
