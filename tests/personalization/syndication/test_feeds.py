from xml.etree import ElementTree

import feedparser
import pytest
from django.test import Client
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from crawling.sites import make_own
from personalization.feed.feedback import give_feedback
from personalization.syndication.feeds import open_feed
from personalization.syndication.formats import FeedHeader, entry_of, items_of, write_feed
from search.models import Finding, Source, Topic
from search.publication import publish
from tests.support.reading import finding
from tests.support.stored import HOSTILE, is_inert, store
from tests.support.watching import Watched

both_kinds = pytest.mark.parametrize("kind", ["rss", "atom"])


def address(feed, kind="rss"):
    return f"/feeds/{feed.pk}/{feed.secret}.{kind}"


def read(url):
    response = Client().get(url)
    assert response.status_code == 200
    ElementTree.fromstring(response.content)
    parsed = feedparser.parse(response.content, sanitize_html=False)
    assert not parsed.bozo
    return parsed


def titles(url):
    return [entry.title for entry in read(url).entries]


@both_kinds
def test_feeds_of_all_news_a_topic_and_a_site(user, topic, blog, kind):
    assert len(titles(address(open_feed(user), kind))) == 3
    assert titles(address(open_feed(user, topic=topic.pk), kind)) == [
        "The blue hats cost $15 this week.",
        "The red boots cost $120 this week.",
    ]
    [entry] = read(address(open_feed(user, site=blog.pk), kind)).entries
    assert "old harbour road" in entry.summary
    assert entry.link == "https://blog.example/"


@both_kinds
def test_entry_has_its_change_our_copy_of_its_image_and_a_stable_id(user, shop, topic, kind):
    before = [entry.id for entry in read(address(open_feed(user))).entries]
    [cheaper] = store(shop, "boots", "The red boots cost $95 this week.")
    Finding.objects.filter(pk=cheaper.pk).update(image_url="https://shop.example/boots.png")
    newest, *rest = read(address(open_feed(user, topic=topic.pk), kind)).entries
    assert [entry.id for entry in rest] == before
    assert newest.id not in before
    assert "price: $120 → $95" in LexborHTMLParser(newest.summary).text()
    image = newest.media_thumbnail[0]["url"]
    assert image.startswith("http://testserver/")
    assert image in newest.summary


@both_kinds
def test_article_is_one_entry_with_all_its_matches_wherever_the_limit_falls(
    user, shop, topic, kind
):
    said = [f"The {name} cost $9 this week." for name in ("socks", "belts", "gloves", "scarves")]
    store(shop, "list", *said[:3])
    url = address(open_feed(user), kind)
    [story] = read(f"{url}?limit=1").entries
    assert story.title == "The socks cost $9 this week. (and 2 more)"
    assert all(each in LexborHTMLParser(story.summary).text() for each in said[:3])
    store(shop, "list", *said)
    later, same, *_ = read(url).entries
    assert (later.title, same.id, same.summary) == (said[3], story.id, story.summary)


def test_unchanged_feed_answers_304(client, user, shop, topic, django_assert_max_num_queries):
    url = address(open_feed(user))
    first = client.get(url)
    same = {"If-None-Match": first["ETag"]}
    with django_assert_max_num_queries(5):
        assert client.get(url, headers=same).status_code == 304
    assert client.get(url, headers={"If-Modified-Since": first["Last-Modified"]}).status_code == 304
    give_feedback(user, topic.findings.earliest("pk"), -1)
    assert client.get(url, headers=same).status_code == 200
    assert titles(url) == ["The blue hats cost $15 this week."]


def test_reader_that_sends_only_a_date_misses_no_change(client, user, shop, topic):
    url = address(open_feed(user, topic=topic.pk))
    changes = [
        lambda: store(shop, "c", "The grey socks cost $8 this week."),
        lambda: give_feedback(user, topic.findings.earliest("pk"), -1),
        lambda: give_feedback(user, topic.findings.earliest("pk"), 0),
        lambda: topic.findings.latest("pk").delete(),
        lambda: user.topics.update(name="renamed"),
    ]
    for change in changes:
        since = {"If-Modified-Since": client.get(url)["Last-Modified"]}
        assert client.get(url, headers=since).status_code == 304
        change()
        assert client.get(url, headers=since).status_code == 200


def test_feed_takes_the_same_queries_however_long(user, shop, topic, django_assert_max_num_queries):
    for number in range(150):
        finding(shop, f"The boots of model x{number} cost $9 this week.", topic=topic)
    url = address(open_feed(user))
    titles(url)
    with django_assert_max_num_queries(7):
        assert len(titles(url)) == 100
    assert len(titles(f"{url}?limit=500")) == 152


@both_kinds
def test_hostile_text_stays_text(user, topic, kind):
    text = f"{HOSTILE} ]]> &amp; \x01\x0b\ufffe 1 < 2"
    Finding.objects.update(text=text, title=text, heading=f"{text}!", vars={"price": text})
    Finding.objects.update(url="javascript:alert(1)")
    publish(topic)
    Topic.objects.update(name="", pattern=text)
    Source.objects.update(title=text)
    parsed = read(f"/public/{topic.pk}.{kind}")
    entry = parsed.entries[0]
    for title in (parsed.feed.title_detail, entry.title_detail):
        assert "1 < 2" in title.value
        assert title.type == "text/plain"
        assert (HOSTILE in title.value) == (kind == "atom")
    body = LexborHTMLParser(entry.summary)
    assert HOSTILE in body.text()
    assert not body.css("script, img, a")
    assert entry.link == "http://testserver/"
    assert is_inert(Client().get(f"/public/{topic.pk}/"))


@settings(max_examples=40)
@given(text=st.text(st.characters(max_codepoint=0x100) | st.sampled_from("\ud800\uffff<&😀")))
def test_any_text_gives_well_formed_xml(user, topic, text):
    [item] = items_of(user, [topic.findings.first().pk])
    item.finding.text = item.finding.title = item.finding.subscription.name = text
    item.finding.url = f"https://shop.example/{text}"
    entry = entry_of(item, "http://home")
    for kind in ("rss", "atom"):
        heading = FeedHeader("urn:a", text, "http://home/a", "http://home/", entry.published)
        assert ElementTree.fromstring(write_feed(kind, heading, [entry])) is not None


def test_feed_is_made_once_and_revoked(signed_in, user, topic):
    for _ in range(2):
        page = signed_in.post("/settings/feeds/", {"of": f"topic-{topic.pk}"}, follow=True)
    feed = user.secret_feeds.get()
    url = address(feed)
    assert url in page.text
    assert Client().get(url.replace(feed.secret, "0" * 32)).status_code == 404
    signed_in.post(f"/settings/feeds/{feed.pk}/revoke/")
    assert address(open_feed(user, topic=topic.pk)) != url
    assert Client().get(url).status_code == 404


def test_api_makes_and_revokes_only_ones_own_feeds(api, api_as, other_user, topic, shop):
    made, other = api.post("/api/v1/feeds/", {"site": shop.pk}).json(), api_as(other_user)
    assert len(titles(made["atom_url"])) == 2
    assert other.post("/api/v1/feeds/", {"topic": topic.pk}).status_code == 400
    assert other.post("/api/v1/feeds/", {"site": shop.pk}).status_code == 400
    assert other.delete(f"/api/v1/feeds/{made['id']}/").status_code == 404
    assert titles(other.post("/api/v1/feeds/", {}).json()["rss_url"]) == []
    assert api.delete(f"/api/v1/feeds/{made['id']}/").status_code == 204


def test_public_topic_is_open_while_it_is_public(api, client, topic):
    page, route = f"/public/{topic.pk}/", f"/api/v1/topics/{topic.pk}/"
    url = api.patch(route, {"public": True}).json()["feed_url"]
    assert len(titles(url)) == 2
    assert url in client.get(page).text
    assert "My own name" not in client.get(page).text + client.get(url).text
    api.patch(route, {"public": False})
    assert {client.get(each).status_code for each in (page, url)} == {404}


def test_public_topic_shows_nothing_from_a_private_source(client, shop, topic):
    publish(topic)
    topic.findings.filter(text__contains="boots").update(private=True)
    assert titles(f"/public/{topic.pk}.rss") == ["The blue hats cost $15 this week."]
    make_own(shop, private=True)
    assert titles(f"/public/{topic.pk}.atom") == []
    assert "this week" not in client.get(f"/public/{topic.pk}/").text


def test_disabled_users_feeds_are_closed(client, user, topic):
    publish(topic)
    urls = address(open_feed(user)), f"/public/{topic.pk}.rss"
    user.is_active = False
    user.save()
    assert {client.get(url).status_code for url in urls} == {404}


@pytest.mark.django_db(transaction=True)
def test_another_user_subscribes_by_watching_the_public_feed(live_server, other_user, shop, topic):
    publish(topic)
    url = f"http://127.0.0.1:{live_server.thread.port}/public/{topic.pk}.rss"
    watched = Watched(other_user, url, [], depth=0)
    assert len(watched.crawl()) == 2
    store(shop, "boots", "The red boots cost $95 this week.")
    [news] = watched.crawl()
    assert "$95" in news.text
    assert news.url == "https://shop.example/boots"
