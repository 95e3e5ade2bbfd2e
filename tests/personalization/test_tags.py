"""Tags in the newsfeed, feeds, reader apps, alert rules and the API."""

from datetime import time

import pytest
from django.test import Client
from django.urls import reverse

from aigents_site.accounts.tokens import new_token
from personalization.alerts.models import Pending
from personalization.alerts.rules import follow_default, set_rule
from search.tags import tag_sites
from search.topics import save_topic
from tests.support.mailbox import confirmed_mailbox
from tests.support.stored import store, stored_site

LABEL = "user/-/label/"


@pytest.fixture
def sites(user):
    made = [stored_site(user, "Hello.", url=f"https://{n}.example/", all_news=True) for n in "ab"]
    tag_sites(user, [made[0].pk], ["Work"])
    return made


@pytest.fixture
def news(sites):
    return [store(site, "", "Hello.", f"We opened a shop in town {site.pk}.")[0] for site in sites]


@pytest.fixture
def api(user):
    client = Client(headers={"Authorization": f"Token {new_token(user, 'Test')}"})

    def api(method, path, body=None):
        options = {} if body is None else {"data": body, "content_type": "application/json"}
        response = getattr(client, method)(f"/api/v1/{path}", **options)
        assert response.status_code < 300, response.text
        return response.content and response.json()

    return api


def test_newsfeed_and_feed_of_a_tag_hold_only_its_sites(signed_in, api, user, news):
    tag = user.tags.get()
    feed = api("post", "feeds/", {"tag": tag.pk})
    for path in (f"/?tag={tag.pk}", feed["rss_url"]):
        text = signed_in.get(path).text
        assert [each.text in text for each in news] == [True, False]
    assert [each["id"] for each in api("get", f"findings/?tag={tag.pk}")["results"]] == [news[0].pk]
    stored = user.secret_feeds.get()
    calendar = reverse("things:calendar", args=[stored.pk, stored.calendar_secret])
    assert signed_in.get(calendar).status_code == 404
    api("delete", f"tags/{tag.pk}/")
    assert signed_in.get(feed["rss_url"]).status_code == 404


def test_api_sets_tags_and_hours(api, user, sites):
    site = api("post", "sites/", {"url": "https://c.example/", "tags": ["work"], "hours": "sat"})
    assert (site["tags"], site["hours"]) == (["Work"], "Sat")
    topic = api("post", "topics/", {"pattern": "shop", "tags": ["work"]})
    assert (topic["tags"], topic["sites"]) == (["Work"], [])
    assert api("patch", f"topics/{topic['id']}/", {"name": "x"})["tags"] == ["Work"]
    assert api("patch", f"sites/{site['id']}/", {"tags": []})["tags"] == []
    asked = {"sites": [sites[1].pk, 10**9], "action": "tag", "tags": ["work"]}
    assert api("post", "sites/selection/", asked) == {"count": 1}
    [tag] = api("get", "tags/")["results"]
    assert tag["site_count"] == user.topics.get().subscriptions.count() == 2
    assert len(api("get", f"sites/?tag={tag['id']}")["results"]) == 2
    rule = api("patch", f"tags/{tag['id']}/alert-rule/", {"mode": "off"})
    assert (rule["mode"], rule["is_default"]) == ("off", False)
    assert api("get", "alert-rule/")["mode"] == "at-once"


def test_rule_of_a_topic_comes_before_that_of_a_tag_and_that_before_the_default(user, sites):
    confirmed_mailbox(user, "ada@example.org")
    set_rule(user, user.tags.get(), mode="off")
    set_rule(user, save_topic(user, "urgent"), mode="at-once")
    save_topic(user, "kettle")
    for site in sites:
        store(site, "", "Hello.", "An urgent word.", "A new kettle.")
    queued = Pending.objects.exclude(finding__topic=None)
    assert set(queued.values_list("finding__subscription", "finding__topic__pattern")) == {
        *((site.pk, "urgent") for site in sites),
        (sites[1].pk, "kettle"),
    }


def test_waiting_findings_follow_a_change_of_their_tags_rule(user, sites):
    confirmed_mailbox(user, "ada@example.org")
    tagged, other = (store(site, "", "Hello.", "We opened a new shop.")[0] for site in sites)
    before = Pending.objects.get(finding=other).due_at
    set_rule(user, user.tags.get(), mode="daily", digest_hour=6)
    assert Pending.objects.get(finding=tagged).due_at.time() == time(6)
    assert Pending.objects.get(finding=other).due_at == before
    follow_default(user.tags.get())
    assert Pending.objects.get(finding=tagged).due_at.time() != time(6)


def test_tags_are_folders_in_reader_apps(user, sites, news):
    client = Client(headers={"Authorization": f"GoogleLogin auth={new_token(user, 'App')}"})

    def get(call, **query):
        return client.get(f"/reader/api/0/{call}", {"output": "json", **query}).json()

    def post(call, **fields):
        assert client.post(f"/reader/api/0/{call}", fields).text == "OK"

    def folders():
        listed = get("subscription/list")["subscriptions"]
        return [[folder["label"] for folder in each["categories"]] for each in listed]

    assert folders() == [["Work"], ["Sites"]]
    post("mark-all-as-read", s=LABEL + "Sites")
    counts = {each["id"]: each["count"] for each in get("unread-count")["unreadcounts"]}
    [item] = get("stream/contents/" + LABEL + "Work")["items"]
    assert news[0].text in item["summary"]["content"]
    assert LABEL + "Work" in item["categories"]
    assert (counts[LABEL + "Work"], counts.get(LABEL + "Sites")) == (1, None)
    stream = f"feed/{2 * sites[1].pk + 1}"
    post("subscription/edit", ac="edit", s=stream, a=LABEL + "Home", r=LABEL + "Sites")
    post("rename-tag", s=LABEL + "Home", dest=LABEL + "House")
    post("disable-tag", s=LABEL + "Work")
    assert folders() == [["Sites"], ["House"]]
