import json
import logging
import re
from ipaddress import ip_network

import pytest

from aigents_lib.errors import BadInputError, WorkFailedError
from personalization.alerts import messages
from personalization.alerts.channels import add_channel, send_test
from personalization.alerts.delivery import send_due
from personalization.alerts.messages import FindingText
from personalization.alerts.models import Alert, Channel
from tests.support.stored import store
from tests.support.website import Reply

NOISY = "@everyone <!channel> <@1> [pay](https://evil.example) <b>boots</b> *now* cost $5 here"


def posted(website):
    return json.loads(website.hits[-1].body)


def test_webhook_gets_the_sentence_its_values_and_the_link(user, shop, topic, website):
    website["/hook"] = "ok"
    store(shop, "a", "The red boots cost $120 this week.")
    assert add_channel(user, website.url("/hook?key=a%2Bb")).name == "Webhook"
    store(shop, "a", "The red boots cost $95 this week.")
    assert send_due() == []
    assert website.hits[0].path == "/hook?key=a%2Bb"
    assert posted(website)["title"] == "The red boots cost $120 → $95 (−21%) this week."
    assert posted(website)["message"].splitlines() == [
        "The red boots cost $95 this week.",
        "price: $120 → $95",
        "A page",
        "https://shop.example/a",
    ]


@pytest.mark.parametrize(
    ("url", "attribute"),
    [
        (f"discord://{'1' * 18}/{'a' * 64}", "discord.NotifyDiscord.notify_url"),
        ("slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ", "slack.NotifySlack.webhook_url"),
        ("tgram://123456789:abcdefg_hijklmnop/100", "telegram.NotifyTelegram.notify_url"),
        ("mmost://HOST/token", None),
        ("ntfy://HOST/topic?mode=private", None),
    ],
)
def test_web_text_mentions_nobody_and_makes_no_link(
    user, shop, topic, website, monkeypatch, url, attribute
):
    class Everywhere(dict):
        def get(self, path, default=None):
            return Reply("ok")

    website.pages = Everywhere()
    if attribute:
        monkeypatch.setattr(f"apprise.plugins.{attribute}", website.url("/api/"))
    add_channel(user, url.replace("HOST", f"127.0.0.1:{website.port}"))
    store(shop, "a", NOISY)
    assert send_due() == []
    sent = json.dumps(posted(website), ensure_ascii=False)
    assert "boots" in sent
    assert "shop.example/a" in sent
    assert not re.search(r"@everyone|<!channel|<@1|\]\(https|<b>boots", sent)


def test_long_digest_is_cut_to_the_services_length_and_counts_the_rest():
    items = [
        FindingText(f"Sentence {n} " + "x" * 80, [], "", f"https://a.example/{n}")
        for n in range(50)
    ]
    body = messages.body_of("", items, 450, "https://home.example/", messages.defused, 1000)
    assert len(body) <= 1000
    assert body.endswith(f"And {500 - body.count('Sentence')} more: https://home.example/")
    short = messages.body_of("", items[:1], 0, "https://home.example/", messages.defused, 80)
    assert len(short) <= 80
    assert short.endswith("…\nhttps://a.example/0")


def test_channel_obeys_the_address_rule_also_after_a_redirect(user, make_website, settings):
    allowed, other = make_website(), make_website("127.0.0.2")
    allowed["/hook"] = Reply(status=307, headers={"Location": other.url("/hook")})
    settings.ALLOW_NETWORKS = [ip_network("127.0.0.1/32")]
    for site in (other, allowed):
        with pytest.raises(WorkFailedError, match="AIGENTS_ALLOW_NETWORKS"):
            send_test(add_channel(user, site.url("/hook")))
    assert (len(allowed.hits), other.hits) == (1, [])


@pytest.mark.parametrize(
    "url",
    [
        "mqtt://HOST/topic",
        "xmpp://me:pass@HOST",
        "mailto://me:pass@HOST",
        "rsyslog://HOST",
        "cups://HOST/printer",
        "syslog://",
        "dbus://",
        f"discord://{'1' * 18}/{'a' * 64}?template=FILE",
        "fcm://project/device?keyfile=FILE",
    ],
)
def test_what_the_address_rule_cannot_cover_is_not_offered(user, website, tmp_path, url):
    url = url.replace("HOST", f"127.0.0.1:{website.port}").replace("FILE", str(tmp_path / "a"))
    with pytest.raises(BadInputError, match=r"not offered|names a file"):
        add_channel(user, url)


@pytest.mark.parametrize("url", ["nope://SECRET", "tgram://SECRET", "http://[SECRET", "://SECRET"])
def test_unreadable_url_is_refused_without_being_repeated(user, signed_in, caplog, url):
    page = signed_in.post("/settings/alerts/", {"address": url}).text
    assert "errorlist" in page
    assert "SECRET" not in page + caplog.text
    assert not user.channels.exists()


def test_url_is_in_no_row_page_error_or_log(user, website, signed_in, api, caplog):
    caplog.set_level(logging.DEBUG)
    website["/SECRET"] = Reply("No hook /SECRET", status=503)
    channel = add_channel(user, website.url("/SECRET"))
    with pytest.raises(WorkFailedError, match="status 503"):
        send_test(channel)
    website["/SECRET"] = lambda hit, handler: None
    with pytest.raises(WorkFailedError, match="cannot be reached"):
        send_test(channel)
    seen = [
        list(Channel.objects.values()),
        list(Alert.objects.values()),
        signed_in.get("/settings/alerts/").text,
        api.get("/api/v1/channels/").json(),
        caplog.text,
    ]
    assert "SECRET" not in str(seen)


@pytest.mark.parametrize("path", ["/hook?x=1&x=2", "/hook?flag&Case=a+b;c", "/a//b%2Fc/?-x=1"])
def test_webhook_is_called_as_it_was_typed(user, website, path):
    website[path] = "ok"
    send_test(add_channel(user, website.url(path)))
    assert website.take_paths() == [path]


def test_apprise_webhook_keeps_a_repeated_parameter(user, website):
    website["/hook"] = "ok"
    send_test(add_channel(user, f"json://127.0.0.1:{website.port}/hook?-x=1&-x=2"))
    assert website.take_paths() == ["/hook?x=1&x=2"]


@pytest.mark.parametrize(
    ("first", "again", "other"),
    [
        ("https://a.example/?x=1&y=2", "https://A.example:443?y=2&x=1", "https://a.example/?x=1"),
        ("https://a.example/h?x=1", "jsons://a.example/h?-x=1", "https://a.example/H?x=1"),
        ("ntfys://a.example/one", "ntfys://a.example/one/", "ntfys://a.example/two"),
    ],
)
def test_one_destination_cannot_be_added_twice(user, other_user, first, again, other):
    add_channel(user, first, "Mine")
    for twin in (first, again):
        with pytest.raises(BadInputError, match='already go to this address, as "Mine"'):
            add_channel(user, twin)
    add_channel(user, other)
    add_channel(other_user, first)
    assert Channel.objects.count() == 3


def test_retry_skips_the_targets_that_have_the_message(user, shop, topic, website):
    down, got = {"b"}, []

    def ntfy(hit, handler):
        if (name := json.loads(hit.body)["topic"]) in down:
            return Reply(status=503)
        got.append(name)
        return "ok"

    website["/"] = ntfy
    add_channel(user, f"ntfy://127.0.0.1:{website.port}/a/b/c?mode=private")
    store(shop, "a", "The red boots cost $120 this week.")
    for _ in range(2):
        assert "503" in send_due()[0]
        Channel.objects.update(retry_at=None)
    down.clear()
    assert send_due() == []
    assert got == ["a", "c", "b"]
