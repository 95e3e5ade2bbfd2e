"""The page that adds a site, without JavaScript."""

import pytest

from crawling.choices.views import bookmarklet_key
from crawling.models import Site
from tests.support import shop
from tests.support.stored import HOSTILE, is_inert
from tests.support.website import Reply, html

NEW = "/sites/new/"


def test_a_product_s_address_without_a_found_price_asks_for_it(signed_in, website):
    website["/dp/B01"] = shop.category(*(shop.card(f"Cosy {n}", f"${n}9") for n in range(1, 5)))
    seen = signed_in.post(NEW, {"url": website.url("/dp/B01"), "step": "look"})
    assert "Click the right price" in seen.text
    picked = {
        "url": website.url("/dp/B01"),
        "choice": "text",
        "pick": seen.context["prices"][0]["id"],
    }
    assert signed_in.post(NEW, picked).context["outlook"].choice.name == "price"


def test_only_the_user_s_own_link_starts_a_look(signed_in, user, other_user, website):
    def starts(site, **more):
        query, headers = {"url": website.url(), **more}, {"Sec-Fetch-Site": site}
        return "data-at-once" in signed_in.get("/share/", query, headers=headers, follow=True).text

    assert starts("none")
    assert starts("cross-site", key=bookmarklet_key(user))
    assert not starts("cross-site")
    assert not starts("cross-site", key=bookmarklet_key(other_user))
    assert website.hits == []


def test_cookies_get_past_a_wall_are_never_shown_and_go_to_no_other_site(
    signed_in, website, make_website, news
):
    def members(hit, _):
        return shop.kettle() if hit.headers.get("Cookie") == "id=s3cret" else Reply("", 403)

    website["/"], elsewhere = members, make_website()
    look = {"url": website.url(), "step": "look"}
    assert "answered 403" in signed_in.post(NEW, look).text
    seen = signed_in.post(NEW, look | {"cookies": "id=s3cret"})
    assert "Gooseneck kettle" in seen.text
    assert "s3cret" not in seen.text
    sealed = {"sealed": seen.context["sealed"]}
    signed_in.post(NEW, look | sealed | {"url": elsewhere.url()})
    assert not any("Cookie" in hit.headers for hit in elsewhere.hits)
    signed_in.post(NEW, {"url": website.url(), "choice": "price"} | sealed)
    assert [(each.text, each.private) for each in news()] == [("price $39", True)]


def test_previews_and_watching_use_the_page_that_was_looked_at(signed_in, website):
    website["/"] = shop.kettle()
    signed_in.post(NEW, {"url": website.url(), "step": "look"})
    below = {"url": website.url(), "choice": "below", "below": "30"}
    assert "it costs $39" in signed_in.post(NEW, below | {"step": "preview"}).text
    signed_in.post(NEW, below)
    assert website.take_paths().count("/") == 1
    assert Site.objects.get().topics.get().pattern == "@item price $money<30"


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"url": "ftp://shop.example/"}, "not a web address"),
        ({"url": " "}, "Paste the address"),
        ({"choice": "subject", "pattern": "{open"}, "column 1"),
        ({"choice": "below"}, "Type the amount"),
        ({"choice": "gone"}, "does not offer"),
        ({"choice": "price", "cookies": "no sign"}, "Cookie 1"),
        ({"choice": "price", "pick": "price-0", "step": "watch"}, "Pick it again"),
        ({"choice": "price", "reach": "far"}, "valid choice"),
    ],
)
def test_bad_input_is_named_and_adds_nothing(signed_in, user, website, typed, message):
    website["/"] = shop.kettle()
    assert message in signed_in.post(NEW, {"url": website.url(), **typed}).text
    assert not Site.objects.exists()
    assert not user.topics.exists()


@pytest.mark.parametrize("step", ["look", "picks"])
def test_a_page_s_text_stays_text(signed_in, website, step):
    name = HOSTILE.replace("<", "&lt;")
    rows = "".join(f"<li><h3><a href='/{n}'>{name} {n}</a></h3><b>${n}9</b></li>" for n in range(4))
    website["/list"] = html(f"<h1>{name}</h1><ul>{rows}</ul>", name)
    assert is_inert(signed_in.post(NEW, {"url": website.url("/list"), "step": step}))
