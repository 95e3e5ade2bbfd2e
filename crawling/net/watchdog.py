"""Ends an exchange that takes too long, gets no answer, or trickles.

It counts ticks of the event loop and not the clock. The crawler stops the loop while it parses
and writes, and that time is not the server's fault.
"""

import asyncio

TICK = 0.5
ANSWER_SECONDS = 30.0
TRICKLE_SECONDS = 15.0
TRICKLE_BYTES = 4096


class Watchdog:
    """Enter `timeout`, then this. When the timeout fires, `cause` says why."""

    def __init__(self, max_seconds: float) -> None:
        self.timeout = asyncio.timeout(None)
        self.cause = "the connection timed out."
        self._max_seconds = max_seconds
        self._seconds = 0.0
        self._progress_at: float | None = None
        self._progress_bytes = 0

    def __enter__(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(TICK, self._tick)

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()

    def received(self, total: int) -> None:
        """The headers have come, and so many bytes of the body."""
        if self._progress_at is None or total - self._progress_bytes >= TRICKLE_BYTES:
            self._progress_at, self._progress_bytes = self._seconds, total

    def _tick(self) -> None:
        self._seconds += TICK
        if cause := self._overdue():
            self.cause = cause
            self.timeout.reschedule(0)
        else:
            self.__enter__()

    def _overdue(self) -> str:
        if self._progress_at is None:
            if self._seconds >= min(ANSWER_SECONDS, self._max_seconds):
                return f"no answer within {self._seconds:g} s."
        elif self._seconds - self._progress_at >= TRICKLE_SECONDS:
            return f"it came too slowly, under {TRICKLE_BYTES:,} bytes in {TRICKLE_SECONDS:g} s."
        elif self._seconds >= self._max_seconds:
            return f"it was not complete after {self._seconds:g} s."
        return ""
