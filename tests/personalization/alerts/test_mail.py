import re
import smtplib
from email.message import EmailMessage
from io import BytesIO

import pytest
from django.test import Client
from PIL import Image

from aigents_lib.errors import BadInputError
from crawling.images.tasks import want_images
from personalization.alerts.channels import add_channel, send_test
from personalization.alerts.delivery import LEASE, send_due
from personalization.alerts.mail import recipient_of
from search.models import Finding
from tests.support.mailbox import text_of
from tests.support.stored import HOSTILE, store
from tests.support.website import Reply


@pytest.fixture
def mail(shop, topic, channel, mailbox, settings):
    settings.IMAP_URL, settings.REPLY_ADDRESS = "imaps://unused", "replies@example.org"
    store(shop, "a", "The red boots cost $120 this week.")
    store(shop, "b", "The blue hats cost $15 this week.")
    send_due()
    return mailbox.mails[0]


@pytest.fixture
def stranger():
    return Client(enforce_csrf_checks=True)


def link(mail, label):
    return re.search(rf"{label}: https?://[^/]+(\S+)", text_of(mail))[1]


def reply(**headers):
    message = EmailMessage()
    for name, value in headers.items():
        message[name.replace("_", "-")] = value
    return message


@pytest.mark.parametrize(("label", "value"), [("Check", 1), ("Remove", -1)])
def test_link_acts_on_a_post_and_not_on_a_scanners_get(mail, stranger, user, label, value):
    url = link(mail, label)
    assert "red" in stranger.get(url).text
    assert stranger.head(url).status_code == 200
    assert not user.feedback.exists()
    stranger.post(url)
    assert (user.feedback.get().value, user.feedback.get().finding.vars["price"]) == (value, "$120")
    stranger.post(url, {"undo": "1"})
    assert not user.feedback.exists()


def test_link_holds_for_its_own_finding_only(mail, stranger, user):
    _, _, channel, finding, signature, _, _ = link(mail, "Check").split("/")
    assert (
        stranger.post(f"/alerts/{channel}/{int(finding) + 1}/{signature}/check/").status_code == 404
    )
    assert stranger.post(f"/alerts/{channel}/{signature}/unsubscribe/").status_code == 404
    assert not user.feedback.exists()


def test_one_click_unsubscribe(mail, stranger, shop, mailbox, channel):
    url = link(mail, "Unsubscribe")
    assert mail["List-Unsubscribe"].endswith(f"{url}>")
    stranger.get(url)
    store(shop, "d", "The green coats cost $80 this week.")
    assert channel.pending.exists()
    assert stranger.post(url, {"List-Unsubscribe": "One-Click"}).status_code == 200
    store(shop, "c", "The grey socks cost $8 this week.")
    send_due()
    assert len(mailbox.mails) == 1


@pytest.mark.parametrize(
    "text",
    [
        "Boots\r\nBcc: eve@example.org\r\n\r\nBody",
        "=?utf-8?q?x=0D=0ABcc:_eve@example.org?=",
        "靴子\u2028Bcc: eve@example.org\x85" + "长" * 2000,
        HOSTILE,
    ],
)
def test_text_from_the_web_stays_text(shop, topic, channel, mailbox, text):
    store(shop, "a", "The red boots cost $120 this week.")
    Finding.objects.update(text=text, title=text[:300], vars={"price": text}, marks=[])
    assert send_due() == []
    [mail] = mailbox.mails
    assert (mailbox.recipients, mail["Bcc"], mail["Reply-To"]) == (["ada@example.org"], None, None)
    assert mail["Subject"].isprintable()
    assert not re.search("<script|<img", text_of(mail, "html"))


@pytest.mark.parametrize(
    "address",
    ["", "ada", "a@example.org\nBcc: e@example.org", "a@example.org, b@example.org", '"a b"@x.org'],
)
def test_address_is_one_plain_mailbox(user, address):
    with pytest.raises(BadInputError):
        add_channel(user, address)


def test_reply_is_known_by_its_token_and_numbers_its_findings(mail, user):
    assert mail["Reply-To"] == "replies@example.org"
    for answer in (
        reply(In_Reply_To=mail["Message-ID"], From="someone@else.example"),
        reply(In_Reply_To="<other@x>", References=f"<first@x> {mail['Message-ID']} <other@x>"),
    ):
        who, ids, address = recipient_of(answer)
        assert (who, address) == (user, "ada@example.org")
        assert f"2. {Finding.objects.get(pk=ids[1]).text}" in text_of(mail)


def test_reply_without_a_good_token_is_nobodys(mail, channel):
    altered = re.sub(r"[0-9a-f]{32}", "0" * 32, mail["Message-ID"])
    assert recipient_of(reply(From="ada@example.org")) is None
    assert recipient_of(reply(In_Reply_To=altered)) is None
    channel.delete()
    assert recipient_of(reply(In_Reply_To=mail["Message-ID"])) is None


@pytest.mark.parametrize(
    ("scheme", "header"), [("https", "List-Unsubscribe=One-Click"), ("http", None)]
)
def test_one_click_is_offered_only_over_https(channel, mailbox, settings, scheme, header):
    settings.PUBLIC_URL = f"{scheme}://news.example.org"
    send_test(channel)
    assert mailbox.mails[0]["List-Unsubscribe-Post"] == header


def test_server_has_ten_minutes_to_accept_a_message(channel, mailbox, monkeypatch):
    patience, getreply = [], smtplib.SMTP.getreply

    def watched(client):
        patience.append(client.sock.gettimeout())
        return getreply(client)

    monkeypatch.setattr(smtplib.SMTP, "getreply", watched)
    send_test(channel)
    greeting, *_, acceptance, farewell = patience
    assert (greeting, acceptance, farewell) == (30, 600, 30)
    assert LEASE.total_seconds() > acceptance


def test_picture_travels_inside_the_mail(shop, topic, channel, mailbox, website):
    out = BytesIO()
    Image.new("RGBA", (900, 3), "teal").save(out, "PNG")
    website["/boots.png"] = Reply(out.getvalue(), content_type="image/png")
    for name in ("boots", "missing"):
        [finding] = store(shop, name, f"The {name} cost $120 this week.")
        finding.image_url = website.url(f"/{name}.png")
        finding.save()
        want_images([finding])
    assert send_due() == []
    [mail] = mailbox.mails
    [picture] = [part for part in mail.walk() if part.get_content_maintype() == "image"]
    assert mail.get_content_type() == "multipart/related"
    sources = re.findall(r'src="([^"]*)"', text_of(mail, "html"))
    assert sources == [f"cid:{picture['Content-ID'][1:-1]}"]
    assert Image.open(BytesIO(picture.get_content())).size == (192, 192)
