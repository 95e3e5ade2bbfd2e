import os
from datetime import timedelta

import pytest
from django.utils import timezone

from aigents_site.scaling import backlog, machine, records
from aigents_site.scaling.backlog import Backlog, backlogs
from aigents_site.scaling.formula import PUBLISHED
from aigents_site.scaling.models import Calibration, CrawlSample, Minute, Tally, WorkerNode
from aigents_site.scaling.planner import PoolState, SlotPlanner
from aigents_site.scaling.policy import Bounds
from aigents_site.scaling.records import JobTotals
from crawling.models import Crawl, DeferredDocument, Schedule
from crawling.sites import add_site

pytestmark = pytest.mark.django_db
GB = 2**30


def add_sites(user, count):
    return [add_site(user, f"https://site{n}.example/") for n in range(count)]


def steer(name="here", engines=64, running=10, **done):
    """One plan and its record."""
    bounds = Bounds.of(["crawl", "deliver"], cores=2, engines=engines, fixed=False)
    planner = SlotPlanner(name, os.getpid(), bounds)
    planner.note(done)
    plan = planner.plan(PoolState({"crawl": running}, {"crawl": 0, "deliver": 0}, [], set()))
    planner.record(last=True)
    return plan


@pytest.fixture(autouse=True)
def roomy(monkeypatch):
    monkeypatch.setattr(machine, "memory", lambda: (64 * GB, 64 * GB))
    monkeypatch.setattr(machine, "free_connections", lambda: 1000)


@pytest.mark.parametrize("sample", [200, 3])
def test_backlog_is_what_the_due_sites_are_expected_to_fetch(user, monkeypatch, sample):
    monkeypatch.setattr(backlog, "_SAMPLE", sample)
    new, known, begun, later = add_sites(user, 4)
    now, hour = timezone.now(), timedelta(hours=1)
    Crawl.objects.create(source=known.source, requests=7, finished_at=now)
    crawl = Crawl.objects.create(source=begun.source, requests=50, waiting=300)
    Schedule.objects.filter(source=begun.source).update(crawl=crawl, leased_until=now + hour)
    Schedule.objects.filter(source=later.source).update(due_at=now + hour)
    Tally.objects.create(queue="crawl", documents=10, size=1000)
    for name in "ab":
        DeferredDocument.objects.create(source=new.source, url=name, details={}, body=b"12345")
    assert backlogs() == {
        "crawl": Backlog(jobs=3, waiting=2, documents=20 + 7 + 300, size=32700),
        "translate": Backlog(jobs=1, waiting=1, documents=2, size=10),
    }


def test_nodes_share_one_backlog(user):
    add_sites(user, 40)
    assert steer("first").slots == {"crawl": PUBLISHED.workers(800, 8e6), "deliver": 4}
    second = steer("second").slots["crawl"]
    assert second == min(PUBLISHED.workers(400, 4e6), 10 + 40 // 2)
    minute = Minute.objects.order_by("at").last()
    assert (minute.target, minute.backlog_documents) == (PUBLISHED.workers(800, 8e6) + second, 800)


def test_sites_that_wait_get_no_more_engines_than_predicted_or_allowed(user):
    add_sites(user, 40)
    assert steer(engines=1, running=1).slots["crawl"] == 1
    assert (WorkerNode.objects.get().target, Minute.objects.get().refused) == (1, 0)
    model = {"coefficients": [2, 0, 0, 0], "documents": [1, 9], "occurrences": [1, 9]}
    Calibration.objects.create(adopted=True, model=model, statistics={}, observations=[])
    assert steer(running=2).slots["crawl"] == 2


def test_partial_grant_is_recorded_with_its_cause(user, monkeypatch):
    add_sites(user, 10)
    monkeypatch.setattr(machine, "memory", lambda: (0.45 * GB, GB))
    assert steer().slots == {"crawl": 3, "deliver": 4}
    for row in (WorkerNode.objects.get(), Minute.objects.get()):
        assert (row.target, row.granted, row.limit) == (10, 3, "memory")
    assert Minute.objects.get().refused == 7


def test_work_is_added_up_and_old_records_go():
    work = JobTotals(jobs=3, failed_crawls=1, documents=30, size=900, cpu_seconds=1)
    for name in ("gone", "here"):
        steer(name, crawl=work)
    assert list(Tally.objects.values_list("jobs", "failed_crawls", "size")) == [(6, 2, 1800)]
    assert sum(Minute.objects.values_list("documents", flat=True)) == 60
    assert list(CrawlSample.objects.values_list("documents", "workers")) == [(30, 1)] * 2
    long_ago = timezone.now() - 2 * records.HISTORY
    Minute.objects.create(at=long_ago, documents=1)
    WorkerNode.objects.filter(name="gone").update(seen_at=long_ago)
    records.forget_old()
    assert sum(Minute.objects.values_list("documents", flat=True)) == 60
    assert WorkerNode.objects.get().name == "here"
