"""What one page offers to a link: lines of its text, pictures, and a product's price.

Lines and pictures come as several candidates, the best first, since only the whole site shows
which of them are the page's own.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from urllib.parse import urlsplit

from search.documents import Block, Document, Item
from search.news.lines import price_spelling

CANDIDATES = 3
LINE_LENGTH = 160
_SHORTEST_PROSE = 60
_BLOCKS_LOOKED_AT = 300
# A cart or a sign-in page has less prose than this, and an article about one has more.
_ARTICLE = 600  # characters
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_]{2,}")
_SENTENCE_END = re.compile(r"""[.!?。！？…]["'”’)]?$""")
_TAG_OR_ADDRESS = re.compile(r"</?(?:br|p|b|i|em|strong|span|div|ul|li)\b[^<>]*>|^https?://\S+$")
_AFTER_TITLE = re.compile(r"(?:[.:]| [-–—|]) ")
_LOGO = re.compile(r"(?<![a-z])(?:logos?|favicons?)(?![a-z])|\.svg$", re.IGNORECASE)
_PERSONAL = (
    r"(?:shopping.?)?(?:cart|basket)|shopping.?bag|check.?out|wish.?list|account"
    r"|(?:log|sign).?(?:in|on|out|up)|register|(?:lost|forgot|reset).?(?:your.)?password"
    r"|warenkorb|kasse|(?:mein.)?konto|anmelden|(?:mon.)?(?:panier|compte)|connexion"
    r"|carrito|(?:mi.)?cuenta|carrello|carrinho|winkelwagen|inloggen|koszyk|varukorg"
)
_PERSONAL_PATH = re.compile(
    r"(?:/(?:[a-z]{2}(?:[-_][a-z]{2})?|shop|store|customers?|users?|accounts|index\.php))*"
    rf"/(?:(?:my|view|wp)[-_]?)?(?:{_PERSONAL})(?:\.\w+)?(?:/|$)",
    re.IGNORECASE,
)
_PERSONAL_TITLE = re.compile(
    rf"(?:(?:my|your|customer|create(?: an)?) )?(?:{_PERSONAL})(?: \(\d+\))?(?:$| [-–—|·] )",
    re.IGNORECASE,
)


class PageSummary(NamedTuple):
    written_title: str = ""
    lines: list[str] = []
    images: list[str] = []
    is_personal: bool = False  # a cart, a sign-in page or an account


def summarise(document: Document, url: str) -> PageSummary:
    main = (block for block in document.blocks if block.kind == "text" and _is_main(block))
    texts = [block.text for block in islice(main, _BLOCKS_LOOKED_AT)]
    return PageSummary(
        document.written_title,
        _first(_one_line(_without_title(line, document.title)) for line in _lines(document, texts)),
        _first(url for url in _images(document) if url and not _is_logo(url)),
        _is_personal(document, url, texts),
    )


def price_and_stock(document: Document) -> tuple[str, bool]:
    """The price of the page's product as it is to be shown, and whether that is sold out."""
    item = document.main_item
    if item is None:
        return "", False
    is_priced = item.kind == "product" and item.price
    price = price_spelling(item, document.language) if is_priced else ""
    return price[:60], item.availability == "out_of_stock"


def _is_main(block: Block) -> bool:
    return not (block.chrome or block.doubtful or block.indirect)


def _others(document: Document) -> list[Item]:
    """The things that the page lists, whose text and pictures belong to their own pages."""
    return [
        item
        for item in document.items
        if not (item.main or item.name.rstrip("¶") in document.title)
    ]


def _first(candidates: Iterator[str]) -> list[str]:
    found: dict[str, None] = {}
    for candidate in candidates:
        found[candidate] = None
        if len(found) == CANDIDATES:
            break
    return list(found)


def _lines(document: Document, texts: list[str]) -> Iterator[str]:
    """The description, then the sentences of the main text, then its other long lines."""
    named = set(_WORD.findall(f"{document.title} {document.written_title}".lower()))
    linked = _mostly_links(document)
    listed = {
        block.text for item in _others(document) for block in document.blocks[item.start : item.end]
    }

    def tells_more(text: str) -> bool:
        return sum(word not in named for word in _WORD.findall(text[:LINE_LENGTH].lower())) > 1

    # Shops paste their HTML into it.
    description = _TAG_OR_ADDRESS.sub(" ", html.unescape(document.description)).strip()
    if tells_more(description):
        yield description
    own = [text for text in texts if text not in linked and text not in listed]
    yield from filter(tells_more, filter(_is_prose, own))
    yield from filter(tells_more, (text for text in own if text.count(" ") > 3))


def _mostly_links(document: Document) -> set[str]:
    """The texts of tables of contents and of rows of links, which tell of other pages."""
    blocks, lengths = document.blocks, Counter[str]()
    for at, label in {(link.block, link.text) for link in document.links if link.block >= 0}:
        text = blocks[at].text[: 10 * LINE_LENGTH]
        lengths[blocks[at].text] += len(label) if label in text else 0
    whole = {link.text for link in document.links}
    return whole | {
        text for text, length in lengths.items() if length > 0.8 * min(len(text), 10 * LINE_LENGTH)
    }


def _without_title(text: str, title: str) -> str:
    """Of "Kettle: Boils fast", if the title is "Kettle" or opens with it."""
    for end in _AFTER_TITLE.finditer(text, 0, len(title) + 3):
        at = end.start()
        if text[:at] == title[:at] and (at == len(title) or _AFTER_TITLE.match(title, at)):
            return text[end.end() :]
    return text


def _is_prose(text: str) -> bool:
    if _SENTENCE_END.search(text[-2:]):
        return len(_WORD.findall(text[:LINE_LENGTH])) > 2
    return len(text) >= _SHORTEST_PROSE


def _one_line(text: str) -> str:
    text = " ".join(text[: 2 * LINE_LENGTH].replace("¶", "").split())
    if len(text) <= LINE_LENGTH:
        return text
    end = text.rfind(" ", LINE_LENGTH // 2, LINE_LENGTH)
    return text[: end if end > 0 else LINE_LENGTH - 1].rstrip(" ,;:.–—-") + "…"


def _images(document: Document) -> Iterator[str]:
    """The item's, the one named for previews, then those in the main text."""
    if item := document.main_item:
        yield item.image
    yield from (image.url for image in document.images[-1:] if image.block < 0)
    blocks, listed = document.blocks, {item.image for item in _others(document)}
    for url, at in document.images:
        # A picture stands between two blocks.
        around = blocks[max(at, 0) : at + 2]
        if around and url not in listed and not any(block.chrome for block in around):
            yield url


def _is_logo(url: str) -> bool:
    """By its name. A drawing in SVG counts too, as we keep no copy of one."""
    return bool(_LOGO.search(urlsplit(url).path))


def _is_personal(document: Document, url: str, texts: list[str]) -> bool:
    if not (_PERSONAL_PATH.match(urlsplit(url).path) or _PERSONAL_TITLE.match(document.title)):
        return False
    item = document.main_item
    is_product = item and item.kind == "product" and (item.sku or item.availability)
    return not is_product and sum(len(text) for text in texts if _is_prose(text)) < _ARTICLE
