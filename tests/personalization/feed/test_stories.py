"""The matches of one article are one story."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from personalization.feed.feedback import give_feedback, judge_all
from personalization.feed.newsfeed import feed_page
from personalization.feed.relevance.evidence import evidence_for
from personalization.feed.selection import FeedQuery
from personalization.feed.stories import group_stories
from search.documents import Block, Document, Item
from search.pages import PageCopy, PageStore
from search.topics import save_topic
from tests.support.reading import finding, trust
from tests.support.stored import HOSTILE, is_inert, store, stored_site

FRUITS = ["apple", "pear", "plum", "fig", "lime", "quince", "peach", "melon", "grape", "mango"]


def sentences(subject, count=3):
    return [f"The {subject} team found a ripe {fruit} in the garden." for fruit in FRUITS[:count]]


@pytest.fixture
def site(user):
    save_topic(user, "ripe")
    return stored_site(user, "Welcome.")


def texts(user):
    return [[each.text for each in story] for story in group_stories(user.findings.order_by("-pk"))]


def test_matches_of_all_topics_in_one_article_are_one_story(user, site):
    save_topic(user, "harvest")
    store(site, "a", *sentences("red"), "The harvest begins soon after that.")
    store(site, "b", *sentences("blue", 2))
    blue, red = texts(user)
    assert (blue, len(red)) == (sentences("blue", 2), 4)


def test_what_a_page_says_later_is_a_story_of_its_own(user, site):
    store(site, "a", *sentences("red", 2))
    store(site, "a", *sentences("red", 3))
    assert list(map(len, texts(user))) == [1, 2]


def test_items_of_one_list_stay_apart_even_without_links(user, site):
    names = ["A ripe pear", "A ripe plum"]
    listed = tuple(Item(name, start=at, end=at + 1) for at, name in enumerate(names))
    document = Document(blocks=tuple(map(Block, names)), items=listed)
    PageStore(site.source).save([PageCopy(f"{site.url}list", document)])
    assert texts(user) == [names[1:], names[:1]]


def long_story(site, name, count):
    said = [
        f"In {name} the {a} and the {b} are ripe by {c} season."
        for a in FRUITS
        for b in FRUITS
        for c in ("wet", "dry")
    ]
    return [each.pk for each in store(site, name, *said[:count], title=name)]


@pytest.mark.parametrize("order", ["newest", "relevance"])
def test_pages_hold_whole_stories_and_each_finding_once(user, site, order):
    sizes = {"oslo": 1, "rome": 150, "lima": 2, "kyiv": 57, "bern": 140, "doha": 1}
    made = [long_story(site, name, count) for name, count in sizes.items()]
    assert list(map(len, made)) == list(sizes.values())
    give_feedback(user, user.findings.get(pk=made[1][70]), 1)
    give_feedback(user, user.findings.get(pk=made[3].pop(5)), -1)
    shown, cursor = [], ""
    for _ in range(3):
        page = feed_page(user, FeedQuery(order=order, size=2, stories=True), cursor)
        shown += [sorted(map(int, item.ids.split())) for item in page.items]
        cursor = page.next_cursor
    assert (sorted(shown), cursor) == (made, "")


def test_story_is_not_hidden_under_its_duplicate(user, site):
    store(site, "a", *sentences("red"))
    finding(stored_site(user, "Hello.", url="https://other.example/"), sentences("red")[2])
    items = feed_page(user, FeedQuery(stories=True)).items
    assert [(len(item.more_ids), item.also) for item in items] == [(0, []), (2, [])]


def test_page_unfolds_some_matches_and_links_to_all(user, site, signed_in):
    ids = long_story(site, "oslo", 57)
    [card] = LexborHTMLParser(signed_in.get("/").text).css(".finding")
    assert card.css_first(".story summary").text() == "and 56 more"
    assert len(card.css(".matches li")) == 15
    whole = signed_in.get(card.css_first(".story a").attributes["href"])
    assert len(LexborHTMLParser(whole.text).css(".matches li")) == 57
    clicked = card.css_first("[name=findings]").attributes["value"]
    signed_in.post("/news/act/", {"action": "remove", "findings": clicked})
    assert sorted(user.feedback.values_list("finding", flat=True)) == ids
    assert not LexborHTMLParser(signed_in.get("/").text).css(".finding")


def test_click_on_a_long_story_counts_once_and_hides_no_earlier_one(user, site):
    [early], ids = long_story(site, "oslo", 1), long_story(site, "rome", 180)
    judge_all(user, [early], 1)
    judge_all(user, ids, 1)
    assert evidence_for(user).finding_ids == [ids[0], early]


def test_others_see_only_the_checked_part_of_a_story(user, other_user, site, client):
    ids = long_story(site, "oslo", 5)
    judge_all(user, ids[:2], 1)
    trust(other_user, user)
    [item] = feed_page(other_user, FeedQuery(stories=True)).items
    assert sorted(map(int, item.ids.split())) == ids[:2]
    client.force_login(other_user)
    assert len(LexborHTMLParser(client.get(f"/news/{ids[0]}/story/").text).css(".matches li")) == 2


def test_api_lists_each_finding_unless_asked_for_stories(site, api):
    ids = long_story(site, "oslo", 20)
    assert len(api.get("/api/v1/findings/").json()["results"]) == 20
    [story] = api.get("/api/v1/findings/?stories=true").json()["results"]
    assert [each["id"] for each in (story, *story["more"])] == ids


def test_title_is_said_once_with_its_marks_and_stays_text(site, signed_in):
    title = f"Ripe {HOSTILE}"
    finding(site, f"{title} · Oslo", title=title, marks=[[0, 4, ""]])
    page = signed_in.get("/")
    card = LexborHTMLParser(page.text).css_first(".finding")
    assert (card.css_first("h2").text(), card.css_first("h2 mark").text()) == (title, "Ripe")
    assert card.css_first(".statement").text(strip=True) == "Oslo"
    assert is_inert(page)
