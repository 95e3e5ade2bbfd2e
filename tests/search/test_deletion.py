"""What is too large for one transaction is hidden at once and removed in batches."""

import pytest
from django.db import connection
from django.db.models.signals import post_delete
from django.utils import timezone

from aigents_site.accounts.deletion import delete_account, finish_accounts
from aigents_site.accounts.models import User
from crawling.folders.collections import add_collection, collections_of, remove_collection
from crawling.folders.refresh import refresh
from crawling.models import Schedule
from crawling.sites import remove_site, sites_of
from personalization.feed.feedback import give_feedback
from personalization.feed.newsfeed import feed_page
from personalization.feed.selection import FeedQuery
from personalization.frame.hosts import add_host, hosts_of, remove_host
from personalization.frame.models import VisitorSession
from search import deletion
from search.deletion import finish_deletions, has_deletions
from search.models import Fact, Finding, Page, Source, Subscription, Topic
from search.signals import keep_checked_of_site
from search.tasks import remove_deleted
from search.tiers import search
from search.topics import delete_topic, save_topic
from tests.support.dumps import dump, exported
from tests.support.everything import everything
from tests.support.stored import store, stored_site

BATCH = 10
KETTLES = [f"Kettle {number} is sold." for number in range(35)]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(deletion, "BATCH", BATCH)


@pytest.fixture
def topic(user):
    return save_topic(user, "kettle $number", name="kettles")


@pytest.fixture
def site(user, topic):
    site = stored_site(user, *KETTLES)
    for number in range(3):
        store(site, f"page{number}", "A pan.")
    assert user.findings.count() == len(KETTLES)
    return site


@pytest.fixture
def checked(user, site):
    finding = user.findings.order_by("pk")[20]
    give_feedback(user, finding, 1)
    return finding


def shown(user):
    page = feed_page(user, FeedQuery(order="newest", show="all", size=100, fold=False))
    return [item.finding for item in page.items]


def stored():
    return Finding.objects.count() + Fact.objects.count() + Page.objects.count()


def in_steps(finish, is_left):
    """Stops after each transaction. Returns the most rows that one of them removed."""
    most = 0
    while is_left():
        before = stored()
        finish(0)
        most = max(most, before - stored())
    return most


def test_large_site_is_gone_at_once_and_removed_in_batches(user, site, checked):
    before = stored()
    remove_site(site)
    assert stored() == before
    assert shown(user) == [checked]
    assert len(exported(user)["findings"]) == 1
    assert [*sites_of(user), *user.subscriptions.all(), *Schedule.objects.all()] == []
    assert len(search(user, "kettle").hits) == 1
    assert in_steps(finish_deletions, has_deletions) == BATCH
    assert list(Finding.objects.values_list("pk", "subscription")) == [(checked.pk, None)]
    assert [*Source.with_deleted.all(), *Subscription.with_deleted.all()] == []


def test_large_topic_is_gone_at_once_and_frees_its_name(user, topic, site, checked):
    delete_topic(topic)
    assert (shown(user), user.topics.count()) == ([checked], 0)
    again = save_topic(user, topic.pattern, name=topic.name)
    assert in_steps(finish_deletions, has_deletions) == BATCH
    assert list(Topic.with_deleted.all()) == [again]
    assert Finding.objects.count() == again.findings.count() + 1 == len(KETTLES) + 1


def test_checked_findings_go_too_if_asked(user, site, checked):
    remove_site(site, checked_too=True)
    assert shown(user) == []
    remove_deleted()
    assert stored() == 0


def test_site_added_again_meanwhile_starts_afresh_and_stays(user, site):
    remove_site(site)
    finish_deletions(0)
    again = stored_site(user, *KETTLES)
    finish_deletions()
    assert list(Source.with_deleted.all()) == [again.source] != [site.source]
    assert len(shown(user)) == Finding.objects.count() == len(KETTLES)


def test_shared_pages_stay_until_their_last_reader_leaves(user, other_user, site):
    theirs = stored_site(other_user, *KETTLES)
    remove_site(site)
    assert store(theirs, "new", "Kettle 99 is sold.") == []
    finish_deletions(0)
    assert Page.objects.count() == 5
    remove_site(theirs)
    assert in_steps(finish_deletions, has_deletions) == BATCH
    assert (stored(), Source.with_deleted.count()) == (0, 0)


def test_batch_that_fails_is_done_later(user, site, checked):
    def die(**_):
        raise SystemExit

    remove_site(site)
    finish_deletions(0)
    before = stored()
    post_delete.connect(die, Finding)
    try:
        with pytest.raises(SystemExit):
            finish_deletions()
    finally:
        post_delete.disconnect(die, Finding)
    assert (stored(), shown(user)) == (before, [checked])
    finish_deletions()
    assert stored() == 1


def test_large_folder_is_removed_in_batches(user, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    for number in range(3):
        (folder / f"{number}.txt").write_text(f"Note {number}.")
    refresh(collection := add_collection(user, folder))
    remove_collection(collection)
    assert not collections_of(user)
    assert in_steps(finish_deletions, has_deletions) == 1
    assert not Source.with_deleted.all()


def test_small_site_goes_whole(user, monkeypatch):
    monkeypatch.setattr(deletion, "BATCH", 1000)
    remove_site(stored_site(user))
    assert not Source.with_deleted.all()


@pytest.mark.django_db(transaction=True)
def test_large_account_is_closed_at_once_and_removed_in_batches(user, site, client):
    client.force_login(user)
    before = stored()
    delete_account(user)
    assert stored() == before
    assert client.get("/settings/account/").status_code == 302
    assert in_steps(finish_accounts, User.objects.filter(pk=user.pk).exists) == BATCH
    assert (stored(), Source.with_deleted.count()) == (0, 0)


@pytest.mark.django_db(transaction=True)
def test_batches_leave_nothing_of_an_account_with_everything(monkeypatch):
    everything(user := User.objects.create_user("walrus"), "walrus")
    monkeypatch.setattr(deletion, "BATCH", 1)
    delete_topic(user.topics.filter(findings__isnull=False).latest("pk"))
    remove_site(sites_of(user).first())
    connection.check_constraints()
    for each in User.objects.filter(username__startswith="walrus"):
        delete_account(each)
    assert finish_accounts()
    assert not has_deletions()
    assert [table for table, rows in dump("walrus").items() if "walrus" in str(rows)] == []


def test_rows_that_no_mark_hides_go_in_batches(user, site, checked):
    sizes = []

    def keep(batch):
        sizes.append(batch.count())
        keep_checked_of_site(site, batch)

    deletion.delete_in_batches(site.findings.all(), before=keep)
    assert sizes == [10, 10, 10, 5]
    assert list(Finding.objects.all()) == [checked]


def test_visits_of_a_removed_host_go_in_batches(user):
    now = timezone.now()
    gone, kept = (add_host(user, f"https://{name}.example/") for name in ("gone", "kept"))
    for host in [kept, *[gone] * 25]:
        host.visits.create(trail="/", started_at=now, last_seen_at=now)
    left = []

    def count_visits(**_):
        left.append(VisitorSession.objects.count())

    post_delete.connect(count_visits, VisitorSession)
    try:
        remove_host(gone)
    finally:
        post_delete.disconnect(count_visits, VisitorSession)
    assert sorted(set(left)) == [1, 6, 16]
    assert list(hosts_of(user)) == [kept]
