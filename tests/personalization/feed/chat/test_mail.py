"""An alert goes out by SMTP, its reply comes in by IMAP, and the answer goes out again."""

from email.message import EmailMessage
from email.utils import make_msgid

import pytest
from django.utils import timezone

from personalization.feed.alerts.delivery import send_due
from personalization.feed.chat import tasks
from personalization.feed.chat.mail import typed_lines
from personalization.feed.chat.models import Inbox
from tests.support.imap import running_imap
from tests.support.mailbox import confirmed_mailbox, text_of
from tests.support.website import html


@pytest.fixture
def imap(settings):
    with running_imap() as server:
        settings.IMAP_URL = server.url
        yield server


@pytest.fixture
def alert(imap, mailbox, user, website, watch):
    confirmed_mailbox(user, "ada@example.org")
    website["/"] = html("<p>The kettle is back.</p>")
    watch("kettle").crawl()
    send_due()
    return mailbox.mails.pop()


def reply_to(mail, text, sender="ada@example.org", **headers):
    reply = EmailMessage()
    reply["From"], reply["Subject"] = sender, f"Re: {mail['Subject']}"
    reply["Message-ID"], reply["In-Reply-To"] = make_msgid(domain="example.org"), mail["Message-ID"]
    reply["References"] = f"{mail.get('References', '')} {mail['Message-ID']}".strip()
    for name, value in headers.items():
        reply[name.replace("_", "-")] = value
    reply.set_content(text)
    return reply


def poll():
    Inbox.objects.update(due_at=timezone.now())
    tasks.dispatch()
    tasks.poll_inbox("email", Inbox.objects.get().turn)


def test_reply_acts_once_and_is_answered_where_the_alert_went(imap, mailbox, alert, user):
    reply = reply_to(alert, "check 1\nforget topic 1\n\n> remove 1", "someone@else.example")
    imap.receive(reply)
    imap.receive(reply)
    poll()
    [answer] = mailbox.mails
    assert text_of(answer).startswith("Checked 1: The kettle is back.")
    assert (user.feedback.get().value, set(mailbox.recipients)) == (1, {"ada@example.org"})
    imap.receive(reply_to(answer, "yes"))
    poll()
    assert (user.topics.count(), imap.unseen()) == (0, 0)


def test_whoever_is_forwarded_an_alert_can_only_judge_it(imap, mailbox, alert, user):
    wishes = "send alerts to eve@example.org\nmy topics add teapot\nforget topic 1\nyes"
    forged = f"{alert['Message-ID']} <answer.1.{'0' * 32}@localhost>"
    imap.receive(reply_to({"Subject": "Fwd", "Message-ID": forged}, wishes, "eve@example.org"))
    poll()
    assert (user.channels.count(), user.topics.count()) == (1, 1)
    [answer] = mailbox.mails
    assert text_of(answer).count("Alerts get forwarded") == 3
    imap.receive(reply_to(answer, "my topics add teapot"))
    poll()
    assert user.topics.count() == 2


def test_forged_automatic_and_unrelated_mail_does_nothing(imap, mailbox, alert, user):
    number = alert["Message-ID"].split(".")[1]
    forged = {"Subject": "Hello", "Message-ID": f"<alert.{number}.{'0' * 32}@localhost>"}
    imap.receive(reply_to(forged, "check 1"))
    imap.receive(reply_to(alert, "check 1", Auto_Submitted="auto-replied"))
    imap.receive(reply_to({"Subject": "Lunch", "Message-ID": "<1@example.org>"}, "check 1"))
    poll()
    assert (mailbox.mails, user.feedback.count(), imap.unseen()) == ([], 0, 1)


def test_wrong_password_is_shown_without_the_password(db, imap, settings):
    settings.IMAP_URL = imap.url.replace("p%40ss", "hunter2")
    poll()
    error = Inbox.objects.get().error
    assert "Authentication failed" in error
    assert "hunter2" not in error


@pytest.mark.parametrize(
    ("subtype", "body"),
    [
        ("plain", "\r\ncheck 2\r\nOn Monday, Aigents <a@b.example> wrote:\r\n> remove 1"),
        ("plain", "check 2\n-- \nAda"),
        ("html", "<div>check&nbsp;2</div><blockquote>remove 1</blockquote>"),
    ],
)
def test_only_what_was_typed_counts(subtype, body):
    mail = EmailMessage()
    mail.set_content(body, subtype=subtype, cte="base64")
    assert typed_lines(mail) == ["check 2"]
