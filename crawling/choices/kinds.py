"""What a page is to someone who wants to watch it: a product, list, document, feed or site."""

import re
from collections import Counter
from typing import Literal

from crawling.download.scope import Scope
from crawling.net.urlnorm import origin_of
from crawling.translators.gates import Suspect, suspect
from search.documents import Document, Item

PageKind = Literal["product", "list", "document", "feed", "site"]

_HOME = re.compile(r"(?:/[a-z]{2}(?:[-_][a-z]{2})?)?(?:/|/(?:index|home)(?:\.\w+)?)?", re.I)
_INDEX = re.compile(r"/(?:index\.\w+)?$")
# How the largest marketplaces write a product's address.
_PRODUCT = re.compile(r"/(?:dp|gp/product|itm|pdp)/\w")
_COMMENTS = re.compile(r"comments?\b|kommentar", re.IGNORECASE)
_FEWEST_LINKS, _FEWEST_IN_INDEX, _LONG_LIST = 3, 10, 20
_PARAGRAPH, _SECTION, _ESSAY = 80, 800, 1500  # characters


def kind_of(document: Document, url: str) -> PageKind:
    if document.kind == "feed":
        return "feed"
    main, items = document.main_item, listed(document)
    if main and main.kind == "product":
        return "product"
    if document.kind != "html":
        return "list" if len(items) > 1 else "document"
    is_list = bool(items) and not (names_a_product(url) or _is_prose(document, items, url))
    inner = pages_linked(document, url)
    if _HOME.fullmatch(_path(url)) and not (is_list and _most(items, "price", "salary")):
        # Most home pages have a few cards, for services or for customers' praise.
        has_news = is_list and (_most(items, "date") or _share(document, items) > 0.7)
        if not has_news and feed_of(document):
            return "feed"
        if not has_news and len(inner) >= _FEWEST_LINKS:
            return "site"
    if is_list:
        return "list"
    is_index = _INDEX.search(_path(url)) and len(inner) >= _FEWEST_IN_INDEX and not main
    return "site" if is_index and _is_mostly_links(document) else "document"


def names_a_product(url: str) -> bool:
    """Then its lists are recommendations, even if no price was found."""
    return bool(_PRODUCT.search(_path(url)))


def listed(document: Document) -> list[Item]:
    return [item for item in document.items if not item.main]


def noun_for(items: list[Item]) -> str:
    """What most of them are: "product", "job" and so on."""
    return Counter(item.kind for item in items).most_common(1)[0][0] if items else "item"


def feed_of(document: Document) -> str:
    """The address of the first feed that it announces, but not that of its comments."""
    feeds = (link for link in document.links if link.rel == "feed")
    return next((k.url for k in feeds if not _COMMENTS.search(f"{k.text} {_path(k.url)}")), "")


def has_next_page(document: Document) -> bool:
    return any(link.rel == "next" for link in document.links)


def pages_linked(document: Document, url: str, *, whole_site: bool = False) -> set[str]:
    """The site's other pages that it links to."""
    scope = Scope.of(url, url)
    located = filter(None, (scope.locate(link.url) for link in document.links))
    return {each for each in located if whole_site or scope.in_folder(each)} - {url}


def gate_on(document: Document, url: str) -> str:
    """Why it is only a sign-in form, a paywall or the like. Empty if it is not."""
    is_short = suspect(document, b"") is not None
    return Suspect(document, has_password=document.has_form).when_linked(url) if is_short else ""


def _is_prose(document: Document, items: list[Item], url: str) -> bool:
    """Whether the items are only the sections of an article, or an aside to it."""
    inside = {at for item in items for at in range(item.start, item.end)}
    blocks = document.blocks
    size = sum(len(blocks[at].text) for at in inside)
    prose = sum(
        len(block.text)
        for at, block in enumerate(blocks)
        if len(block.text) > _PARAGRAPH and not (at in inside or block.chrome or block.doubtful)
    )
    if _most(items, "salary", "version") or noun_for(items) in ("job", "event", "release"):
        return False
    scope = Scope.of(url, url)
    # A shop's cards and a paper's teasers lead to further pages of the site.
    onward = {item.url for item in items if item.url != url and scope.locate(item.url)}
    leads_on = 2 * len(onward) > len(items)
    # Any section of a manual has a link, but not in its heading.
    texts = {link.text for link in document.links if link.url in onward}
    is_long = size > _SECTION * len(items) and not _most(items, "date", "price")
    if is_long and 2 * sum(item.name in texts for item in items) < len(items):
        return True
    if leads_on and (_most(items, "price") or len(items) >= _LONG_LIST):
        return bool(document.published) and prose > max(3 * size, _ESSAY)
    if prose > max(2 * size, _ESSAY):
        return True
    if leads_on or _most(items, "date"):
        return False
    return size > _SECTION * len(items) or (bool(document.published) and size + prose > 2 * _ESSAY)


def _most(items: list[Item], *fields: str) -> bool:
    return 2 * sum(any(name in item.fields for name in fields) for item in items) > len(items)


def _share(document: Document, items: list[Item]) -> float:
    size = sum(
        len(block.text) for item in items for block in document.blocks[item.start : item.end]
    )
    return size / max(len(document.main_text), 1)


def _is_mostly_links(document: Document) -> bool:
    own = {at for at, block in enumerate(document.blocks) if not block.chrome}
    linked = sum(len(link.text) for link in document.links if link.block in own)
    return 2 * linked >= sum(len(document.blocks[at].text) for at in own)


def _path(url: str) -> str:
    """With its query, unless that only says where a visitor came from."""
    return re.sub(r"\?(?:utm_\w+|srsltid|ref)=.*", "", url.removeprefix(origin_of(url)))
