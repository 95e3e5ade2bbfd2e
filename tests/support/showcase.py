"""An account in full use, made through the product from a site on loopback, and all its pages."""

import io
import json
from datetime import timedelta
from html import escape
from urllib.parse import quote

from django.test import Client
from django.urls import reverse
from django.utils import timezone
from PIL import Image

from aigents_site.accounts.users import password_link
from aigents_site.scaling.models import Minute, WorkerNode
from aigents_site.scaling.refit import fit_and_adopt
from aigents_site.scaling.regression import Observation
from crawling.crawler.runner import crawl_now
from crawling.images.links import image_path
from crawling.leads.models import FoundForm
from crawling.regions.edits import save_region
from crawling.regions.preview import sample_of
from crawling.sites import add_site
from personalization.chat.dialogue import say
from personalization.feed.feedback import give_feedback
from personalization.feed.models import CHECKED, TrustLink
from personalization.searches.live import search_live_now
from personalization.syndication.feeds import open_feed
from search.topics import save_topic
from tests.support import routes
from tests.support.belongings import belongings
from tests.support.hosts import BROWSER, Frame, log_of
from tests.support.website import Reply, html

GOODS = {"kettle": 39, "toaster": 59, "blender": 89, "grinder": 25}


def png():
    out = io.BytesIO()
    Image.linear_gradient("L").resize((320, 200)).save(out, "PNG")
    return out.getvalue()


def stock(website, extra="", link="/about", less=0):
    """A shop with a feed and a form. `extra` is in each of its texts, and `link` on each page."""
    x, link = escape(extra), escape(link)
    query = f"?from={quote(extra)}" if extra else ""
    menu = f'<nav><a href="/">Home {x}</a> <a href="{link}">About {x}</a></nav>'
    items = "".join(f'<li><a href="/{name}{query}">{name.title()} {x}</a></li>' for name in GOODS)
    form = f'<form action="/find"><input type="search" name="q" title="{x}"><input name="in{x}" type="hidden" value="{x}"></form>'  # noqa: E501
    head = f'<meta name="description" content="Kitchen goods {x}"><base target="{x}">'
    website["/"] = html(f"{menu}<h1>Shop {x}</h1>{form}<ul>{items}</ul>", f"{x} Shop", head)
    website["/about"] = html(f"{menu}<p>We have sold kitchen goods since 1990. {x}</p>", "About")
    website["/find"] = html(f"<ul>{items}</ul>", f"Results {x}")
    website["/photo.png"] = Reply(png(), content_type="image/png")
    for name, price in GOODS.items():
        website[f"/{name}"] = html(
            f'{menu}<h1>{name.title()} {x}</h1><img src="/photo.png" alt="{x}" width="320">'
            f'<img src="{link}"><p>{x} The steel {name} costs ${price - less} this week{x}.</p>',
            f"{x} {name.title()}",
        )
    entry = f"<title>{x} Spring sale</title><link>{link}</link><description>{escape(x)} It opens."
    feed = (
        f"<rss><channel><title>{x} Blog</title><item>{entry}</description></item></channel></rss>"
    )
    for kind, path in (("Product", "offer"), ("JobPosting", "job"), ("Event", "fair")):
        said = {"@context": "https://schema.org", "@type": kind, "name": f"Big {path} {extra}"}
        said |= {"title": said["name"], "startDate": "2031-05-04", "location": f"Hall {extra}"}
        said["offers"] = {"price": 70 - less, "priceCurrency": "USD"}
        markup = json.dumps(said).replace("<", "\\u003c")
        script = f'<script type="application/ld+json">{markup}</script>'
        body = f"<h1>Big {path} {x}</h1><p>Only ${70 - less} on 4 May 2031.</p>"
        website[f"/{path}"] = html(body, f"Big {path}", script)
    website["/blog.rss"] = Reply(feed, content_type="application/rss+xml")

    def broken(hit, handler):
        reason = " ".join(extra.encode("latin-1", "ignore").decode("latin-1").splitlines())
        handler.wfile.write(f"HTTP/1.1 410 Gone {reason}\r\n\r\n".encode("latin-1"))

    website["/closed"] = broken


def furnish(user, website, extra="", link="/about"):
    """Gives what `belongings` gives, with objects that have a history in place of empty ones."""
    ids = belongings(user, "teapot")
    stock(website, extra, link)
    site = add_site(user, website.url())
    topic = save_topic(user, "$item costs $money", name="prices", public=True)
    region = save_region(site, role="records", path="li", name="Goods", concept="Shop / Kitchen")
    for each in (site, *(add_site(user, website.url(p)) for p in ("/blog.rss", "/closed"))):
        crawl_now(each)
    things = [add_site(user, website.url(p), depth=0) for p in ("/offer", "/job", "/fair")]
    for each in things:
        crawl_now(each)
    stock(website, extra, link, less=5)
    crawl_now(things[0], full=True)
    crawl_now(site, full=True)
    site.refresh_from_db()
    finding = topic.findings.filter(subscription=site).latest("pk")
    # Both are fetched when they are first looked at, and then kept.
    sample_of(site, "")
    assert Client().get(image_path(finding.image_url)).status_code == 200
    give_feedback(user, finding, CHECKED)
    for text in ("what are my sites?", "search kettle"):
        say(user, text)
    friend = type(user).objects.create_user("grace")
    TrustLink.objects.create(truster=user, trusted=friend)
    frame = Frame(user, website, Client(HTTP_USER_AGENT=BROWSER))
    frame.load(log_of([["/", "/kettle", "/toaster"], ["/", f"/blender?{quote(extra)}"]] * 5))
    banner = frame.banner("/kettle", title="Kettle week", image=png())
    update = frame.update()
    frame.visit("/", "/kettle")
    frame.post("search", url=website.url(), q=f"{extra} kettle")
    queues = {"crawl": {"slots": 4, "running": 4, "waiting": 6}}
    WorkerNode.objects.create(
        name=f"{extra}box:1", queues=queues, target=10, granted=4, limit="cpu"
    )
    # So that it stays alive however long the test takes.
    WorkerNode.objects.update(seen_at=timezone.now() + timedelta(hours=1))
    Minute.objects.create(at=timezone.now() - timedelta(minutes=9), refused=6, limit="memory")
    fit_and_adopt([Observation(n, 900 * n, 1 + n // 9) for n in range(1, 31)])
    objects = {
        "site": site,
        "topic": topic,
        "finding": finding,
        "page": finding.page,
        "region": region,
        "lead": site.leads.create(url=website.url("/find"), parameters="q=kettle"),
        "form": FoundForm.objects.filter(source=site.source).first(),
        "feed": open_feed(user),
        "live": search_live_now(user, website.url(), "kettle", 60),
        "host": frame.host,
        "banner": banner,
        "update": update,
    }
    return ids | {kind: each.pk for kind, each in objects.items()} | {"key": frame.host.key}


def secret_paths(user, ids):
    """Those of `routes.WITHOUT_THE_SECRET`, with it."""
    channel, feed = user.channels.get(pk=ids["channel"]), user.secret_feeds.get(pk=ids["feed"])
    finding = user.findings.get(pk=ids["finding"])
    judging = [channel.pk, finding.pk, channel.sign("judge", finding.pk)]
    return [
        *(reverse(f"alerts:{name}", args=judging) for name in ("check", "remove")),
        reverse("alerts:unsubscribe", args=[channel.pk, channel.sign("leave")]),
        reverse("alerts:confirm", args=[channel.pk, channel.sign("confirm")]),
        "/" + password_link(user).split("/", 3)[3],
        *(f"/feeds/{feed.pk}/{feed.secret}.{kind}" for kind in ("rss", "atom")),
        f"/feeds/{feed.pk}/{feed.calendar_secret}.ics",
        image_path(finding.image_url),
    ]


def every_path(user, ids):
    """An address of each route, and more of those whose query decides what they show."""
    tables = [
        *routes.PAGES_WITH_IDS,
        *routes.API_WITH_IDS,
        *routes.FOR_THE_OPERATOR,
        *routes.WITHOUT_THE_SECRET,
        *routes.FRAME,
        *routes.EXPORTS,
        *routes.READER,
        *routes.under("/search/?q=", "kettle costs+$money nothing"),
        *routes.under("/graph/", "?seed=topic:{topic} graph.graphml?seed=topic:{topic}"),
        "/?order=newest&show=checked",
        *routes.under("/things/?kind=", "job event"),
        "/topics/new/?pattern=costs+$money",
        "/api/v1/search/?q=kettle",
        "/no-such-page",
    ]
    filled = (template.format(**ids) for template in tables)
    return [*routes.plain_paths(), *filled, *secret_paths(user, ids), *routes.admin_paths()]
