"""A throwaway store, for benchmarks that call the product in their own process."""

import atexit
import os
import shutil
import tempfile


def open_scratch_store() -> None:
    """On SQLite, or on the empty PostgreSQL database that TEST_DATABASE_URL names."""
    folder = tempfile.mkdtemp(prefix="aigents-benchmark-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    database = os.environ.get("TEST_DATABASE_URL", "")
    os.environ.update(AIGENTS_DATA_DIR=folder, AIGENTS_RATE_LIMITS="off", DATABASE_URL=database)
    from aigents_site.store import open_store

    open_store()
