"""Turns findings into feed entries, and those into an RSS 2.0 or Atom document."""

import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.template.loader import get_template
from django.utils.text import Truncator

from aigents_lib.controls import NOT_XML, UNPRINTABLE
from aigents_lib.users import User
from crawling.images.links import finding_image_path
from personalization.feed.items import FeedItem, load_items
from personalization.feed.stories import STORY_FIELDS, and_more, group_stories
from search.models import Finding
from search.templatetags.ui import web_url

LONGEST_TITLE = 200
_LIKE_MARKUP = re.compile(r"<(?=[a-z/!?])|&(?=#?\w+;)", re.IGNORECASE)
_FULL_WIDTH = {"<": "＜", "&": "＆"}
CONTENT_TYPES = {
    "rss": "application/rss+xml; charset=utf-8",
    "atom": "application/atom+xml; charset=utf-8",
}


@dataclass(frozen=True)
class FeedEntry:
    id: str
    title: str
    html: str
    url: str
    image: str
    author: str
    published: datetime
    categories: tuple[dict[str, str], ...] = ()


def items_of(user: User, ids: Sequence[int], *, public: bool = False) -> list[FeedItem]:
    """In the order given. The public does not see what the user calls their sites."""
    loaded = load_items(user, None, ids)
    items = [loaded[pk] for pk in ids if pk in loaded]
    return [item.for_others() for item in items] if public else items


def stories_of(
    user: User, ids: Sequence[int], limit: int, *, public: bool = False
) -> list[FeedItem]:
    """The stories of the first `limit` findings, each with its other matches among the rest."""
    rows = Finding.objects.filter(pk__in=ids).only(*STORY_FIELDS).in_bulk()
    first = set(ids[:limit])
    stories = [
        [finding.pk for finding in story]
        for story in group_stories(rows[pk] for pk in ids if pk in rows)
        if any(finding.pk in first for finding in story)
    ]
    wanted = [pk for story in stories for pk in story]
    items = {item.finding.pk: item for item in items_of(user, wanted, public=public)}
    leads = []
    for story in stories:
        if present := [items[pk] for pk in story if pk in items]:
            lead, *lead.more = present
            lead.more_ids = [each.finding.pk for each in lead.more]
            leads.append(lead)
    return leads


def entry_of(item: FeedItem, origin: str) -> FeedEntry:
    finding = item.finding
    image = (path := finding_image_path(finding)) and origin + path
    context = {"item": item, "matches": [item, *item.more], "image": image, "origin": origin}
    title = title_line(finding.headline if item.summary is None else finding.title)
    if item.more:
        more = f" ({and_more(len(item.more))})"
        title = Truncator(title).chars(LONGEST_TITLE - len(more)) + more
    # The time is part of it: another installation, or a restored one, reuses numbers.
    name = f"aigents:{finding.pk}:{finding.found_at.timestamp():.0f}"
    return FeedEntry(
        id=uuid.uuid5(uuid.NAMESPACE_URL, name).urn,
        title=title,
        html=_xml_safe(get_template("syndication/entry.html").render(context)).strip(),
        url=_xml_safe(web_url(finding.url)) or f"{origin}/",
        image=image,
        author=title_line(item.site_name),
        published=finding.found_at,
    )


def _xml_safe(text: str) -> str:
    return UNPRINTABLE.sub(" ", NOT_XML.sub(" ", text))


def title_line(text: str) -> str:
    return Truncator(" ".join(_xml_safe(text).split())).chars(LONGEST_TITLE) or "Untitled"


def markup_safe(title: str) -> str:
    """Make a title read the same as text and as HTML, for formats that do not say which."""
    return _LIKE_MARKUP.sub(lambda found: _FULL_WIDTH[found[0]], title)


@dataclass(frozen=True)
class FeedHeader:
    id: str
    title: str
    url: str
    page_url: str
    updated: datetime


def write_feed(kind: str, header: FeedHeader, entries: Sequence[FeedEntry]) -> bytes:
    from feedgen.feed import FeedGenerator

    feed = FeedGenerator()
    feed.load_extension("media")
    title = title_line(header.title)
    feed.id(header.id)
    feed.title(markup_safe(title) if kind == "rss" else title)
    feed.description("Found by Aigents")
    feed.author(name="Aigents")
    feed.generator("Aigents")
    feed.updated(header.updated)
    # RSS takes the last link for the channel's own.
    feed.link(href=header.url, rel="self")
    feed.link(href=header.page_url, rel="alternate")
    if kind == "rss":
        feed.load_extension("dc")
    for entry in entries:
        (_fill_rss if kind == "rss" else _fill_atom)(_add(feed, entry), entry)
    return bytes(feed.rss_str() if kind == "rss" else feed.atom_str())


def _add(feed: Any, entry: FeedEntry) -> Any:
    added = feed.add_entry(order="append")
    added.guid(entry.id, permalink=False)
    added.link(href=entry.url, rel="alternate")
    added.published(entry.published)
    added.updated(entry.published)
    if entry.image:
        added.media.thumbnail(url=entry.image, group=None)
    return added


def _fill_rss(added: Any, entry: FeedEntry) -> None:
    added.title(markup_safe(entry.title))
    added.description(entry.html)
    added.dc.dc_creator(markup_safe(entry.author))


def _fill_atom(added: Any, entry: FeedEntry) -> None:
    added.title(entry.title)
    added.content(entry.html, type="html")
    added.author(name=markup_safe(entry.author))
    added.category(list(entry.categories))
