"""What a command costs, over all of its processes. Linux only.

Memory is the resident pages that the processes hold together, each page counted once. For one
process that is the kernel's own peak. Several are sampled: their shares of anonymous memory, plus
the mapped files of the one that has most. So libraries that bystanders also map change nothing.
"""

import os
import re
import select
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import astuple, dataclass
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import TypeVar

T = TypeVar("T")

SAMPLE_SECONDS = 0.05
_KEPT_VARIABLES = ("PATH", "HOME", "TMPDIR", "LANG")


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float
    processes: int = 1


def median_cost(costs: Iterable[Cost]) -> Cost:
    *amounts, processes = zip(*map(astuple, costs), strict=True)
    return Cost(*map(median, amounts), max(processes))


def environment(**variables: object) -> dict[str, str]:
    """No proxy, database or setting of the caller's reaches what is measured."""
    kept = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    return kept | {name: str(value) for name, value in variables.items()}


def measure(command: Sequence[object], env: Mapping[str, str]) -> tuple[Cost, str]:
    """Run a command to its end. Returns its cost and its standard output."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            [*map(str, command)], env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
        )
        ended, peak, most, cpu_by_pid = os.pidfd_open(process.pid), 0.0, 1, {}
        try:
            while not select.select([ended], [], [], SAMPLE_SECONDS)[0]:
                peak = max(peak, _peak_megabytes(process.pid))
                if len(pids := family(process.pid)) > 1:
                    peak, most = max(peak, megabytes(pids)), max(most, len(pids))
                    cpu_by_pid |= _own_cpu_seconds(pids)
        except BaseException:
            process.kill()
            raise
        finally:
            wall = time.perf_counter() - started
            os.close(ended)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            name = " ".join(map(str, command[:3]))
            raise SystemExit(f"{name} ended with {process.returncode}:\n{errors.read()[-2000:]}")
        # The kernel's sum lacks a descendant that nobody waited for.
        cpu = max(usage.ru_utime + usage.ru_stime, sum(cpu_by_pid.values()))
        # A command's final peak starts from that of this process, so only a greater one is its own.
        if (final := usage.ru_maxrss * 1024 / 1e6) > _peak_megabytes(os.getpid()):
            peak = max(peak, final)
        return Cost(wall, cpu, peak, most), output.read()


def _peak_megabytes(pid: int) -> float:
    """0 for a process that has ended."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0


def family(pid: int) -> list[int]:
    children = []
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                children += map(int, (thread / "children").read_text().split())
    return [pid, *(member for child in children for member in family(child))]


def megabytes(pids: Iterable[int]) -> float:
    anonymous = files = 0
    for pid in pids:
        with suppress(OSError, KeyError):
            lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()[1:]
            size = {name: int(amount) for name, amount, _ in map(str.split, lines)}
            anonymous += size["Pss_Anon:"]
            files = max(files, size["Rss:"] - size["Anonymous:"])
    return (anonymous + files) * 1024 / 1e6


def cpu_seconds(pid: int) -> float:
    """CPU seconds of a running process and all its descendants, living or waited for."""
    return sum(sum(_cpu_times(member)) for member in family(pid))


def _own_cpu_seconds(pids: Iterable[int]) -> dict[int, float]:
    return {pid: sum(times[:2]) for pid in pids if (times := _cpu_times(pid))}


def _cpu_times(pid: int) -> list[float]:
    """User and system time, then the same of its ended children."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []
    return [int(ticks) / os.sysconf("SC_CLK_TCK") for ticks in fields[11:15]]


def apart(function: Callable[..., T], *arguments: object) -> T:
    """Calls it in a new interpreter. Django opens one store in a process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
