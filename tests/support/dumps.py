"""All that a store holds, in a form that is equal across databases."""

from django.db import connection

from aigents_site.keeping.copying import acting_on, opened_file, tables
from search.index.postings import FINDINGS, PAGES, backend, rows
from search.index.query import Phrase

FLEETING = {"leased_until", "queued_until", "holder", "lease"}


def dump(*words):
    """Each table's rows, and which pages and findings the postings give for each word."""
    found = {}
    for table in tables():
        fields = table._meta.local_concrete_fields
        names = [field.attname for field in fields if field.name not in FLEETING]
        found[table._meta.db_table] = [
            {name: bytes(v) if isinstance(v, memoryview) else v for name, v in row.items()}
            for row in table._base_manager.order_by("pk").values(*names)
        ]
    for word in words:
        for postings in (PAGES, FINDINGS):
            keys = {key for (key,) in rows(*backend().holding(postings, [Phrase((word,))]))}
            alive = {key for (key,) in rows(f"SELECT id FROM {postings.owner}")}
            found[postings.name, word] = sorted(keys & alive)
    # It belongs to the database, not to what was copied into it.
    found.pop("accounts_sharedkey", None)
    return found


def dump_of(folder, *words):
    with opened_file(folder / "aigents.sqlite3") as database, acting_on(database):
        assert connection.vendor == "sqlite"
        return dump(*words)
