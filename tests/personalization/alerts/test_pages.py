from datetime import time

import pytest

from aigents_lib.errors import WorkFailedError
from personalization.alerts.channels import MOST_TESTS, send_test
from personalization.alerts.models import Alert, Rule
from tests.support.mailbox import text_of
from tests.support.stored import HOSTILE, is_inert, store

PAGE = "/settings/alerts/"
RULE = {"mode": "daily", "digest_hour": 8, "digest_weekday": 0, "least_relevance": 0}
RULE |= {"amounts": "any", "least_fall": 0, "without_amount": "on"}


def test_channel_is_added_tested_paused_and_deleted(signed_in, user, mailbox):
    signed_in.post(PAGE, {"address": " ada@example.org ", "name": HOSTILE})
    user.channels.update(confirmed=True)
    at = f"{PAGE}{user.channels.get().pk}"
    page = signed_in.post(f"{at}/test/", follow=True)
    assert is_inert(page)
    assert mailbox.subjects == ["Confirm alerts from Aigents", "Test of alerts"]
    assert "Paused" in signed_in.post(f"{at}/pause/", follow=True).text
    signed_in.get(f"{at}/delete/")
    assert user.channels.exists()
    signed_in.post(f"{at}/delete/")
    assert not user.channels.exists()


def test_topic_gets_its_own_rule_and_returns_to_the_default(signed_in, topic, channel):
    url, form = f"/topics/{topic.pk}/alerts/", {**RULE, "channels": channel.pk}
    assert "both a start and an end" in signed_in.post(url, {**form, "quiet_from": "22:00"}).text
    quiet = {"quiet_from": "22:00", "quiet_until": "07:00", "least_relevance": 40}
    assert 'value="22:00"' in signed_in.post(url, form | quiet, follow=True).text
    rule = Rule.objects.get(topic=topic)
    assert (rule.mode, rule.least_relevance, rule.quiet_until) == ("daily", 0.4, time(7))
    signed_in.post(url, form | quiet | {"mode": "default"})
    signed_in.post(url, form | {"mode": "default"})
    assert not Rule.objects.exists()
    signed_in.post(url, form | {"mode": "default", "least_relevance": 10})
    assert Rule.objects.values_list("mode", "least_relevance").get() == ("at-once", 0.1)


def test_topics_test_carries_its_latest_finding(signed_in, shop, topic, channel, mailbox):
    store(shop, "a", "The red boots cost $120 this week.")
    signed_in.post(f"/topics/{topic.pk}/alerts/test/")
    assert "boots cost $120" in text_of(mailbox.mails[0])


def test_tests_are_limited(channel):
    Alert.objects.bulk_create(Alert(channel=channel, kind="test") for _ in range(MOST_TESTS))
    with pytest.raises(WorkFailedError, match="ten minutes"):
        send_test(channel)


def test_api_does_what_the_pages_do(api, topic, mailbox):
    made = api.post("/api/v1/channels/", {"address": "ada@example.org"}).json()
    topic.user.channels.update(confirmed=True)
    url, rule = f"/api/v1/channels/{made['id']}/", f"/api/v1/topics/{topic.pk}/alert-rule/"
    mailbox.stop()
    assert api.post(f"{url}test/", {"topic": topic.pk}).status_code == 422
    [alert] = api.get("/api/v1/alerts/").json()["results"]
    assert alert["status"] == "failed"
    assert api.post(f"/api/v1/alerts/{alert['id']}/retry/").json()["status"] == "retrying"
    assert api.patch(url, {"enabled": False}).json()["enabled"] is False
    api.patch("/api/v1/alert-rule/", {"quiet_from": "22:00", "quiet_until": "07:00"})
    own = api.patch(rule, {"mode": "weekly", "muted_channels": [made["id"]]}).json()
    assert own.items() >= {"mode": "weekly", "quiet_from": "22:00:00", "is_default": False}.items()
    assert own["muted_channels"] == [made["id"]]
    for bad in (
        {"mode": "x"},
        {"digest_hour": 24},
        {"quiet_from": "x"},
        {"least_relevance": "nan"},
    ):
        assert api.patch(rule, bad).status_code == 400
    assert api.delete(rule).status_code == 204
    assert api.get(rule).json()["mode"] == "at-once"


def test_anothers_objects_are_out_of_reach(client, api_as, other_user, topic, channel):
    alert = Alert.objects.create(channel=channel, kind="news", subject="Ada's own")
    client.force_login(other_user)
    api = api_as(other_user)
    answers = [
        *(client.post(f"{PAGE}{channel.pk}/{verb}/") for verb in ("test", "pause", "delete")),
        client.post(f"{PAGE}messages/{alert.pk}/retry/"),
        client.post(f"/topics/{topic.pk}/alerts/", RULE),
        client.post(f"/topics/{topic.pk}/alerts/test/"),
        api.delete(f"/api/v1/channels/{channel.pk}/"),
        api.get(f"/api/v1/alerts/{alert.pk}/"),
        api.get(f"/api/v1/topics/{topic.pk}/alert-rule/"),
        api.patch(f"/api/v1/topics/{topic.pk}/alert-rule/", {"mode": "off"}),
    ]
    assert {answer.status_code for answer in answers} == {404}
    assert api.patch("/api/v1/alert-rule/", {"muted_channels": [channel.pk]}).status_code == 400
    assert "Ada" not in client.get(PAGE).text
