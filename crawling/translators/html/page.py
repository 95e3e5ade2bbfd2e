"""HTML to a Document."""

from itertools import chain, islice

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError

from crawling.net.locators import normalise
from crawling.translators import limits
from crawling.translators.cleaning import label, language_tag
from crawling.translators.html.hazards import refuse_excess
from crawling.translators.html.images import body_images
from crawling.translators.html.links import body_links, head_links, rels_of
from crawling.translators.html.walk import Walk
from crawling.translators.noindex import says_noindex
from search.documents import Document, Image


def read(markup: str, url: str) -> Document:
    refuse_excess(markup)
    try:
        tree = LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS, scripting=True)
    except SelectolaxError as error:
        # No markup is invalid to this parser: it fails only when it cannot allocate.
        raise MemoryError from error
    root = tree.root
    assert root is not None
    walk = Walk(tree.body or root)
    blocks = tuple(walk.flow.blocks)
    metas, links = tree.tags("meta"), tree.tags("link")
    stated = _stated(metas)
    base = _base(tree, url)
    title = next((node.text() for node in tree.tags("title") if not _in_drawing(node)), "")
    heading = next((block.text for block in blocks if block.kind == "heading"), "")
    cover = stated.get("og:image") or stated.get("twitter:image")
    cover = cover and normalise(cover, base)
    language = root.attributes.get("lang") or root.attributes.get("xml:lang")
    all_links = chain(head_links(links + metas, base), body_links(walk, base))
    return Document(
        kind="html",
        title=label(title) or label(stated.get("og:title") or heading),
        language=language_tag(language or stated.get("content-language", "")),
        blocks=blocks,
        links=tuple(islice(all_links, limits.LINKS)),
        images=(*body_images(walk, base), *([Image(cover)] if cover else [])),
        canonical=_canonical(links, base),
        has_form=bool(tree.tags("form")),
        noindex="robots" in stated and any(map(_refuses_listing, metas)),
    )


def _stated(metas: list[LexborNode]) -> dict[str, str]:
    stated: dict[str, str] = {}
    for node in metas:
        attributes = node.attributes
        name = attributes.get("property") or attributes.get("name") or attributes.get("http-equiv")
        stated.setdefault((name or "").lower(), attributes.get("content") or "")
    return stated


def _refuses_listing(meta: LexborNode) -> bool:
    name, content = (meta.attributes.get(key) or "" for key in ("name", "content"))
    return name.lower() == "robots" and says_noindex(content)


def _base(tree: LexborHTMLParser, url: str) -> str:
    for node in tree.tags("base"):
        if written := node.attributes.get("href"):
            return normalise(written, url) or url
    return url


def _canonical(links: list[LexborNode], base: str) -> str:
    for node in links:
        attributes = node.attributes
        if "canonical" in rels_of(attributes) and (written := attributes.get("href")):
            return normalise(written, base) or ""
    return ""


def _in_drawing(title: LexborNode) -> bool:
    return title.parent is not None and title.parent.tag in ("svg", "symbol", "g", "path")
