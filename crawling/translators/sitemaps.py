"""Sitemaps (sitemaps.org): a list of pages or of other sitemaps, as XML, a feed or plain text."""

import re
import zlib
from collections.abc import Iterator
from datetime import datetime
from io import BytesIO, StringIO
from itertools import islice
from typing import NamedTuple

from crawling.net.locators import normalise
from crawling.translators import limits
from crawling.translators.dates import read_moment
from crawling.translators.encodings import decode_as
from crawling.translators.errors import TranslationError, UnreadableError
from crawling.translators.sniffing import sniff
from crawling.translators.table import read_as

Listed = tuple[str, datetime | None]

_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")
_ROOT = re.compile(r"<(?:\w+:)?(urlset|sitemapindex)[\s/>]")
_TAGS_PER_URL = 40


class Sitemap(NamedTuple):
    pages: list[Listed]
    sitemaps: list[Listed]


def read_sitemap(body: bytes, url: str) -> Sitemap:
    """Up to the protocol's 50,000 addresses. Raises TranslationError if it is no sitemap."""
    try:
        return _read(_unpacked(body), url)
    except UnreadableError as error:
        raise TranslationError(url, str(error)) from error


def _read(body: bytes, url: str) -> Sitemap:
    source = decode_as(body, "", "xml")
    if root := _ROOT.search(source, 0, 65536):
        listed = _listed(_from_xml(source), url)
        return Sitemap(listed, []) if root[1] == "urlset" else Sitemap([], listed)
    kind = sniff(body, "", "")
    if kind == "feed":
        entries = read_as(kind, body, url, "").entries
        return Sitemap(_listed(((entry.url, entry.updated) for entry in entries), url), [])
    if kind != "text":
        raise UnreadableError("it is not a sitemap")
    lines = (line.strip() for line in islice(StringIO(source, None), 4 * limits.SITEMAP_URLS))
    addresses = (line for line in lines if line.lower().startswith(("http://", "https://")))
    return Sitemap(_listed(((address, "") for address in addresses), url), [])


def _unpacked(body: bytes) -> bytes:
    if body.startswith(b"\x1f\x8b"):
        try:
            body = zlib.decompressobj(wbits=31).decompress(body, limits.SITEMAP_BYTES + 1)
        except zlib.error as error:
            raise UnreadableError("it is a broken gzip file") from error
    if len(body) > limits.SITEMAP_BYTES:
        raise UnreadableError(f"it is larger than {limits.SITEMAP_BYTES // limits.MB} MB")
    return body


def _listed(rows: Iterator[tuple[str, str]], base: str) -> list[Listed]:
    found: dict[str, datetime | None] = {}
    for written, changed in islice(rows, limits.SITEMAP_URLS):
        if written.strip() and (url := normalise(written, base)):
            found.setdefault(url, read_moment(changed) if changed else None)
    return list(found.items())


def _from_xml(source: str) -> Iterator[tuple[str, str]]:
    from lxml import etree

    from crawling.translators.xml import SAFE_OPTIONS, defused, local_name

    if source.count("<") > _TAGS_PER_URL * limits.SITEMAP_URLS:
        raise UnreadableError(f"it has more than {_TAGS_PER_URL * limits.SITEMAP_URLS:,} tags")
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
