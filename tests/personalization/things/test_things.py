"""The Things page and its calendar show what the pages state now."""

import json
from datetime import date

import pytest
from django.test import Client
from icalendar import Calendar
from selectolax.lexbor import LexborHTMLParser

from crawling.sites import remove_site
from personalization.imports.exporter import as_json
from personalization.imports.importer import import_file
from personalization.things import catalogue
from personalization.things.models import Listing, PriceHistory
from personalization.things.prices import MOST_POINTS, merged, plot_of
from search.documents import Block, Document, Item
from search.pages import PageCopy, PageStore, read_afresh
from search.topics import delete_topic, save_topic
from tests.support.stored import HOSTILE, is_inert, store, stored_site
from tests.support.website import html

SHOP = "https://shop.example/"


@pytest.fixture
def site(user):
    return stored_site(user, "Welcome.", all_news=True)


def put(site, path, *items):
    blocks = tuple(Block(f"{item.name} {item.price_text} {item.date}") for item in items)
    placed = tuple(item._replace(start=at, end=at + 1) for at, item in enumerate(items))
    document = Document(blocks=blocks or (Block("Nothing."),), items=placed)
    PageStore(site.source).save([PageCopy(SHOP + path, document, depth=1)])


def product(name, price, currency="USD", **fields):
    said = {"price": price, "price_text": f"${price}", "currency": currency}
    return Item(name, SHOP + name, kind="product", **said, **fields)


def event(name, day, **fields):
    return Item(name, SHOP + name[:3], kind="event", date=day, **fields)


def products(user):
    """Each one's price and history."""
    things = catalogue.things_of(catalogue.listings_of(user), "product")
    catalogue.load_prices(things)
    return {each.name: (each.fields["price"], [p for _, p in each.prices]) for each in things}


def column(client, query):
    page = LexborHTMLParser(client.get(f"/things/?{query}").text)
    return [link.text() for link in page.css("tbody th a")]


def calendar_address(client, **fields):
    page = client.post("/things/calendar/", fields, follow=True)
    return LexborHTMLParser(page.text).css_first(".things-calendar pre").text().strip()


def events_at(address):
    return Calendar.from_ical(Client().get(address).content).walk("VEVENT")


def test_watched_product_has_its_history_though_no_topic_told_it(watch, website, signed_in, user):
    def crawl(price, stock):
        offer = {"price": price, "priceCurrency": "USD", "availability": stock}
        said = json.dumps({"@type": "Product", "name": "Gooseneck kettle", "offers": offer})
        head = f'<script type="application/ld+json">{said}</script>'
        website["/"] = html(f"<h1>Gooseneck kettle</h1><p>${price}</p>", "Kettle", head)
        watched.crawl()

    watched = watch("recalled", depth=0)
    for price, stock in ((50, "InStock"), (31, "InStock"), (31, "OutOfStock"), (40, "OutOfStock")):
        crawl(price, stock)
    [card] = LexborHTMLParser(signed_in.get("/things/").text).css(".product")
    assert card.css_first(".product-price").text().split() == ["$40", "+29%", "Out", "of", "stock"]
    assert card.css_first(".product-history").text().split() == ["Lowest", "$31"]
    assert card.css_first("path").attributes["d"].count("V") == 2
    assert f"127.0.0.1:{website.port}" in card.text().split()
    assert not user.findings.exists()


def test_card_and_its_page_are_one_thing_and_the_later_change_counts(user, site):
    put(site, "list", product("pan", 19))
    put(site, "pan", product("pan", 20, main=True))
    assert products(user) == {"pan": (20, [19])}
    put(site, "list", product("pan", 15))
    put(site, "pan", product("pan", 15, main=True))
    assert products(user) == {"pan": (15, [19, 15])}


def test_product_keeps_its_history_when_it_moves_goes_and_returns(user, site):
    put(site, "1", product("pan", 20), product("pot", 5))
    put(site, "2", product("pan", 18))
    put(site, "1", product("pot", 5))
    assert products(user) == {"pan": (18, [20, 18]), "pot": (5, [5])}
    put(site, "2")
    PageStore(site.source).mark_gone([SHOP + "1"])
    assert products(user) == {}
    put(site, "2", product("pan", 25))
    assert products(user) == {"pan": (25, [20, 18, 25])}


def test_topics_choose_among_the_items_of_a_list(user, other_user):
    site = stored_site(user, "Welcome.")
    stored_site(other_user, "Welcome.")
    put(site, "list", product("pan", 20), product("pot", 50))
    assert products(user) == {}
    topic = save_topic(user, "price $x", domains={"x": "money <30"})
    put(site, "list", product("pan", 35), product("pot", 50))
    assert (products(user), products(other_user)) == ({"pan": (35, [20, 35])}, {})
    delete_topic(topic)
    assert products(user) == {}


def test_another_currency_or_a_corrected_reading_starts_a_new_history(user, site):
    put(site, "list", product("pan", 20), product("pot", 5))
    put(site, "list", product("pan", 18, "EUR"), product("pot", 5))
    read_afresh(site.source.pages.all(), restated=True)
    put(site, "list", product("pan", 18, "EUR"), product("pot", 55))
    assert products(user) == {"pan": (18, [18]), "pot": (55, [55])}


def test_long_history_keeps_its_lowest_price():
    points = merged([[0, 9], [1, 1], *([at, 5 + at % 2] for at in range(2, 999))])
    assert (len(points), points[0], points[-1]) == (MOST_POINTS, [1, 1], [998, 5])
    assert plot_of([[0, 9], [50, 1]], now=100) == "M0 0.0H50.0V30.0H100"


def test_prices_survive_an_export_and_go_with_their_site(user, other_user, site, tmp_path):
    for price in (20, 12, 18):
        put(site, "list", product("pan", price))
    (path := tmp_path / "export").write_text("".join(as_json(user)))
    for _ in range(2):
        import_file(other_user, path)
    remove_site(site)
    assert products(other_user) == {"pan": (18, [20, 12, 18])}
    assert (Listing.objects.count(), PriceHistory.objects.count()) == (1, 1)


def test_tables_sort_by_meaning_with_empty_cells_and_past_events_last(site, signed_in):
    pay = {"baker": "$9,000", "clerk": "", "welder": "$80,000"}
    put(site, "jobs", *(Item(name, SHOP + name, kind="job", salary=s) for name, s in pay.items()))
    assert column(signed_in, "sort=salary") == ["baker", "welder", "clerk"]
    assert column(signed_in, "sort=-salary") == ["welder", "baker", "clerk"]
    days = {"old": "2001-01-01", "late": "2101-01-01", "vague": "--03-14", "soon": "2100-12-01"}
    put(site, "events", *(event(name, day) for name, day in days.items()))
    assert column(signed_in, "kind=event") == ["soon", "late", "vague", "old"]
    assert len(column(signed_in, "kind=x&sort=--name&site=99999999999999999999&page=x")) == 3


def test_calendar_follows_its_events(user, site, signed_in):
    name = "Jazz, soul; more\r\nEND:VEVENT"
    put(site, "events", event(name, "2100-05-04", place="Hall 1"), event("Fair", "--03-14"))
    address = calendar_address(signed_in)
    [jazz] = events_at(address)
    assert (jazz["summary"], jazz["location"]) == (" ".join(name.split()), "Hall 1")
    same = {"If-None-Match": Client().get(address)["ETag"]}
    assert Client().get(address, headers=same).status_code == 304
    put(site, "events", event(name, "2100-06-01"))
    [moved] = events_at(address)
    assert (moved["uid"], moved["dtstart"].dt) == (jazz["uid"], date(2100, 6, 1))
    other = stored_site(user, "Hello.", url="https://other.example/")
    assert events_at(calendar_address(signed_in, site=other.pk)) == []


def test_calendar_address_opens_no_news_and_is_revoked_with_its_feed(user, site, signed_in):
    address = calendar_address(signed_in)
    assert Client().get(address.replace(".ics", ".rss")).status_code == 404
    user.secret_feeds.get().delete()
    assert Client().get(address).status_code == 404


@pytest.mark.parametrize("kind", ["product", "job", "event"])
def test_things_stay_text_and_their_users_own(site, signed_in, other_user, kind):
    put(site, "x", Item(HOSTILE, "javascript:alert(1)", kind=kind, place=HOSTILE, salary=HOSTILE))
    page = signed_in.get("/things/")
    assert is_inert(page)
    assert "javascript:" not in page.text
    assert not catalogue.listings_of(other_user, site.pk)


def test_pages_without_things_cost_no_query(site, django_assert_max_num_queries):
    with django_assert_max_num_queries(100) as made:
        store(site, "a", "Plain words.")
    assert not [query for query in made.captured_queries if "things_" in query["sql"]]
