"""A feed's items, whatever its format, as one Document."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

from crawling.net.locators import normalise
from crawling.translators import limits
from crawling.translators.cleaning import clean, label, language_tag
from crawling.translators.plain import paragraphs
from crawling.translators.table import read_embedded_html
from search.documents import Block, Document, Entry, Image, Link


class Item(NamedTuple):
    id: str
    url: str
    title: str
    updated: str
    content: str
    is_html: bool
    image: str


def feed_document(
    items: Iterable[Item], url: str, *, title: str, language: str, next_page: str
) -> Document:
    blocks: list[Block] = []
    links: list[Link] = []
    images: list[Image] = []
    entries: dict[str, Entry] = {}
    for item in items:
        address = _address(item.url, url)
        own, pictures = _content(item, address or url)
        identity = _identity(item, address, own, entries)
        if not own or identity in entries:
            continue
        start, heading = len(blocks), label(own[0].text)
        image = _address(item.image, url) or next((picture.url for picture in pictures), "")
        blocks += own
        entries[identity] = Entry(
            identity, address, heading, item.updated, start, len(blocks), image
        )
        links += [Link(address, heading, start)] if address else []
        images += [Image(image, start)] if image else []
    if following := _address(next_page, url):
        links.append(Link(following, "", len(blocks) - 1, "next"))
    return Document(
        kind="feed",
        title=label(title),
        language=language_tag(language),
        blocks=tuple(blocks),
        links=tuple(links[: limits.LINKS]),
        images=tuple(images[: limits.IMAGES]),
        entries=tuple(entries.values()),
    )


def _address(written: str, base: str) -> str:
    return (written.strip() and normalise(written, base)) or ""


def _content(item: Item, base: str) -> tuple[list[Block], tuple[Image, ...]]:
    pictures: tuple[Image, ...] = ()
    if item.is_html:
        page = read_embedded_html(item.content, base)
        blocks, pictures = list(page.blocks), page.images
    else:
        blocks = [Block(text) for text in paragraphs(item.content)]
    if title := clean(item.title) or ("" if blocks else clean(item.url)):
        repeats_title = bool(blocks) and blocks[0].text == title
        blocks[: int(repeats_title)] = [Block(title, "heading")]
    return blocks, pictures


def _identity(item: Item, address: str, blocks: list[Block], taken: dict[str, Entry]) -> str:
    """The item's own id or its address; with its opening, where it has none or shares it."""
    stated = clean(item.id) or address
    opening = label(blocks[0].text) if blocks else ""
    if stated and (stated not in taken or taken[stated].title == opening):
        return stated[:2000]
    return hashlib.sha256(f"{stated} {opening}".encode()).hexdigest()[:32]
