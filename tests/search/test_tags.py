import pytest

from aigents_lib.errors import BadInputError
from search.tags import chosen_sites, delete_tag, rename_tag, tag_sites, tags_named, untag_sites
from search.topics import change_topic, delete_topic, save_topic, watch_for
from tests.support.stored import store, stored_site


@pytest.fixture
def shops(user):
    return [
        stored_site(user, f"The {n} kettle costs $5.", url=f"https://{n}.example/") for n in "abc"
    ]


def texts(topic):
    return sorted(topic.findings.values_list("text", flat=True))


def test_topic_applies_to_sites_tagged_before_and_after_until_they_are_untagged(user, shops):
    first, second, _ = shops
    tag_sites(user, [first.pk], ["Shops"])
    topic = save_topic(user, "costs $money", tags=list(user.tags.all()))
    assert texts(topic) == ["The a kettle costs $5."]
    tag_sites(user, [second.pk], ["shops"])
    assert texts(topic) == ["The a kettle costs $5.", "The b kettle costs $5."]
    change_topic(topic, name="prices")
    untag_sites(user, [first.pk], ["SHOPS"])
    assert not store(first, "new", "A pot costs $7.")
    assert len(store(second, "new", "A pot costs $7.")) == 1
    assert len(texts(topic)) == 3


def test_site_that_was_also_chosen_keeps_the_topic_without_the_tag(user, shops):
    tag_sites(user, [site.pk for site in shops], ["shops"])
    topic = save_topic(user, "costs $money", sites=shops[:1], tags=list(user.tags.all()))
    assert watch_for(user, shops[1], "costs $money") == topic
    delete_tag(user.tags.get())
    assert {site.pk for site in topic.subscriptions.all()} == {site.pk for site in shops[:2]}


def test_equal_topics_of_two_tags_tell_a_fact_once_and_stand_in_for_each_other(user, shops):
    one, two = (save_topic(user, "costs $money", tags=[tag]) for tag in tags_named(user, "xy"))
    tag_sites(user, [shops[0].pk], ["x", "y"])
    assert [each.topic for each in store(shops[0], "new", "A pot costs $7.")] == [one]
    delete_topic(one)
    assert [each.topic for each in store(shops[0], "newer", "A pan costs $8.")] == [two]


def test_site_tagged_later_is_not_published(user, shops):
    tag_sites(user, [shops[0].pk], ["shops"])
    topic = save_topic(user, "costs $money", tags=list(user.tags.all()), public=True)
    tag_sites(user, [shops[1].pk], ["shops"])
    assert [site.pk for site in topic.published.all()] == [shops[0].pk]


def test_tags_and_sites_of_others_are_out_of_reach(user, other_user, shops):
    tag_sites(other_user, [shops[0].pk], ["theirs"])
    assert not shops[0].tags.exists()
    with pytest.raises(BadInputError, match="your own tags"):
        save_topic(user, "kettle", tags=list(other_user.tags.all()))


@pytest.mark.parametrize("name", ["", "a,b", "a\0b", "\ud800", "x" * 101, "STRASSE"])
def test_bad_or_taken_name_is_refused(user, name):
    tags_named(user, ["Straße"])
    with pytest.raises(BadInputError, match="tag"):
        rename_tag(tags_named(user, ["other"])[0], name)


def test_editor_saves_tags_apart_from_chosen_sites(signed_in, user, shops):
    tag_sites(user, [shops[0].pk], ["shops"])
    tag = user.tags.get()
    form = {"pattern": "kettle", "scope": "some", "tags": [tag.pk]}
    shown = signed_in.post("/topics/new/", form | {"preview": "fragment"}).text
    assert ("a.example" in shown, "b.example" in shown) == (True, False)
    signed_in.post("/topics/new/", form)
    topic = tag.topics.get()
    assert (chosen_sites(topic), len(texts(topic))) == ([], 1)
    initial = signed_in.get(f"/topics/{topic.pk}/").context["form"].initial
    assert (initial["sites"], initial["tags"]) == ([], [tag.pk])
    signed_in.post(f"/topics/{topic.pk}/", form | {"scope": "all"})
    assert (tag.topics.count(), len(texts(topic))) == (0, 3)
