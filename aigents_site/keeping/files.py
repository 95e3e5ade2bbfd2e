"""Files that appear whole or not at all, even if the power fails, and that only we can read."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_WORKROOM = ".aigents-unfinished-"


@contextmanager
def workroom(folder: Path) -> Iterator[Path]:
    """A private folder inside `folder`, from which a finished file can be renamed into place."""
    _clear_abandoned(folder)
    with tempfile.TemporaryDirectory(prefix=_WORKROOM, dir=folder) as room, _opened(room) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield Path(room)


def put_in_place(draft: Path, path: Path) -> None:
    draft.chmod(0o600)
    with _opened(draft) as file:
        os.fsync(file)
    draft.replace(path)
    # Not every file system can, and a folder that we may write to need not be readable.
    with suppress(OSError), _opened(path.parent) as folder:
        os.fsync(folder)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields the name under which to write what will be `path`."""
    with workroom(path.parent) as room:
        yield room / "draft"
        put_in_place(room / "draft", path)


def _clear_abandoned(folder: Path) -> None:
    """Their makers were killed. An empty one may be a moment old, and not yet locked."""
    for room in folder.glob(f"{_WORKROOM}*"):
        with suppress(OSError), _opened(room) as lock:
            if any(room.iterdir()):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(room)


@contextmanager
def _opened(path: Path | str) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
