"""Runs the planner in a child process of the worker, for as long as there is work.

In the worker itself, a slow query would stop it from handing out jobs, and the processes that it
forks would inherit a database connection.
"""

import logging
import os
import signal
import socket
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import NamedTuple, NoReturn

from celery.platforms import set_pdeathsig
from django.db import Error, connections

from aigents_site.celery import app
from aigents_site.scaling.meter import JobMeter
from aigents_site.scaling.models import WorkerNode
from aigents_site.scaling.planner import PoolState, SlotPlan, SlotPlanner
from aigents_site.scaling.policy import Bounds
from aigents_site.scaling.records import JobTotals

logger = logging.getLogger(__name__)


class PoolReport(NamedTuple):
    running: Mapping[str, int]
    starting: int
    processes: list[int]
    done: dict[str, JobTotals]


def node_name(worker_pid: int) -> str:
    return f"{socket.gethostname()}:{worker_pid}"


def unregister_node() -> None:
    """Remove a stopped worker's row, which would otherwise be listed until it expires."""
    with suppress(Error):
        WorkerNode.objects.filter(name=node_name(os.getpid())).delete()


class PlannerProcess:
    """Answers each report with a plan, and exits after a plan whose `again` is None."""

    def __init__(self, bounds: Bounds, meter: JobMeter) -> None:
        self.finished = False
        self.pipe, theirs = Pipe()
        self.pid = os.fork()
        if not self.pid:
            self.pipe.close()
            _run_child(theirs, bounds, meter)
        theirs.close()

    def end(self) -> None:
        self.pipe.close()
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)


def _run_child(pipe: Connection, bounds: Bounds, meter: JobMeter) -> NoReturn:
    try:
        set_pdeathsig("SIGKILL")
        _serve(pipe, bounds, meter)
    except (EOFError, BrokenPipeError):
        pass
    except Exception as error:
        outage = isinstance(error, (Error, *app.connection_for_read().connection_errors))
        logger.warning("The slots stay as they are for now: %s", error, exc_info=not outage)
    finally:
        os._exit(0)


def _serve(pipe: Connection, bounds: Bounds, meter: JobMeter) -> None:
    worker = os.getppid()
    planner = SlotPlanner(node_name(worker), worker, bounds)
    channel = app.connection_for_read().channel()
    plan = SlotPlan(bounds.least, 0)
    while plan.again is not None:
        report: PoolReport = pipe.recv()
        planner.note(report.done)
        queued = {queue: channel.queue_declare(queue).message_count for queue in bounds.least}
        pool = PoolState(
            report.running, queued, report.processes, meter.querying(), report.starting
        )
        plan = planner.plan(pool)
        pipe.send(plan)
        planner.record(last=plan.again is None)
    connections.close_all()
