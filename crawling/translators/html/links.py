"""A page's links: where they lead, what they say, and which kind they are."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from selectolax.lexbor import LexborNode

from crawling.net.urlnorm import normalise
from crawling.translators.cleanup import label
from crawling.translators.html.roles import Attributes
from crawling.translators.html.walk import PageWalk
from search.documents import Link

_ARROWS = "»›→>⟩❯▶"
_NEXT = re.compile(
    r"next(?: page| results| \d+)?|older(?: posts| entries| articles| stories)?|(?:load|show) more"
    r"|more results|weiter|nächste(?: seite)?|(?:page )?suivante?|(?:página )?siguiente"
    r"|próxima(?: página)?|successiv[ao]|volgende|następna|далее|следующая(?: страница)?"
    r"|下一?[页頁]|后一?页|次へ|次のページへ?|다음(?: 페이지)?"
)
# "Next 10 results", "Load 20 more", "10 résultats suivants": a cue, and only words about paging.
_ONWARD = re.compile(
    r"next|nächsten?|suivante?s?|siguientes?|seguintes?|próxim[ao]s?|prossim[aeio]|successiv[aeio]"
    r"|volgende|następn[aey]|следующ\w+|nästa|næste|neste"
)
_MORE = re.compile(r"more|further|weitere|mehr|plus|más|mais|altri|meer|więcej|ещ[её]")
_CUE = re.compile(f"{_ONWARD.pattern}|{_MORE.pattern}")
_WORD = re.compile(r"\w+")
_PAGING = re.compile(
    r"\d+|results|records|matches|hits|rows|load|ergebnisse|treffer|laden|résultats|charger"
    r"|resultados|registros|cargar|carregar|risultati|carica|resultaten|wynik\w+|результат\w+"
)
_BESIDE = re.compile(
    r"page|items|entries|products|jobs|listings|documents|posts|articles|set|show|view|see|get|go"
    r"|to|the|of|seite|zur|die|einträge|anzeigen|afficher|voir|les|des?|p[aá]gina|ver|mostrar?"
    r"|l[ao]s|toon|strona|sida|side"
)
_UNSPACED_NEXT = re.compile(r"(?:次の|[下后後]|다음) ?\d+ ?[件条條个個项筆개건]\w{0,4}")
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/feed+json")
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.I)


def body_links(walk: PageWalk, base: str) -> Iterator[tuple[int, Link]]:
    """The page's links, each with the index of its element, or -1 if it is not shown."""
    resolved: dict[str, str | None] = {}
    block_at = walk.flow.block_at
    for node, attributes, position, shown, element in walk.links:
        is_frame = "href" not in attributes
        written = attributes.get("src" if is_frame else "href") or ""
        if not written or (written[0] == "#" and written[1:2] not in ("!", "/")):
            continue
        if written not in resolved:
            resolved[written] = normalise(written, base)
        if url := resolved[written]:
            text = label(shown) or _unwritten_text(node, attributes)
            rel = "frame" if is_frame else _rel(attributes, text)
            yield element, tuple.__new__(Link, (url, text, block_at(position), rel))


def head_links(nodes: Iterable[LexborNode], base: str) -> Iterator[Link]:
    """From `link` and `meta` elements: the next page, feeds, and a refresh to another page."""
    for node in nodes:
        attributes = node.attributes
        written, rel = attributes.get("href"), ""
        rels = rels_of(attributes)
        if "next" in rels:
            rel = "next"
        elif "feed" in rels or ("alternate" in rels and _is_feed(attributes)):
            rel = "feed"
        elif (attributes.get("http-equiv") or "").lower() == "refresh":
            found = _REFRESH.match(attributes.get("content") or "")
            written, rel = found[1] if found else None, "refresh"
        if rel and written and (url := normalise(written, base)):
            yield Link(url, label(attributes.get("title") or ""), -1, rel)


def rels_of(attributes: Attributes) -> list[str]:
    return (attributes.get("rel") or "").lower().split()


def _is_feed(attributes: Attributes) -> bool:
    return (attributes.get("type") or "").lower().startswith(_FEED_TYPES)


def _rel(attributes: Attributes, text: str) -> str:
    rels = rels_of(attributes) if "rel" in attributes else ()
    spoken = attributes.get("aria-label")
    if "next" in rels or says_next(text) or (spoken and says_next(label(spoken))):
        return "next"
    if "type" in attributes and _is_feed(attributes):
        return "feed"
    return "nofollow" if "nofollow" in rels else ""


@lru_cache(maxsize=4096)
def says_next(text: str) -> bool:
    if not 0 < len(text) < 45:
        return False
    words = text.lower().strip(_ARROWS + "«‹←<[] ")
    if not words:
        return text[0] in _ARROWS
    return bool(_NEXT.fullmatch(words) or _UNSPACED_NEXT.fullmatch(words)) or _asks_for_more(words)


def _asks_for_more(text: str) -> bool:
    """A link to "more products" may lead anywhere, and "more results" only to the next page."""
    words = _WORD.findall(text)
    if not any(map(_CUE.fullmatch, words)):
        return False
    own = [word for word in words if not (_PAGING.fullmatch(word) or _BESIDE.fullmatch(word))]
    if len(own) != 1:
        return False
    is_paging = any(map(_PAGING.fullmatch, words))
    return bool(_ONWARD.fullmatch(own[0]) or (is_paging and _MORE.fullmatch(own[0])))


def _unwritten_text(node: LexborNode, attributes: Attributes) -> str:
    image = node.css_first("img[alt], area[alt]")
    alt = image.attributes["alt"] if image else ""
    return label(alt or attributes.get("title") or attributes.get("aria-label") or "")
