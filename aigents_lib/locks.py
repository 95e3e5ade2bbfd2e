"""Named locks on PostgreSQL. SQLite has one writer at a time and needs none."""

from django.db import connection

from aigents_lib.hashing import hash_of


def wait_for_turn(name: str) -> None:
    """Until the transaction ends, others that ask for this name wait."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [hash_of("aigents", name)])
