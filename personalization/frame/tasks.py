"""The frame's background jobs, and when they are enqueued."""

import logging
from datetime import timedelta

from django.conf import settings
from django.core.mail import send_mail
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from aigents_lib.jobs import job
from aigents_lib.leases import claim
from crawling.net.urlnorm import host_of
from crawling.sites import request_crawl
from personalization.frame.hosts import pages_of, restore_pins, site_of
from personalization.frame.models import Host, SiteQuery, Update, VisitorSession
from personalization.frame.updates.runner import advance, begin, is_under_way
from personalization.frame.updates.triggers import TRIGGERS, fired, is_quiet
from search.deletion import delete_in_batches
from search.models import lock_sources

KEPT_VISITS = 500_000
KEPT_QUERIES = 100_000
TRIGGER_INTERVAL = timedelta(minutes=20)
SAMPLE_INTERVAL = timedelta(days=1)
# A step that no worker has taken for this long is offered again: its message may be lost.
NUDGE_INTERVAL = timedelta(seconds=30)
MAIL_RETRY_AFTER = timedelta(minutes=15)
MAIL_LIFETIME = timedelta(days=2)

logger = logging.getLogger(__name__)


@job("learn")
def consider_update(host_id: int) -> None:
    """Start an update if one is due. The first, a request and a banner ignore the quiet hours."""
    from personalization.frame.freshness import note_pinned_pages, unchecked_notice

    host = Host.objects.filter(pk=host_id).first()
    if host is None or _awaits_crawl(host):
        return
    if _is_crawl_owed(host):
        request_crawl(site_of(host), full=True)
        return
    if host.crawl_wanted_at:
        restore_pins(host, host.pinned)
    # One that was asked for goes on without pages, to fail with that cause.
    if not (host.crawl_wanted_at or pages_of(host).exists()):
        return
    if host.update_wanted or not host.parts:
        reasons = list(TRIGGERS)
    else:
        reasons = fired(host, TRIGGERS if is_quiet(host, timezone.now()) else ["banners"])
    notice = unchecked_notice(host, host.crawl_wanted_at) if host.update_wanted else ""
    if note_pinned_pages(host):
        request_crawl(site_of(host), full=True)
    elif reasons and (update := begin(host, reasons, notice)):
        unchanged = Host.objects.filter(pk=host_id, crawl_wanted_at=host.crawl_wanted_at)
        unchanged.update(update_wanted=False, crawl_wanted_at=None)
        take_step.enqueue(update.pk)


@job("learn")
def take_step(update_id: int) -> None:
    if advance(update_id):
        take_step.enqueue(update_id)


@job("learn")
def maintain_host(host_id: int) -> None:
    from personalization.frame.freshness import needs_crawl

    for host in Host.objects.filter(pk=host_id):
        _keep_newest(host.visits.all(), "started_at", KEPT_VISITS)
        _keep_newest(host.queries.all(), "asked_at", KEPT_QUERIES)
        restore_pins(host, host.pinned)
        if needs_crawl(host):
            request_crawl(site_of(host), full=True)


def _awaits_crawl(host: Host) -> bool:
    """A requested update does not wait for a routine crawl, since those may never pause."""
    schedule = site_of(host).schedule
    if schedule.crawl is None or schedule.requested:
        return schedule.requested
    return schedule.crawl.full or not (host.update_wanted and host.parts)


def _is_crawl_owed(host: Host) -> bool:
    """A crawl that was under way when the owner asked may have passed a page deleted since."""
    if host.crawl_wanted_at is None:
        return False
    crawls = site_of(host).source.crawls.filter(full=True).exclude(finished_at=None)
    return not crawls.filter(started_at__gte=host.crawl_wanted_at).exists()


def _keep_newest(rows: QuerySet[VisitorSession] | QuerySet[SiteQuery], by: str, count: int) -> None:
    for edge in rows.order_by(f"-{by}").values_list(by, flat=True)[count - 1 : count]:
        delete_in_batches(rows.filter(**{f"{by}__lt": edge}))


def enqueue_due() -> None:
    now = timezone.now()
    for update in Update.objects.filter(state=Update.State.RUNNING):
        if is_under_way(update) and not update.holder and update.nudged_at < now - NUDGE_INTERVAL:
            Update.objects.filter(pk=update.pk).update(nudged_at=now)
            take_step.enqueue(update.pk)
    for update_id in Update.objects.filter(mail_due_at__lte=now).values_list("pk", flat=True):
        mail_cancellation.enqueue(update_id)
    idle = Host.objects.exclude(updates__state=Update.State.RUNNING)
    due = idle.filter(triggers_due_at__lte=now)
    consider_update.enqueue_each(due, triggers_due_at=now + TRIGGER_INTERVAL)
    due = Host.objects.filter(sampled_at__lte=now - SAMPLE_INTERVAL)
    maintain_host.enqueue_each(due, sampled_at=now)


@transaction.atomic
def request_update(host: Host, *, crawl: bool = True) -> None:
    """Update in the background, ignoring quiet hours, after a full crawl unless told not to."""
    lock_sources([site_of(host).source_id])
    Host.objects.filter(pk=host.pk).update(update_wanted=True, triggers_due_at=timezone.now())
    if crawl:
        Host.objects.filter(pk=host.pk).update(crawl_wanted_at=timezone.now())
        request_crawl(site_of(host), full=True)


@job("deliver")
def mail_cancellation(update_id: int) -> None:
    """Tell the owner that an update was cancelled, unless the one before it failed the same way."""
    now = timezone.now()
    row = Update.objects.filter(pk=update_id)
    if not claim(row, "mail_due_at", MAIL_RETRY_AFTER):
        return
    update = row.get()
    host = update.host
    before = host.updates.filter(pk__lt=update.pk).order_by("pk").last()
    stale = now - update.started_at > MAIL_LIFETIME or (before and before.error == update.error)
    if settings.EMAIL_URL and host.user.email and not stale:
        link = settings.PUBLIC_URL + reverse("frame:update", args=[host.pk, update.pk])
        body = (
            f"The update of the frame on {host.url} was cancelled.\n\n{update.error}\n\n"
            f"Visitors are served as before, and the update will be tried again.\n{link}\n"
        )
        try:
            send_mail(f"Update of {host_of(host.url)} cancelled", body, None, [host.user.email])
        except OSError as error:
            logger.warning("The mail about %s was not sent: %s", update, error)
            return
    row.update(mail_due_at=None)
