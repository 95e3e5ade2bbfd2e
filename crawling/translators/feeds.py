"""RSS and Atom, in all the versions and with all the faults that feedparser forgives."""

from datetime import UTC, datetime
from io import BytesIO
from typing import Any

from crawling.translators.entries import FeedEntry, feed_document
from crawling.translators.errors import UnreadableError
from crawling.translators.feed_repair import with_sound_references
from crawling.translators.registry import read_embedded_html
from crawling.translators.regular_feed import parse_regular
from crawling.translators.safe_xml import defused
from search.documents import Document


def read(source: str, url: str) -> Document:
    data = defused(with_sound_references(source))
    parsed = parse_regular(data) or _parse_any(data)
    feed = parsed["feed"]
    pages = (link.get("href", "") for link in feed.get("links", ()) if link.get("rel") == "next")
    return feed_document(
        map(_item, parsed["entries"]),
        url,
        title=_title(feed),
        language=feed.get("language") or "",
        next_page=next(pages, ""),
    )


def _parse_any(data: bytes) -> Any:
    import feedparser

    parsed = feedparser.parse(
        # A stream, because feedparser would open a string as a path or a URL.
        BytesIO(data),
        response_headers={"content-type": "application/xml; charset=utf-8"},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not parsed.entries and (parsed.bozo or not parsed.get("version")):
        raise UnreadableError("it is a broken feed, with no item that can be read")
    return parsed


def _item(entry: Any) -> FeedEntry:
    summary = {"value": entry.get("summary", ""), "type": "html", **entry.get("summary_detail", {})}
    content = max([*entry.get("content", ()), summary], key=lambda each: len(each["value"]))
    link = entry.get("link", "")
    is_id = entry.get("guidislink") and link == entry.get("id")
    if is_id and not link.startswith(("http://", "https://", "/")):
        link = ""
    moment = dict(entry).get("updated_parsed") or entry.get("published_parsed")
    return FeedEntry(
        id=entry.get("id", ""),
        url=link or next((each.get("href", "") for each in entry.get("enclosures", ())), ""),
        title=_title(entry),
        updated=_iso(moment),
        content=content["value"],
        is_html="html" in content["type"],
        image=_image(entry),
    )


def _iso(moment: Any) -> str:
    if not moment or not 0 < moment.tm_year < 10_000:
        return ""
    year, month, day, hour, minute, second = moment[:6]
    return datetime(year, month, day, hour, minute, min(second, 59), tzinfo=UTC).isoformat()


def _title(holder: Any) -> str:
    title: str = holder.get("title", "")
    if "html" in holder.get("title_detail", {}).get("type", "") and ("<" in title or "&" in title):
        return read_embedded_html(title, "").text
    return title


def _image(entry: Any) -> str:
    attached = [*entry.get("media_content", ()), *entry.get("enclosures", ())]
    pictures = [
        *entry.get("media_thumbnail", ()),
        *(each for each in attached if "image" in each.get("medium", "") + each.get("type", "")),
        entry.get("image", {}),
    ]
    return str(next(filter(None, (each.get("url") or each.get("href") for each in pictures)), ""))
