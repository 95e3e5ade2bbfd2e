"""An import is many short transactions, and may be stopped after any of them."""

import json
from contextlib import contextmanager, suppress
from itertools import count

import pytest
from django.db import transaction
from django.utils import timezone

from aigents_lib.errors import BadInputError
from aigents_lib.transactions import Transactions
from crawling.models import Schedule
from crawling.scheduler import due
from crawling.sites import add_site, sites_of, update_site
from personalization.feed.feedback import give_feedback
from personalization.imports.exporter import as_json
from personalization.imports.importer import import_file
from search.models import Source
from search.topics import save_topic
from tests.personalization.imports.test_importer import without_ids
from tests.support.stored import stored_site

CSV = "url,topic\n" + "".join(f"s{n}.example,rye {n % 2}\n" for n in range(5)) + "s0.example,oat\n"


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    for name in ("batches.SITES_AT_ONCE", "restore.SITES_AT_ONCE", "restore._BATCH"):
        monkeypatch.setattr(f"personalization.imports.{name}", 2)


@pytest.fixture
def before_transaction(monkeypatch):
    """Has `act` called once, before the transaction of that number."""
    real = Transactions.next

    def before_transaction(number, act):
        numbers = count()

        @contextmanager
        def counted(self):
            if next(numbers) == number:
                act()
            with real(self):
                yield

        monkeypatch.setattr(Transactions, "next", counted)

    return before_transaction


@pytest.fixture
def export(other_user):
    shop = stored_site(other_user, *(f"Kettle {number} is sold." for number in range(5)))
    others = [add_site(other_user, f"s{number}.example") for number in range(2)]
    update_site(others[1], paused=True, max_pages=7)
    for site in (shop, others[0]):
        save_topic(other_user, "kettle $number", sites=[site])
    give_feedback(other_user, other_user.findings.latest("pk"), 1)
    text = "".join(as_json(other_user))
    other_user.delete()
    Source.objects.all().delete()
    return text


def stop():
    raise KeyboardInterrupt


def outcome(user):
    stored = without_ids(user)
    for entry in (*stored["sites"], *stored["topics"]):
        entry.update(created_at=None, key=None)
    return stored, due(timezone.now()).count()


@pytest.mark.parametrize("meanwhile", ["stopped", "run a second time"])
@pytest.mark.parametrize("kind", ["export", "csv"])
def test_nothing_is_doubled_or_lost(user, tmp_path, export, before_transaction, kind, meanwhile):
    (path := tmp_path / "file").write_text(export if kind == "export" else CSV)
    outcomes, acted = [], []

    def act():
        acted.append(True)
        stop() if meanwhile == "stopped" else import_file(user, path)

    while len(acted) == len(outcomes):
        with transaction.atomic():
            before_transaction(len(outcomes), act)
            with suppress(KeyboardInterrupt):
                import_file(user, path)
            if meanwhile == "stopped" and len(acted) > len(outcomes):
                import_file(user, path)
            outcomes.append(outcome(user))
            transaction.set_rollback(True)
    assert len(acted) >= 3
    assert outcomes[:-1] == outcomes[-1:] * len(acted)


def test_sites_are_not_crawled_before_their_facts_are_back(
    user, tmp_path, export, before_transaction
):
    (path := tmp_path / "file").write_text(export)
    waiting = []
    before_transaction(2, lambda: waiting.append((sites_of(user).count(), outcome(user)[1])))
    import_file(user, path)
    assert waiting == [(3, 0)]
    assert outcome(user)[1] == 3


def test_bad_last_site_changes_nothing(user, tmp_path, export):
    entries = json.loads(export)
    entries["sites"][-1]["min_interval"] = "300 00:00:00"
    (path := tmp_path / "file").write_text(json.dumps(entries))
    with pytest.raises(BadInputError, match=r"s1\.example/: The shortest interval"):
        import_file(user, path)
    assert not Schedule.objects.exists()
