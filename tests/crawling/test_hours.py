from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from aigents_lib.errors import BadInputError
from aigents_site.doctor import work
from crawling import activity, scheduler
from crawling.crawler.runner import run_due
from crawling.hours import WEEKDAYS, next_opening, parse_hours, spell_hours
from crawling.models import Schedule
from crawling.sites import add_site, request_crawl, sites_of, update_site
from personalization.feed.activity import activity_of
from personalization.feed.selection import FeedQuery
from tests.support.stored import set_schedule
from tests.support.watching import rss

URL = "http://127.0.0.1/"


def day_in(days):
    """Hours on that day alone, and when they begin in UTC."""
    day = timezone.now() + timedelta(days=days)
    start = day.replace(hour=9, minute=0, second=0, microsecond=0)
    return f"{WEEKDAYS[day.weekday()][:3]} 09:00-17:00", start


def due_at(site):
    return Schedule.objects.get(pk=site.source_id).due_at


@pytest.mark.parametrize(
    ("typed", "spelled"),
    [
        ("monday – friday 9-17:30", "Mon-Fri 09:00-17:30"),
        ("Sat, Sun", "Sat-Sun"),
        ("Fri-Mon 22:00-0:00", "Mon,Fri-Sun 22:00-24:00"),
        ("Mon 8-9; Tue 8-9; Sat", "Mon-Tue 08:00-09:00; Sat"),
        ("Mon-Sun 0-24", ""),
    ],
)
def test_hours_have_one_spelling(typed, spelled):
    assert spell_hours(parse_hours(typed)) == spelled == spell_hours(parse_hours(spelled))


@pytest.mark.parametrize("typed", ["weekdays", "Mon 9", "25-26", "9:60-10", "Mon-", "9am-5pm"])
def test_bad_hours_are_refused(typed):
    with pytest.raises(BadInputError, match="Hours"):
        parse_hours(typed)


@pytest.mark.parametrize(
    ("hours", "moment", "opening"),
    [
        ("Mon-Fri 9-17", "2026-03-27 15:59", "2026-03-27 15:59"),
        ("Mon-Fri 9-17", "2026-03-27 16:00", "2026-03-30 07:00"),  # summer time begins between
        ("Mon-Fri 9-17", "2026-10-23 15:00", "2026-10-26 08:00"),
        ("Fri 22-6", "2026-03-28 04:00", "2026-03-28 04:00"),
        ("Sat 22-6", "2026-03-29 04:00", "2026-04-04 20:00"),  # a short night
        ("Sun 2-3", "2026-03-28 12:00", "2026-03-29 01:00"),  # skipped by the clock
        ("Sun", "2026-10-25 22:30", "2026-10-25 22:30"),  # a day of 25 hours
    ],
)
def test_hours_follow_the_wall_clock(hours, moment, opening):
    moment, opening = (datetime.fromisoformat(at).replace(tzinfo=UTC) for at in (moment, opening))
    assert next_opening([(hours, "Europe/Berlin")], moment) == opening


def test_site_waits_for_its_hours_unless_asked_for_and_is_not_overdue(user):
    hours, start = day_in(3)
    site = add_site(user, URL, hours=hours)
    assert due_at(site) == start
    assert not activity_of(user, FeedQuery()).reading
    set_schedule(site, due_at=timezone.now() - timedelta(days=4))
    missed = sites_of(user).get()
    assert not activity.is_overdue(missed)
    assert activity.next_check(missed) == start
    assert "No site is overdue" in str(work.crawling())
    assert not scheduler.take_due(5, {})
    assert due_at(site) == start
    request_crawl(site)
    assert len(scheduler.take_due(5, {})) == 1


def test_shared_source_is_due_when_any_active_watcher_allows(user, other_user):
    (late, late_start), (early, early_start) = day_in(4), day_in(2)
    site = add_site(user, URL, hours=late)
    theirs = add_site(other_user, URL, hours=early)
    assert due_at(site) == early_start
    update_site(theirs, paused=True)
    assert due_at(site) == late_start
    update_site(theirs, paused=False, hours="")
    assert len(scheduler.take_due(5, {})) == 1


def test_next_check_moves_with_the_time_zone(user):
    hours, start = day_in(3)
    site = add_site(user, URL, hours=hours)
    user.time_zone = "Asia/Tokyo"
    user.save()
    assert due_at(site) == start.replace(tzinfo=ZoneInfo("Asia/Tokyo"))


def test_retry_waits_for_the_hours_and_no_longer_once_they_are_lifted(watch):
    hours, start = day_in(3)
    watched = watch(path="/missing", hours=hours)
    watched.crawl()
    assert watched.last.error
    assert due_at(watched.site) == start
    update_site(watched.site, hours="")
    assert len(scheduler.take_due(5, {})) == 1


def test_crawls_and_quiet_checks_both_keep_to_the_hours(transactional_db, watch, website):
    hours, start = day_in(3)
    website.pages["/feed"] = rss(website.url("/one"))
    site = watch(path="/feed", hours=hours, depth=0).site
    for count in (1, 2, 3):
        request_crawl(site)
        run_due()
        assert (site.source.crawls.count(), due_at(site)) == (count, start)
    assert "quiet" in Schedule.objects.get().notes
