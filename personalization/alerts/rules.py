"""A user's alert rules: which one applies to a topic, and when its findings may be sent.

Digests and quiet hours follow the wall clock of the user's time zone.
"""

from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import cached_property
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from aigents_lib.errors import BadInputError
from aigents_lib.users import User
from personalization.alerts.models import Channel, Pending, Rule
from search.models import Tag, Topic

FIRST_RETRY = timedelta(seconds=10)
LONGEST_RETRY = timedelta(minutes=30)
FIELDS = (
    *("mode", "digest_hour", "digest_weekday", "least_relevance", "quiet_from", "quiet_until"),
    *("amounts", "least_fall", "without_amount"),
)


def next_time(now: datetime, zone: tzinfo, at: time, weekday: int | None = None) -> datetime:
    """The first moment after `now` at which the clock shows `at`, on that weekday if given."""
    today = now.astimezone(zone).date()
    days = (today + timedelta(days=ahead) for ahead in range(8))
    moments = (
        datetime.combine(day, at, zone).astimezone(UTC)
        for day in days
        if weekday in (None, day.weekday())
    )
    return next(moment for moment in moments if moment > now)


def after_quiet(moment: datetime, zone: tzinfo, start: time | None, end: time | None) -> datetime:
    """The moment itself, or the end of the quiet hours that it falls in."""
    if start is None or end is None:
        return moment
    clock = moment.astimezone(zone).time()
    if not (start <= clock < end if start <= end else clock >= start or clock < end):
        return moment
    # When clocks go back the end comes twice, and the first may have passed.
    return min(next_time(moment, zone, end.replace(fold=fold)) for fold in (0, 1))


def retry_delay(failures: int) -> timedelta:
    return min(FIRST_RETRY * (1 << min(failures - 1, 20)), LONGEST_RETRY)


class TagId(NamedTuple):
    pk: int


# What a rule is for: a topic's id, a tag, or None for the default.
Subject = int | TagId | None


def subject_for(owner: Topic | Tag | None) -> Subject:
    return TagId(owner.pk) if isinstance(owner, Tag) else owner.pk if owner else None


def owner_fields(owner: Topic | Tag | None) -> dict[str, Any]:
    return (
        {"topic": None, "tag": owner} if isinstance(owner, Tag) else {"topic": owner, "tag": None}
    )


class UserRules:
    """All of one user's rules. A subject without a rule of its own has the default."""

    def __init__(self, user: User) -> None:
        rules = Rule.objects.filter(user=user).prefetch_related("muted_channels")
        self._rules = {TagId(rule.tag_id) if rule.tag_id else rule.topic_id: rule for rule in rules}
        self._default = self._rules.get(None) or Rule(user=user)
        self._zone = ZoneInfo(user.time_zone)

    def subject(self, topic_id: int | None, site_id: int | None) -> Subject:
        """Whose rule a finding follows: its topic's, else its site's first tag's by name."""
        if topic_id is not None and topic_id in self._rules:
            return topic_id
        return self._tag_of_site.get(site_id)

    @cached_property
    def _tag_of_site(self) -> dict[int | None, TagId]:
        ruled = [each.pk for each in self._rules if isinstance(each, TagId)]
        rows = Tag.sites.through.objects.filter(tag__in=ruled).order_by("-tag__folded")
        return {site: TagId(tag) for site, tag in rows.values_list("subscription", "tag")}

    def rule(self, subject: Subject) -> Rule:
        return self._rules.get(subject, self._default)

    def muted(self, subject: Subject) -> set[int]:
        rule = self.rule(subject)
        return {channel.pk for channel in rule.muted_channels.all()} if rule.pk else set()

    def due_at(self, subject: Subject, channel_id: int, now: datetime) -> datetime | None:
        """When a finding made now is to be sent to the channel. None for never."""
        rule = self.rule(subject)
        if rule.mode == Rule.Mode.OFF or channel_id in self.muted(subject):
            return None
        if rule.mode != Rule.Mode.AT_ONCE:
            weekday = rule.digest_weekday if rule.mode == Rule.Mode.WEEKLY else None
            now = next_time(now, self._zone, time(rule.digest_hour), weekday)
        return self.after_quiet(subject, now)

    def after_quiet(self, subject: Subject, moment: datetime) -> datetime:
        rule = self.rule(subject)
        return after_quiet(moment, self._zone, rule.quiet_from, rule.quiet_until)


@transaction.atomic
def set_rule(
    user: User,
    owner: Topic | Tag | None,
    *,
    muted_channels: Iterable[Channel] | None = None,
    **fields: Any,
) -> Rule:
    """Change a topic's or a tag's rule, or the default. Fields that are not given are kept."""
    rules, subject = UserRules(user), subject_for(owner)
    current = rules.rule(subject)
    values = {name: getattr(current, name) for name in FIELDS} | fields
    _check(Rule(**values))
    muted = rules.muted(subject) if muted_channels is None else {c.pk for c in muted_channels}
    rule = Rule.objects.update_or_create(user=user, **owner_fields(owner), defaults=values)[0]
    rule.muted_channels.set(user.channels.filter(pk__in=muted))
    _retime(user, rules)
    return rule


@transaction.atomic
def follow_default(owner: Topic | Tag) -> None:
    before = UserRules(owner.user)
    Rule.objects.filter(**owner_fields(owner)).delete()
    _retime(owner.user, before)


def change_time_zone(stored: User, changed: User) -> None:
    """Waiting digests and the ends of quiet hours move to the new zone's clock."""
    _retime(changed, UserRules(stored))


def _check(rule: Rule) -> None:
    try:
        rule.clean_fields(exclude=["user"])
    except ValidationError as error:
        name, messages = next(iter(error.message_dict.items()))
        raise BadInputError(f"{name.replace('_', ' ').capitalize()}: {messages[0]}") from None
    if not 0 <= rule.least_relevance <= 1:
        raise BadInputError("The least relevance must be a number from 0 to 1.")
    if (rule.quiet_from is None) != (rule.quiet_until is None):
        raise BadInputError("Quiet hours need both a start and an end, or neither.")
    if rule.quiet_from is not None and rule.quiet_from == rule.quiet_until:
        raise BadInputError("Quiet hours cannot start and end at the same time.")


def _retime(user: User, before: UserRules) -> None:
    """Reschedule the waiting findings after a change of rules."""
    rules, now = UserRules(user), timezone.now()
    waiting = Pending.objects.filter(channel__user=user)
    groups = waiting.values_list("finding__topic", "finding__subscription", "channel").distinct()
    for topic, site, channel in list(groups):
        rows = waiting.filter(finding__topic=topic, finding__subscription=site, channel=channel)
        due_at = rules.due_at(rules.subject(topic, site), channel, now)
        if due_at is None:
            rows.delete()
        elif due_at != before.due_at(before.subject(topic, site), channel, now):
            rows.update(due_at=due_at)
