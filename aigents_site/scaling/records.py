"""Stores what each node wanted, was granted and did."""

from collections.abc import Mapping
from datetime import timedelta
from functools import reduce
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone

from aigents_site.scaling.models import Minute, Tally, WorkerNode
from aigents_site.scaling.policy import most_engines

# Seconds between the reports of a busy node, a mostly idle one and an idle one.
BUSY_REPORT, QUIET_REPORT, IDLE_REPORT = 5.0, 60.0, 300.0
HISTORY = timedelta(days=7)
WORKER_COUNTS = ("predicted", "target", "granted", "running")
# CPU seconds. An engine with less to do ends before the next would be woken.
_WORTH_AN_ENGINE = 4.0
OUTPUT = ("jobs", "failed_jobs", "failed_crawls", "documents", "size")


class JobTotals(NamedTuple):
    jobs: int = 0  # of an engine: its slices and checks
    failed_jobs: int = 0
    failed_crawls: int = 0
    documents: int = 0
    size: int = 0
    cpu_seconds: float = 0

    def plus(self, other: "JobTotals") -> "JobTotals":
        return JobTotals._make(mine + theirs for mine, theirs in zip(self, other, strict=True))

    def minus(self, other: "JobTotals") -> "JobTotals":
        return JobTotals._make(mine - theirs for mine, theirs in zip(self, other, strict=True))

    def best_engines(self, cores: float) -> int:
        """As many as this CPU work would have kept busy, had it all been due at once."""
        busy = int(self.cpu_seconds / _WORTH_AN_ENGINE)
        return max(min(busy, self.jobs, most_engines(cores)), 1)


def add_totals(totals: dict[str, JobTotals], more: dict[str, JobTotals]) -> None:
    for queue, work in more.items():
        totals[queue] = totals.get(queue, JobTotals()).plus(work)


class Peaks(NamedTuple):
    """One node's highest figures since it last reported."""

    predicted: int = 0
    target: int = 0
    granted: int = 0
    running: int = 0
    refused: int = 0
    backlog_jobs: int = 0
    backlog_documents: int = 0


def live_nodes() -> QuerySet[WorkerNode]:
    return busy_nodes() | _seen_within(2 * IDLE_REPORT).filter(resting=True)


def busy_nodes() -> QuerySet[WorkerNode]:
    return _seen_within(3 * BUSY_REPORT).filter(resting=False)


@transaction.atomic
def record(node: WorkerNode, peaks: Peaks, limit: str, done: Mapping[str, JobTotals]) -> None:
    node.seen_at = timezone.now()
    node.save()
    for queue, work in sorted(done.items()):
        Tally.objects.bulk_create([Tally(queue=queue)], ignore_conflicts=True)
        Tally.objects.filter(queue=queue).update(**_added(work, *OUTPUT, "cpu_seconds"))
    if not (done or any(peaks)):
        return
    figures = peaks._asdict()
    for other in busy_nodes().exclude(pk=node.pk):
        figures["refused"] += other.target - other.granted
        for name in WORKER_COUNTS:
            figures[name] += getattr(other, name)
    at = node.seen_at.replace(second=0, microsecond=0)
    Minute.objects.bulk_create([Minute(at=at)], ignore_conflicts=True)
    Minute.objects.filter(at=at).update(
        **{name: Greatest(name, figure) for name, figure in figures.items()},
        **_added(reduce(JobTotals.plus, done.values(), JobTotals()), *OUTPUT),
        limit=limit or F("limit"),
    )


def forget_old() -> None:
    Minute.objects.filter(at__lt=timezone.now() - HISTORY).delete()
    WorkerNode.objects.exclude(pk__in=live_nodes()).delete()


def _seen_within(seconds: float) -> QuerySet[WorkerNode]:
    return WorkerNode.objects.filter(seen_at__gte=timezone.now() - timedelta(seconds=seconds))


def _added(work: JobTotals, *names: str) -> dict[str, object]:
    return {name: F(name) + getattr(work, name) for name in names}
