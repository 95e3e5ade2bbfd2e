"""Plans the slots of each queue on one node from the state of its pool, and records the result."""

import math
import time
from collections.abc import Mapping
from typing import NamedTuple

from django.conf import settings
from django.db import transaction

from aigents_site.scaling import policy, records
from aigents_site.scaling.backlog import Backlog, backlogs, total
from aigents_site.scaling.formula import PUBLISHED
from aigents_site.scaling.machine import CapacityGauge
from aigents_site.scaling.models import WorkerNode
from aigents_site.scaling.policy import Bounds, Grant, Need, Target
from aigents_site.scaling.records import JobTotals, Peaks, add_totals
from aigents_site.scaling.refit import current_model, record_sample

# Seconds between plans, and the weight of each new sample: a growing pool is watched closely.
_GROWING, _STEADY = (0.1, 0.6), (0.5, 0.25)
_GROWING_FOR = 3.0
_SURVEY_SECONDS = 0.5
_SURVEY_SHARE = 0.02
# A large backlog is surveyed less often: one second's pause for each so many jobs.
_SURVEY_JOBS = 5000
_LONGEST_SAMPLE = 300.0


class PoolState(NamedTuple):
    """A pool at one moment."""

    running: Mapping[str, int]
    queued: Mapping[str, int]  # messages that wait in the broker
    processes: list[int]
    querying: set[int]  # the processes that wait for the database
    starting: int = 0  # running jobs that no process has begun yet


class SlotPlan(NamedTuple):
    slots: Mapping[str, int]
    again: float | None  # seconds until the next plan; None when the least slots will do
    sheds: bool = False  # idle processes hold what the machine is short of, and must end now


class SlotPlanner:
    def __init__(self, name: str, worker_pid: int, bounds: Bounds) -> None:
        self._bounds, self._gauge = bounds, CapacityGauge(worker_pid)
        self._node, self._target, self._model = WorkerNode(name=name), Target(), PUBLISHED
        self._backlogs: dict[str, Backlog] = {}
        self._nodes_serving, self._nodes = dict.fromkeys(bounds.least, 1), 1
        self._peaks, self._limit, self._sample = Peaks(), "", JobTotals()
        self._done: dict[str, JobTotals] = {}
        self._survey_at = self._busy_at = -math.inf
        self._recorded_at = self._sample_began = time.monotonic()

    def note(self, done: dict[str, JobTotals]) -> None:
        add_totals(self._done, done)
        self._sample = self._sample.plus(done.get("crawl", JobTotals()))

    def plan(self, pool: PoolState) -> SlotPlan:
        now, bounds = time.monotonic(), self._bounds
        if now >= self._survey_at:
            self._survey()
        if bounds.outgrown_by(pool.running):
            self._busy_at = now
        needs = {queue: self._need(queue, pool) for queue in bounds.least}
        running, predicted = sum(pool.running.values()), self._predicted(needs)
        wanted = {queue: self._wanted(queue, need, predicted) for queue, need in needs.items()}
        if bounds.fixed:
            self._target = Target(bounds.most.get("crawl", running))
            again, granted = records.BUSY_REPORT, Grant(self._target.workers)
        else:
            self._target = self._target.after(sum(each.jobs for each in wanted.values()), now)
            again, weight = _GROWING if now - self._target.raised_at < _GROWING_FOR else _STEADY
            capacity = self._gauge.read(
                pool.processes, pool.querying, running, weight, pool.starting
            )
            granted = policy.grant(self._target.workers, capacity._replace(nodes=self._nodes))
        resting = self._node.resting = now - self._busy_at >= policy.FALL_COOL_DOWN
        if resting and not bounds.fixed:
            self._target, granted = Target(running), Grant(running)
        slots = bounds.least if resting else policy.share(granted.workers, wanted, bounds)
        self._node.queues = {
            queue: {"slots": slots[queue], "most": bounds.most[queue], **need._asdict()}
            for queue, need in needs.items()
        }
        if "crawl" in needs:
            self._node.queues["crawl"]["crawlers"] = settings.CRAWLS_AT_ONCE or 0
        self._update_node(predicted, granted, len(pool.processes))
        sheds = granted.limit in ("memory", "connections") and granted.workers < len(pool.processes)
        return SlotPlan(slots, None if resting else again, sheds)

    def record(self, *, last: bool) -> None:
        """Store the figures, but not on every call: the write competes with those of the jobs."""
        now = time.monotonic()
        if not last and now - self._recorded_at < records.BUSY_REPORT:
            return
        self._recorded_at = now
        idle = not self._node.queues.get("crawl", {}).get("running")
        sample_over = last or idle or now - self._sample_began >= _LONGEST_SAMPLE
        with transaction.atomic():
            records.record(self._node, self._peaks, self._limit, self._done)
            if sample_over:
                record_sample(self._sample, self._gauge.cores)
        self._peaks, self._limit, self._done = Peaks(), "", {}
        if sample_over:
            self._sample, self._sample_began = JobTotals(), now

    def _survey(self) -> None:
        began, queues = time.thread_time(), self._bounds.least
        found = backlogs()
        self._backlogs = {queue: each for queue, each in found.items() if queue in queues}
        self._model = current_model()
        others = list(records.busy_nodes().exclude(pk=self._node.pk))
        self._nodes = 1 + records.live_nodes().exclude(pk=self._node.pk).count()
        self._nodes_serving = {
            queue: 1 + sum(queue in n.queues for n in others) for queue in queues
        }
        pause = max(_SURVEY_SECONDS, (time.thread_time() - began) / _SURVEY_SHARE)
        counted = total(list(found.values())).jobs
        self._survey_at = time.monotonic() + max(pause, counted / _SURVEY_JOBS)

    def _need(self, queue: str, pool: PoolState) -> Need:
        backlog, running = self._backlogs.get(queue, Backlog()), pool.running.get(queue, 0)
        # Some of those that waited at the last survey have been started since.
        waiting = max(pool.queued[queue], min(backlog.waiting, backlog.jobs - running))
        return Need(running, math.ceil(waiting / self._nodes_serving[queue]))

    def _predicted(self, needs: Mapping[str, Need]) -> int:
        """Engines for this node's share. A job with no database row counts as one document."""
        if "crawl" not in needs:
            return 0
        backlog, nodes = self._backlogs["crawl"], self._nodes_serving["crawl"]
        documents = max(backlog.documents / nodes, needs["crawl"].jobs)
        return self._model.workers(documents, backlog.size / nodes, self._bounds.most["crawl"])

    def _wanted(self, queue: str, need: Need, predicted: int) -> Need:
        """The jobs that should run. Sites that wait need only as many engines as predicted."""
        most = predicted if queue == "crawl" else self._bounds.most[queue]
        return need._replace(waiting=max(min(need.waiting, most - need.running), 0))

    def _update_node(self, predicted: int, granted: Grant, processes: int) -> None:
        node, backlog = self._node, total(list(self._backlogs.values()))
        node.predicted, node.target, node.running = predicted, self._target.workers, processes
        node.granted, node.limit = granted
        workers = (predicted, node.target, node.granted, processes, node.target - node.granted)
        self._peaks = Peaks(*map(max, self._peaks, (*workers, backlog.jobs, backlog.documents)))
        self._limit = granted.limit or self._limit
