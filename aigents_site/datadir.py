"""The data folder and the secret key in it, both made on first use."""

import fcntl
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from search.errors import WorkFailedError


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes out while the folder is set up or migrated."""
    with (folder / "setup.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def last_address(folder: Path) -> str:
    """Where `serve` last listened, so that commands beside it print links that work."""
    try:
        written = (folder / "address").read_text(encoding="utf-8").strip()
    except OSError:
        written = ""
    return written or "http://127.0.0.1:8000"


def secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    try:
        if not path.exists():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with locked(folder):
                if not path.exists():
                    draft = path.with_suffix(".new")
                    draft.touch(mode=0o600)
                    draft.write_text(secrets.token_urlsafe(50), encoding="ascii")
                    draft.replace(path)
        return path.read_text(encoding="ascii").strip()
    except OSError as error:
        raise WorkFailedError(
            f"The data folder {folder} cannot be used: {error.strerror}. "
            "Set AIGENTS_DATA_DIR to a folder that you can write to."
        ) from None
