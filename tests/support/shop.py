"""Pages with as much around their matter as real ones have, so that the models judge them."""

import json

DEPARTMENTS = "Kitchen Garden Bedroom Bathroom Lighting Storage Office Outdoor Kids Pets Gifts Sale"
NOTICES = "About us|Careers|Press|Privacy policy|Terms of use|Returns|Contact|Follow us on Facebook"
PARAGRAPHS = [
    "The harbour reopened on Monday, after a winter of repairs that replaced most of its northern "
    "wall and deepened the channel by two metres, the port's engineers said.",
    "Fishing crews, who had to land their catch forty miles up the coast, were the first to "
    "return, and the market hall was full again before the sun had risen over the quay.",
    "The council expects the ferry to resume in spring, although the operator has yet to publish "
    "a timetable and has warned that fares may rise to cover the lost season.",
    "Residents welcomed the end of the lorry traffic, which had shaken the narrow streets of the "
    "old town for five months and cracked the front of the chapel.",
]


def page(body, title="Page", head=""):
    menu = "".join(f'<li><a href="#{name}">{name}</a></li>' for name in DEPARTMENTS.split() * 2)
    notices = "".join(f'<li><a href="#n">{text}</a></li>' for text in NOTICES.split("|"))
    return (
        f'<!doctype html><html lang="en"><head><title>{title} | Harbour Stores</title>'
        f'<meta property="og:site_name" content="Harbour Stores">{head}</head><body>'
        f"<header><p>Free delivery over $50</p><nav><ul>{menu}</ul></nav></header>"
        f"<main>{body}</main><footer><ul>{notices}</ul></footer></body></html>"
    )


def json_ld(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


def card(name, price, more=""):
    slug = name.lower().replace(" ", "-")
    return (
        f'<li class="tile"><a href="/p/{slug}"><img src="/i/{slug}.jpg" alt="{name}"></a>'
        f'<h3><a href="/p/{slug}">{name}</a></h3><div class="price">{price}</div>{more}'
        "<button>Add to cart</button></li>"
    )


def category(*cards):
    return page(f'<h1>Kettles</h1><ul class="grid">{"".join(cards)}</ul>', "Kettles")


def product(name, price, more="", head=""):
    others = "".join(card(f"Tea cosy {colour}", "$7.50") for colour in ("red", "blue", "green"))
    return page(
        f'<div class="product"><h1>{name}</h1><div class="product-price">{price}</div>{more}'
        f"<button>Add to cart</button><p>{PARAGRAPHS[0]}</p></div>"
        f'<section class="related"><h2>You may also like</h2><ul>{others}</ul></section>',
        name,
        head,
    )


def article(head=""):
    teasers = "".join(
        f'<li><a href="/news/{at}">Ten facts about lighthouse number {at}</a></li>'
        for at in range(6)
    )
    return page(
        "<article><h1>Harbour reopens</h1><p>By Ada Marsh, 3 March 2027</p>"
        + "".join(f"<p>{text}</p>" for text in PARAGRAPHS)
        + '</article><div class="newsletter"><p>Sign up for our newsletter</p></div>'
        + f'<div class="related-posts"><h3>More stories</h3><ul>{teasers}</ul></div>',
        "Harbour reopens",
        head,
    )


def kettle(price="$39", stock="", more=""):
    return product("Gooseneck kettle", price, f"<p>{stock}</p>{more}")


def jobs(*titles, more=""):
    cards = "".join(
        f'<li class="job"><h3><a href="/jobs/{title.lower().replace(" ", "-")}">{title}</a></h3>'
        f"<p>Leeds · Full time</p><p>£{30 + len(title)},000 a year</p></li>"
        for title in titles
    )
    return page(f"<h1>Open positions</h1><ul>{cards}</ul>{more}", "Open positions")


def terms(days=30):
    clauses = [*PARAGRAPHS, f"You may return any purchase within {days} days of its delivery."]
    return page("<h1>Terms of sale</h1>" + "".join(f"<p>{c}</p>" for c in clauses), "Terms of sale")
