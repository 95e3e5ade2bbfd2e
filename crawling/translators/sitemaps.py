"""Sitemaps (sitemaps.org): a list of pages or of other sitemaps, as XML, a feed or plain text."""

import re
import zlib
from collections.abc import Iterator
from datetime import datetime
from io import BytesIO
from typing import NamedTuple

from aigents_lib.encoding import decode_as
from crawling.net.urlnorm import normalise
from crawling.translators import limits
from crawling.translators.child import call_in_child
from crawling.translators.entries import read_moment
from crawling.translators.errors import TranslationError, UnreadableError
from crawling.translators.registry import read_as
from crawling.translators.sniffer import sniff

Listed = tuple[str, datetime | None]
Rows = dict[str, str]  # each address with its date as written

NO_SITEMAP = "it is not a sitemap"

_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")
_ADDRESS_LINE = re.compile(r"(?:\A|[\r\n])[ \t]*+(https?://[^\r\n]*)", re.IGNORECASE)
_ROOT = re.compile(r"<(?:\w+:)?(urlset|sitemapindex)[\s/>]")
_READ_HERE_BYTES = limits.MB
_GZIP = b"\x1f\x8b"
_MOST_JOINED = 100


class Sitemap(NamedTuple):
    pages: list[Listed]
    sitemaps: list[Listed]

    @property
    def is_cut(self) -> bool:
        return len(self.pages) > limits.SITEMAP_URLS


def read_sitemap(body: bytes, url: str) -> Sitemap:
    """At most one address past the limit. Raises TranslationError if it is no sitemap."""
    try:
        if max(len(body), len(_unpacked(body, _READ_HERE_BYTES))) > _READ_HERE_BYTES:
            pages, sitemaps = call_in_child(_read, body, url)
        else:
            pages, sitemaps = _read(body, url)
    except UnreadableError as error:
        raise TranslationError(url, str(error)) from error
    return Sitemap(_dated(pages), _dated(sitemaps))


def _read(body: bytes, url: str) -> tuple[Rows, Rows]:
    body = _unpacked(body, limits.SITEMAP_BYTES)
    if len(body) > limits.SITEMAP_BYTES:
        raise UnreadableError(f"it is larger than {limits.SITEMAP_BYTES // limits.MB} MB")
    source = decode_as(body, "", "xml")
    if root := _ROOT.search(source, 0, 65536):
        listed = _listed(_from_xml(source), url)
        return (listed, {}) if root[1] == "urlset" else ({}, listed)
    kind = sniff(body, "", "")
    if kind == "feed":
        entries = read_as(kind, body, url, "").entries
        return _listed(((entry.url, entry.updated) for entry in entries), url), {}
    if kind != "text":
        raise UnreadableError(NO_SITEMAP)
    return _listed(((line[1], "") for line in _ADDRESS_LINE.finditer(source)), url), {}


def _unpacked(body: bytes, limit: int) -> bytes:
    """At most one byte past the limit. A gzip file may be several, joined, with junk after them."""
    if not body.startswith(_GZIP):
        return body
    whole = b""
    for _ in range(_MOST_JOINED):
        member = zlib.decompressobj(wbits=31)
        try:
            whole += member.decompress(body, limit + 1 - len(whole))
        except zlib.error as error:
            raise UnreadableError("it is a broken gzip file") from error
        body = member.unused_data
        if len(whole) > limit or not body.startswith(_GZIP):
            return whole
    raise UnreadableError("it is a broken gzip file")


def _listed(rows: Iterator[tuple[str, str]], base: str) -> Rows:
    found: Rows = {}
    for written, changed in rows:
        if written.strip() and (url := normalise(written, base)):
            found.setdefault(url, changed[:100])
            if len(found) > limits.SITEMAP_URLS:
                break
    return found


def _dated(rows: Rows) -> list[Listed]:
    return [(url, read_moment(changed) if changed else None) for url, changed in rows.items()]


def _from_xml(source: str) -> Iterator[tuple[str, str]]:
    from lxml import etree

    from crawling.translators.safe_xml import defused
    from crawling.translators.xml import SAFE_OPTIONS, local_name

    if source.count("<") > limits.SITEMAP_TAGS:
        raise UnreadableError(f"it has more than {limits.SITEMAP_TAGS:,} tags")
    if "<![CDATA[" not in source:
        source = _BARE_AMPERSAND.sub("&amp;", source)
    stream = BytesIO(defused(source))
    try:
        for _, element in etree.iterparse(
            stream, tag=("{*}url", "{*}sitemap"), recover=True, **SAFE_OPTIONS
        ):
            # Reversed, so that the first of a name wins.
            fields = {local_name(child): child.text or "" for child in reversed(element)}
            yield fields.get("loc", ""), fields.get("lastmod", "")
            element.clear()
    except etree.XMLSyntaxError as error:
        raise UnreadableError("it is broken XML") from error
