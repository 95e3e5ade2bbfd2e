"""From a page that changes to the headline of its alert."""

import json
from dataclasses import replace

import pytest

from crawling.translators import translate
from personalization.alerts.amounts import Move
from personalization.alerts.channels import add_channel
from personalization.alerts.delivery import send_due
from personalization.alerts.mail import recipient_of
from personalization.alerts.stories import Story, subject_of
from search.models import Finding
from search.pages import PageCopy, PageStore
from search.topics import change_topic
from tests.personalization.alerts.test_mail import link, reply
from tests.support.mailbox import text_of
from tests.support.shop import card, category, json_ld, product
from tests.support.stored import store, stored_site
from tests.support.website import html

NAME = "Gooseneck kettle"
FALL = f"{NAME}: $39 → $31 (−21%)"
OTHERS = [card(f"{kind} kettle", "$20") for kind in ("Steel", "Glass", "Copper", "Travel")]
POOL = "<p>The pool has six lanes and a sauna for all of its guests.</p>"


def kettle(price, stock="In stock"):
    offer = {"price": price, "priceCurrency": "USD", "availability": stock.replace(" ", "")}
    markup = json_ld({"@type": "Product", "name": NAME, "offers": offer})
    return product(NAME, f"${price}", f'<p class="stock">{stock}</p>', markup)


def kettles(price=None):
    return category(*OTHERS, *[card(NAME, f"${price}")] * bool(price))


def pool(*texts):
    return html(POOL + "".join(f"<p>{text}</p>" for text in texts), title="Town pool")


CASES = {
    "price": ("price $money", kettle(39), kettle(31), FALL),
    "rise": ("price $money", kettle(31), kettle(39), f"{NAME}: $31 → $39 (+26%)"),
    "below": ("price $money<35", kettle(39), kettle(31), FALL),
    "price with no topic": ("", kettle(39), kettle(31), FALL),
    "card": ("price $money", kettles(39), kettles(31), FALL),
    "card with no topic": ("", kettles(39), kettles(31), FALL),
    "restock": ('"in stock"', kettle(39, "Sold out"), kettle(39), f"{NAME}: back in stock, $39"),
    "restock with no topic": (
        "",
        kettle(39, "Sold out"),
        kettle(39),
        f"{NAME}: back in stock, $39",
    ),
    "sold out": ('"sold out"', kettle(39), kettle(39, "Sold out"), f"{NAME}: sold out"),
    "sold out with no topic": ("", kettle(39), kettle(39, "Sold out"), f"{NAME}: sold out"),
    "restock of an item": (
        '@item "in stock"',
        kettle(39, "Sold out"),
        kettle(39),
        f"{NAME}: back in stock, $39",
    ),
    "price of an item": ("@item price $money", kettle(39), kettle(31), FALL),
    "any new item": ("@item", kettles(), kettles(31), f"New product: {NAME} · $31"),
    "new": ("price $money", kettles(), kettles(31), f"New product: {NAME} · $31"),
    "new with no topic": ("", kettles(), kettles(31), f"New product: {NAME} · $31"),
    "gone": ("gooseneck", kettles(31), kettles(), f"Gone: {NAME}"),
    "fragment": ("price $p", pool("Price: $39"), pool("Price: $31"), "Town pool: $39 → $31 (−21%)"),
    "reworded": (
        "",
        pool("We open on Monday at noon."),
        pool("We open on Friday at noon."),
        "Town pool: We open on [Monday → Friday] at noon.",
    ),
    "added": ("", pool(), pool("Dogs stay outside."), "Town pool: added “Dogs stay outside.”"),
    "removed": ("", pool("Dogs stay outside."), pool(), "Town pool: removed “Dogs stay outside.”"),
}


@pytest.mark.parametrize(("pattern", "before", "after", "told"), CASES.values(), ids=CASES)
def test_headline_says_what_happened_on_every_kind_of_channel(
    watch, website, user, mailbox, request, pattern, before, after, told
):
    website["/"], website["/hook"] = before, "ok"
    watched = watch(*filter(None, [pattern]), depth=0)
    if pattern == "gooseneck":
        change_topic(watched.topics[0], tells_gone=True)
    watched.crawl()
    request.getfixturevalue("channel")
    add_channel(user, website.url("/hook"))
    website["/"] = after
    watched.crawl()
    assert send_due() == []
    assert mailbox.subjects == [told]
    [posted] = [json.loads(hit.body) for hit in website.hits if hit.path == "/hook"]
    assert posted["title"] == posted["findings"][0]["headline"] == told
    said = text_of(mailbox.mails[0])
    assert said.startswith(told)
    assert said.count(NAME) + said.count("Town pool") == 1


def test_chat_shows_the_headline_once(user, shop, topic, website):
    store(shop, "a", "The red boots cost $120 this week.")
    website["/"] = "ok"
    add_channel(user, f"ntfy://127.0.0.1:{website.port}/news?mode=private")
    store(shop, "a", "The red boots cost $95 this week.")
    send_due()
    posted = json.loads(website.hits[0].body)
    assert posted["title"] == "The red boots cost $120 → $95 (−21%) this week."
    assert posted["message"].splitlines() == ["A page", "https://shop.example/a"]


def test_matches_of_an_article_are_one_story(shop, topic, channel, mailbox, client, user):
    store(shop, "a", *(f"The boots of model {n} cost $5 this week." for n in range(57)))
    send_due()
    assert mailbox.subjects == ["The boots of model 0 cost $5 this week, and 56 more"]
    store(shop, "b", *(f"The hats of model {n} cost $5 this week." for n in range(57)))
    [coats] = store(shop, "c", "The coats cost $80 this week.")
    send_due()
    mail = mailbox.mails[1]
    assert (text_of(mail).count("hats"), text_of(mail).count("and 56 more")) == (1, 1)
    assert f"2. {coats.text}" in text_of(mail)
    assert recipient_of(reply(In_Reply_To=mail["Message-ID"])).finding_ids[1] == coats.pk
    client.post(link(mail, "Remove"))
    assert user.feedback.count() == 57


def test_story_hides_no_changed_value(shop, topic, channel, mailbox):
    for price in (10, 8):
        store(shop, "a", *(f"The {each} cost ${price} this week." for each in ("hats", "coats")))
        send_due()
    assert text_of(mailbox.mails[1]).count("$10 → $8 (−20%)") == 2


def test_long_subject_keeps_its_change_and_its_count():
    text, fields = "Some words. " * 40 + "It costs $8", {"previous_vars": {"p": "$10"}}
    fields |= {"vars": {"p": "$8"}, "parsed": {"p": {"kind": "money", "value": 8}}}
    subject = subject_of("news", [Finding(pk=1, text=text, topic_id=1, **fields)], unlisted=3)
    assert subject.endswith("It costs $10 → $8 (−20%), and 3 more")


def test_entry_does_not_repeat_its_title():
    entry = Finding(title="Ferry returns", text="Ferry returns · It sails in May.")
    entry.item = {"kind": "article"}
    told = Story([entry]).text
    assert (told.headline, told.details) == ("New article: Ferry returns", ["It sails in May."])


def test_long_teaser_is_quoted_at_its_match_and_follows_whole():
    text = "The harbour was busy. " * 9 + "The ferry sails in May." + " All are glad." * 9
    at = text.index("ferry")
    entry = Finding(title="Spring", text=text, topic_id=1, marks=[[at, at + 5, ""]])
    entry.item = {"kind": "article"}
    told = Story([entry]).text
    assert told.headline.startswith("Spring: “… ")
    assert "The ferry sails in May." in told.headline
    assert len(told.headline) < 120
    assert told.details == [text]


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [(1000, 997, "−0.3%"), (1000, 2, "−99.8%"), (0, 5, ""), (5, 0, "−100%")],
)
def test_percent_is_not_rounded_to_all_or_nothing(old, new, shown):
    assert Move("", "", "", old, new, is_money=True).shown_percent == shown


def test_price_in_a_doubtful_block_keeps_its_old_side(user):
    site = stored_site(user, "Welcome.", all_news=True)
    pages = PageStore(site.source)
    for price in (39, 31):
        page = translate(kettle(price).encode(), site.url)
        blocks = tuple(each._replace(doubtful=each.text == "$39") for each in page.blocks)
        pages.save([PageCopy(f"{site.url}kettle", replace(page, blocks=blocks))])
        pages.settle()
    assert Story([site.findings.latest("pk")]).text.headline == FALL
