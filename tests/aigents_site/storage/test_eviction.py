import random
from datetime import timedelta

import psycopg
import pytest
from django.db import connection
from django.utils import timezone

from aigents_site.storage import tasks
from aigents_site.storage.budget import BusyError, is_due, keep_budget, set_budget
from aigents_site.storage.candidates import CandidateFinder, stalest_first
from aigents_site.storage.disk import PostgresqlDisk, disk
from aigents_site.storage.eviction import ERASERS
from aigents_site.storage.models import Budget
from crawling.images.models import CachedImage
from crawling.paths.models import LearnedPaths
from personalization.alerts.models import Pending
from personalization.feed.feedback import give_feedback
from personalization.feed.relevance import generations
from personalization.feed.trust import accept_trust, request_trust
from personalization.graph.link_history import trace
from personalization.graph.models import PageLink
from search.models import Fact, Finding, Page, PageVersion, Source, Topic
from search.topics import save_topic
from search.versions import read_version
from tests.support.reading import finding, items, site_of
from tests.support.stored import store, stored_site
from tests.support.watching import links
from tests.support.website import html

whole_store = pytest.mark.django_db(transaction=True)


def prose(seed, paragraphs=100):
    words = random.Random(seed)
    return [
        " ".join(f"w{words.randrange(3000)}" for _ in range(100)) + "." for _ in range(paragraphs)
    ]


def ago(days):
    return timezone.now() - timedelta(days)


def compacted():
    store = disk()
    if connection.vendor == "postgresql":
        # What earlier tests rolled back still takes space, and would move the aim of 90%.
        connection.cursor().execute(f"VACUUM FULL {', '.join(store.tables())}")
    store.repack()
    keep_budget()
    return store.on_disk()


def forget_texts():
    assert ERASERS["texts"](list(Page.objects.values_list("pk", flat=True)))


@whole_store
def test_a_store_over_its_budget_returns_under_it_with_every_checked_finding(user, other_user):
    site = stored_site(user, "Welcome.")
    save_topic(user, "costs $money")
    for n in range(80):
        store(site, f"{n % 8}", f"Kettle number {n % 8} costs ${n} this week.", *prose(n))
    Finding.objects.update(found_at=ago(30))
    own, shared = Finding.objects.order_by("pk")[:2]
    accept_trust(user, request_trust(other_user, "ada"))
    give_feedback(user, own, 1)
    give_feedback(user, shared, 1)
    give_feedback(other_user, shared, 1)
    give_feedback(user, shared, 0)
    checked = list(Finding.objects.filter(pk__in=[own.pk, shared.pk]).values())
    facts, budget = Fact.objects.count(), compacted() - 300_000

    set_budget(budget)
    assert is_due()
    tasks.make_room()

    assert disk().on_disk() <= budget
    assert not is_due()
    assert list(Finding.objects.values()) == checked
    assert (Fact.objects.count(), Topic.objects.count()) == (facts, 1)
    kept = list(PageVersion.objects.order_by("pk"))
    assert 0 < len(kept) < 72
    newest = read_version(kept[-1].page, kept[-1].pk)
    assert newest.blocks[0].text == "Kettle number 7 costs $71 this week."
    assert not Page.objects.filter(abridged=True).exists()


@whole_store
def test_page_text_goes_when_short_term_storage_is_not_enough_and_before_unread_news(user):
    site = stored_site(user, "Welcome.")
    save_topic(user, "costs $money")
    for n in range(40):
        store(site, f"{n}", f"Kettle number {n} costs ${n} this week.", "Order now.", *prose(n))
    budget = compacted() - 500_000
    set_budget(budget)
    assert keep_budget().problem == ""
    assert disk().on_disk() <= budget
    assert Finding.objects.count() == 40
    abridged = dict(Page.objects.values_list("url", "abridged"))
    assert (abridged[site.url + "0"], abridged[site.url + "39"]) == (True, False)


@whole_store
def test_a_budget_below_long_term_storage_is_said_to_be_so(user, website, watch):
    website["/"] = html(links("/a"))
    website["/a"] = html("<p>The kettle costs $10 this week.</p><p>" + "<p>".join(prose(0, 5)))
    watched = watch("costs $money")
    [news] = watched.crawl()
    trace(Source.objects.all())
    paths = list(LearnedPaths.objects.values())
    Fact.objects.bulk_create(Fact(subscription=watched.site, key=key) for key in range(1, 20_000))
    set_budget(10**6)
    assert "Long-term storage alone exceeds the budget of 1 MB" in keep_budget().problem
    assert not is_due()
    assert paths
    assert list(LearnedPaths.objects.values()) == paths
    assert list(Finding.objects.all()) == [news]
    assert not PageLink.objects.exists()
    set_budget(None)
    trace(Source.objects.all())
    assert PageLink.objects.count() == 1


def test_the_less_relevant_finding_goes_first(user):
    subjects = ["green tea harvest in the hills", "football league match result"]
    lines = [f"Report {n} on the {subjects[n % 2]} is out." for n in range(8)]
    stored_site(user, *lines)
    save_topic(user, "report")
    Finding.objects.update(found_at=ago(10))
    Finding.objects.filter(text__contains="tea").update(found_at=ago(15))
    give_feedback(user, Finding.objects.get(text=lines[0]), 1)
    order = stalest_first(CandidateFinder(lambda: None).findings(unseen=False))
    texts = [Finding.objects.get(pk=each.id).text for each in order]
    assert ["tea" in text for text in texts] == [False] * 4 + [True] * 3


def test_a_finding_that_is_checked_after_it_was_chosen_stays_with_its_image(user):
    stored_site(user, "The kettle costs $10 this week.", "The teapot costs $20 this week.")
    save_topic(user, "costs $money")
    kettle, teapot = Finding.objects.order_by("pk")
    urls = ["https://shop.example/kettle.png", "https://shop.example/teapot.png"]
    images = [CachedImage.objects.create(url=url, content_type="image/webp").pk for url in urls]
    Finding.objects.filter(pk=kettle.pk).update(image_url=urls[0])
    give_feedback(user, kettle, 1)
    assert ERASERS["findings"]([kettle.pk, teapot.pk]) == ERASERS["images"](images) == 1
    assert (Finding.objects.get(), CachedImage.objects.get().url) == (kettle, urls[0])


def test_only_one_process_forgets_at_a_time(db):
    Budget.objects.create(pk=1, holder="elsewhere:1:0", leased_until=ago(-1))
    with pytest.raises(BusyError):
        keep_budget()


@whole_store
@pytest.mark.sqlite_only("only its log counts towards the budget")
def test_a_reader_in_the_way_of_the_log_does_not_make_it_forget_more(user):
    site = stored_site(user, "Welcome.")
    for n in range(60):
        store(site, "", *prose(n))
    budget = compacted() - 100_000
    reader = connection.get_new_connection(connection.get_connection_params())
    reader.execute("BEGIN").execute("SELECT * FROM search_page").fetchall()
    set_budget(budget)
    assert keep_budget().problem == ""
    reader.close()
    left = PageVersion.objects.count()
    assert left > 20
    keep_budget()
    assert disk().on_disk() <= budget
    assert PageVersion.objects.count() == left


@whole_store
@pytest.mark.postgres_only("its deleted rows take space until the table is rewritten")
class TestMeasuringPostgresql:
    @pytest.fixture(autouse=True)
    def budget(self, user):
        site = stored_site(user, "Welcome.")
        for n in range(61):
            store(site, "kettle", *prose(n))
        set_budget(size := compacted() - 100_000)
        return size

    @pytest.fixture(params=["reader", "writer in another database"])
    def other(self, request, budget):
        elsewhere = {} if request.param == "reader" else {"dbname": "postgres"}
        with psycopg.connect(**connection.get_connection_params() | elsewhere) as other:
            other.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            other.execute("SELECT pg_current_xact_id()" if elsewhere else "SELECT 1")
            yield other

    def test_a_server_that_counts_no_changes_forgets_no_more_than_it_must(self, budget, request):
        request.addfinalizer(connection.close)
        connection.cursor().execute("SET track_counts = off")
        assert keep_budget().problem == ""
        assert disk().on_disk() <= budget
        assert PageVersion.objects.count() > 10

    def test_it_waits_for_a_transaction_and_forgets_no_more(self, budget, other, monkeypatch):
        monkeypatch.setattr("aigents_site.storage.disk.sleep", lambda _: other.rollback())
        assert keep_budget().problem == ""
        assert disk().on_disk() <= budget
        assert PageVersion.objects.count() > 10

    def test_it_stops_and_says_why_if_the_transaction_stays_open(self, other, monkeypatch):
        monkeypatch.setattr(PostgresqlDisk, "_PATIENCE", 0)
        assert "an older transaction" in keep_budget().problem
        assert PageVersion.objects.count() == 60
        assert not is_due()
        Budget.objects.update(ran_at=timezone.now() - timedelta(minutes=16))
        assert is_due()


class TestAfterForgetting:
    FILLER = "".join(f"<p>{text}</p>" for text in prose(1, 3))

    def page(self, *sentences):
        body = "".join(f"<p>{sentence}</p>" for sentence in sentences)
        return html(f"<h1>Kettle</h1>{body}{self.FILLER}{links('/b')}")

    @pytest.fixture(autouse=True)
    def pages(self, website):
        website["/"] = self.page("Price: $10", "Acme bought Zeta in the spring.")
        website["/b"] = html(f"<p>The teapot has a price of $20 this week.</p>{self.FILLER}")

    def test_old_facts_are_not_news_and_a_changed_value_still_is(self, website, watch):
        watched = watch("price $money")
        assert len(watched.crawl()) == 2
        ERASERS["findings"](list(Finding.objects.values_list("pk", flat=True)))
        forget_texts()
        website.take_paths()
        assert watched.crawl(full=True) == []
        assert {hit.status for hit in website.hits if hit.path in ("/", "/b")} == {304}
        for old, new in (("$10", "$12"), ("$12", "$10")):
            website["/"] = self.page(f"Price: {new}", "Acme bought Zeta in the spring.")
            [news] = watched.crawl(full=True)
            assert (news.previous_vars["money"], news.vars["money"]) == (old, new)
            forget_texts()

    def test_a_site_with_no_topic_tells_only_what_was_added(self, website, watch):
        watched = watch()
        watched.crawl()
        forget_texts()
        website["/"] = self.page("Price: $10", "Acme bought Zeta in the spring.", "We have moved.")
        assert watched.texts(full=True) == ["We have moved."]

    def test_new_markup_is_no_change_and_brings_the_text_back(self, website, watch):
        watched = watch("price $money")
        watched.crawl()
        forget_texts()
        website["/"] += "<!-- built again -->"
        assert watched.crawl(full=True) == []
        assert not PageVersion.objects.exists()
        assert self.FILLER[3:50] in Page.objects.get(depth=0, abridged=False).document.text

    def test_a_new_topic_has_the_pages_read_again_as_a_first_look(self, user, watch):
        watched = watch()
        watched.crawl()
        forget_texts()
        save_topic(user, "$buyer bought $company")
        [finding] = watched.crawl()
        assert (finding.text, finding.initial) == ("Acme bought Zeta in the spring.", True)

    def test_a_gone_page_that_returns_is_no_news(self, website, watch):
        watched = watch("price $money")
        watched.crawl()
        away = website.pages.pop("/b")
        watched.crawl(full=True)
        assert ERASERS["gone pages"](
            [each.id for each in CandidateFinder(lambda: None).texts(gone=True)]
        )
        website["/b"] = away
        assert watched.crawl(full=True) == []
        assert Page.objects.readable().filter(abridged=False).count() == 2


@whole_store
def test_relevance_models_give_way_and_the_ranking_stays(user):
    site = site_of(user)
    for number in range(60):
        give_feedback(user, finding(site, prose(number, 1)[0]), 1)
    bare = compacted()
    ranked = [(item.finding, round(item.personal, 2)) for item in items(user, order="newest")]
    budget = (bare + compacted()) // 2
    Budget.objects.update(size=budget)
    assert keep_budget().problem == ""
    generations._cache.clear()
    assert [
        (item.finding, round(item.personal, 2)) for item in items(user, order="newest")
    ] == ranked
    assert disk().in_use() <= budget


@whole_store
def test_budget_that_cannot_be_met_names_the_largest_part(user):
    site = stored_site(user, "Welcome.")
    Page.objects.bulk_create(Page(source=site.source, url=text) for text in prose(0, 1500))
    set_budget(10**6)
    assert "The largest parts: stored pages" in keep_budget().problem


def test_finding_that_waits_for_a_digest_goes_last(user):
    site = site_of(user)
    old, owed = (finding(site, text, found_at=ago(5)) for text in ("Old news.", "Owed news."))
    Pending.objects.create(channel=user.channels.create(), finding=owed, due_at=ago(-2))
    found = CandidateFinder(lambda: None)
    assert [each.id for each in found.findings(unseen=False)] == [old.pk]
    assert [each.id for each in found.findings(unseen=True)] == [owed.pk]
