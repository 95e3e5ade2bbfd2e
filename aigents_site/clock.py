"""Makes work due that would otherwise wait because the clock was set back.

Only times that schedule something are changed. Those that record history stay, since the clock
may be wrong now and not then.
"""

from datetime import datetime, timedelta
from typing import Any

from django.apps import apps
from django.db.models import Q, QuerySet
from django.utils import timezone

from aigents_lib.storage_errors import unless_storage_fails
from crawling.models import Crawl, Schedule
from personalization.alerts.models import Channel, Pending
from personalization.alerts.rules import UserRules

# The clocks of an installation's machines may differ by this much.
SLACK = timedelta(minutes=2)
_NONE, _MINUTES, _HOUR = timedelta(0), timedelta(minutes=20), timedelta(hours=1)

# For each field, the furthest ahead that the code ever sets it. Later values are reset.
FURTHEST = {
    "accounts.Attempt.made_at": _NONE,
    "accounts.Submission.sent_at": _NONE,
    "accounts.User.reset_due_at": _MINUTES,
    "alerts.Channel.leased_until": _MINUTES,
    "alerts.Channel.queued_until": _MINUTES,
    "alerts.Channel.retry_at": 6 * _HOUR,
    "chat.Inbox.due_at": _HOUR,
    "chat.Message.due_at": _HOUR,
    "crawling.Schedule.leased_until": _MINUTES,
    "finder.LiveSearch.leased_until": _MINUTES,
    "folders.Collection.due_at": 6 * _HOUR,
    "frame.Host.crawl_wanted_at": _NONE,
    "frame.Host.sampled_at": _NONE,
    "frame.Host.triggers_due_at": 6 * _HOUR,
    "frame.Update.mail_due_at": _MINUTES,
    "frame.Update.nudged_at": _NONE,
    "graph.TracedSource.queued_until": _MINUTES,
    "images.CachedImage.leased_until": _MINUTES,
    "index.SourceIndex.changed_at": _NONE,
    "index.SourceIndex.leased_until": _HOUR,
    "crawling.DeferredDocument.due_at": _MINUTES,
    "crawling.DeferredDocument.held_until": _MINUTES,
    "memory.Budget.leased_until": _MINUTES,
    "memory.Budget.queued_until": _MINUTES,
    "memory.Budget.ran_at": _NONE,
    "news.Draft.created_at": _NONE,
    "news.Flip.began_at": _NONE,
    "news.Flip.flipped_at": _NONE,
    "terms.StaleIndex.queued_at": _NONE,
}


def set_back_by() -> timedelta | None:
    """How far the latest crawl lies in the future, if it does."""
    latest = Crawl.objects.order_by("-pk").values_list("started_at", flat=True).first()
    now = timezone.now()
    return latest - now if latest and latest > now + SLACK else None


def catch_up_if_set_back() -> None:
    """A cheap check for commands, which runs `catch_up` only if it is needed."""
    if set_back_by():
        with unless_storage_fails():
            catch_up()


def catch_up() -> None:
    now = timezone.now()
    ahead = now + SLACK
    for name, furthest in FURTHEST.items():
        model, _, field = name.rpartition(".")
        _set(_rows(model).filter(**{f"{field}__gt": ahead + furthest}), now, field)
    for model in ("crawling.Schedule", "folders.Collection"):
        _set(_rows(model).filter(checked_at__gt=ahead), now, "checked_at", "due_at")
    wanted_at_once = Q(checked_at=None) | Q(requested=True) | Q(crawl__isnull=False)
    _set(Schedule.objects.filter(wanted_at_once, due_at__gt=ahead + _MINUTES), now, "due_at")
    _set(_rows("images.CachedImage").filter(failures=0, due_at__gt=ahead), now, "due_at")
    _set(_rows("alerts.Alert").filter(created_at__gt=ahead, due_at__gt=ahead), now, "due_at")
    _retime_findings(now)


def _retime_findings(now: datetime) -> None:
    """Recompute when pending alerts are due, keeping digests and quiet hours."""
    early = Pending.objects.filter(finding__found_at__gt=now + SLACK, due_at__gt=now)
    for channel in Channel.objects.filter(pk__in=early.values("channel")):
        rules, waiting = UserRules(channel.user), early.filter(channel=channel)
        for topic, site in set(waiting.values_list("finding__topic", "finding__subscription")):
            if due_at := rules.due_at(rules.subject(topic, site), channel.pk, now):
                same = waiting.filter(finding__topic=topic, finding__subscription=site)
                _set(same.filter(due_at__gt=due_at), due_at, "due_at")


def _rows(model: str) -> QuerySet[Any]:
    rows: QuerySet[Any] = apps.get_model(model).objects.all()
    return rows


def _set(rows: QuerySet[Any], moment: datetime, *fields: str) -> None:
    # On SQLite, an UPDATE of no rows would still wait for other writers.
    if rows.exists():
        rows.update(**dict.fromkeys(fields, moment))
