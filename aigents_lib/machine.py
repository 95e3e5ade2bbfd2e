"""The cores and memory that this process may use, within its cgroups' limits."""

import math
import os
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

_MEMORY_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)


def cpu_quota(root: Path = Path("/")) -> float:
    """The CPU quota of this process's cgroups, in cores."""
    quotas = [math.inf]
    for folder in _groups(root, "cpu"):
        words = _words(folder / "cpu.max") or [
            *_words(folder / "cpu.cfs_quota_us"),
            *_words(folder / "cpu.cfs_period_us"),
        ]
        if len(words) == 2 and words[0].isdecimal():
            quotas.append(int(words[0]) / int(words[1]))
    return min(quotas)


def memory_limits(root: Path = Path("/")) -> Iterator[tuple[int, int]]:
    """Free and total bytes under each limit. Cached files that can be dropped count as free."""
    for folder in _groups(root, "memory"):
        for limit_file, usage_file, cache in _MEMORY_FILES:
            words = _words(folder / limit_file)
            # Version 1 reports "no limit" as a huge number.
            if words and words[0].isdecimal() and (limit := int(words[0])) < 2**60:
                used = sum(map(int, _words(folder / usage_file)))
                stat = _words(folder / "memory.stat")
                cached = int(dict(zip(stat[::2], stat[1::2], strict=False)).get(cache, 0))
                yield limit - used + cached, limit


def _groups(root: Path, controller: str) -> Iterator[Path]:
    """Our cgroup and its ancestors. A container may see its own mounted as the root."""
    for line in _words(root / "proc/self/cgroup"):
        controllers, colon, path = line.partition(":")[2].partition(":")
        if colon and (not controllers or controller in controllers.split(",")):
            mount = root / "sys/fs/cgroup" / (controllers and controller)
            group = PurePosixPath(path.lstrip("/"))
            yield from (mount / each for each in (group, *group.parents))


def _words(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="ascii", errors="replace").split()
    except OSError:
        return []


def usable_cores() -> float:
    return min(len(allowed_cpus()), cpu_quota())


def allowed_cpus() -> Collection[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return range(os.cpu_count() or 1)
