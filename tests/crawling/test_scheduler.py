from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from psycopg import OperationalError

from aigents_lib.jobs import Job
from crawling import scheduler, tasks
from crawling.crawler import runner, slices
from crawling.models import Crawl, Quota, Schedule
from crawling.scheduler import charge
from crawling.sites import add_site, request_crawl, update_site
from tests.support.holders import dead_holder


def sites(user, count, **fields):
    return [add_site(user, f"http://127.0.0.{n + 1}/{user}", **fields) for n in range(count)]


@pytest.fixture
def small_samples(monkeypatch):
    monkeypatch.setattr(scheduler, "_SAMPLE", 2)


def taken(count, running=None):
    return [claim.lease.pk for claim in scheduler.take_due(count, running or {})]


def test_each_due_site_is_taken_once_and_paused_ones_only_on_request(user):
    *due, paused = sites(user, 4)
    update_site(paused, paused=True)
    assert sorted(taken(2) + taken(2)) == [site.source_id for site in due]
    request_crawl(paused)
    assert taken(5) == [paused.source_id]


def test_sites_that_share_a_host_leave_room_for_others(user, small_samples):
    for number in range(3 * scheduler.MOST_ON_A_HOST):
        add_site(user, f"http://127.0.9.9/{number}")
        if number == 12:
            other = add_site(user, "http://127.0.9.10/")
    assert taken(1, {"http://127.0.9.9": scheduler.MOST_ON_A_HOST}) == [other.source_id]
    assert len(taken(50, {"http://127.0.9.9": 1})) == scheduler.MOST_ON_A_HOST - 1


def test_saturated_engine_leaves_a_long_crawl_for_another_to_take(user, monkeypatch):
    monkeypatch.setattr(scheduler, "_TAKING", timedelta(hours=1))
    long, new = sites(user, 2)
    unfinished = Schedule.objects.filter(pk=long.source_id)
    unfinished.update(crawl=Crawl.objects.create(source=long.source), due_at=timezone.now())
    assert [each.lease.pk for each in scheduler.take_due(5, {}, sharing=True)] == [new.source_id]
    unfinished.update(due_at=timezone.now() - timedelta(hours=2))
    assert scheduler.wants_engine(timezone.now())
    assert len(scheduler.take_due(5, {}, sharing=True)) == 1


def test_newcomer_is_not_hidden_behind_another_users_backlog(user, other_user, small_samples):
    sites(user, 12)
    charge({user.pk: 100})
    [newcomer] = sites(other_user, 1)
    assert taken(1) == [newcomer.source_id]


def test_time_of_a_user_who_has_left_is_charged_to_nobody(user):
    charge({user.pk: 2, user.pk + 1: 3})
    assert list(Quota.objects.values_list("user", "spent")) == [(user.pk, 2)]


def test_round_costs_as_many_queries_however_many_it_takes(user):
    sites(user, 12)
    counts = []
    for count in (1, 10):
        with CaptureQueriesContext(connection) as queries:
            assert len(taken(count)) == count
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_paused_sites_leave_the_backlog_and_are_due_again_when_resumed(user):
    [site] = sites(user, 1, paused=True)
    assert taken(1) == []
    assert not scheduler.due(timezone.now()).exists()
    site = update_site(site, paused=False)
    assert scheduler.due(timezone.now()).exists()


def test_resumed_site_that_was_checked_before_is_due_at_its_regular_time(watch, website):
    website["/"] = "<p>Hello."
    watched = watch(paused=True)
    watched.crawl()
    yesterday = timezone.now() - timedelta(days=1)
    Schedule.objects.update(checked_at=yesterday, due_at=yesterday)
    assert taken(1) == []
    update_site(watched.site, paused=False)
    assert scheduler.due(timezone.now()).exists()


def test_worker_is_woken_unless_a_message_waits_or_an_engine_is_about_to_take_the_site(
    user, monkeypatch
):
    broker = []
    monkeypatch.setattr(Job, "enqueue", lambda job: broker.append(job))
    monkeypatch.setattr(tasks, "waiting_in", lambda queue: len(broker))
    tasks.dispatch()
    assert broker == []
    sites(user, 2)
    tasks.dispatch()
    tasks.dispatch()
    assert broker == [tasks.crawl_due]
    broker.clear()
    taken(1)
    assert not scheduler.wants_engine(Schedule.objects.get(holder="").due_at)
    Schedule.objects.update(due_at=timezone.now() - timedelta(seconds=10))
    tasks.dispatch()
    assert broker == [tasks.crawl_due]


def test_crawl_that_keeps_killing_its_process_has_to_wait_for_its_lease(user):
    [site] = sites(user, 1)
    dead = dead_holder()
    freed = []
    for name in (None, dead, dead, dead, dead):
        if name:
            Schedule.objects.update(holder=name, leased_until=timezone.now() + scheduler.LEASE)
        else:
            scheduler.claim_crawl(site.source_id, only_if_due=True)
        scheduler.free_abandoned_crawls()
        freed.append(not Schedule.objects.get().holder)
    assert freed == [False, True, True, True, False]
    Schedule.objects.update(leased_until=timezone.now())
    assert taken(1) == []
    assert scheduler.take_suspect().lease.pk == site.source_id


@pytest.mark.parametrize(("error", "failures"), [(OperationalError, 0), (KeyError, 1)])
def test_outage_is_not_the_sites_failure(transactional_db, user, monkeypatch, error, failures):
    def break_down(*args, **kwargs):
        raise error

    monkeypatch.setattr(slices, "_prepare", break_down)
    [site] = sites(user, 1)
    runner.run_slice(site.source_id, 60)
    assert Schedule.objects.get().failures == Crawl.objects.exclude(error="").count() == failures


def test_crawl_is_put_off_when_even_giving_up_fails(transactional_db, user, monkeypatch):
    def break_down(*args, **kwargs):
        raise KeyError

    monkeypatch.setattr(slices, "_prepare", break_down)
    monkeypatch.setattr(slices, "_close", break_down)
    [site] = sites(user, 1)
    runner.run_slice(site.source_id, 60)
    assert not scheduler.due(timezone.now()).exists()
    assert Schedule.objects.get().holder == ""
