import pytest

from crawling.sites import add_site
from crawling.translators import translate
from search.models import Finding, Topic
from search.pages import PageCopy, PageStore
from search.topics import save_topic

TOPICS = "/api/v1/topics/"
PRICE = {"pattern": "cost $price", "domains": {"price": "money"}}


@pytest.fixture
def shop(user):
    site = add_site(user, "https://shop.example/")
    document = translate(b"<p>The boots cost $120 today.</p>", site.url, "text/html")
    store = PageStore(site.source)
    store.save([PageCopy(site.url, document)])
    store.finish()
    return site


def test_topic_is_added_tried_at_once_changed_and_deleted(api, shop):
    answer = api.post(TOPICS, PRICE)
    topic = answer.json()
    assert answer.status_code == 201
    assert topic.items() >= {**PRICE, "public": False, "feed_url": None, "sites": None}.items()
    assert Finding.objects.get(topic=topic["id"]).vars == {"price": "$120"}
    url = f"{TOPICS}{topic['id']}/"
    assert api.patch(url, {"sites": [shop.pk]}).json() == {**topic, "sites": [shop.pk]}
    named = api.patch(url, {"name": "prices"}).json()
    assert named == {**topic, "sites": [shop.pk], "name": "prices"}
    assert api.put(url, topic).json() == api.get(url).json() == topic
    assert api.delete(url).status_code == 204
    assert not Topic.objects.exists()


def test_only_a_public_topic_has_a_feed(api):
    topic = api.post(TOPICS, {"pattern": "boots", "public": True}).json()
    assert topic["feed_url"] == f"http://testserver/public/{topic['id']}.rss"
    assert api.patch(f"{TOPICS}{topic['id']}/", {"public": False}).json()["feed_url"] is None


@pytest.mark.parametrize("route", [TOPICS, f"{TOPICS}preview/"])
def test_bad_pattern_is_refused_with_its_column(api, route):
    answer = api.post(route, {"pattern": "boots {red"})
    assert (answer.status_code, answer.json()["column"]) == (400, 7)


def test_preview_shows_matches_and_saves_nothing(api, shop):
    answer = api.post(f"{TOPICS}preview/", PRICE).json()
    (match,) = answer["matches"]
    assert (match["url"], match["parsed"]["price"]["value"]) == (shop.url, 120)
    assert answer["complete"]
    assert not Topic.objects.exists()
    assert api.post(f"{TOPICS}preview/", {**PRICE, "sites": []}).json()["matches"] == []


def test_list_is_filtered_and_costs_few_queries(api, user, shop, django_assert_max_num_queries):
    blog = add_site(user, "https://blog.example/")
    anywhere = save_topic(user, "herons", public=True)
    in_shop = save_topic(user, "boots", sites=[shop], name="footwear")

    def listed(query):
        return [topic["id"] for topic in api.get(f"{TOPICS}?{query}").json()["results"]]

    assert listed("q=foot") == listed("public=false") == [in_shop.pk]
    assert listed(f"site={blog.pk}") == listed("public=true") == [anywhere.pk]
    with django_assert_max_num_queries(6):
        assert listed("") == [anywhere.pk, in_shop.pk]


def test_topics_sites_and_pages_of_others_are_out_of_reach(api_as, user, other_user, shop):
    url, bob = f"{TOPICS}{save_topic(user, 'boots', public=True).pk}/", api_as(other_user)
    assert bob.get(TOPICS).json()["results"] == []
    assert {each.status_code for each in (bob.get(url), bob.patch(url), bob.delete(url))} == {404}
    assert bob.post(TOPICS, {"pattern": "boots", "sites": [shop.pk]}).status_code == 400
    assert bob.post(f"{TOPICS}preview/", PRICE).json()["matches"] == []


def test_switches_are_set_kept_and_previewed(api, shop):
    asked = {"pattern": "boot", "word_forms": True}
    assert len(api.post(f"{TOPICS}preview/", asked).json()["matches"]) == 1
    topic = api.post(TOPICS, asked).json()
    assert (topic["word_forms"], topic["surroundings"]) == (True, False)
    changed = api.patch(f"{TOPICS}{topic['id']}/", {"surroundings": True}).json()
    assert (changed["word_forms"], changed["surroundings"]) == (True, True)
