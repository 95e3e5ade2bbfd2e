"""A Celery prefork worker for every declared job. Its pool is empty until there is work."""

import gc
import os
import signal
from collections.abc import Callable, Sequence
from typing import Any

from celery import signals
from celery.worker import state
from celery.worker.autoscale import Autoscaler
from django.db import close_old_connections, connections
from django.utils.module_loading import autodiscover_modules

from aigents_site.celery import app
from aigents_site.serving.slots import SLOTS
from search.jobs import JOBS, Job


class OnDemand(Autoscaler):  # type: ignore[misc]
    """Forks as soon as a job finds no free process; shrinks to the peak of the last interval.

    Celery's own rule never shrinks while jobs trickle in.
    """

    interval = 30.0
    peak = 0

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs, keepalive=self.interval)

    def maybe_scale(self, req: object = None) -> None:
        self.peak = max(self.peak, self.qty)
        wanted = min(self.peak, self.max_concurrency)
        if wanted > self.processes:
            self.scale_up(wanted - self.processes)
            self.pool.maintain_pool()
        if req is None:
            # A process that is still on its way out would be chosen, and counted, a second time.
            if wanted < self.processes == len(self.pool.info["processes"]):
                self._shrink(self.processes - wanted)
            self.peak = self.qty


def run_worker(queues: Sequence[str], crawlers: int | None = None) -> int:
    if crawlers:
        SLOTS["crawl"] = crawlers
    autodiscover_modules("tasks")
    for job in JOBS.values():
        app.task(_with_fresh_connections(job), name=job.name, queue=job.queue, shared=False)
    # A receiver here keeps Celery from replacing Django's logging.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    # The pool must not inherit a connection.
    connections.close_all()
    worker = app.WorkController(
        pool_cls="prefork",
        queues=list(queues),
        autoscale=[sum(SLOTS[queue] for queue in queues), 0],
        autoscaler_cls=OnDemand,
        optimization="fair",
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    _stop_on_signals(worker)
    # Celery collects garbage before each fork. This makes that quick, and keeps pages shared.
    gc.freeze()
    worker.start()
    return int(worker.exitcode or 0)


def _stop_on_signals(worker: Any) -> None:
    """Running jobs get SystemExit and are offered again: a crawl is too long to wait for."""
    main_process = os.getpid()

    def stop(*_: object) -> None:
        if os.getpid() != main_process:  # Just forked, and without its own handlers yet.
            os._exit(0)
        state.should_terminate = 0
        worker.consumer.cancel_active_requests()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)


def _with_fresh_connections(job: Job[...]) -> Callable[..., None]:
    def run(*args: Any, **kwargs: Any) -> None:
        close_old_connections()
        try:
            job(*args, **kwargs)
        finally:
            close_old_connections()

    return run
