import pytest
from django.contrib import admin
from django.db.models import Model

from crawling.sites import add_site
from search.models import Finding, Topic
from search.topics import save_topic
from tests.support.stored import HOSTILE, is_inert, stored_site

TOPICS, FINDINGS = "/admin/search/topic/", "/admin/search/finding/"


@pytest.fixture
def site(user):
    return stored_site(user, "The blue kettle costs $30 this week.", f"Mug {HOSTILE} costs $4.")


def test_topic_added_or_changed_here_is_tried_on_stored_pages(admin_client, user, site):
    data = {"user": user.pk, "pattern": "kettle", "subscriptions": site.pk}
    assert admin_client.post(f"{TOPICS}add/", data).status_code == 302
    topic = Finding.objects.get().topic
    assert topic.subscriptions.get().pk == site.pk
    admin_client.post(f"{TOPICS}{topic.pk}/change/", {"pattern": "mug", "everywhere": "on"})
    assert Finding.objects.filter(text__startswith="Mug", topic=topic).exists()


def test_refusals_are_shown_and_change_nothing(admin_client, user, other_user):
    foreign = add_site(other_user, "https://other.example/")
    data = {"user": user.pk, "pattern": "{open"}
    assert "column 1" in admin_client.post(f"{TOPICS}add/", data).text
    data |= {"pattern": "fine", "subscriptions": foreign.pk}
    assert "your own sites" in admin_client.post(f"{TOPICS}add/", data, follow=True).text
    named = save_topic(user, "kettle", name="k")
    save_topic(user, "@k costs")
    response = admin_client.post(f"{TOPICS}{named.pk}/delete/", {"post": "yes"}, follow=True)
    assert "would break" in response.text
    chosen = [named.pk, save_topic(user, "free").pk]
    action = {"action": "delete_selected", "_selected_action": chosen, "post": "yes"}
    assert "would break" in admin_client.post(TOPICS, action, follow=True).text
    assert Topic.objects.count() == 3


def test_findings_are_searched_read_and_deleted_but_not_rewritten(admin_client, user, site):
    save_topic(user, "costs $money")
    response = admin_client.get(FINDINGS, {"q": "mug"})
    [finding] = response.context["cl"].result_list
    assert is_inert(response)
    assert is_inert(admin_client.get(f"{FINDINGS}{finding.pk}/change/"))
    assert admin_client.post(f"{FINDINGS}{finding.pk}/change/", {"text": "x"}).status_code == 403
    admin_client.post(f"{FINDINGS}{finding.pk}/delete/", {"post": "yes"})
    assert Finding.objects.count() == 1


def test_private_findings_are_hidden_from_the_administrator(admin_client, user, site):
    topic = save_topic(user, "costs $money")
    Finding.objects.update(private=True)
    assert "kettle" not in admin_client.get(FINDINGS).text
    assert "kettle" not in admin_client.get(f"{TOPICS}{topic.pk}/delete/").text


def test_switches_are_saved(admin_client, user):
    data = {"user": user.pk, "pattern": "kettles", "word_forms": "on", "surroundings": "on"}
    admin_client.post(f"{TOPICS}add/", data)
    assert Topic.objects.values_list("word_forms", "surroundings").get() == (True, True)


def test_sites_are_chosen_by_name_and_a_refusal_keeps_what_was_typed(
    admin_client, user, other_user
):
    own = add_site(user, "https://shop.example/", name="The shop")
    foreign = add_site(other_user, "https://other.example/")
    data = {"user": user.pk, "pattern": "blue kettle", "subscriptions": foreign.pk}
    for refused, cause in [(data, "your own sites"), (data | {"everywhere": "on"}, "Untick")]:
        page = admin_client.post(f"{TOPICS}add/", refused).text
        assert cause in page
        assert "blue kettle</textarea>" in page
        assert "ada: The shop (https://shop.example/)" in page
    admin_client.post(f"{TOPICS}add/", data | {"subscriptions": own.pk})
    page = admin_client.get(f"{TOPICS}{Topic.objects.get().pk}/change/").text
    assert ("The shop" in page, "other.example" in page) == (True, False)


def test_no_admin_form_takes_bare_ids():
    for model, options in admin.site._registry.items():
        assert not options.raw_id_fields
        for field in [*model._meta.fields, *model._meta.many_to_many]:
            assert not field.is_relation or field.related_model.__str__ is not Model.__str__
