import pytest
from django.utils.module_loading import autodiscover_modules
from hypothesis import given
from hypothesis import strategies as st

from aigents_lib.jobs import JOBS
from aigents_site.scaling.policy import (
    FALL_COOL_DOWN,
    Bounds,
    Capacity,
    Need,
    Target,
    grant,
    most_engines,
    share,
)
from aigents_site.scaling.records import JobTotals

GB = 2**30
QUEUES = ["crawl", "translate", "learn", "deliver"]
BOUNDS = Bounds.of(QUEUES, cores=8, engines=8, fixed=False)


def targets(*moments):
    """Each moment is a time, and the workers that are wanted."""
    target, found = Target(), []
    for now, wanted in moments:
        target = target.after(wanted, now)
        found.append(target.workers)
    return found


def test_engines_get_two_cores_each_and_sqlite_gets_one_engine():
    assert [most_engines(cores) for cores in (0.5, 1, 2, 3, 4, 16)] == [1, 1, 1, 1, 2, 8]
    assert most_engines(16, one_writer=True) == 1


def test_no_job_shares_the_queue_of_the_long_running_engines():
    autodiscover_modules("tasks")
    ours = [job for job in JOBS.values() if not job.name.startswith("tests.")]
    assert [job.name for job in ours if job.queue == "crawl"] == ["crawling.tasks.crawl_due"]


def test_target_rises_at_once_and_ignores_small_swings():
    assert targets((0, 3), (0.1, 10), (30, 5), (60, 10), (90, 5)) == [3, 10, 10, 10, 10]


def test_target_falls_only_after_a_whole_cool_down_below_the_low_mark():
    most = FALL_COOL_DOWN - 1
    moments = [(0, 10), (most, 2), (most, 9), (2 * most, 2), (2 * most + 1, 2)]
    assert targets(*moments) == [10, 10, 10, 10, 2]


@pytest.mark.parametrize(
    ("change", "granted"),
    [
        ({}, (40, "")),
        ({"busy_share": 0}, (40, "")),
        ({"busy_share": 1}, (6, "cpu")),
        ({"busy_share": 1, "cores": 16}, (28, "cpu")),
        ({"busy_share": 1, "cores": 0.1}, (4, "cpu")),
        ({"free_memory": 2 * GB}, (15, "memory")),
        ({"free_memory": 0}, (0, "memory")),
        ({"free_connections": 30}, (20, "connections")),
        ({"free_connections": 60, "nodes": 4}, (20, "connections")),
    ],
)
def test_machine_grants_what_it_has_room_for(change, granted):
    room = Capacity(
        processes=10, free_memory=8 * GB, total_memory=10 * GB, cores=2, busy_share=0.02
    )
    assert grant(40, room._replace(**change)) == granted


def test_workers_move_to_the_queue_that_needs_them():
    idle = dict.fromkeys(QUEUES, Need())
    assert share(8, idle | {"crawl": Need(0, 500)}, BOUNDS)["crawl"] == 8
    assert share(8, idle | {"translate": Need(0, 500)}, BOUNDS)["translate"] == 8
    both = share(8, idle | {"crawl": Need(6, 894), "translate": Need(0, 100)}, BOUNDS)
    assert (both["crawl"], both["translate"]) == (6, 2)


needs = st.builds(Need, st.integers(0, 20), st.integers(0, 5000))


@given(st.integers(0, 300), st.fixed_dictionaries(dict.fromkeys(QUEUES, needs)))
def test_no_queue_starves_and_the_grant_is_neither_exceeded_nor_wasted(granted, needs):
    slots = share(granted, needs, BOUNDS)
    assert all(1 <= BOUNDS.least[queue] <= slots[queue] <= BOUNDS.most[queue] for queue in QUEUES)

    def used(slots):
        return sum(min(slots[queue], needs[queue].jobs) for queue in QUEUES)

    assert used(slots) == min(max(granted, used(BOUNDS.least)), used(BOUNDS.most))


def test_best_engines_for_real_crawls_follow_their_cpu_work():
    light = JobTotals(jobs=1000, cpu_seconds=3)
    heavy = light._replace(cpu_seconds=200)
    assert (light.best_engines(cores=16), heavy.best_engines(cores=16)) == (1, 8)
    assert (heavy.best_engines(cores=2), heavy._replace(jobs=3).best_engines(cores=16)) == (1, 3)
