"""The tables of postings, and the trigger by which readers learn of entries deleted by cascade."""

from django.db import migrations

TABLES = ["index_page_words", "index_finding_words"]

SQLITE = [
    *(f"CREATE VIRTUAL TABLE {t} USING fts5(words, content='', tokenize=ascii)" for t in TABLES),
    *(f"CREATE VIRTUAL TABLE {t}_at USING fts5vocab({t}, instance)" for t in TABLES),
    """CREATE TRIGGER index_restamp AFTER DELETE ON index_entry BEGIN
        UPDATE index_shelf SET stamp = random() WHERE source_id = old.source_id;
    END""",
]
POSTGRESQL = [
    *(f"CREATE TABLE {t} (id bigint NOT NULL, words tsvector NOT NULL)" for t in TABLES),
    *(f"CREATE INDEX {t}_gin ON {t} USING gin (words)" for t in TABLES),
    """CREATE FUNCTION index_restamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        UPDATE index_shelf SET stamp = (random() * 9e18)::bigint
        WHERE source_id IN (SELECT source_id FROM deleted);
        RETURN NULL;
    END $$""",
    """CREATE TRIGGER index_restamp AFTER DELETE ON index_entry REFERENCING OLD TABLE AS deleted
        FOR EACH STATEMENT EXECUTE FUNCTION index_restamp()""",
]


def create(apps, editor):  # type: ignore[no-untyped-def]
    for statement in POSTGRESQL if editor.connection.vendor == "postgresql" else SQLITE:
        editor.execute(statement, None)


class Migration(migrations.Migration):
    dependencies = [("index", "0001_initial")]
    operations = [migrations.RunPython(create)]
