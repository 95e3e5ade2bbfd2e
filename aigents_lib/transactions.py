"""Long work as a series of short transactions, with room for other writers between them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

from aigents_lib.locks import wait_for_turn

# A writer that waits for SQLite tries again every 0.1 s, and would miss a shorter pause.
_WORK_SECONDS, _PAUSE_SECONDS = 0.25, 0.11


class Transactions:
    """Those of series with the same name run one at a time."""

    def __init__(self, name: str) -> None:
        self._name, self._rested = name, time.monotonic()

    @contextmanager
    def next(self) -> Iterator[None]:
        can_yield = connection.vendor == "sqlite" and not connection.in_atomic_block
        if can_yield and time.monotonic() - self._rested > _WORK_SECONDS:
            time.sleep(_PAUSE_SECONDS)
            self._rested = time.monotonic()
        with transaction.atomic():
            wait_for_turn(self._name)
            yield
