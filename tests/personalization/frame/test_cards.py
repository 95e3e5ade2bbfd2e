"""What a link shows of its page, and which pages of a shop are offered."""

import json

import pytest

from crawling.crawler.runner import crawl_now
from crawling.images.links import original_of
from crawling.translators import translate
from personalization.frame import freshness
from personalization.frame.hosts import update_host
from personalization.frame.mining.repeats import short_titles
from personalization.frame.mining.summaries import summarise
from personalization.frame.models import PageCard
from search.documents import Block, Document
from search.models import Source
from search.pages import PageCopy, PageStore
from tests.support.hosts import Frame
from tests.support.website import html

WARES = {
    "kettle": "Boils a litre of water in two minutes.",
    "teapot": "Glazed by hand, and pours without a drip.",
    "toaster": "Browns four thick slices at once.",
    "whisk": "Twelve steel wires beat cream quickly.",
    "ladle": "Carved from one piece of olive wood.",
}
PERSONAL = {"/cart": "Your order", "/en/account/orders": "Orders", "/u?go=7": "Sign in"}
SLOGAN = '<meta name="description" content="Fine things for every kitchen since 1921.">'
BRAND = '<meta property="og:image" content="/brand.png">'


def page(title, body, head=""):
    links = [*(f"/{name}" for name in WARES), *PERSONAL, "/story", "/blank"]
    menu = "".join(f'<a href="{path}">Go to {path}</a> ' for path in links)
    top = f'<header><img src="/crest.png"><nav>{menu}</nav></header>'
    notice = "<p>We deliver free of charge, all over the country.</p>"
    return html(f"{top}<main>{notice}{body}</main>", f"{title} — Pot & Pan", head + SLOGAN + BRAND)


def product(name, price="24.99", stock="InStock"):
    offer = {"price": price, "priceCurrency": "USD", "availability": f"https://schema.org/{stock}"}
    data = {"@type": "Product", "name": name.title(), "image": f"/{name}.jpg", "offers": offer}
    head = f'<script type="application/ld+json">{json.dumps(data)}</script>'
    body = f"<h1>{name.title()}</h1><p><s>$99.00</s> ${price}</p><p>{WARES[name]}</p>"
    return page(name.title(), body, head)


@pytest.fixture
def shop(user, website, client, settings):
    settings.RATE_LIMITS = False
    website["/"] = page("Home", "<h1>Welcome</h1>")
    for name in WARES:
        website[f"/{name}"] = product(name)
    for path, title in PERSONAL.items():
        website[path] = page(title, f"<h1>{title}</h1><p>Nothing is here yet.</p>")
    story = '<h1>How it began</h1><p>Two sisters opened a stall.</p><img src="/stall.jpg">'
    own = '<meta name="description" content="Our story: From a stall to &lt;b&gt;three shops.">'
    website["/story"] = page("Our story", story, own)
    website["/blank"] = page("Blank", "<h1>Blank</h1>")
    frame = Frame(user, website, client)
    update_host(frame.host, link_count=20)
    return frame


@pytest.fixture(params=["crawled", "updated", "without cards"])
def ready(request, shop):
    shop.update() if request.param == "updated" else shop.crawl()
    if request.param == "without cards":
        PageCard.objects.all().delete()
    return shop


def cards(frame):
    links = frame.visit("/")["links"]
    return {link.pop("url").removeprefix(frame.website.origin): link for link in links}


def test_link_shows_what_is_the_pages_own(ready, settings):
    shown = cards(ready)
    assert set(shown) == {*(f"/{name}" for name in WARES), "/story", "/blank"}
    for card in shown.values():
        if card["image"]:
            assert card["image"].startswith(f"{settings.PUBLIC_URL}/")
            original = original_of(card["image"].rstrip("/").rpartition("/")[2])
            card["image"] = original.url.removeprefix(ready.website.origin)
    assert [list(shown[path].values()) for path in ("/kettle", "/story", "/blank")] == [
        ["Kettle", WARES["kettle"], "/kettle.jpg", "$24.99"],
        ["Our story", "From a stall to three shops.", "/stall.jpg", None],
        ["Blank", "", None, None],
    ]


def test_price_and_stock_hold_after_a_crawl(ready, website):
    update_host(ready.host, pinned=["/teapot"])
    assert next(iter(cards(ready))) == "/teapot"
    website["/kettle"] = product("kettle", "19.50")
    for name in ("teapot", "whisk"):
        website[f"/{name}"] = product(name, stock="OutOfStock")
    ready.crawl()
    assert cards(ready)["/kettle"]["price"] == "$19.50"
    assert cards(ready).keys().isdisjoint(["/teapot", "/whisk"])
    assert ready.post("search", q="whisk").json()["results"][0]["title"] == "Whisk"
    website["/whisk"] = product("whisk")
    ready.crawl()
    assert "/whisk" in cards(ready)


def test_search_result_tells_a_products_picture_price_and_stock(shop, website):
    website["/whisk"] = product("whisk", "7.50", stock="OutOfStock")
    shop.update()

    def found(words):
        [result] = shop.post("search", words=words).json()["results"]
        return result["product"]

    image = cards(shop)["/kettle"]["image"]
    assert found("boils") == {"image": image, "price": "$24.99", "sold_out": False}
    assert (found("wires")["price"], found("wires")["sold_out"]) == ("$7.50", True)
    assert found("sisters") is None


def test_sold_out_product_goes_before_its_crawl_ends(shop, website):
    shop.update()
    assert "/whisk" in cards(shop)
    url, body = website.url("/whisk"), product("whisk", stock="OutOfStock").encode()
    PageStore(Source.objects.get()).save([PageCopy(url, translate(body, url, "text/html"))])
    assert "/whisk" not in cards(shop)


def test_update_adds_the_cards_of_pages_stored_earlier(shop, monkeypatch):
    monkeypatch.setattr("personalization.frame.serving.offer._READ_ON_THE_SPOT", 0)
    crawl_now(shop.host.site, full=True)
    PageCard.objects.update(text_hash=1, price="$1")
    assert cards(shop)["/kettle"]["price"] is None
    shop.update()
    assert cards(shop)["/kettle"]["price"] == "$24.99"


def test_pinned_cart_is_offered(shop):
    shop.update()
    update_host(shop.host, pinned=["/cart"])
    assert shop.links("/")[0] == "/cart"


def test_small_shop_is_crawled_daily_and_a_large_one_for_one_price(shop, website, monkeypatch):
    shop.crawl()
    assert freshness.needs_crawl(shop.host)
    monkeypatch.setattr(freshness, "SMALL_SHOP", 5)
    monkeypatch.setattr(freshness, "CHANGED_ENOUGH", 0.5)
    assert not freshness.needs_crawl(shop.host)
    website["/kettle"] = product("kettle", "19.50")
    assert freshness.needs_crawl(shop.host)


@pytest.mark.parametrize(
    ("path", "title", "sentences", "is_personal"),
    [
        ("/my-account/", "Hello", 1, True),
        ("/de/warenkorb", "Leer", 1, True),
        ("/customer/account/login/", "Hello", 1, True),
        ("/index.php?route=x", "Shopping Cart | Acme", 1, True),
        ("/docs/git-checkout", "git-checkout", 1, False),
        ("/cartography", "Accounting", 1, False),
        ("/category/basket", "Baskets", 1, False),
        ("/account/", "Account", 30, False),
    ],
)
def test_personal_pages_are_told_from_pages_about_them(path, title, sentences, is_personal):
    document = Document(title=title, blocks=(Block("This is how it all works here."),) * sentences)
    assert summarise(document, f"https://shop.example{path}").is_personal == is_personal


def test_title_loses_only_what_the_whole_site_repeats():
    shortened = [(name, f"{name} | Docs | Acme") for name in WARES]
    kept = [(f"{name} - Blue", f"{name} - Blue | Docs | Acme") for name in WARES]
    titles = short_titles(
        [("FAQ: Use | Docs | Acme", ""), ("Acme", "Mail | Docs | Acme"), *shortened, *kept]
    )
    assert titles == ["FAQ: Use", "Mail", *WARES, *(title for title, _ in kept)]


def test_a_row_of_links_is_no_line_of_text():
    row = "".join(f'<a href="/{name}">A fine {name} for $9</a> ' for name in WARES)
    body = f"<main><h1>Wares</h1><p>{row}</p></main>"
    assert summarise(translate(html(body).encode(), "https://a.example/"), "/").lines == []


def test_products_lead_to_products_and_the_start_page_comes_last(shop):
    update_host(shop.host, link_count=7)
    shop.update()
    links = shop.links("/kettle")
    assert (set(links[:4]), links[-1]) == ({"/teapot", "/toaster", "/whisk", "/ladle"}, "/")


def test_a_banner_waits_while_its_product_is_sold_out(shop, signed_in):
    shop.banner("/kettle?offer=1")
    for stock, is_shown in (("OutOfStock", False), ("InStock", True)):
        shop.website["/kettle"] = product("kettle", stock=stock)
        shop.crawl()
        assert bool(shop.visit("/teapot")["banner"]) is is_shown
        assert ("sold out" in signed_in.get(f"/hosts/{shop.host.pk}/banners/").text) is not is_shown
