"""The topic that a choice makes goes by plain words."""

import pytest

from crawling.choices.offers import wanted_by
from search.documents import Document
from search.models import Topic
from search.topics import save_topic
from tests.support.stored import store, stored_site


@pytest.mark.parametrize(
    ("choice", "typed", "shown"),
    [
        ("price", "", "Any change of price"),
        ("below", "39.5", "Price below 39.50"),
        ("stock", "", "Back in stock"),
        ("items", "", "New items"),
        ("gone", "", "New items, and those that go"),
        ("words", "senior welder", "Items with senior welder"),
        ("words", "C++, part-time -junior", "Items with C++ or part-time, without junior"),
        ("subject", "ferry times or harbour", "ferry times or harbour"),
        ("subject", "{ferry boat} costs $money", "{ferry boat} costs $money"),
    ],
)
def test_topic_of_a_choice_goes_by_plain_words(choice, typed, shown):
    assert str(Topic(**wanted_by(choice, typed, typed, Document(), "list")._asdict())) == shown


def test_reader_meets_the_pattern_only_on_the_topics_own_page(user, signed_in):
    site = stored_site(user, "Welcome.")
    topic = save_topic(user, "{ferry harbour}", word_forms=True)
    store(site, "a", "The ferry sails in May.")
    assert f"/topics/{topic.pk}/" in signed_in.get("/topics/?q=Or+harbour").text
    for path in ("/", "/topics/", f"/sites/{site.pk}/", f"/topics/{topic.pk}/"):
        page = signed_in.get(path).text
        assert "ferry or harbour" in page
        assert (topic.pattern in page) == (path == f"/topics/{topic.pk}/")
