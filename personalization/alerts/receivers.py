"""Writes to the outbox, inside the transactions that store findings and end crawls."""

from collections import defaultdict
from collections.abc import Container, Sequence

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from aigents_lib.prepared import has_rows
from aigents_lib.users import User
from crawling.models import Schedule, Site
from personalization.alerts.models import Alert, Channel, Outage, Pending
from personalization.alerts.rules import UserRules, change_time_zone
from search.models import Finding

KEEPS_FAILING = 3


def queue_findings(findings: Sequence[Finding], **_: object) -> None:
    """Queue new findings for their users' channels. With no channel it costs one query."""
    by_user: dict[int, list[Finding]] = defaultdict(list)
    for finding in findings:
        by_user[finding.user_id].append(finding)
    if not has_rows(Channel.objects, user__in=list(by_user)):
        return
    rules_of: dict[int, UserRules] = {}
    rows: list[Pending] = []
    now = timezone.now()
    for channel in _open_channels().filter(user__in=by_user):
        if channel.user_id not in rules_of:
            rules_of[channel.user_id] = UserRules(channel.user)
        rules, by_subject = rules_of[channel.user_id], defaultdict(list)
        for finding in by_user[channel.user_id]:
            by_subject[rules.subject(finding.topic_id, finding.subscription_id)].append(finding)
        for subject, found in by_subject.items():
            if due_at := rules.due_at(subject, channel.pk, now):
                rows += (Pending(channel=channel, finding=each, due_at=due_at) for each in found)
    Pending.objects.bulk_create(rows)


def report_site_health(schedule: Schedule, previous_failures: int, **_: object) -> None:
    if max(schedule.failures, previous_failures) < KEEPS_FAILING:
        return
    for site in Site.objects.filter(source=schedule.source_id, reports_news=True):
        if not schedule.failures:
            if Outage.objects.filter(site=site.pk).delete()[0]:
                note = f"{site.url} can be read again, after {previous_failures} failed checks."
                _tell(site, Alert.Kind.RECOVERED, "is back", note)
        elif not site.paused and not Outage.objects.filter(site=site.pk).exists():
            note = (
                f"The last {schedule.failures} checks of {site.url} failed. {schedule.error} "
                "It is still being tried, and you will be told when it is back."
            )
            if _tell(site, Alert.Kind.FAILING, "keeps failing", note):
                Outage.objects.create(site_id=site.pk)


def follow_time_zone(instance: User, update_fields: Container[str] | None, **_: object) -> None:
    if instance.pk and (update_fields is None or "time_zone" in update_fields):
        others = type(instance).objects.exclude(time_zone=instance.time_zone)
        if stored := others.filter(pk=instance.pk).first():
            change_time_zone(stored, instance)


def _tell(site: Site, kind: str, event: str, note: str) -> list[Alert]:
    channels = _open_channels().filter(user=site.user_id)
    subject, path = f"{site.title[:120]} {event}", reverse("crawling:site", args=[site.pk])
    return Alert.objects.bulk_create(
        Alert(channel=channel, kind=kind, subject=subject, note=note, path=path)
        for channel in channels.exclude(pk__in=UserRules(site.user).muted(None))
    )


def _open_channels() -> QuerySet[Channel]:
    channels = Channel.objects.filter(enabled=True, confirmed=True, user__is_active=True)
    return channels.select_related("user")
