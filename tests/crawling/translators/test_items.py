"""The things on a page, its main text, its title and its date."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawling.translators import translate
from crawling.translators.fields import availability_of
from tests.support import shop

SITE = "https://example.org"
OFFER = {"@type": "Offer", "price": "39.00", "priceCurrency": "EUR"}
KETTLE = {"@type": "Product", "name": "Steel kettle", "offers": OFFER}


def read(markup, path="/page"):
    return translate(markup.encode(), SITE + path, "text/html; charset=utf-8")


@pytest.mark.parametrize(
    "markup",
    [
        shop.json_ld(KETTLE),
        shop.json_ld([{"@type": "WebSite"}, KETTLE]).replace("}]", "},]"),
        shop.json_ld({"@graph": [{**KETTLE, "offers": {"@id": "#o"}}, {**OFFER, "@id": "#o"}]}),
        shop.json_ld({**KETTLE, "offers": {"lowPrice": 39, "highPrice": 59, "priceCurrency": "€"}}),
        shop.json_ld({**KETTLE, "offers": {"priceSpecification": [OFFER]}}),
        shop.json_ld(
            {
                "@type": "ProductGroup",
                "name": "Steel kettle",
                "hasVariant": [
                    {"offers": {**OFFER, "price": 29, "availability": "OutOfStock"}},
                    {"offers": OFFER},
                ],
            }
        ),
        '<div itemscope itemtype="https://schema.org/Product"><meta itemprop="name" '
        'content="Steel kettle"><div itemprop="offers" itemscope><meta itemprop="price" '
        'content="39"><meta itemprop="priceCurrency" content="EUR"></div></div>',
        '<div typeof="schema:Product"><meta property="schema:name" content="Steel kettle">'
        '<div property="schema:offers" typeof="schema:Offer"><meta property="schema:price" '
        'content="39,00"><meta property="schema:priceCurrency" content="EUR"></div></div>',
        '<meta property="product:price:amount" content="39">'
        '<meta property="product:price:currency" content="EUR">',
        "<script>window.state = "
        + json.dumps({"p": [{"title": "Steel kettle", "price": {"amount": 39, "currency": "EUR"}}]})
        + ";</script>",
    ],
)
def test_markup_gives_the_main_product(markup):
    [item] = read(f"<h1>Steel kettle</h1><p>It boils water.</p>{markup}").items
    assert (item.kind, item.main, item.name) == ("product", True, "Steel kettle")
    assert (item.price, item.currency, item.url) == (39, "EUR", f"{SITE}/page")


def test_markup_gives_jobs_and_events():
    pay = {"currency": "USD", "value": {"minValue": 60000, "maxValue": 70000, "unitText": "YEAR"}}
    job = {
        "@type": "JobPosting",
        "title": "Welder",
        "hiringOrganization": {"name": "Alder Works"},
        "jobLocation": {"address": {"addressLocality": "Leeds"}},
        "baseSalary": pay,
    }
    [item] = read(f"<h1>Welder</h1>{shop.json_ld(job)}").items
    assert (item.kind, item.organisation, item.place) == ("job", "Alder Works", "Leeds")
    assert item.salary == "USD 60000 – USD 70000 per year"
    event = {
        "@type": "MusicEvent",
        "name": "Choir",
        "startDate": "2027-05-08T19:00",
        "location": "Hall",
    }
    [item] = read(f"<h1>Choir</h1>{shop.json_ld(event)}").items
    assert (item.kind, item.fields) == ("event", {"date": "2027-05-08", "place": "Hall"})


def test_what_a_visitor_sees_wins_over_markup():
    stale = shop.json_ld({**KETTLE, "offers": {**OFFER, "price": 49}})
    [item] = read(shop.product("Steel kettle", "<del>€49.00</del> €39.00", head=stale)).items
    assert (item.price, item.old_price, item.price_text) == (39, 49, "€39.00")


OTHER_AMOUNTS = [
    "<s>$59.00</s>",
    "<p>Was $59.00</p>",
    '<span class="old-price">$59.00</span>',
    "<p>You save $20.00</p>",
    "<p>-$20.00</p>",
    "<p>or 4 payments of $9.75</p>",
    "<p>$9.75/month</p>",
    "<p>($13.00 / kg)</p>",
    "<p>+ $6.99 shipping</p>",
    "<p>Versand: 6,99 €</p>",
]


@pytest.mark.parametrize("other", OTHER_AMOUNTS)
@pytest.mark.parametrize("order", ["{other}<b>$39.00</b>", "<b>$39.00</b> {other}"])
def test_the_current_price_is_told_from_other_amounts(other, order):
    price = order.format(other=other)
    assert [item.price for item in read(shop.product("Steel kettle", price)).items] == [39]
    cards = (shop.card(f"Kettle {name}", price) for name in ("one", "two", "three", "four"))
    assert [item.price for item in read(shop.category(*cards)).items] == [39] * 4


def test_cards_have_their_name_link_image_and_fields():
    document = read(
        shop.category(
            shop.card("Steel kettle", "<del>$49</del> $39<sup>50</sup>"),
            shop.card("Glass kettle", "$25", "<p>Sold out</p>"),
            shop.card("Stove kettle", "$19"),
            shop.card("Travel kettle", "$12"),
        )
    )
    first, second, *_ = document.items
    assert first[:3] == ("Steel kettle", f"{SITE}/p/steel-kettle", f"{SITE}/i/steel-kettle.jpg")
    assert first.fields == {"price": 39.5, "old_price": 49, "currency": "USD"}
    assert (second.availability, len(document.items)) == ("out_of_stock", 4)
    assert not any(block.chrome for block in document.blocks[first.start : first.end])


def test_a_card_for_wide_screens_and_its_copy_for_narrow_ones_are_one_item():
    cards = "".join(shop.card(f"Kettle {name}", "$9") for name in ("one", "two", "three", "four"))
    body = f'<h1>Kettles</h1><ul class="wide">{cards}</ul><ul class="narrow">{cards}</ul>'
    assert len(read(shop.page(body)).items) == 4


def test_rows_take_their_fields_from_the_header_and_their_year_from_the_heading():
    rows = "".join(
        f'<tr><td><a href="/e/{day}">Meeting {day}</a><td>March {day}<td>Town hall'
        for day in (3, 10, 17)
    )
    document = read(f"<h1>Meetings 2027</h1><table><tr><th>Event<th>Date<th>Venue{rows}</table>")
    assert [(item.kind, item.date, item.place) for item in document.items] == [
        ("event", f"2027-03-{day:02}", "Town hall") for day in (3, 10, 17)
    ]


def test_a_row_with_several_amounts_and_no_header_for_the_price_has_none():
    rows = "".join(f'<tr><td><a href="/{n}">Firm {n}</a><td>$10<td>$20' for n in "abc")
    assert [item.price for item in read(f"<h1>Results</h1><table>{rows}</table>").items] == [
        None
    ] * 3


def test_lines_of_a_listing_are_releases():
    lines = (f'<a href="f-2.{n}.tgz">f-2.{n}.tgz</a>   2026-01-1{n % 10}  4K\n' for n in (8, 9, 10))
    document = read(f"<h1>Index of /f</h1><pre>{''.join(lines)}</pre>")
    assert [(item.kind, item.version) for item in document.items] == [
        ("release", version) for version in ("2.8", "2.9", "2.10")
    ]


@pytest.mark.parametrize(
    "body",
    [
        "<h1>Plans</h1><p>Small<p>$5<p>Large<p>$20",
        "<h1>Budget</h1><p>The council approved $5 million.",
        "<h1>Shop</h1><h2>Pot</h2><p>Price: $10",
    ],
)
def test_a_page_with_amounts_is_not_therefore_a_product(body):
    assert read(body).main_item is None


STOCK = {
    "out_of_stock": "Sold out|Nicht auf Lager|Rupture de stock|Agotado|Non disponibile|Esgotado"
    "|Niet op voorraad|Slutsåld|Niedostępny|Není skladem|Stokta yok|Нет в наличии"
    "|Немає в наявності",
    "in_stock": "In stock|Auf Lager|En stock|Disponibile|Op voorraad|I lager|Dostępny|Skladem"
    "|Stokta|В наличии|В наявності|Only 3 left",
    "": "Notify me when in stock|Image unavailable|Size M sold out",
}


@pytest.mark.parametrize("state", STOCK)
def test_stock_is_read_in_many_languages(state):
    assert [text for text in STOCK[state].split("|") if availability_of(text) != state] == []


def test_an_article_has_its_text_title_and_date_without_the_surroundings():
    document = read(shop.article())
    assert (document.title, document.published) == ("Harbour reopens", "2027-03-03")
    assert all(text in document.main_text for text in shop.PARAGRAPHS)
    closed = " ".join(block.text for block in document.blocks if block.chrome)
    for text in ("Kitchen", "Facebook", "lighthouse"):
        assert text in closed
        assert text not in document.main_text


@pytest.mark.parametrize(
    ("title", "heading", "expected"),
    [
        ("Tea - Example", "", "Tea"),
        ("Example.org | Tea - and cake", "", "Tea - and cake"),
        ("Tea and cake · Ada's corner", "Tea and cake", "Tea and cake"),
        (
            "Shared behaviour in depth - The Book",
            "The Book",
            "Shared behaviour in depth - The Book",
        ),
        ("Leeds - York", "", "Leeds - York"),
    ],
)
def test_a_title_loses_only_the_sites_name(title, heading, expected):
    assert read(f"<meta charset=utf-8><title>{title}</title><h1>{heading}</h1>a").title == expected


KEYS = "@type @id @graph name offers price hasVariant url image location baseSalary value item"
LEAVES = st.sampled_from(["Product", "JobPosting", "#a", "9.5", "//[", "", None, True, 1e999, -1])
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
)
SCRAPS = (
    "<li>|</li>|<ul>|<tr>|<td>|<th>|<table>|<h1>|</h1>|<a href=/a>|<a href=/b>|</a>|<img alt=Pot>"
    "|<br>|<pre>|\n|<sup>|</sup>|<del>|<div class=cents>|</div>|<nav>|<dt>|<dd>|$5|99|.|Pot |1 May"
)


@given(VALUES, st.lists(st.sampled_from(SCRAPS.split("|")), max_size=30), st.sampled_from([1, 12]))
def test_any_markup_is_read_and_items_keep_within_the_blocks(value, scraps, times):
    stated = shop.json_ld({"@type": "Product", "offers": value}) + shop.json_ld(value)
    document = read(f"<html>{stated}{''.join(scraps) * times}")
    assert all(0 <= item.start <= item.end <= len(document.blocks) for item in document.items)


@pytest.mark.parametrize(
    ("name", "shown", "price"),
    [
        ("$25 gift card", "$25", 25),
        ("Big $50 voucher", "$5", 5),
        ("Museum pass", "<p>Adults $20</p><p>Children $8</p>", 20),
        ("Team plan", "<p>$9/month</p><p>or $90 per year</p>", 9),
        ("Acme merger", "A deal worth $3 million, with a debt of $1 million", None),
    ],
)
def test_a_cards_price_among_its_other_amounts(name, shown, price):
    others = (shop.card(f"{colour} kettle", "$12") for colour in ("Red", "Blue", "Green"))
    assert read(shop.category(shop.card(name, shown), *others)).items[0].price == price


def test_a_salary_is_the_amount_that_is_called_pay():
    pay = "<p>£500 signing bonus</p><p>£28,000 a year</p>"
    cards = "".join(shop.card(name, pay) for name in ("Head cook", "Welder", "Bus driver"))
    document = read(shop.page(f"<h1>Jobs</h1><ul>{cards}</ul>", "Jobs"))
    assert [item.salary for item in document.items] == ["£28,000"] * 3


def test_an_amount_in_a_categorys_filter_does_not_make_it_a_product():
    cards = (shop.card(f"Kettle {name}", "$9") for name in ("one", "two", "three", "four"))
    note = '</h1><p class="price">The highest price is $99.00</p>'
    assert len(read(shop.category(*cards).replace("</h1>", note)).items) == 4


SUBJECTS = ("cookies", "uploads", "headers", "sessions", "passwords", "queries")


@pytest.mark.parametrize(
    ("section", "is_list"),
    [
        ("<h2>Safe {0}</h2><p>Read how <a href=/{0}>the {0}</a> are checked for you.</p>", False),
        ("<h2><a href=/{0}>Safe {0}</a><a href=#{0}>¶</a></h2><p>The {0} are checked.</p>", False),
        ("<h2><a href=/{0}>Safe {0}</a></h2><p>The {0} are checked for you.</p>", True),
        ("<h2>Safe {0}</h2><p>The {0} are checked for you. <a href=/{0}>Read more</a></p>", True),
        ("<h2>Safe {0}</h2><p>4 May 2026</p><p>See <a href=/{0}>{0}</a> for the plan.</p>", True),
    ],
)
def test_sections_of_a_text_are_no_items_and_teasers_are(section, is_list):
    sections = "".join(f"<div class=section>{section.format(each)}</div>" for each in SUBJECTS)
    assert len(read(f"<main><h1>Security</h1>{sections}</main>").items) == 6 * is_list
