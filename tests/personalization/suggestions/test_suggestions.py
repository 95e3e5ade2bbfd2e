import pytest

from aigents_lib.errors import BadInputError
from crawling.sites import add_site, sites_of
from personalization.feed.feedback import give_feedback
from personalization.suggestions.learner import refresh_suggestions
from personalization.suggestions.offers import open_suggestions
from personalization.suggestions.similar import more_like
from search.documents import Block, Document, Link
from search.pages import PageCopy, PageStore
from search.topics import save_topic
from tests.support import shop
from tests.support.interests import BREAD, OTHERS, STARS
from tests.support.stored import HOSTILE, is_inert, store, stored_site


@pytest.fixture
def site(user):
    site = stored_site(user, "Welcome.", all_news=True)
    for number, text in enumerate([*BREAD, *STARS, *OTHERS]):
        store(site, str(number), text, title="")
    return site


def check(user, texts, value=1):
    for finding in user.findings.filter(text__in=texts):
        give_feedback(user, finding, value)


def offered(user):
    refresh_suggestions(user)
    return {each.value: each for each in open_suggestions(user)}


def test_page_shows_what_a_suggestion_would_have_matched(signed_in, user, site):
    assert "Nothing to suggest" in signed_in.get("/suggestions/").text
    check(user, BREAD[:3])
    store(site, "odd", f"Sourdough {HOSTILE}", title=HOSTILE)
    page = signed_in.get("/suggestions/")
    assert "6 sentences" in page.text
    assert "<mark>sourdough</mark> loaf" in page.text
    assert is_inert(page)


def test_accepting_twice_saves_one_topic(signed_in, user, site):
    check(user, BREAD)
    pk = offered(user)["sourdough"].pk
    for _ in range(2):
        signed_in.post(f"/suggestions/{pk}/accept/")
    assert user.topics.get().findings.count() == len(BREAD)
    assert not offered(user)


def test_edited_suggestion_is_answered(signed_in, user, site):
    check(user, BREAD)
    edit = f"/suggestions/{offered(user)['sourdough'].pk}/edit/"
    assert "sourdough</textarea>" in signed_in.get(edit, follow=True).text
    signed_in.post(edit, {"pattern": "{sourdough"})
    assert offered(user)
    signed_in.post(edit, {"pattern": "sourdough loaf"})
    assert user.topics.get().pattern == "sourdough loaf"
    assert not offered(user)


def test_dismissed_topic_does_not_return_in_other_words(signed_in, user, site):
    check(user, BREAD[:4])
    signed_in.post(f"/suggestions/{offered(user)['sourdough'].pk}/dismiss/")
    check(user, [*BREAD, *STARS])
    assert list(offered(user)) == ["telescope"]


def test_suggestion_goes_with_its_checkmarks(user, site):
    check(user, BREAD)
    assert offered(user)
    check(user, BREAD, 0)
    assert not offered(user)


def test_sites_come_from_the_body_of_checked_pages(api, user, site):
    add_site(user, "https://watched.example/feed.xml")
    hosts = ["mill.example", "www.watched.example", "twitter.com", "shop.example"]
    links = [Link(f"https://{host}/a?id=1", "see", 0) for host in hosts]
    blocks = (Block("The mill grinds spelt."), Block("Imprint", chrome=True))
    document = Document(blocks=blocks, links=(*links, Link("https://footer.example/", "x", 1)))
    PageStore(site.source).save([PageCopy(site.url + "mill", document)])
    PageStore(site.source).settle()
    check(user, ["The mill grinds spelt."])
    (found,) = api.get("/api/v1/suggestions/").json()["results"]
    assert found["value"] == "https://mill.example/"
    assert api.post(f"/api/v1/suggestions/{found['id']}/accept/", {"value": "?"}).status_code == 400
    assert api.post(f"/api/v1/suggestions/{found['id']}/accept/").json()["state"] == "accepted"
    assert sites_of(user).last().url == "https://mill.example/"


def test_more_like_this_opens_the_editor(signed_in, api, user, site):
    (finding,) = store(site, "price", "The oven costs $400.")
    page = signed_in.get(f"/news/{finding.pk}/more-like/", follow=True)
    assert "oven costs $money</textarea>" in page.text
    answer = api.get(f"/api/v1/findings/{finding.pk}/more-like/")
    assert answer.json() == {"pattern": "oven costs $money"}


def test_more_like_this_is_new_each_time_and_matches_its_item(user, website, watch):
    website["/"] = shop.kettle()
    [finding] = watch("price $money", depth=0).crawl()
    offered = []
    with pytest.raises(BadInputError, match="already finds"):  # noqa: PT012
        for _ in range(10):
            offered.append(more_like(user, finding))
            assert save_topic(user, offered[-1]).findings.get().title == finding.title
    assert offered[:3] == ["@item (gooseneck kettle)", "@item gooseneck", "@item kettle"]
    assert user.topics.count() == len(offered) + 1


def test_suggestions_of_another_user_are_out_of_reach(client, user, other_user, site):
    check(user, BREAD)
    pk = offered(user)["sourdough"].pk
    client.force_login(other_user)
    assert "sourdough" not in client.get("/suggestions/").text
    for action in ("accept", "edit", "dismiss"):
        assert client.post(f"/suggestions/{pk}/{action}/").status_code == 404
    assert client.get(f"/news/{user.findings.first().pk}/more-like/").status_code == 404
