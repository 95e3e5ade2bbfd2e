"""Naming the process that holds a lease, so that a killed one need not be waited for."""

import os
import secrets
import socket
from contextlib import suppress
from functools import cache
from pathlib import Path

from search.hashing import hash_of


def holder() -> str:
    return f"{_machine()}:{os.getpid()}:{secrets.token_hex(4)}"


def is_dead(name: str) -> bool:
    """Known only of a process on this machine; any other has its lease run out."""
    machine, _, rest = name.partition(":")
    if machine != _machine():
        return False
    import psutil

    try:
        return bool(psutil.Process(int(rest.partition(":")[0])).status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True


@cache
def _machine() -> str:
    namespace = ""
    # Containers may share a host name, and still not see each other's processes.
    with suppress(OSError):
        namespace = str(Path("/proc/self/ns/pid").readlink())
    return f"{hash_of(socket.gethostname(), namespace):x}"
