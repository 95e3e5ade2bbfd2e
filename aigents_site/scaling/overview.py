"""What the operations page and the metrics show: all nodes now, their history, and the fit."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import get_args

from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import SafeString

from aigents_lib.charts import Series, number_axis
from aigents_lib.jobs import Queue
from aigents_site.scaling import records
from aigents_site.scaling.backlog import Backlog, backlogs, total
from aigents_site.scaling.formula import WorkerModel
from aigents_site.scaling.models import Calibration, Minute, WorkerNode
from aigents_site.scaling.regression import Observation
from crawling.scheduler import wants_engine

_POINTS = 120
_MINUTE = timedelta(minutes=1)
_LEFT, _BOTTOM, _SIDE = 50, 315, 300


@dataclass(frozen=True)
class Overview:
    nodes: list[WorkerNode]
    backlogs: dict[str, Backlog]
    backlog: Backlog
    workers: dict[str, int]
    queues: dict[str, Counter[str]]
    refused: Counter[str]  # by what is short

    @property
    def unserved(self) -> list[str]:
        return [queue for queue, figures in self.queues.items() if not figures["slots"]]


def overview() -> Overview:
    nodes, found = list(records.live_nodes().order_by("name")), backlogs()
    backlog = total(list(found.values()))
    workers = {name: sum(getattr(node, name) for node in nodes) for name in records.WORKER_COUNTS}
    refused: Counter[str] = Counter()
    for node in nodes:
        refused[node.limit] += node.target - node.granted
    if limit := _limit_on_engines(nodes):
        refused[limit] += 1
        workers["target"] += 1
    # With no node at all there is still a target, for an orchestrator to start the first.
    workers["predicted"] = max(workers["predicted"], min(found["crawl"].jobs, 1))
    workers["target"] = max(workers["target"], min(backlog.jobs, 1))
    queues: dict[str, Counter[str]] = {queue: Counter() for queue in get_args(Queue)}
    for node in nodes:
        for queue, figures in node.queues.items():
            queues[queue].update(figures)
    return Overview(nodes, found, backlog, workers, queues, refused)


def _limit_on_engines(nodes: list[WorkerNode]) -> str:
    """What is short, if sites stay untaken though every node runs all the engines that it may."""
    crawling = [Counter(node.queues["crawl"]) for node in nodes if "crawl" in node.queues]
    is_full = crawling and all(each["running"] >= each["most"] for each in crawling)
    if not (is_full and wants_engine(timezone.now())):
        return ""
    return "crawlers" if any(each["crawlers"] for each in crawling) else "cpu"


def charts(period: timedelta) -> dict[str, Series]:
    """The series of each chart, by title. A minute without a row was idle."""
    step = max(period / _POINTS, _MINUTE)
    end = timezone.now().replace(second=0, microsecond=0) + _MINUTE
    steps: dict[datetime, list[Minute]] = {end - step * n: [] for n in range(period // step, 0, -1)}
    minutes = list(Minute.objects.filter(at__gte=end - period, at__lt=end))
    if not minutes:
        return {}
    for minute in minutes:
        steps[end + (minute.at - end) // step * step].append(minute)

    def peak(name: str) -> list[tuple[datetime, float]]:
        return [(at, max((getattr(m, name) for m in ms), default=0)) for at, ms in steps.items()]

    def rate(name: str) -> list[tuple[datetime, float]]:
        length = step / _MINUTE
        return [(at, sum(getattr(m, name) for m in ms) / length) for at, ms in steps.items()]

    return {
        "Workers": {name.capitalize(): peak(name) for name in records.WORKER_COUNTS},
        "Backlog": {"Documents": peak("backlog_documents"), "Jobs": peak("backlog_jobs")},
        "Throughput, a minute": {"Documents fetched": rate("documents"), "Jobs": rate("jobs")},
        "Failures, a minute": {"Crawls": rate("failed_crawls"), "Jobs": rate("failed_jobs")},
    }


def plot_of(calibration: Calibration) -> SafeString:
    """An SVG plot of each workload's best number of workers against the model's prediction."""
    model = WorkerModel.from_json(calibration.model)
    observations = [Observation(*row) for row in calibration.observations]
    pairs = [(model.predict(each.documents, each.occurrences), each) for each in observations]
    axis = number_axis([max(predicted, each.workers) for predicted, each in pairs], zero=True)

    def x(workers: float) -> float:
        return round(_LEFT + _SIDE * axis.share(workers), 1)

    def y(workers: float) -> float:
        return round(_BOTTOM - _SIDE * axis.share(workers), 1)

    dots = [(x(predicted), y(each.workers), predicted, each) for predicted, each in pairs]
    ticks = [(x(at), y(at), label) for at, label in zip(axis.values, axis.labels, strict=True)]
    return render_to_string("scaling/fit.svg", {"dots": dots, "ticks": ticks})
