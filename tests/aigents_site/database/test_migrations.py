"""What an upgrade makes of a store of 0.1.0."""

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from aigents_site.accounts.deletion import delete_account
from personalization.chat.dialogue import direct_conversation
from personalization.feed.feedback import give_feedback
from personalization.feed.models import SpaceGeneration
from personalization.feed.relevance.generations import build_generation
from search.models import Page, Subscription, Topic
from tests.support.reading import finding, site_of

pytestmark = pytest.mark.django_db(transaction=True)


def upgrade():
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())


@pytest.fixture
def make(user, other_user):
    """Makes a row as the release did."""
    released = [("search", "0001_initial")]
    executor = MigrationExecutor(connection)
    executor.migrate(released)
    apps = executor.loader.project_state(released).apps
    yield lambda model, **fields: apps.get_model("search", model).objects.create(**fields)
    upgrade()


def test_chat_messages_are_tied_to_the_people_whom_they_quote(user, other_user):
    shared = finding(site_of(other_user), "The walrus is ill.")
    give_feedback(other_user, shared, 1)
    conversation = direct_conversation(user)
    for text in ("1. The walrus is ill.", "You trust bob.", "1. A bobsleigh for sale."):
        conversation.messages.create(text=text)
    build_generation(user, [shared.pk])
    MigrationExecutor(connection).migrate([("chat", "0001_initial"), ("feed", "0001_initial")])
    upgrade()
    assert not SpaceGeneration.objects.exists()
    delete_account(other_user)
    assert conversation.messages.get().text == "1. A bobsleigh for sale."


def site(make, user, url, **fields):
    return make("Subscription", user_id=user.pk, source=make("Source", url=url), **fields)


def test_whatever_is_new_is_on_for_the_sites_that_no_topic_applies_to(make, user, other_user):
    loose, chosen = site(make, user, "https://a.example/"), site(make, user, "https://b.example/")
    site(make, user, "file:///notes")
    site(make, user, "https://host.example/", reports_news=False)
    site(make, other_user, "https://c.example/")
    make("Topic", user_id=user.pk, pattern="a", everywhere=False).subscriptions.add(chosen)
    make("Topic", user_id=other_user.pk, pattern="a")
    upgrade()
    assert [each.pk for each in Subscription.objects.filter(all_news=True)] == [loose.pk]


def test_pages_that_were_refused_or_gone_are_withdrawn(make):
    page = {"source": make("Source", url="https://a.example/"), "text_hash": 1}
    make("Page", url="fine", **page)
    make("Page", url="down", error="https://a.example/ answered 502 Bad Gateway.", **page)
    make("Page", url="closed", error="https://a.example/ answered 403 Forbidden.", **page)
    make("Page", url="gone", gone=True, **page)
    upgrade()
    assert {each.url for each in Page.objects.exclude(withdrawn_at=None)} == {"closed", "gone"}


def test_public_topic_keeps_its_sites_but_for_those_with_a_secret(make, user):
    topic = make("Topic", user_id=user.pk, pattern="a", public=True)
    shop = site(make, user, "https://a.example/")
    secret = site(make, user, "https://b.example/?private_token=x")
    for where, url in ((shop, "/open"), (shop, "/a?token=x"), (secret, "/b")):
        make("Finding", user_id=user.pk, subscription=where, topic=topic, url=url)
    upgrade()
    assert [each.pk for each in Topic.objects.get().published.all()] == [shop.pk]
    assert [each.url for each in user.findings.filter(private=False)] == ["/open"]


def test_the_frame_leaves_its_corner_unless_the_owner_chose_a_look(user):
    released = [("frame", "0001_initial")]
    executor = MigrationExecutor(connection)
    executor.migrate(released)
    hosts = executor.loader.project_state(released).apps.get_model("frame", "Host").objects
    for number, look in enumerate([{}, {"placement": "left"}, {"heading": "See also"}]):
        hosts.create(user_id=user.pk, url=f"https://{number}.example/", **look)
    upgrade()
    assert list(user.hosts.order_by("pk").values_list("placement", "heading", "accent")) == [
        ("auto", "Read next", ""),
        ("left", "Related pages", "#0b6b61"),
        ("right", "See also", "#0b6b61"),
    ]
