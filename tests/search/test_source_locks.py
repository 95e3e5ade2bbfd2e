"""What SQLite's single writer gives for free."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, connections, transaction

from aigents_site.accounts import throttle
from crawling.regions.edits import save_region
from crawling.scheduler import claim_crawl, renew_crawl
from crawling.sites import remove_site, update_site
from personalization.frame.hosts import add_host, update_host
from personalization.frame.models import Host
from personalization.frame.tasks import request_update
from personalization.graph.link_history import trace
from search.documents import Block, Document
from search.models import Source, lock_sources
from search.pages import PageCopy, PageStore
from tests.support.serving import eventually

pytestmark = pytest.mark.postgres_only("SQLite has one writer at a time")


def elsewhere(function, *args):
    try:
        return function(*args)
    finally:
        connections.close_all()


def somebody_waits():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted")
        return cursor.fetchone()


@pytest.mark.parametrize(
    "edit",
    [
        remove_site,
        lambda site: update_site(site, depth=3),
        lambda site: save_region(site, role="watch", path="document.p[0]"),
    ],
)
def test_editing_a_site_while_its_crawl_writes_is_no_deadlock(transactional_db, watch, edit):
    site = watch("kettle", depth=1).site
    lease, store = claim_crawl(site.source_id, only_if_due=True), PageStore(site.source)
    with ThreadPoolExecutor() as pool:
        with transaction.atomic():
            renew_crawl(lease)
            edited = pool.submit(elsewhere, edit, site)
            eventually(somebody_waits)
            assert store.save([PageCopy(site.url, Document(blocks=(Block("A kettle."),)))])
        edited.result()


@pytest.mark.parametrize("edit", [request_update, lambda host: update_host(host, max_pages=9)])
def test_editing_a_host_while_its_crawl_writes_is_no_deadlock(transactional_db, user, edit):
    host = add_host(user, "https://shop.example/")
    lease = claim_crawl(host.site.source_id, only_if_due=True)
    with ThreadPoolExecutor() as pool:
        with transaction.atomic():
            renew_crawl(lease)
            edited = pool.submit(elsewhere, edit, host)
            eventually(somebody_waits)
            Host.objects.update(revision=7)  # as a changed price does
        edited.result()


def test_tracing_links_while_a_crawl_writes_is_no_deadlock(transactional_db, watch):
    source = watch().site.source
    urls = [f"{source.url}{name}" for name in "ab"]
    store = PageStore(source)
    store.save([PageCopy(url, Document(blocks=(Block(url),))) for url in urls])
    with ThreadPoolExecutor() as pool:
        with transaction.atomic():
            lock_sources([source.pk])
            store.mark_unchanged(urls[1:])
            traced = pool.submit(elsewhere, trace, Source.objects.all())
            eventually(somebody_waits)
            store.mark_unchanged(urls[:1])
        assert traced.result()


def test_guesses_that_overlap_are_all_counted(transactional_db, rf, monkeypatch):
    monkeypatch.setattr(throttle, "PER_NAME_AND_ADDRESS", 1)
    with ThreadPoolExecutor() as pool:
        with transaction.atomic():
            assert throttle.admit(rf.post("/"), "ada")
            second = pool.submit(elsewhere, throttle.admit, rf.post("/"), "ada")
            eventually(lambda: second.done() or somebody_waits())
        assert not second.result()
