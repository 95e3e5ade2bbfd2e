"""Checks of whether the stored work gets done."""

from datetime import timedelta

from django.contrib.humanize.templatetags.humanize import naturaltime
from django.db.models import Max, Min
from django.utils import timezone

from aigents_site.clock import catch_up, set_back_by
from aigents_site.database.keys import unreadable_secrets
from aigents_site.doctor.results import CheckResult, fine, note, problem
from crawling.hours import next_opening
from crawling.models import Schedule, Site
from crawling.net.messages import spelled_duration
from personalization.alerts.models import Channel

PATIENCE = timedelta(minutes=15)
_ADDRESS_RULE = "AIGENTS_ALLOW_NETWORKS"


def clock() -> CheckResult:
    if not (behind := set_back_by()):
        return fine("Not behind the latest crawl")
    catch_up()
    return note(
        f"It is {spelled_duration(behind.total_seconds())} behind the latest crawl. "
        "The work that would have waited for that is due now. Check that it is right."
    )


def crawling() -> CheckResult:
    long_ago = timezone.now() - PATIENCE
    active = Site.objects.filter(paused=False, user__is_active=True)
    limited = active.exclude(hours="").values_list("hours", "user__time_zone").distinct()
    for hours, zone in list(limited):
        if next_opening([(hours, zone)], now := timezone.now()) > now:
            active = active.exclude(hours=hours, user__time_zone=zone)
    watched = active.values("source")
    late = Schedule.objects.filter(source__in=watched, due_at__lt=long_ago)
    late = late.exclude(leased_until__gt=long_ago)
    if not (since := late.aggregate(since=Min("due_at"))["since"]):
        return fine("No site is overdue")
    overdue = f"Sites overdue: {late.count():,}. The first was due {naturaltime(since)}."
    last = Schedule.objects.aggregate(last=Max("checked_at"))["last"]
    if last and last > long_ago:
        return problem(f"{overdue} The workers do not keep up: see the Operations page.")
    return problem(f"{overdue} No worker or no scheduler is running. Start: aigents serve")


def sites() -> CheckResult:
    failing = Schedule.objects.filter(failures__gt=0)
    if refused := failing.filter(error__contains=_ADDRESS_RULE).count():
        return problem(f"Sites at private addresses that {_ADDRESS_RULE} lacks: {refused:,}.")
    if count := failing.count():
        return note(f"Failing: {count:,}. See: aigents sites")
    return fine("None is failing")


def alerts() -> CheckResult:
    failing = Channel.objects.filter(enabled=True, failures__gt=0).order_by("-failures")
    if worst := failing.first():
        return note(f"Channels failing: {failing.count():,}, one of {worst.user}: {worst.error}")
    return fine("No channel is failing")


def stored_secrets() -> CheckResult:
    if unreadable := unreadable_secrets():
        return problem(
            f"Encrypted with another key: {unreadable:,}. "
            "Set AIGENTS_SECRET_KEY to the old one, or enter them again."
        )
    return fine("The key opens them all")
