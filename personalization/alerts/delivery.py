"""Empties a channel's outbox under a lease, oldest message first, backing off when it fails."""

import logging
import time
from datetime import datetime, timedelta

from django.contrib.auth import get_user_model
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from aigents_lib.errors import AigentsError
from aigents_lib.leases import Lease, free_abandoned, has_passed
from aigents_lib.storage_errors import cause_of
from aigents_lib.users import User
from personalization.alerts import outbox
from personalization.alerts.errors import MessageRefusedError
from personalization.alerts.models import Alert, Channel, Pending
from personalization.alerts.rules import UserRules, retry_delay
from search.models import Finding

# Longer than a round whose last message a mail server takes ten minutes to accept.
LEASE = timedelta(minutes=15)
# After this many attempts a message may be crashing its worker, so it waits out each lease.
QUICK_ATTEMPTS = 10
ROUND_SECONDS = 60
GIVE_UP_AFTER = timedelta(days=3)
REFUSALS_TO_GIVE_UP = 3
LONGEST_ASKED_WAIT = timedelta(hours=6)

logger = logging.getLogger(__name__)


def due_channels(now: datetime) -> QuerySet[Channel]:
    unsent = Alert.objects.filter(due_at__lte=now).values("channel")
    if not (unsent.exists() or Pending.objects.filter(due_at__lte=now).exists()):
        return Channel.objects.none()  # the usual case, at a quarter of the cost
    owed = Q(pk__in=unsent) | Q(pk__in=outbox.ready(now).values("channel"))
    return _free_channels(now).filter(owed)


def free_abandoned_channels() -> None:
    stuck = Alert.objects.filter(due_at__isnull=False, attempts__gte=QUICK_ATTEMPTS)
    free_abandoned(Channel.objects.exclude(pk__in=stuck.values("channel")))


def send_due(user: User | None = None) -> list[str]:
    """Deliver here and now, for those who run no worker. Returns a line for each failure."""
    free_abandoned_channels()
    channels = due_channels(timezone.now())
    failures = []
    for channel in channels.filter(user=user) if user else channels:
        if why := deliver(channel.pk):
            failures.append(f'An alert to "{channel}" was not sent. {why}')
    return failures


def deliver(channel_id: int) -> str:
    """Returns why it stopped early, if it failed."""
    lease = Lease.claim(_free_channels(timezone.now()), channel_id, LEASE, queued_until=None)
    if lease is None:
        return ""
    row = Channel.objects.filter(pk=channel_id)
    try:
        channel = row.select_related("user").first()
        return _round(channel) if channel else ""
    except Exception as error:
        # Left due, it would be tried again every few seconds.
        logger.exception("Delivery to channel %s broke down.", channel_id)
        why = f"Delivery broke down: {cause_of(error)}"
        _back_off(row, why)
        return why
    finally:
        lease.release()


def attempt(alert: Alert, findings: list[Finding]) -> str:
    """Send it once and record the outcome. Returns why it failed, if it did."""
    from personalization.alerts.mail import send_mail
    from personalization.alerts.services import send_to_service
    from personalization.alerts.stories import stories_for

    row, channel = Alert.objects.filter(pk=alert.pk), Channel.objects.filter(pk=alert.channel_id)
    # First, so that a reply's numbers are right even if we are killed just after sending.
    ids, leads = (
        [each.pk for each in findings],
        [each.lead.pk for each in stories_for(alert.channel, findings)],
    )
    row.update(finding_ids=ids, lead_ids=leads, attempts=alert.attempts + 1)
    try:
        (send_mail if alert.channel.is_email else send_to_service)(alert, findings)
    except AigentsError as error:
        with transaction.atomic():
            row.update(error=str(error), due_at=None if _is_lost(alert, error) else alert.due_at)
            _back_off(channel, str(error), getattr(error, "retry_after", 0))
        return str(error)
    with transaction.atomic():
        row.update(error="", due_at=None, sent_at=timezone.now(), reached=[])
        channel.update(failures=0, error="", retry_at=None)
    return ""


def _round(channel: Channel) -> str:
    """Pack new findings only after the backlog is sent, so an outage ends in one message."""
    deadline = time.monotonic() + ROUND_SECONDS
    if why := _send_unsent(channel, deadline):
        return why
    outbox.pack(channel)
    return _send_unsent(channel, deadline)


def _send_unsent(channel: Channel, deadline: float) -> str:
    rules = UserRules(channel.user)
    unsent = channel.alerts.filter(due_at__lte=timezone.now()).order_by("pk")
    while time.monotonic() < deadline and (alert := unsent.first()):
        findings, now = alert.findings(), timezone.now()
        subjects = {rules.subject(each.topic_id, each.subscription_id) for each in findings}
        opens_at = min(rules.after_quiet(subject, now) for subject in subjects or {None})
        if not (findings or alert.note):
            alert.delete()
        elif opens_at > now:
            unsent.filter(pk=alert.pk).update(due_at=opens_at)
        elif why := attempt(alert, findings):
            return why
    return ""


def _is_lost(alert: Alert, error: AigentsError) -> bool:
    if alert.due_at is None or timezone.now() - alert.due_at > GIVE_UP_AFTER:
        return True
    return isinstance(error, MessageRefusedError) and alert.attempts + 1 >= REFUSALS_TO_GIVE_UP


def _back_off(channel: QuerySet[Channel], why: str, asked_seconds: int = 0) -> None:
    failures = (channel.values_list("failures", flat=True).first() or 0) + 1
    wait = max(retry_delay(failures), min(timedelta(seconds=asked_seconds), LONGEST_ASKED_WAIT))
    channel.update(failures=failures, error=why, retry_at=timezone.now() + wait)


def _free_channels(now: datetime) -> QuerySet[Channel]:
    # No join: Django would move the whole condition into a subquery, and two claims could win.
    active = get_user_model().objects.filter(is_active=True)
    waited = has_passed("retry_at", now) & has_passed("leased_until", now)
    return Channel.objects.filter(waited, enabled=True, confirmed=True, user__in=active)
