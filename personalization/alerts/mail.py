"""Sends an alert as an email with signed links, and recognises the replies to it."""

import re
import smtplib
from collections.abc import Sequence
from email.message import Message
from email.mime.image import MIMEImage
from email.utils import parseaddr
from typing import Any, NamedTuple

from django.conf import settings
from django.core.mail import EmailMessage, EmailMultiAlternatives
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.safestring import mark_safe

from aigents_lib.controls import UNPRINTABLE
from aigents_lib.users import User
from personalization.alerts.errors import MessageRefusedError, NotDeliveredError
from personalization.alerts.fields import story_values, title_of
from personalization.alerts.messages import as_subject, one_line
from personalization.alerts.models import Alert, Channel
from personalization.alerts.pictures import pictures_of
from personalization.alerts.placeholders import fill
from personalization.alerts.stories import Story, stories_for
from search.models import Finding

NOT_SET_UP = "This server cannot send email. Its operator has to set AIGENTS_EMAIL_URL."
_TOKEN = re.compile(r"<alert\.([0-9]{1,18})\.([0-9a-f]{32})@")
_MOST_TOKENS = 20
_LABELS = {Alert.Kind.FIRST.value: "First look", Alert.Kind.DIGEST.value: "Digest"}


def send_mail(alert: Alert, findings: Sequence[Finding]) -> None:
    hand_over(_compose(alert, findings))


def hand_over(mail: EmailMessage) -> None:
    if not settings.EMAIL_URL:
        raise NotDeliveredError(NOT_SET_UP)
    try:
        mail.send()
    except smtplib.SMTPRecipientsRefused as error:
        answer = _answer(*next(iter(error.recipients.values())))
        raise NotDeliveredError(f"The mail server refused the address: {answer}") from None
    except smtplib.SMTPResponseException as error:
        for_good = isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 500
        why = f"The mail server answered: {_answer(error.smtp_code, error.smtp_error)}"
        raise (MessageRefusedError if for_good else NotDeliveredError)(why) from None
    except OSError as error:
        why = one_line(error.strerror or str(error), 200).rstrip(".")
        raise NotDeliveredError(f"The mail server cannot be reached: {why}.") from None


def _answer(code: int, text: bytes | str) -> str:
    words = text.decode(errors="replace") if isinstance(text, bytes) else text
    return one_line(f"{code} {words}", 200)


def _compose(alert: Alert, findings: Sequence[Finding]) -> EmailMultiAlternatives:
    channel, base = alert.channel, settings.PUBLIC_URL
    unsubscribe = base + reverse("alerts:unsubscribe", args=[channel.pk, channel.sign("leave")])
    stories = stories_for(alert.channel, findings)
    subject = as_subject(title_of(alert, stories))
    pictures = pictures_of(story.lead.image_url for story in stories)
    context = {
        "subject": subject,
        "label": _LABELS.get(alert.kind, ""),
        "heading": as_subject(alert.subject),
        "note": one_line(alert.note, 2000),
        "items": [_item(alert, story, pictures.get(story.lead.image_url)) for story in stories],
        "unlisted": alert.unlisted,
        "more": base + alert.path,
        "settings": base + reverse("alerts:channels"),
        "unsubscribe": unsubscribe,
        "takes_replies": bool(settings.IMAP_URL),
    }
    headers = {
        "Message-ID": message_id(alert),
        "References": _thread_id(alert),
        "List-Unsubscribe": f"<{unsubscribe}>",
        "Auto-Submitted": "auto-generated",
    }
    # RFC 8058 allows one click only with an HTTPS address.
    if base.startswith("https:"):
        headers["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    if settings.IMAP_URL:
        headers["Reply-To"] = settings.REPLY_ADDRESS or settings.DEFAULT_FROM_EMAIL
    text = render_to_string("alerts/mail.txt", context)
    mail = EmailMultiAlternatives(subject, text, to=[channel.shown], headers=headers)
    mail.attach_alternative(render_to_string("alerts/mail.html", context), "text/html")
    if pictures:
        mail.mixed_subtype = "related"  # type: ignore[attr-defined]
        for picture in pictures.values():
            mail.attach(picture)
    return mail


def _item(alert: Alert, story: Story, picture: MIMEImage | None) -> dict[str, Any]:
    channel, lead, text, base = alert.channel, story.lead, story.text, settings.PUBLIC_URL
    template = channel.templates["body_template"]
    own = fill(template, story_values(alert, story)) if template else ""
    move = next((each for each in story.headline.moves if str(each) in text.headline), None)
    before, _, after = text.headline.partition(str(move)) if move else ("", "", "")
    edits = _edits(lead) if story.headline.event == "change" else ""
    return {
        "text": text,
        "own": UNPRINTABLE.sub(" ", own).strip(),
        "move": move and {"before": before, "value": move, "after": after},
        "edits": edits,
        "lines": story.changes if edits else text.details,
        "name": one_line(lead.title, 150),
        "picture": picture and f"cid:{picture['Content-ID'][1:-1]}",
        "topic": one_line(str(lead.topic or ""), 40),
        "whole": lead.is_excerpt and base + reverse("feed:text", args=[lead.pk]),
        "story": base + reverse("feed:story", args=[lead.pk]),
        "check": _link(channel, lead, "check"),
        "remove": _link(channel, lead, "remove"),
    }


def _edits(finding: Finding) -> str:
    if not finding.change:
        return ""
    edits = render_to_string("search/_edits.html", {"lines": finding.change.excerpt})
    return mark_safe(UNPRINTABLE.sub(" ", edits))


def _link(channel: Channel, finding: Finding, action: str) -> str:
    signature = channel.sign("judge", finding.pk)
    path = reverse(f"alerts:{action}", args=[channel.pk, finding.pk, signature])
    return settings.PUBLIC_URL + path


class Recipient(NamedTuple):
    user: User
    finding_ids: list[int]  # in the order in which the mail numbers them
    address: str


def message_id(alert: Alert) -> str:
    """A signed Message-ID. It is the same on every attempt, so duplicates can be dropped."""
    return f"<alert.{alert.pk}.{alert.channel.sign('reply', alert.pk)}@{own_domain()}>"


def _thread_id(alert: Alert) -> str:
    """A second signed id for References, because some providers replace the Message-ID."""
    return message_id(alert).replace("@", "@thread.", 1)


def own_domain() -> str:
    domain = parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition("@")[2]
    return domain if domain and domain.isascii() else "aigents.invalid"


def recipient_of(message: Message) -> Recipient | None:
    """Who received the alert that this mail replies to. The From header is not trusted."""
    parents, thread = (
        _TOKEN.findall(" ".join(map(str, message.get_all(name, []))))
        for name in ("In-Reply-To", "References")
    )
    alerts = Alert.objects.select_related("channel__user").filter(
        channel__scheme=Channel.EMAIL, channel__enabled=True, channel__user__is_active=True
    )
    for number, signature in [*parents, *reversed(thread)][:_MOST_TOKENS]:
        alert = alerts.filter(pk=int(number)).first()
        if alert and alert.channel.signed(signature, "reply", alert.pk):
            # Mail that was sent before there were stories numbers each finding.
            numbered = alert.lead_ids or alert.finding_ids
            return Recipient(alert.channel.user, numbered, alert.channel.shown)
    return None
