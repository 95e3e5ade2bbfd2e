"""The figures of all nodes in Prometheus's format. They are read from the database each time."""

from collections.abc import Iterator, Mapping

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from aigents_site.scaling.models import Tally
from aigents_site.scaling.overview import overview

_WORKER_COUNTS = {
    "predicted": "Engines that the model predicts for the backlog.",
    "target": "Workers that are wanted. Above the granted number, another machine would help.",
    "granted": "The part of the target that the machines have room for.",
    "running": "Processes in the pools.",
}
_BACKLOG = {
    "jobs": ("backlog_jobs", "Jobs that are due, running or not."),
    "documents": ("backlog_documents", "Documents that those jobs are expected to read."),
    "size": ("backlog_bytes", "The expected size of those documents."),
}
_QUEUES = {
    "slots": "Jobs that may run at once.",
    "running": "Jobs that are running.",
    "waiting": "Jobs that wait for a slot.",
}
_TALLIES = {
    "jobs": ("jobs", "Jobs that have ended. For crawls, slices and checks."),
    "failed_jobs": ("failed_jobs", "Jobs that raised an error or were killed."),
    "failed_crawls": ("failed_crawls", "Crawls that ended with an error of the site."),
    "documents": ("fetched_documents", "Answers that jobs have fetched."),
    "size": ("fetched_bytes", "The size of those answers."),
    "cpu_seconds": ("job_cpu_seconds", "CPU time of jobs."),
}


class _NodeCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        now, tallies = overview(), list(Tally.objects.order_by("queue"))
        yield GaugeMetricFamily("aigents_nodes", "Worker nodes that report.", len(now.nodes))
        for name, text in _WORKER_COUNTS.items():
            yield GaugeMetricFamily(f"aigents_workers_{name}", text, now.workers[name])
        refused = {key: now.refused[key] for key in ("memory", "cpu", "connections", "crawlers")}
        text = "The part of the target that was refused."
        yield _labelled(GaugeMetricFamily, "workers_refused", text, refused, label="limit")
        for field, (name, text) in _BACKLOG.items():
            values = {queue: getattr(each, field) for queue, each in now.backlogs.items()}
            yield _labelled(GaugeMetricFamily, name, text, values)
        for name, text in _QUEUES.items():
            values = {queue: figures[name] for queue, figures in now.queues.items()}
            yield _labelled(GaugeMetricFamily, f"queue_{name}", text, values)
        for field, (name, text) in _TALLIES.items():
            values = {tally.queue: getattr(tally, field) for tally in tallies}
            yield _labelled(CounterMetricFamily, name, text, values)


def _labelled(
    kind: type[GaugeMetricFamily | CounterMetricFamily],
    name: str,
    text: str,
    values: Mapping[str, float],
    label: str = "queue",
) -> Metric:
    family = kind(f"aigents_{name}", text, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def exposition() -> bytes:
    return generate_latest(_NodeCollector())
