"""A Celery prefork worker for every declared job. Its pool is empty until there is work."""

import gc
import os
import signal
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from celery import signals
from celery.worker import state
from django.conf import settings
from django.db import close_old_connections, connection, connections
from django.utils.module_loading import autodiscover_modules

from aigents_lib.jobs import JOBS, Job
from aigents_lib.machine import usable_cores
from aigents_site.celery import app
from aigents_site.scaling.autoscaler import Scaler, WorkerPool
from aigents_site.scaling.meter import JobMeter
from aigents_site.scaling.planner_process import unregister_node
from aigents_site.scaling.policy import Bounds, most_engines
from aigents_site.scaling.preload import preload
from aigents_site.scaling.slots import SLOTS


def run_worker(
    queues: Sequence[str],
    crawlers: int | None = None,
    *,
    engines: int | None = None,
    fixed: bool = False,
) -> int:
    """`crawlers` is the most sites at once. A `fixed` pool always has its `engines` ready."""
    queues = sorted({*queues, "fetch"} if "crawl" in queues else queues)
    cores, one_writer = usable_cores(), connection.vendor == "sqlite"
    engines = 1 if crawlers else engines or most_engines(cores, one_writer=one_writer)
    bounds, meter = Bounds.of(list(queues), cores, engines, fixed=fixed), JobMeter()
    settings.CRAWLS_AT_ONCE = crawlers
    SLOTS.update(bounds.least)
    autodiscover_modules("tasks")
    for job in JOBS.values():
        app.task(_as_task(job, meter), name=job.name, queue=job.queue, shared=False)
    if standing := bounds.least.get("crawl", 0) if fixed else 0:
        preload("crawl")
    # A receiver here keeps Celery from replacing Django's logging.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    # The pool must not inherit a connection.
    connections.close_all()
    options = {
        "pool_cls": WorkerPool,
        "autoscale": [sum(bounds.most.values()), standing],
        "autoscaler_cls": partial(Scaler, bounds=bounds, meter=meter),
        # The slots limit what is taken. Celery's own limit would be cut, at each reconnection,
        # to the size that the pool happened to have.
        "prefetch_multiplier": 0,
        "optimization": "fair",
        "without_gossip": True,
        "without_mingle": True,
        "without_heartbeat": True,
    }
    worker = app.WorkController(queues=list(queues), **options)
    _stop_on_signals(worker)
    # Celery collects garbage before each fork. This makes that quick, and keeps pages shared.
    gc.freeze()
    worker.start()
    unregister_node()
    return int(worker.exitcode or 0)


def _stop_on_signals(worker: Any) -> None:
    """Running jobs get SystemExit and are offered again: a crawl is too long to wait for."""
    main_process = os.getpid()

    def stop(*_: object) -> None:
        if os.getpid() != main_process:  # The planner, or just forked and without its own handlers.
            os._exit(0)
        state.should_terminate = 0
        if isinstance(worker.pool, WorkerPool):
            worker.pool.expect_exits()
        worker.consumer.cancel_active_requests()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)


def _as_task(job: Job[...], meter: JobMeter) -> Callable[..., None]:
    def run(*args: Any, **kwargs: Any) -> None:
        close_old_connections()
        try:
            with meter.measuring(job.queue):
                job(*args, **kwargs)
        finally:
            close_old_connections()

    return run
