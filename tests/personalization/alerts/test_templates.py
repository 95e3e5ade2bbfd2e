"""A webhook's fields, and a channel's own templates."""

import json

import pytest

from aigents_site.database.keys import unreadable_secrets
from personalization.alerts.channels import add_channel, send_test
from personalization.alerts.delivery import send_due
from personalization.alerts.models import Channel
from search.models import Finding
from tests.support.mailbox import text_of
from tests.support.routes import rows
from tests.support.stored import HOSTILE, store
from tests.support.website import Reply

TRICKY = '", "admin": true, "x": "\\ {{link}}\r\nBcc: eve@example.org @everyone ' + HOSTILE


@pytest.fixture
def hook(user, website):
    website["/hook"] = "ok"
    return add_channel(user, website.url("/hook"))


def posts(website):
    return [json.loads(hit.body) for hit in website.hits]


def save(api, channel, **templates):
    return api.patch(f"/api/v1/channels/{channel.pk}/", templates)


def test_webhook_gets_the_fields_of_each_finding(shop, topic, hook, website):
    for price in (120, 90):
        [finding] = store(shop, "a", f"The red boots cost ${price} this week.")
        send_due()
    posted = posts(website)[1]
    assert posted.keys() >= {"version", "title", "message", "type", "kind", "unlisted", "link"}
    wanted = {"id": finding.pk, "url": finding.url, "vars": {"price": "$90"}, "event": "value"}
    wanted |= {"old": "$120", "new": "$90", "amount": 90, "currency": "USD", "percent": -25}
    assert posted["findings"][0].items() >= wanted.items()


def test_json_template_is_the_whole_request_and_text_stays_text(shop, topic, hook, website, api):
    body = '{"title": "[{{ title }}]", "text": {{text}}, "n": {"v": [{{amount}}, {{old}}]}}'
    assert save(api, hook, body_template=body).json()["body_template"] == body
    store(shop, "a", "The red boots cost $120 this week.")
    Finding.objects.update(title=TRICKY, text=TRICKY)
    assert send_due() == []
    text = " ".join(TRICKY.split())
    assert posts(website) == [{"title": f"[{text}]", "text": text, "n": {"v": [120, None]}}]


def test_json_template_is_posted_once_for_each_story(shop, topic, hook, website, api):
    save(api, hook, body_template='{"url": {{url}}}')
    answers = iter(["ok", Reply(status=503), "ok", "ok"])
    website["/hook"] = lambda hit, handler: next(answers)
    for name in "abc":
        store(shop, name, f"The boots of {name} cost $120 this week.")
    assert "503" in send_due()[0]
    Channel.objects.update(retry_at=None)
    assert send_due() == []
    assert [each["url"][-1] for each in posts(website)] == ["a", "b", "b", "c"]


def test_template_hides_no_change_of_a_story(shop, topic, hook, website, api):
    save(api, hook, body_template='{"old": {{old}}, "more": {{more}}}')
    for price in (10, 8):
        store(shop, "a", *(f"The {each} cost ${price} this week." for each in ("hats", "coats")))
        send_due()
    assert posts(website) == [{"old": None, "more": 1}, *[{"old": "$10", "more": 0}] * 2]


def test_json_template_also_carries_a_note(hook, website):
    hook.save_templates({"body_template": '{"text": "{{headline}}: {{event}}"}'})
    send_test(hook)
    assert posts(website) == [{"text": "Test of alerts: note"}]


def test_mail_template_lets_no_header_or_markup_in(shop, topic, channel, mailbox, api):
    save(
        api, channel, title_template="[{{topic}}] {{title}}", body_template="Now {{new}}\n{{title}}"
    )
    store(shop, "a", "The red boots cost $120 this week.")
    Finding.objects.update(title=TRICKY)
    assert send_due() == []
    [mail] = mailbox.mails
    assert mail["Subject"].startswith('[prices] ", "admin"')
    assert (mailbox.recipients, mail["Bcc"]) == (["ada@example.org"], None)
    assert text_of(mail).startswith("Now $120\n")
    assert "Unsubscribe" in text_of(mail)
    assert "<script" not in text_of(mail, "html")


def test_only_the_template_can_mention_someone(user, shop, topic, website, api):
    website["/"] = "ok"
    chat = add_channel(user, f"ntfy://127.0.0.1:{website.port}/news?mode=private")
    save(api, chat, body_template="@here {{text}} {{url}}")
    for name in ("@ada", "b"):
        store(shop, name, f"@everyone boots of {name} cost $5 here.")
    send_due()
    message = posts(website)[0]["message"]
    assert (message.count("@here"), message.count("@everyone")) == (2, 0)
    assert "https://shop.example/@ada" in message


@pytest.mark.parametrize(
    ("field", "template", "error"),
    [
        ("body_template", "{{prise}}", "no placeholder {{prise}}"),
        ("title_template", "{{title.upper}}", "no placeholder {{title.upper}}"),
        ("body_template", "a {{title", "one name in double braces"),
        ("body_template", "{% if x %}", "one name in double braces"),
        ("body_template", '{"a": {{title}},}', "line 1, column 17"),
        ("body_template", '{"a": "\\{{title}}"}', "not valid JSON"),
        ("body_template", '{"a": NaN}', "not valid JSON"),
        ("title_template", '{"a": 1}', "is JSON"),
        ("title_template", "a\nb", "one line"),
        pytest.param("body_template", "x" * 4001, "at most 4,000", id="long"),
    ],
)
def test_bad_template_is_refused_with_its_cause(hook, api, signed_in, field, template, error):
    answer = save(api, hook, **{field: template})
    assert (answer.status_code, error in answer.text) == (400, True)
    assert error in signed_in.post(f"/settings/alerts/{hook.pk}/template/", {field: template}).text
    assert Channel.objects.values_list(field, flat=True).get() == ""


def test_page_saves_a_template_and_tests_it(hook, signed_in, website):
    form = {"body_template": '{\r\n"say": {{headline}}}', "test": ""}
    signed_in.post(f"/settings/alerts/{hook.pk}/template/", form)
    assert posts(website) == [{"say": "Test of alerts"}]


def test_template_is_stored_encrypted(shop, topic, channel, mailbox, api, signed_in, settings):
    save(api, channel, title_template="t0ken {{new}}")
    page = f"/settings/alerts/{channel.pk}/template/"
    signed_in.post(page, {"title_template": "t0ken {{new}}", "body_template": "t0ken"})
    assert save(api, channel, name="Home").json()["body_template"] == "t0ken"
    assert "t0ken {{new}}" in signed_in.get(page).text
    assert "t0ken" not in str(rows())

    settings.SECRET_KEY = "another key"
    assert unreadable_secrets() == 2
    store(shop, "a", "The red boots cost $90 this week.")
    send_due()
    assert "boots" in mailbox.subjects[0]
