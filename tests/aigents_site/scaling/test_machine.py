import math
import os
import subprocess
import sys

import pytest

from aigents_lib.machine import cpu_quota, memory_limits
from aigents_site.scaling.machine import CapacityGauge
from tests.support.serving import eventually

VERSION_2 = {
    "proc/self/cgroup": "0::/pod/worker\n",
    "sys/fs/cgroup/pod/worker/cpu.max": "max 100000\n",
    "sys/fs/cgroup/pod/worker/memory.max": "max\n",
    "sys/fs/cgroup/pod/cpu.max": "150000 100000\n",
    "sys/fs/cgroup/pod/memory.max": "1000\n",
    "sys/fs/cgroup/pod/memory.current": "700\n",
    "sys/fs/cgroup/pod/memory.stat": "anon 500\ninactive_file 100\n",
}
# The container's group is mounted at the top, though it is named as the host knows it.
VERSION_1 = {
    "proc/self/cgroup": "5:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n1:name=systemd:/\n",
    "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "150000\n",
    "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "1000\n",
    "sys/fs/cgroup/memory/memory.usage_in_bytes": "700\n",
    "sys/fs/cgroup/memory/memory.stat": "inactive_file 1\ntotal_inactive_file 100\n",
}
UNLIMITED = VERSION_1 | {
    "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "-1\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712\n",
}


@pytest.mark.parametrize(
    ("files", "cores", "memory"),
    [
        (VERSION_2, 1.5, [(400, 1000)]),
        (VERSION_1, 1.5, [(400, 1000)]),
        (UNLIMITED, math.inf, []),
        ({}, math.inf, []),
    ],
)
def test_limits_of_a_container_are_found(tmp_path, files, cores, memory):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert (cpu_quota(tmp_path), list(memory_limits(tmp_path))) == (cores, memory)


def test_appetite_counts_jobs_that_compute_or_query_but_not_those_that_wait(db):
    scripts = ["while True: pass", "input()", "input()", "input()"]
    pool = [subprocess.Popen([sys.executable, "-Sc", s], stdin=subprocess.PIPE) for s in scripts]
    pids, gauge = [process.pid for process in pool], CapacityGauge(pool[0].pid)
    try:
        eventually(lambda: gauge.read(pids, {pids[1]}, running=4, weight=1).busy_share == 0.5)
        room = gauge.read(pids, set(), running=4, weight=1)
    finally:
        for process in pool:
            process.kill()
            process.communicate()
    assert (room.processes, room.busy_share) == (4, 0.25)
    assert 0 < room.free_memory < room.total_memory
    assert room.cores <= os.cpu_count()
    assert room.free_connections > 0
