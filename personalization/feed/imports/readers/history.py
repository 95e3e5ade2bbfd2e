"""Chrome's `History` and Firefox's `places.sqlite`, also while the browser holds them locked."""

import shutil
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

from personalization.feed.imports.haul import Haul
from personalization.feed.imports.readers.given import Given
from search.errors import BadInputError

MOST_PAGES = 50_000
MOST_BYTES = 2 * 2**30
SECONDS = 60
# Recent visits are in the write-ahead log; a journal undoes a write that is half done.
COMPANIONS = ("-wal", "-journal")
_QUERIES = {
    "urls": "SELECT url, title, visit_count FROM urls WHERE NOT hidden "
    "ORDER BY last_visit_time DESC LIMIT ?",
    "moz_places": "SELECT url, title, visit_count FROM moz_places WHERE NOT hidden "
    "AND visit_count > 0 ORDER BY last_visit_date DESC LIMIT ?",
}


def read(given: Given) -> Haul:
    if given.path.stat().st_size > MOST_BYTES:
        raise BadInputError(f"It is larger than {MOST_BYTES >> 30} GB, the limit for a history.")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "history")
        for suffix in ("", *COMPANIONS):
            if (part := Path(f"{given.path.resolve()}{suffix}")).is_file():
                shutil.copyfile(part, f"{copy}{suffix}")
        try:
            with closing(sqlite3.connect(copy)) as database:
                return _pages(database)
        except sqlite3.Error as error:
            raise BadInputError(
                f"Its database cannot be read ({error}). Close the browser and try again."
            ) from None


def _pages(database: sqlite3.Connection) -> Haul:
    deadline = time.monotonic() + SECONDS
    database.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
    database.text_factory = lambda text: text.decode(errors="replace")
    database.execute("PRAGMA trusted_schema=OFF")
    tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    known = [name for (name,) in tables if name in _QUERIES]
    if not known:
        raise BadInputError(
            "It is a database, but not Chrome's History or Firefox's places.sqlite."
        )
    haul = Haul()
    for url, title, visits in database.execute(_QUERIES[known[0]], [MOST_PAGES]):
        haul.add_page(url, title, max(visits, 1) if isinstance(visits, int) else 1)
    return haul
