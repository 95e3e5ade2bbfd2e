"""Whatever is new is a setting of the site, which topics leave alone."""

import pytest

from crawling.crawler.runner import crawl_now
from crawling.models import Site
from crawling.sites import update_site
from personalization.chat.dialogue import say
from personalization.imports.exporter import as_file
from personalization.imports.importer import import_file
from search.topics import delete_topic, save_topic
from tests.search.news.test_new_text import feed
from tests.support.watching import links
from tests.support.website import html


def told(findings):
    return sorted((each.url.rpartition("/")[2], bool(each.topic)) for each in findings)


@pytest.mark.parametrize("topic_first", [False, True])
def test_feed_goes_on_beside_a_topic_for_all_sites(user, website, watch, topic_first):
    website["/feed"] = feed("a")
    for name in ("a", "b", "kettle"):
        website[f"/{name}"] = html(f"<p>The whole story of {name[0]}.</p>")
    if topic_first:
        save_topic(user, "matter of kettle")
    watched = watch(path="/feed")
    assert told(watched.crawl()) == [("a", False)]
    if not topic_first:
        save_topic(user, "matter of kettle")
    website["/feed"] = feed("kettle", "b", "a")
    assert told(watched.crawl()) == [("b", False), ("kettle", True)]


def test_sentence_that_is_new_and_a_match_is_told_once(website, watch):
    website["/"] = html("<p>Welcome.</p>")
    watched = watch("price $money", all_news=True)
    watched.crawl()
    website["/"] = html("<p>Welcome.</p><p>Our price is $5 today. We open on Sunday.</p>")
    assert sorted(watched.texts()) == ["Our price is $5 today.", "We open on Sunday."]
    website["/"] = html("<p>Welcome.</p><p>Our price is $6 today. We open on Sunday.</p>")
    assert watched.texts() == ["Our price is $6 today."]


def test_new_page_with_a_match_is_one_finding(website, watch):
    website["/"] = html("<p>Welcome.</p>")
    watched = watch("price $money", all_news=True)
    watched.crawl()
    website["/"] = html("<p>Welcome.</p>" + links("/hats"))
    website["/hats"] = html("<p>We have hats. Their price is $5 today.</p>")
    assert watched.texts() == ["Their price is $5 today."]


def test_turning_it_on_repeats_no_match(website, watch):
    website["/feed"] = feed("kettle", "a")
    watched = watch("matter of kettle", path="/feed", depth=0)
    assert told(watched.crawl()) == [("kettle", True)]
    update_site(watched.site, all_news=True)
    assert told(watched.news()) == [("a", False)]


def test_site_that_loses_its_last_topic_says_that_it_reports_nothing(user, signed_in, watch):
    watched = watch("kettle")
    delete_topic(watched.topics[0])
    assert not Site.objects.get().all_news
    for page in ("/sites/", f"/sites/{watched.site.pk}/"):
        assert "reports nothing" in signed_in.get(page).text
    assert "reports nothing" in say(user, "my sites")
    assert "anything new." in say(user, f"watch {watched.site.url}")
    assert Site.objects.get().all_news


def test_it_is_on_for_a_site_added_without_a_topic_and_stays_as_it_is(user, signed_in):
    signed_in.post("/sites/new/", {"url": "a.example", "choice": "anything"})
    signed_in.post("/sites/new/", {"url": "b.example", "choice": "subject", "pattern": "kettle"})
    say(user, "watch c.example")
    say(user, "watch d.example for kettle")
    say(user, "my topics add toaster")
    say(user, "watch a.example for hats")
    say(user, "watch b.example")
    assert [site.all_news for site in Site.objects.order_by("pk")] == [True, False, True, False]
    say(user, "watch c.example for my topics")
    say(user, "watch d.example for anything new")
    assert [site.all_news for site in Site.objects.order_by("pk")] == [True, False, False, True]


@pytest.mark.parametrize("kind", ["json", "csv"])
def test_it_survives_an_export(user, other_user, watch, tmp_path, kind):
    watch("kettle", path="/a/")
    watch("kettle", path="/b/", all_news=True)
    watch(path="/c/")
    (path := tmp_path / "export").write_text("".join(as_file(user, kind)))
    import_file(other_user, path)
    sites = other_user.subscriptions.order_by("source__url")
    assert [site.all_news for site in sites] == [False, True, True]


def test_feed_that_another_user_watches_for_a_topic_tells_each_story_once(
    other_user, website, watch
):
    website["/feed"] = feed("a")
    website["/a"], website["/b"] = html("<p>Story of ants.</p>"), html("<p>Story of bees.</p>")
    theirs, mine = watch("kettle", path="/feed", who=other_user), watch(path="/feed")
    mine.crawl()
    website["/feed"] = feed("b", "a")
    crawl_now(theirs.site)
    assert told(mine.news()) == [("b", False)]


def test_entry_whose_article_matches_in_a_later_batch_is_one_finding(website, watch, monkeypatch):
    monkeypatch.setattr("crawling.crawler.write_buffer._BATCH", 1)
    for name in "abcd":
        website[f"/{name}"] = html(f"<p>Here {name} sells a {'kettle' if name in 'ac' else 'hat'}.")
    website["/feed"] = feed("b", "a")
    watched = watch("kettle", path="/feed", all_news=True)
    assert told(first := watched.crawl()) == [("a", True), ("b", False)]
    assert all(each.initial for each in first)
    website["/feed"] = feed("lost", "d", "c", "b", "a")
    assert told(later := watched.crawl()) == [("c", True), ("d", False), ("lost", False)]
    assert not any(each.initial for each in later)
    assert watched.crawl() == []


def test_entry_that_an_interrupted_crawl_left_waiting_is_told(website, watch, monkeypatch):
    website["/feed"] = feed("a")
    watched = watch("kettle", path="/feed", all_news=True)
    watched.crawl()
    website["/feed"] = feed("b")
    with monkeypatch.context() as patch:
        patch.setattr("search.pages.PageStore.finish", lambda store: None)
        assert watched.crawl() == []
    website["/feed"] = feed("c")
    assert told(watched.crawl()) == [("b", False), ("c", False)]


def test_turning_it_on_tells_the_entries_whose_articles_did_not_match(website, watch):
    website["/feed"] = feed("b", "a")
    website["/a"], website["/b"] = html("<p>We sell a kettle."), html("<p>We sell a hat.")
    watched = watch("kettle", path="/feed")
    assert told(watched.crawl()) == [("a", True)]
    update_site(watched.site, all_news=True)
    assert told(watched.news()) == [("b", False)]
