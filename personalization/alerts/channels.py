"""Adds, pauses and tests alert channels, for the pages, the mail links and the API."""

import re
from datetime import timedelta

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from aigents_lib.controls import UNSTORABLE, printable
from aigents_lib.crypto import seal, unseal
from aigents_lib.errors import AigentsError, BadInputError, WorkFailedError
from aigents_lib.users import User
from personalization.alerts.confirmation import ask_to_confirm, must_confirm
from personalization.alerts.delivery import attempt
from personalization.alerts.messages import one_line
from personalization.alerts.models import Alert, Channel
from personalization.alerts.placeholders import check, is_json
from search.models import Topic

MOST_CHANNELS = 20
LONGEST_URL = 2000
MOST_TESTS = 30
TEST_WINDOW = timedelta(minutes=10)
_MAILBOX = re.compile(r"(?!.*=\?)(?=.{,254}$)[\w.+'=%&#$!~*^-]+@[^@]+")


def add_channel(user: User, address: str, name: str = "") -> Channel:
    """Add a mailbox, an Apprise URL or a webhook. Only a confirmation link may be sent."""
    address = address.strip()
    if len(address) > LONGEST_URL or not address.isprintable():
        raise BadInputError(f"An address is one line of at most {LONGEST_URL:,} characters.")
    if user.channels.count() >= MOST_CHANNELS:
        raise BadInputError(f"You can have {MOST_CHANNELS} channels. Delete one first.")
    if "://" in address:
        from personalization.alerts.services import describe

        scheme, service = describe(address)
        _refuse_twin(user, address)
        shown = f"{address.partition('://')[0].lower()[:40]}://••••••"
        channel = Channel(scheme=scheme, shown=shown, sealed=seal(address))
    else:
        service, channel = "Email", Channel(scheme=Channel.EMAIL, shown=_mailbox(user, address))
        channel.confirmed = not must_confirm(user)
    channel.user, channel.name = user, one_line(name, 100) or service
    channel.save()
    if not channel.confirmed:
        ask_to_confirm(channel)
    return channel


def check_template(channel: Channel, field: str, template: str) -> str:
    """The text to store as its `title_template` or `body_template`."""
    template = printable(UNSTORABLE.sub("", template)).strip()
    if is_json(template) and not (field == "body_template" and channel.takes_json):
        raise BadInputError(
            "A template that starts with one brace is JSON, which only a webhook's body can be."
        )
    if field == "title_template" and "\n" in template:
        raise BadInputError("A title is one line.")
    check(template)
    return template


@transaction.atomic
def set_enabled(channel: Channel, *, enabled: bool) -> None:
    """Pausing drops the waiting alerts, so that resuming causes no flood."""
    channel.enabled, channel.failures, channel.error, channel.retry_at = enabled, 0, "", None
    channel.save(update_fields=["enabled", "failures", "error", "retry_at"])
    if not enabled:
        channel.pending.all().delete()
        channel.alerts.exclude(due_at=None).delete()


@transaction.atomic
def set_subscribed(channel: Channel, *, subscribed: bool) -> None:
    """Record the mailbox owner's choice. The user cannot override it by resuming."""
    channel.confirmed = subscribed or not must_confirm(channel.user)
    channel.save(update_fields=["confirmed"])
    set_enabled(channel, enabled=subscribed)


def send_test(channel: Channel, topic: Topic | None = None) -> None:
    """Send the latest finding now, ignoring the rules. An unconfirmed mailbox gets its link."""
    if not channel.confirmed:
        if why := ask_to_confirm(channel):
            raise WorkFailedError(why)
        return
    since = timezone.now() - TEST_WINDOW
    tests = alerts_of(channel.user).filter(kind=Alert.Kind.TEST, created_at__gt=since)
    if settings.RATE_LIMITS and tests.count() >= MOST_TESTS:
        raise WorkFailedError("That is a lot of tests. Try again in ten minutes.")
    own = topic.findings if topic else channel.user.findings
    latest = list(own.shown().order_by("-found_at", "-pk")[:1])
    alert = channel.alerts.create(
        kind=Alert.Kind.TEST,
        subject=f"Test of alerts for {one_line(str(topic), 50)}" if topic else "Test of alerts",
        note="Alerts from Aigents reach you here." + " This is the latest finding." * len(latest),
        path=reverse("feed:index", query={"topic": topic.pk} if topic else None),
        due_at=None,
    )
    if why := attempt(alert, latest):
        raise WorkFailedError(why)


@transaction.atomic
def retry(alert: Alert) -> None:
    """Have a worker try it now, even if it was given up."""
    if alert.sent_at:
        raise BadInputError("This alert has been sent.")
    if not alert.channel.enabled:
        raise BadInputError("Its channel is paused. Resume it first.")
    Alert.objects.filter(pk=alert.pk, sent_at=None).update(due_at=timezone.now())
    Channel.objects.filter(pk=alert.channel_id).update(retry_at=None)
    alert.refresh_from_db()


def alerts_of(user: User) -> QuerySet[Alert]:
    return Alert.objects.filter(channel__user=user).select_related("channel").order_by("-pk")


def _refuse_twin(user: User, url: str) -> None:
    from personalization.alerts.services import identity

    wanted = identity(url)
    for channel in user.channels.exclude(scheme=Channel.EMAIL):
        try:
            is_twin = identity(unseal(channel.sealed)) == wanted
        except AigentsError:
            continue  # it no longer works, and this may be its replacement
        if is_twin:
            raise BadInputError(f'Alerts already go to this address, as "{channel}".')


def _mailbox(user: User, address: str) -> str:
    try:
        validate_email(address)
        is_plain = _MAILBOX.fullmatch(address) and address.rpartition("@")[2].encode("idna")
    except (ValidationError, UnicodeError):
        is_plain = None
    if not is_plain:
        raise BadInputError("Give an email address, or a URL such as ntfys://ntfy.sh/TOPIC.")
    if user.channels.filter(scheme=Channel.EMAIL, shown__iexact=address).exists():
        raise BadInputError(f"Alerts already go to {address}.")
    return address
