"""The clock is set back by a day."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from django.apps import apps
from django.db.models import DateTimeField, F
from django.utils import timezone

from aigents_site.server.scheduler import declared_calls
from crawling import scheduler
from crawling.crawler.config import CrawlConfig
from crawling.download.outcomes import StoredPage
from crawling.net.models import HostTurn
from crawling.net.pacing import claim_turns
from personalization.alerts.delivery import send_due
from personalization.alerts.models import Channel, Pending
from personalization.alerts.rules import set_rule
from tests.support.mailbox import confirmed_mailbox
from tests.support.website import html

DAY = timedelta(days=1)
SET_BACK = """
from datetime import timedelta
from django.db.models import F
from crawling.models import Crawl, Schedule
day = timedelta(days=1)
Crawl.objects.update(started_at=F("started_at") + day)
Schedule.objects.update(checked_at=F("checked_at") + day, due_at=F("due_at") + day)
"""


@pytest.fixture
def set_back(monkeypatch):
    """And runs the scheduler's call for it."""

    def set_back(by):
        real = timezone.now
        monkeypatch.setattr(timezone, "now", lambda: real() - by)
        for call in declared_calls():
            if ".clock." in call.path:
                call.run()
                assert not call.failure

    monkeypatch.setattr("aigents_site.server.scheduler.close_old_connections", lambda: None)
    return set_back


def test_sites_and_alerts_do_not_wait_for_the_old_time(website, watch, user, mailbox, set_back):
    website["/"], website["/new/"] = html("<p>The kettle is back."), html("<p>Nothing.")
    confirmed_mailbox(user, "ada@example.org")
    watch("kettle").crawl()
    watch("kettle", path="/new/").crawl()
    set_back(timedelta(0))
    assert not scheduler.due(timezone.now()).exists()
    Channel.objects.update(leased_until=timezone.now())
    set_back(DAY)
    assert scheduler.due(timezone.now()).count() == 2
    assert (send_due(), len(mailbox.mails)) == ([], 1)


def test_site_that_was_never_read_is_due_and_history_stays(website, watch, set_back):
    site = watch("kettle").site
    added = site.created_at
    set_back(DAY)
    site.refresh_from_db()
    assert (scheduler.due(timezone.now()).count(), site.created_at) == (1, added)


def test_digest_keeps_its_hour(website, watch, user, mailbox, set_back):
    website["/"] = html("<p>The kettle is back.")
    confirmed_mailbox(user, "ada@example.org")
    set_rule(user, None, mode="daily", digest_hour=8)
    watch("kettle").crawl()
    set_back(3 * DAY)
    due_at = Pending.objects.get().due_at
    assert (due_at.hour, due_at.minute) == (8, 0)
    assert timedelta(0) < due_at - timezone.now() <= DAY


def test_hosts_turn_does_not_wait_for_the_old_time(db):
    assert claim_turns([("shop.example", 60)])[0] is None
    assert claim_turns([("shop.example", 1)])[0].turn > 1
    HostTurn.objects.update(next_at=F("next_at") + DAY, held_until=F("held_until") + DAY)
    assert claim_turns([("shop.example", 1)])[0] is None


def test_pages_read_by_the_old_clock_are_the_longest_unseen():
    blank, now = StoredPage(*[None] * len(StoredPage._fields)), datetime.now(UTC)
    times = {"since": now, "before": now + DAY, "never": None}
    known = {url: blank._replace(checked_at=at) for url, at in times.items()}
    assert CrawlConfig("", known, 10).by_age == ["never", "before", "since"]


def test_commands_notice_it_and_doctor_says_so(aigents, website):
    website["/"] = html("<p>The kettle is back.")
    aigents.json("watch", website.url())
    assert aigents("shell", "-c", SET_BACK).returncode == 0
    [site] = aigents.json("sites")
    assert datetime.fromisoformat(site["next_check_at"]) <= datetime.now(UTC)
    assert "24 hours behind" in aigents("doctor").stdout


def test_every_deadline_is_looked_after():
    from aigents_site.clock import FURTHEST

    by_own_rule = {
        *("alerts.Alert.due_at", "alerts.Pending.due_at", "crawling.Schedule.due_at"),
        *("images.CachedImage.due_at", "net.HostTurn.held_until"),
    }
    deadlines = {
        str(field)
        for model in apps.get_models()
        for field in model._meta.local_fields
        if isinstance(field, DateTimeField) and re.search("_until$|due_at$|retry_at$", field.name)
    }
    assert deadlines - set(FURTHEST) == by_own_rule, "List it in aigents_site/clock.py."
