"""Timing each workload with several numbers of engines, in a process with a store of its own."""

import math
import multiprocessing
import os
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from celery.platforms import set_pdeathsig

from aigents_lib.errors import AigentsError, WorkFailedError
from aigents_lib.machine import usable_cores
from aigents_site.scaling.calibration.workloads import Workload
from aigents_site.scaling.policy import most_engines
from aigents_site.scaling.regression import Observation, fewest_within_noise
from aigents_site.store import open_scratch

_SIZES = (32, 24, 16, 12, 8, 6, 4, 3, 2, 1)
_LEAST_NOISE, _MOST_NOISE = 0.05, 0.25
# Seconds that are too few to wake another engine for.
_SLACK = 0.5
_REPEAT_EVERY = 4


class Measurement(NamedTuple):
    workload: Workload
    seconds: dict[int, float]  # by the number of engines; infinite for a trial that was cut off
    repeat: float | None  # the most engines once more

    def observation(self, noise: float) -> Observation:
        best = fewest_within_noise(self.seconds, noise, _SLACK)
        return Observation(self.workload.documents, self.workload.size, best)


def noise_of(measurements: Sequence[Measurement]) -> float:
    """The relative difference between two runs of a trial, at 95% confidence."""
    ratios = [each.repeat / each.seconds[max(each.seconds)] for each in measurements if each.repeat]
    spread = math.sqrt(statistics.fmean(math.log(ratio) ** 2 for ratio in ratios or [1]))
    return min(max(2 * spread, _LEAST_NOISE), _MOST_NOISE)


def sizes_for(sites: int, cores: float) -> list[int]:
    """Largest first, up to what the cores allow. Two are always tried, to compare with one."""
    return [size for size in _SIZES if size <= max(min(sites, most_engines(cores)), 2)]


def measure(workloads: Sequence[Workload]) -> Iterator[Measurement]:
    ours, theirs = multiprocessing.Pipe()
    # The child imports this copy of the code, and nothing from the current folder.
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    script = f"from {__name__} import _measure_all; _measure_all({theirs.fileno()})"
    scratch = tempfile.TemporaryDirectory(prefix="aigents-calibration-", ignore_cleanup_errors=True)
    with scratch as folder, ours:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", script], env=env, pass_fds=[theirs.fileno()]
        )
        theirs.close()
        try:
            ours.send((Path(folder), workloads))
            for _ in workloads:
                if isinstance(answer := ours.recv(), str):
                    raise WorkFailedError(answer)
                yield answer
        except (EOFError, ConnectionError):
            raise WorkFailedError("The process that times the engines was killed.") from None
        finally:
            process.kill()
            process.wait()


def _measure_all(descriptor: int) -> None:
    set_pdeathsig("SIGKILL")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    pipe = Connection(descriptor)
    folder, workloads = pipe.recv()
    try:
        open_scratch(folder)
        for number, workload in enumerate(workloads):
            pipe.send(_measure(workload, repeat=number % _REPEAT_EVERY == 1))
    except Exception as error:
        pipe.send(str(error) if isinstance(error, AigentsError) else f"A trial failed: {error!r}")


def _measure(workload: Workload, *, repeat: bool) -> Measurement:
    from aigents_site.scaling.calibration import rig

    seconds: dict[int, float] = {}
    with rig.set_up(workload) as trials:
        for size in sizes_for(workload.sites, usable_cores()):
            # A trial is stopped once it can no longer be within noise of the fastest.
            cut_off = (1 + _MOST_NOISE) * min(seconds.values(), default=math.inf) + _SLACK
            seconds[size] = trials.time(size, cut_off)
            if seconds[size] == math.inf and len(seconds) >= 3:
                break
        again = trials.time(max(seconds)) if repeat else None
    return Measurement(workload, seconds, again)
