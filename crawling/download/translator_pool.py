"""Translating in forked processes, so that it uses the other cores and cannot stop the loop.

A fork starts in milliseconds and shares our memory. `multiprocessing` is closed to the processes
of a Celery pool, and its executor fails every call when one process dies.
"""

import asyncio
import gc
import math
import os
import pickle
import signal
import socket
import struct
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn, TypeVar, cast

from aigents_lib.machine import usable_cores
from crawling.translators import limits

T = TypeVar("T")

# One loop cannot store pages faster than this many translate them.
MOST_TRANSLATORS = 8
# A lone site's first pages are translated on the spot, since most checks have only a few.
SOLO_SECONDS = 0.1
STALL_TICKS, IDLE_TICKS, TICK = 4, 120, 0.5
# Calls that one translator is given ahead, and from how many on another may be started.
_DEPTH, _CROWDED = 32, 4
# Another helps only if the loop's own thread has nothing to do for this share of the time.
_WAITING_SHARE, _SHARE_SECONDS = 0.6, 0.4
_LENGTH = struct.Struct("Q")


class TranslatorLostError(Exception):
    """Its process crashed or stalled over this call."""


class _ResendError(Exception):
    """Its process was lost before it came to this call."""


class TranslatorPool:
    def __init__(self) -> None:
        self.shared = False  # by several sites, which must be safe from each other
        self.waited = 0.0  # seconds in which the loop's thread had nothing else to do
        self._size = min(math.ceil(usable_cores()), MOST_TRANSLATORS)
        self._room = asyncio.Semaphore(self._size * _DEPTH)
        self._translators: list[_Translator] = []
        self._solo_seconds = 0.0
        self._crowded_at: tuple[float, float] | None = None  # the time, and `waited` then

    @property
    def is_behind(self) -> bool:
        return self._room.locked()

    async def call(self, function: Callable[..., T], *arguments: object) -> T:
        """The function, its arguments and its result are pickled."""
        if not self.shared and self._solo_seconds < SOLO_SECONDS:
            began = time.thread_time()
            result = function(*arguments)
            # The first call also imports its translator.
            self._solo_seconds += min(time.thread_time() - began, SOLO_SECONDS / 4)
            return result
        async with self._room:
            message = pickle.dumps((function, arguments))
            while True:
                with suppress(_ResendError):
                    return cast(T, pickle.loads(await self._least_busy().send(message)))

    def close(self) -> None:
        for translator in self._translators:
            translator.end()

    def _least_busy(self) -> "_Translator":
        self._translators = living = [each for each in self._translators if each.pid]
        best = min(living, key=lambda each: len(each.calls), default=None)
        if best is None or (len(living) < self._size and self._is_kept_waiting(best)):
            try:
                living.append(best := _Translator())
            except OSError as error:
                if best is None:
                    raise TranslatorLostError from error
        return best

    def _is_kept_waiting(self, least_busy: "_Translator") -> bool:
        now = time.monotonic()
        if len(least_busy.calls) < _CROWDED or not least_busy.has_answered:
            self._crowded_at = None
            return False
        since, waited = self._crowded_at = self._crowded_at or (now, self.waited)
        if now - since < _SHARE_SECONDS:
            return False
        self._crowded_at = None
        return self.waited - waited > _WAITING_SHARE * (now - since)


class _Translator:
    """A process that answers calls in order. It is ended when it stalls, or has been idle."""

    def __init__(self) -> None:
        self.calls: deque[asyncio.Future[bytes]] = deque()
        self.has_answered = False  # until then it may be importing
        self._loop = asyncio.get_running_loop()
        self._socket, theirs = socket.socketpair()
        with theirs:
            for end in (self._socket, theirs):
                # Room for the calls and answers that gather while the loop stands still.
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**21)
            self.pid = os.fork()
            if not self.pid:
                _serve(theirs)
        self._socket.setblocking(False)
        self._unsent, self._received = bytearray(), bytearray()
        # Ticks of the loop and not seconds, since the process may be waiting for us.
        self._ticks = 0
        self._timer = self._loop.call_later(TICK, self._tick)
        self._loop.add_reader(self._socket, self._receive)

    def send(self, message: bytes) -> asyncio.Future[bytes]:
        if not self.calls:
            self._ticks = 0
        self.calls.append(call := self._loop.create_future())
        self._unsent += _LENGTH.pack(len(message)) + message
        self._flush()
        return call

    def end(self) -> None:
        if not self.pid:
            return
        pid, self.pid = self.pid, 0
        self._timer.cancel()
        self._loop.remove_reader(self._socket)
        self._loop.remove_writer(self._socket)
        self._socket.close()
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
        for at, call in enumerate(self.calls):
            if not call.done():
                call.set_exception(_ResendError if at else TranslatorLostError)

    def _flush(self) -> None:
        try:
            del self._unsent[: self._socket.send(self._unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()  # The reader is about to learn why.
        if self._unsent:
            self._loop.add_writer(self._socket, self._flush)
        else:
            self._loop.remove_writer(self._socket)

    def _receive(self) -> None:
        received = self._received
        try:
            while piece := self._socket.recv(2**16):
                received += piece
            is_alive = False
        except OSError as error:
            is_alive = isinstance(error, BlockingIOError)
        self._ticks = 0
        while len(received) >= _LENGTH.size:
            end = _LENGTH.size + _LENGTH.unpack_from(received)[0]
            if len(received) < end:
                break
            if not (call := self.calls.popleft()).done():
                call.set_result(bytes(received[_LENGTH.size : end]))
            del received[:end]
            self.has_answered = True
        if not is_alive:
            self.end()

    def _tick(self) -> None:
        self._ticks += 1
        if self._ticks > (STALL_TICKS if self.calls else IDLE_TICKS):
            self.end()
        else:
            self._timer = self._loop.call_later(TICK, self._tick)


def _serve(channel: socket.socket) -> NoReturn:
    try:
        # A collection would copy the shared pages, and close files whose numbers are in use again.
        gc.freeze()
        # Our copy of a database connection would keep a dead process's leases alive.
        for number in {int(each.name) for each in Path("/dev/fd").iterdir()}:
            if number > 2 and number != channel.fileno():
                with suppress(OSError):  # the listing's own
                    os.close(number)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for number in (signal.SIGTERM, signal.SIGALRM):
            signal.signal(number, signal.SIG_DFL)
        calls = channel.makefile("rb")
        while header := calls.read(_LENGTH.size):
            function, arguments = pickle.loads(calls.read(_LENGTH.unpack(header)[0]))
            # If the parent is killed, nothing else would end a call that hangs.
            signal.alarm(limits.CHILD_SECONDS)
            answer = pickle.dumps(function(*arguments))
            signal.alarm(0)
            channel.sendall(_LENGTH.pack(len(answer)) + answer)
    finally:
        os._exit(0)
