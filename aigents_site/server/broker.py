"""Kombu's filesystem transport, made safe against crashes and fit for Celery's event loop.

Stock, it lets a reader take a half-written file, deletes a message before its job has run, and
needs Celery's blocking loop, whose pool hangs for good when an idle process is killed. Here a file
appears whole, by a rename. A worker locks it and deletes it only when the job has ended, so the
death of the worker is all it takes to offer the message again.
"""

import fcntl
import json
import logging
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any, BinaryIO

from kombu.transport import filesystem, virtual

from aigents_site.scaling import slots

logger = logging.getLogger(__name__)

DRAFT_LIFETIME = 3600
# Polling is most of what an idle worker costs.
QUIET_AFTER, QUIET_POLLING = 5.0, 0.25


class FolderChannel(filesystem.Channel):
    # Without fanout the routing table stays in memory, and no control files are written.
    supports_fanout = False
    get_table = virtual.Channel.get_table
    do_restore = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)  # type: ignore[no-untyped-call]
        self.folder = Path(self.data_folder_in)
        self.folder.mkdir(exist_ok=True)
        self._held: dict[str, BinaryIO] = {}

    def _put(self, queue: str, payload: dict[str, Any], **kwargs: Any) -> None:  # type: ignore[override]
        name = f"{time.time_ns()}_{payload['properties']['delivery_tag']}"
        draft = self.folder / f"{name}.draft"
        try:
            draft.write_text(json.dumps(payload), encoding="ascii")
            draft.rename(self.folder / f"{name}.{queue}.msg")
        finally:
            draft.unlink(missing_ok=True)

    def _size(self, queue: str) -> int:
        """The messages that wait: those of running jobs are locked."""
        held = {file.name for file in self._held.values()}
        paths = (path for path in self.folder.glob(f"*.{queue}.msg") if str(path) not in held)
        return sum(map(_is_free, paths))

    def _get_many(self, queues: list[str], timeout: float | None = None) -> None:
        """Deliver, oldest first, as many messages as their queues have room for."""
        before = len(self._held)
        for queue, path in self._waiting(queues):
            if self.qos.can_consume() and (payload := self._claim(path)):
                self.connection._deliver(payload, queue)
        if len(self._held) == before:
            raise Empty

    def _waiting(self, queues: list[str]) -> Iterator[tuple[str, Path]]:
        # POSIX locks, unlike flock, are not inherited by the pool. But a process is never refused
        # its own lock, and loses it on closing the file a second time.
        held = {file.name.rpartition("/")[2] for file in self._held.values()}
        listed = os.listdir(self.data_folder_in)  # noqa: PTH208 - 20 times a second
        names = sorted(name for name in listed if name not in held)
        for queue in queues if names else ():
            for name in names:
                if name.endswith(f".{queue}.msg"):
                    if not slots.has_room(queue):
                        break
                    yield queue, self.folder / name

    def _claim(self, path: Path) -> dict[str, Any] | None:
        try:
            file = path.open("r+b")
        except FileNotFoundError:
            return None
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.stat()  # Another worker may have finished it since we opened it.
            payload: dict[str, Any] = json.load(file)
            message = self.Message(payload, channel=self)  # type: ignore[no-untyped-call]
            self._held[message.delivery_tag] = file
            return payload
        except OSError:
            pass
        except (ValueError, LookupError, TypeError):
            logger.warning("Dropped the damaged message %s.", path.name)
            path.unlink()
        file.close()
        return None

    def basic_ack(self, delivery_tag: str, multiple: bool = False) -> None:
        self.basic_reject(delivery_tag)

    def basic_reject(self, delivery_tag: str, requeue: bool = False) -> None:
        self.qos.ack(delivery_tag)
        if file := self._held.pop(delivery_tag, None):
            with file:
                if not requeue:
                    Path(file.name).unlink(missing_ok=True)

    def close(self) -> None:
        while self._held:
            self._held.popitem()[1].close()
        super().close()  # type: ignore[no-untyped-call]


class Transport(filesystem.Transport):
    Channel = FolderChannel
    implements = filesystem.Transport.implements.extend(asynchronous=True)
    # Celery then reconnects, which also remakes a folder that was deleted.
    connection_errors: Any = (*filesystem.Transport.connection_errors, OSError)

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        taken_at = time.monotonic()

        def poll() -> None:
            nonlocal taken_at
            for channel in self.channels:
                with suppress(Empty):
                    channel.drain_events()
                    taken_at = time.monotonic()

        def wake() -> None:
            quiet = time.monotonic() - taken_at > QUIET_AFTER
            loop.call_later(QUIET_POLLING if quiet else self.polling_interval, wake)

        _remove_old_drafts(self.channels[0].folder)
        # Polling on each turn of the loop starts the next job as soon as one ends. The timer only
        # makes sure that the loop turns.
        loop.on_tick.add(poll)
        wake()


def _is_free(path: Path) -> bool:
    try:
        with path.open("r+b") as file:
            os.lockf(file.fileno(), os.F_TEST, 0)
    except OSError:
        return False
    return True


def _remove_old_drafts(folder: Path) -> None:
    """Delete the drafts of writers that were killed."""
    for draft in folder.glob("*.draft"):
        with suppress(FileNotFoundError):
            if draft.stat().st_mtime < time.time() - DRAFT_LIFETIME:
                draft.unlink()
