"""A throwaway store that shares no setting with the user's."""

import os
from pathlib import Path

_MARK = "scratch"


def open_scratch(folder: Path) -> None:
    """Start Django in an empty folder, able to fetch from loopback."""
    from aigents_site.store import open_store

    for name in list(os.environ):
        if name.startswith("AIGENTS_") or name in ("DATABASE_URL", "REDIS_URL"):
            del os.environ[name]
    os.environ.update(AIGENTS_DATA_DIR=str(folder), AIGENTS_ALLOW_NETWORKS="127.0.0.0/8")
    (folder / _MARK).touch()
    open_store()


def is_scratch(folder: Path) -> bool:
    return (folder / _MARK).exists()
