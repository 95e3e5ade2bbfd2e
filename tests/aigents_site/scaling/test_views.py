import os
from datetime import timedelta

import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from aigents_site.scaling.models import Minute, Tally, WorkerNode
from aigents_site.scaling.overview import charts
from aigents_site.scaling.planner import PoolState, SlotPlanner
from aigents_site.scaling.policy import Bounds
from aigents_site.scaling.refit import fit_and_adopt
from aigents_site.scaling.regression import Observation
from crawling.sites import add_site

pytestmark = pytest.mark.django_db
PAGE = "/settings/operations/"


@pytest.fixture
def as_owner(client, django_user_model):
    client.force_login(django_user_model.objects.create_superuser("owner"))
    return client


def add_node(name, **fields):
    queues = {"crawl": {"slots": 4, "running": 4, "waiting": 6}}
    figures = {"predicted": 9, "target": 10, "granted": 4, "running": 5, "limit": "cpu"}
    WorkerNode.objects.create(name=name, queues=queues, **figures | fields)


def scrape(client):
    answer = client.get("/metrics", headers={"Authorization": "Bearer sesame"})
    assert answer["Content-Type"].startswith("text/plain; version=0.0.4")
    families = text_string_to_metric_families(answer.text)
    return {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}


def test_only_the_owner_sees_the_page(signed_in):
    assert signed_in.get(PAGE).status_code == 403


def test_page_of_a_new_installation_says_what_to_do(as_owner, user):
    add_site(user, "https://shop.example/")
    text = as_owner.get(PAGE, {"period": "decade"}).text
    for words in ("no worker has reported", "No work in the last hour", "aigents calibrate"):
        assert words in text


def test_page_shows_the_history_the_refusals_and_the_fit(as_owner):
    add_node("<b>box</b>:1")
    Minute.objects.create(at=timezone.now() - timedelta(hours=3), refused=6, limit="memory")
    fit_and_adopt([Observation(n, 900 * n, 1 + n // 9) for n in range(1, 31)])
    text = as_owner.get(PAGE, {"period": "day"}).text
    for words in ("Backlog", "Predicted", "Granted", "Running", "Throughput", "Failures"):
        assert words in text
    assert "&lt;b&gt;box" in text
    assert 'warn">Memory' in text
    assert "aigents worker --queues fetch,translate,learn,deliver" in text
    assert text.count(", predicted ") == 30


def test_charts_keep_peaks_and_average_rates_and_show_idle_time_as_zero():
    now = timezone.now().replace(second=0, microsecond=0)
    for minutes, running in [(3, 9), (4, 2), (3000, 50)]:
        Minute.objects.create(at=now - timedelta(minutes=minutes), running=running, documents=60)
    day = charts(timedelta(days=1))
    assert [y for _, y in day["Workers"]["Running"]] == [0] * 119 + [9]
    assert day["Throughput, a minute"]["Documents fetched"][-1][1] == 120 / 12


@pytest.mark.parametrize(
    ("token", "header"),
    [("sesame", ""), ("sesame", "Bearer sesam"), ("sesame", "Bearer é"), ("", "Bearer ")],
)
def test_metrics_need_their_token_even_from_the_owner(as_owner, settings, token, header):
    settings.METRICS_TOKEN = token
    answer = as_owner.get("/metrics", headers={"Authorization": header})
    assert (answer.status_code, "aigents_" in answer.text) == (401, False)


def test_metrics_add_up_the_nodes_that_still_report(client, settings):
    settings.METRICS_TOKEN = "sesame"
    add_node("a:1")
    add_node("b:1", limit="memory", granted=1)
    add_node("stopped:1", seen_at=timezone.now() - timedelta(seconds=40))
    WorkerNode.objects.create(
        name="idle:1", resting=True, seen_at=timezone.now() - timedelta(minutes=4)
    )
    Tally.objects.create(queue="crawl", jobs=7, failed_jobs=1)
    found = scrape(client)
    expected = {
        ("aigents_nodes",): 3,
        ("aigents_workers_target",): 20,
        ("aigents_workers_granted",): 5,
        ("aigents_workers_refused", "cpu"): 6,
        ("aigents_workers_refused", "memory"): 9,
        ("aigents_queue_waiting", "crawl"): 12,
        ("aigents_queue_slots", "deliver"): 0,
        ("aigents_jobs_total", "crawl"): 7,
        ("aigents_failed_jobs_total", "crawl"): 1,
    }
    assert {key: found[key] for key in expected} == expected


def test_target_asks_for_workers_when_there_is_no_node(client, settings, user):
    settings.METRICS_TOKEN = "sesame"
    assert scrape(client)["aigents_workers_target",] == 0
    for name in "abc":
        add_site(user, f"https://{name}.example/")
    found = scrape(client)
    assert (found["aigents_workers_target",], found["aigents_backlog_jobs", "crawl"]) == (1, 3)


@pytest.mark.parametrize(("crawlers", "limit"), [(None, "cpu"), (64, "crawlers")])
def test_target_asks_for_another_machine_only_while_sites_stay_untaken(
    client, settings, user, crawlers, limit
):
    settings.METRICS_TOKEN, settings.CRAWLS_AT_ONCE = "sesame", crawlers
    planner = SlotPlanner("full", os.getpid(), Bounds.of(["crawl"], 2, engines=1, fixed=True))
    planner.plan(PoolState({"crawl": 1}, {"crawl": 1}, [], set()))
    planner.record(last=True)
    names = [("aigents_workers_target",), ("aigents_workers_granted",)]
    names.append(("aigents_workers_refused", limit))
    assert list(map(scrape(client).get, names)) == [1, 1, 0]
    add_site(user, "https://shop.example/")
    assert list(map(scrape(client).get, names)) == [2, 1, 1]
