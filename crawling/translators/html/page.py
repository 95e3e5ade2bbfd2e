"""HTML to a Document."""

from functools import cached_property
from itertools import chain, islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawling.net.urlnorm import normalise
from crawling.translators import limits
from crawling.translators.cleanup import label, language_tag
from crawling.translators.html.anchors import anchors_of
from crawling.translators.html.block_features import Layout
from crawling.translators.html.images import body_images
from crawling.translators.html.items.context import PageContext
from crawling.translators.html.items.finder import find_items
from crawling.translators.html.items.markup import Markup
from crawling.translators.html.links import body_links, head_links, rels_of
from crawling.translators.html.main_text import classified, likelihood_of
from crawling.translators.html.metadata import page_date, page_title, title_block
from crawling.translators.html.walk import parse, walk_page
from crawling.translators.walls import says_noindex
from search.documents import Document, Image


def read(markup: str, url: str) -> Document:
    return HtmlPage(markup, url).document()


class HtmlPage:
    """The steps of reading a page, which the training of its models takes one by one."""

    def __init__(self, markup: str, url: str) -> None:
        self._url = url
        self._tree = tree = parse(markup)
        self.walk = walk_page(tree)
        self.layout = Layout(self.walk)
        self._metas = tree.tags("meta")
        self._stated = _stated(self._metas)
        self._base = _base(tree, url)
        self._links = list(islice(body_links(self.walk, self._base), limits.LINKS))
        self.markup = Markup(tree, markup, self._stated, self._base)
        self._images = list(body_images(self.walk, self._base))
        title = next((node.text() for node in tree.tags("title") if not _in_drawing(node)), "")
        self.written_title = label(title)

    @cached_property
    def context(self) -> PageContext:
        walk, stated, blocks = self.walk, self._stated, self.walk.flow.blocks
        heading = title_block(walk, [self.written_title, stated.get("og:title", "")])
        first = next((block.text for block in blocks if block.kind == "heading"), "")
        headline = blocks[heading].text if heading >= 0 else "" if self.written_title else first
        root = self._tree.root.attributes if self._tree.root else {}
        language = root.get("lang") or root.get("xml:lang") or stated.get("content-language", "")
        return PageContext(
            walk,
            self.layout,
            self._url,
            page_title(self.written_title, headline, stated, self._url),
            language_tag(language),
            heading,
            {element: link.url for element, link in self._links if element > 0},
            {element: image.url for element, image in self._images},
            likelihood_of(walk, self.layout, self.written_title),
        )

    def document(self) -> Document:
        tree, base, context, markup = self._tree, self._base, self.context, self.markup
        items = find_items(context, markup, tree)
        heads = tree.tags("link")
        links = chain(head_links(heads + self._metas, base), (link for _, link in self._links))
        cover = [Image(markup.graph.image)] if markup.graph.image else []
        is_list = bool(items) and not items[0].main
        byline = -1 if is_list else context.heading
        return Document(
            kind="html",
            title=context.title,
            language=context.language,
            blocks=classified(self.walk, self.layout, context.likelihood, context.heading, items),
            links=tuple(islice(links, limits.LINKS)),
            images=(*(image for _, image in self._images), *cover),
            items=tuple(items),
            anchors=anchors_of(self.walk.elements),
            canonical=_canonical(heads, base),
            has_form=bool(tree.tags("form")),
            noindex="robots" in self._stated and any(map(_refuses_listing, self._metas)),
            published=("" if is_list else markup.published)
            or page_date(self.walk, byline, self._stated, self._url, context.language),
            description=label(
                self._stated.get("og:description") or self._stated.get("description", "")
            ),
            written_title="" if self.written_title == context.title else self.written_title,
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
