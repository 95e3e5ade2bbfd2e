"""Blogs with a feed each, half in RSS and half in Atom. No two entries are alike."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from html import escape
from pydoc_data.topics import topics

from aiohttp import web

ENTRIES = 20
FEED_PATH = "/feed.xml"

_WORDS = [word for text in topics.values() for word in text.split() if word.isalpha()]
_NOW = datetime.now(UTC).replace(microsecond=0)
_DAYS = [_NOW - timedelta(days=1 + number) for number in range(ENTRIES)]
_DATES = [(format_datetime(day, usegmt=True), day.isoformat()) for day in _DAYS]

_RSS = (
    "application/rss+xml",
    '<rss version="2.0"><channel><title>Blog {number}</title><link>{origin}/</link>'
    "<description>Notes on programming</description>{entries}</channel></rss>",
    "<item><title>{title}</title><link>{link}</link><guid>{link}</guid><category>Notes</category>"
    "<pubDate>{dates[0]}</pubDate><description>{body}</description></item>",
)
_ATOM = (
    "application/atom+xml",
    '<feed xmlns="http://www.w3.org/2005/Atom"><title>Blog {number}</title><id>{origin}/</id>'
    '<link href="{origin}/"/><updated>{dates[1]}</updated><author><name>Ada</name></author>'
    "{entries}</feed>",
    '<entry><title>{title}</title><link href="{link}"/><id>{link}</id><category term="Notes"/>'
    '<updated>{dates[1]}</updated><summary type="html">{body}</summary></entry>',
)


def answer(number: int, request: web.BaseRequest) -> web.Response:
    """Made on request, so that this process stays small however many blogs there are."""
    origin = f"http://{request.host}"
    if request.path == "/robots.txt":
        return web.Response(text="User-agent: *\nDisallow: /admin/\n")
    if request.path != FEED_PATH:
        for post in _posts(number, origin):
            if post["link"] == origin + request.path:
                page = "<title>{title}</title><article><h1>{title}</h1>{body}</article>"
                return web.Response(text=page.format(**post), content_type="text/html")
        return web.Response(status=404)
    headers = {"ETag": f'"blog-{number}"', "Last-Modified": _DATES[0][0]}
    if request.headers.get("If-None-Match") == headers["ETag"]:
        return web.Response(status=304, headers=headers)
    content_type, frame, entry = (_RSS, _ATOM)[number % 2]
    entries = "\n".join(
        entry.format(**post | {"body": escape(post["body"]), "dates": dates})
        for post, dates in zip(_posts(number, origin), _DATES, strict=True)
    )
    feed = frame.format(number=number, origin=origin, dates=_DATES[0], entries=entries)
    text = f'<?xml version="1.0" encoding="utf-8"?>\n{feed}'
    return web.Response(text=text, content_type=content_type, headers=headers)


def _posts(number: int, origin: str) -> Iterator[dict[str, str]]:
    rng = random.Random(number)

    def phrase(length: int) -> str:
        start = rng.randrange(len(_WORDS) - length)
        return " ".join(_WORDS[start : start + length])

    def sentence() -> str:
        return f"{phrase(7).capitalize()} {phrase(7)}."

    for post in range(ENTRIES):
        more = f'<a href="{origin}/about">{phrase(2)}</a>'
        yield {
            "title": f"{phrase(4).capitalize()} {phrase(4)}",
            "link": f"{origin}/posts/{ENTRIES - post}",
            "body": f"<p>{sentence()} {sentence()}</p><p>{sentence()} See {more}. {sentence()}</p>",
        }
