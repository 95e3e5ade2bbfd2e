"""Replies to alert mails: read by IMAP, and answered at the address that the alert went to.

Alerts get forwarded, token and all. Our answers carry a second token, which only the alert's own
mailbox sees, and a reply needs that one for more than reading and judging.
"""

import email
import email.policy
import imaplib
import re
import smtplib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from email.message import EmailMessage
from itertools import takewhile
from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.core import mail
from django.utils.crypto import constant_time_compare, salted_hmac

from crawling.translators import decode, translate
from personalization.feed.alerts.replies import own_domain, recipient_of
from personalization.feed.alerts.wording import as_subject, one_line
from personalization.feed.chat.dialogue import converse
from personalization.feed.chat.errors import ServiceError
from personalization.feed.chat.inboxes import surviving
from personalization.feed.chat.models import Conversation, Inbox, Message
from search.hashing import hash_of

MOST_AT_ONCE = 50
MOST_LINES = 10
MAX_BYTES = 500_000
# Other mail in the box is not ours to read, or to mark as read.
_OURS = 'UNSEEN OR HEADER In-Reply-To "<alert." HEADER References "<alert."'
_QUOTE = re.compile(r">|--|__|On .{0,200}(?:wrote:|<)|From: |Sent from my ")
_ANSWER_ID = re.compile(r"<answer\.([0-9]{1,18})\.([0-9a-f]{32})@")
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{3,200}>")


def poll(_: Inbox) -> None:
    with open_mailbox() as box:
        for uid in box.uid("SEARCH", _OURS)[1][0].split()[:MOST_AT_ONCE]:
            fetched = box.uid("FETCH", uid, f"(BODY.PEEK[]<0.{MAX_BYTES}>)")[1]
            for raw in (part[1] for part in fetched if isinstance(part, tuple)):
                with surviving("a mail"):
                    _take(email.message_from_bytes(raw, policy=email.policy.default))
            box.uid("STORE", uid, "+FLAGS", r"(\Seen)")


def send(message: Message) -> None:
    conversation = message.conversation
    headers = {
        "Message-ID": f"<answer.{message.pk}.{_proof(conversation, message.pk)}@{own_domain()}>",
        "References": conversation.thread,
        "In-Reply-To": conversation.thread.rpartition(" ")[2],
        "Auto-Submitted": "auto-replied",
    }
    reply_to = [settings.REPLY_ADDRESS or settings.DEFAULT_FROM_EMAIL]
    answer = mail.EmailMessage(
        as_subject(conversation.label),
        message.text,
        to=[conversation.address],
        headers=headers,
        reply_to=reply_to,
    )
    try:
        answer.send()
    except (OSError, smtplib.SMTPException) as error:
        raise ServiceError(f"The mail server took no answer: {error}") from None


def typed_lines(message: EmailMessage) -> list[str]:
    """The first paragraph, without what is quoted or signed below it."""
    part = message.get_body(("plain", "html"))
    body = part.get_payload(decode=True) if part else b""
    if part is None or not isinstance(body, bytes):
        return []
    content_type = str(part.get("Content-Type", ""))
    if part.get_content_subtype() == "html":
        text = translate(re.split(rb"(?i)<blockquote", body)[0], "mail.html", content_type).text
    else:
        text = decode(body, content_type)
    lines = map(str.strip, text.strip().splitlines())
    return list(takewhile(lambda line: line and not _QUOTE.match(line), lines))[:MOST_LINES]


def _take(message: EmailMessage) -> None:
    recipient = None if _is_automatic(message) else recipient_of(message)
    if recipient is None:
        return
    conversation = recipient.user.conversations.get_or_create(
        medium=Conversation.EMAIL, address=recipient.address
    )[0]
    parent, own = (_ids(message, name) for name in ("In-Reply-To", "Message-ID"))
    reference = hash_of(*own) if own else hash_of(message.as_string())
    # Marking it as seen may have failed last time.
    if conversation.messages.filter(reference=reference).exists():
        return
    if parent and parent[0].startswith("<alert."):
        conversation.state["listed"] = recipient.finding_ids
    thread = list(dict.fromkeys([*_ids(message, "References"), *parent, *own]))
    conversation.thread = " ".join(dict.fromkeys([*thread[:1], *thread[-10:]]))
    subject = re.sub(r"(?i)^(?:re: ?)+", "", one_line(str(message.get("Subject", ""))))
    conversation.label = f"Re: {subject or 'Aigents'}"[:200]
    conversation.save()
    proofs = _ANSWER_ID.findall(" ".join(parent))
    proven = any(constant_time_compare(mac, _proof(conversation, int(pk))) for pk, mac in proofs)
    converse(conversation, typed_lines(message) or ["help"], reference=reference, proven=proven)


def _proof(conversation: Conversation, message_id: int) -> str:
    signed = f"{conversation.pk} {message_id}"
    return salted_hmac("aigents.answers", signed, algorithm="sha256").hexdigest()[:32]


def _ids(message: EmailMessage, header: str) -> list[str]:
    return _MESSAGE_ID.findall(str(message.get(header, "")))


def _is_automatic(message: EmailMessage) -> bool:
    """Answering a bounce or an out-of-office note could go on for ever."""
    return (
        str(message.get("Auto-Submitted", "no")).lower() != "no"
        or str(message.get("Precedence", "")).lower() in ("bulk", "junk", "auto_reply")
        or "X-Autoreply" in message
        or message.get_content_type() == "multipart/report"
    )


@contextmanager
def open_mailbox() -> Iterator[imaplib.IMAP4]:
    try:
        url = urlsplit(settings.IMAP_URL)
        if url.scheme not in ("imap", "imaps") or not url.hostname:
            raise ValueError
        tls = ssl.create_default_context()
        if url.scheme == "imaps":
            box: imaplib.IMAP4 = imaplib.IMAP4_SSL(
                url.hostname, url.port or 993, ssl_context=tls, timeout=30
            )
        else:
            box = imaplib.IMAP4(url.hostname, url.port or 143, timeout=30)
        with box:
            if url.scheme == "imap" and url.hostname not in ("localhost", "127.0.0.1", "::1"):
                box.starttls(tls)
            box.login(unquote(url.username or ""), unquote(url.password or ""))
            folder = unquote(url.path.strip("/")) or "INBOX"
            if box.select(f'"{folder}"')[0] != "OK":
                raise imaplib.IMAP4.error(f'there is no folder "{folder}"')
            yield box
    except ValueError:
        # Its own message may quote a part of the password.
        raise ServiceError(
            "AIGENTS_IMAP_URL must look like imaps://user:password@mail.example.org/INBOX."
        ) from None
    except (OSError, imaplib.IMAP4.error) as error:
        raise ServiceError(f"The mailbox of AIGENTS_IMAP_URL cannot be read: {error}") from None
