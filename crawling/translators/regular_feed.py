"""Reads well-formed RSS 2 and Atom of the usual shape, several times as fast as feedparser.

The result has feedparser's keys and values, as far as feeds.py looks at them. Whatever feedparser
would mend, resolve or choose between makes a feed irregular, and is left to it.
"""

import re
from functools import lru_cache
from time import struct_time
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring

from crawling.translators.entries import read_moment
from search.text.folding import word_set

Fields = dict[str, Any]

_PREFIXES = {
    "": "",
    "http://www.w3.org/2005/atom": "",
    "http://purl.org/rss/1.0/modules/content/": "content:",
    "http://purl.org/dc/elements/1.1/": "dc:",
    "http://search.yahoo.com/mrss/": "media:",
    "http://www.itunes.com/dtds/podcast-1.0.dtd": "itunes:",
}
# Under these names, in any namespace and at any depth, feedparser may find something that we use.
_TELLING = word_set(
    "abstract body channel content date description enclosure encoded entry feed fullitem guid id "
    "image issued item language lastbuilddate link modified pubdate published rss source summary "
    "textinput thumbnail title updated"
)
_ATTRIBUTES = word_set("href ispermalink lang medium rel type url")
_ODD_ATTRIBUTES = word_set("about lastmod mode uri")
_OF_THE_CHANNEL = word_set(
    "description id lastbuilddate pubdate updated dc:date itunes:image itunes:summary itunes:title "
    "media:thumbnail"
)
_OF_A_LOGO = word_set("description height link title url width")
_SUMMARIES = {
    "description": "html",
    "media:description": "html",
    "summary": "text",
    "itunes:summary": "text",
}
_DATES = {
    "pubdate": "published_parsed",
    "published": "published_parsed",
    "updated": "updated_parsed",
    "dc:date": "updated_parsed",
}
_TYPES = {"text": "text/plain", "html": "text/html"}
_DATE = re.compile(
    r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun), \d\d? [A-Z][a-z]{2} [12]\d{3} \d\d:\d\d:\d\d "
    r"(?:GMT|UTC|[ECMP][SD]T|[+-][01]\d[0-5]\d)"
    r"|[12]\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,6})?(?:Z|(?!-00:[1-5])[+-][01]\d:[0-5]0)",
    re.ASCII,
)
_MAY_BE_HTML = re.compile(r"</\w+>|&#?\w+;")
_MANGLED = re.compile(r":///|&\w+;")
_ABSOLUTE = re.compile(r"https?://[\w.:-]+(?:/[^\s?#;]*)?(?:\?[^\s#]+)?(?:#\S+)?|(?:tag|urn):\S+")
# Controls that stand for characters of Windows-1252, or UTF-8 that was read as Latin-1.
_MISENCODED = re.compile("[\x80-\x9f]|[\xc2-\xf4][\x80-\xbf]")


class _IrregularError(Exception):
    pass


def _require(condition: object) -> None:
    if not condition:
        raise _IrregularError


def parse_regular(data: bytes) -> Fields | None:
    """None for a feed that is irregular, or has no entries."""
    try:
        _require(b"<!DOCTYPE" not in data)
        return _Reader(fromstring(data)).read()
    except (_IrregularError, ParseError, RecursionError):
        return None


class _Reader:
    def __init__(self, root: Element) -> None:
        self._root = root
        keys = (key for element in root.iter() for key in element.attrib)
        self._has_base = any(_local(key) == "base" for key in keys)

    def read(self) -> Fields:
        channel = self._root
        if _name(channel.tag) == "rss" and len(channel) == 1:
            channel = channel[0]
            _require(_name(channel.tag) == "channel" and not channel.attrib)
        else:
            _require(_name(channel.tag) == "feed")
        feed: Fields = {"language": _attributes(self._root).get("lang"), "links": []}
        entries = []
        for element in channel:
            name = _name(element.tag)
            if name in ("item", "entry"):
                _require("href" not in _attributes(element))
                entries.append(self._with_children({"links": []}, element))
            elif name == "title":
                _add_title(feed, element)
            elif name == "link":
                self._add_link(feed, element)
            elif name in ("language", "dc:language"):
                feed["language"] = _text(element)
            elif name == "image":
                _require(all(_name(part.tag) in _OF_A_LOGO and not len(part) for part in element))
            elif len(element) or name not in _OF_THE_CHANNEL:
                _pass_over(element)
        _require(entries)
        return {"feed": feed, "entries": entries}

    def _with_children(self, entry: Fields, parent: Element) -> Fields:
        for element in parent:
            name = _name(element.tag)
            if name == "title":
                _add_title(entry, element)
            elif name == "link":
                self._add_link(entry, element)
            elif name in ("guid", "id"):
                self._add_id(entry, element)
            elif name in _DATES:
                entry[_DATES[name]] = _date(_text(element))
            elif name in _SUMMARIES:
                _require("summary_detail" not in entry)
                entry["summary_detail"] = _content(element, _SUMMARIES[name])
            elif name in ("content", "content:encoded"):
                content = _content(element, "text" if name == "content" else "html")
                entry.setdefault("content", []).append(content)
            else:
                self._add_attachment(entry, name, element)
        return entry

    def _add_attachment(self, entry: Fields, name: str, element: Element) -> None:
        if name in ("media:group", "media:content"):
            if name == "media:content":
                entry.setdefault("media_content", []).append(_attributes(element))
            _require(all(_name(part.tag).startswith("media:") for part in element))
            self._with_children(entry, element)
        elif name in ("enclosure", "media:thumbnail", "itunes:image"):
            stated = _attributes(element)
            address = stated.get("href" if name == "itunes:image" else "url")
            _require(address and not len(element))
            if name == "enclosure":
                entry.setdefault("enclosures", []).append(stated | {"href": address})
            elif name == "media:thumbnail":
                entry.setdefault("media_thumbnail", []).append(stated)
            else:
                entry["image"] = {"href": address}
        elif name == "source" and not len(element):
            entry["source"] = True
        elif name == "media:title" and not len(element):
            # Otherwise it may become the entry's title.
            _require(entry.get("title") and "source" not in entry)
        elif len(element) or name != "itunes:title":
            _pass_over(element)

    def _add_link(self, holder: Fields, element: Element) -> None:
        if not element.attrib:
            holder["link"] = self._address(_text(element))
            return
        link = {"rel": "alternate", "type": "text/html", **_attributes(element)}
        _require("href" in link and "url" not in link and not len(element))
        self._address(link["href"])
        holder["links"].append(link)
        if link["rel"] == "enclosure":
            holder.setdefault("enclosures", []).append(link)
        elif link["rel"] == "alternate" and "html" in link["type"]:
            _require(link["type"] == "text/html")
            holder["link"] = link["href"]

    def _add_id(self, entry: Fields, element: Element) -> None:
        _require("id" not in entry)
        entry["id"] = _text(element)
        if _attributes(element).get("ispermalink", "true") == "true":
            entry["guidislink"] = "link" not in entry
            entry.setdefault("link", self._address(entry["id"]))

    def _address(self, written: str) -> str:
        _require(not _MANGLED.search(written))
        _require(not self._has_base or _ABSOLUTE.fullmatch(written))
        return written


def _local(tag: str) -> str:
    return tag.rpartition("}")[2].lower()


@lru_cache(maxsize=256)
def _name(tag: str) -> str:
    return _PREFIXES.get(tag.rpartition("}")[0][1:].lower(), "other:") + _local(tag)


def _attributes(element: Element) -> dict[str, str]:
    found = {}
    for key, value in element.items():
        name = _local(key)
        _require(name not in _ODD_ATTRIBUTES)
        if name in _ATTRIBUTES:
            _require(name not in found and (name == "lang" or key[0] != "{"))
            found[name] = value.lower() if name in ("rel", "type") else value
    return found


def _pass_over(element: Element) -> None:
    _require(_TELLING.isdisjoint([_local(each.tag) for each in element.iter()]))


def _text(element: Element) -> str:
    text = (element.text or "").strip()
    _require(not len(element) and (text.isascii() or not _MISENCODED.search(text)))
    return text


def _content(element: Element, default_type: str) -> dict[str, str]:
    stated, text = _attributes(element).get("type", default_type), _text(element)
    kind = _TYPES.get(stated, stated)
    _require(kind == "text/html" or (kind == "text/plain" and not _MAY_BE_HTML.search(text)))
    return {"type": kind, "value": text}


def _add_title(holder: Fields, element: Element) -> None:
    _require("title" not in holder)
    holder["title_detail"] = _content(element, "text")
    holder["title"] = holder["title_detail"]["value"]


def _date(written: str) -> struct_time:
    moment = read_moment(written) if _DATE.fullmatch(written) else None
    if moment is None:
        raise _IrregularError
    return moment.utctimetuple()
