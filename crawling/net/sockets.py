"""Holds sockets to the address rule at the moment they connect, after any name is resolved."""

import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from django.conf import settings

from crawling.net.addresses import refusal

_SENDING_EVENTS = frozenset({"socket.connect", "socket.sendto", "socket.sendmsg"})
# Not a thread-local: Apprise sends from a pool of threads, to which it hands the caller's context.
_refusals: ContextVar[list[str] | None] = ContextVar("refusals", default=None)


class AddressRefusedError(OSError):
    """An OSError, so that a library goes on to the host's next address and cleans up after it."""


def check_address(address: str) -> None:
    if why := refusal(address, settings.ALLOW_NETWORKS):
        raise AddressRefusedError(why)


@contextmanager
def guarded_sockets() -> Iterator[list[str]]:
    """Apply the rule to all Python sockets that are connected inside the block.

    It yields a list that collects the refusals, since libraries tend to swallow the error.
    Other threads are covered only if they are handed this context, and programs never.
    """
    _install()
    refusals: list[str] = []
    token = _refusals.set(refusals)
    try:
        yield refusals
    finally:
        _refusals.reset(token)


@cache
def _install() -> None:
    import requests.utils

    sys.addaudithook(_audit)
    # Through a proxy from the environment, the rule would see only the proxy's address.
    proxies = vars(requests.utils)["getproxies"]
    vars(requests.utils)["getproxies"] = lambda: proxies() if _refusals.get() is None else {}


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if event not in _SENDING_EVENTS or (refusals := _refusals.get()) is None or args[1] is None:
        return
    sock, address = args
    try:
        if sock.family not in (socket.AF_INET, socket.AF_INET6):
            raise AddressRefusedError("Only internet addresses may be reached.")
        # A bare name is refused too: what it resolved to is not known here.
        check_address(str(address[0]))
    except AddressRefusedError as error:
        refusals.append(str(error))
        raise
