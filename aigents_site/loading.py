"""Importing without the garbage collector, which would take a seventh of the time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module


@contextmanager
def for_good() -> Iterator[None]:
    """What is loaded here stays until the process ends, so it is never searched for garbage."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def load_crawler() -> None:
    from crawling.net.tls import import_aiohttp_quickly

    with for_good():
        import_aiohttp_quickly()
        import_module("aigents_site.reporting")
