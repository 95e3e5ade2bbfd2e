"""One pass over a parsed page, which yields its text and where its links and images stand."""

from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawling.translators.html.flow import Flow
from crawling.translators.html.roles import (
    BLOCKS,
    HEADINGS,
    NOT_TEXT,
    PREFORMATTED,
    TAG_ROLES,
    Attributes,
    Role,
    class_role,
    role_of,
)
from search.documents import BlockKind

# Most elements need nothing, or only a cut on either side. The loop handles those itself.
_INLINE, _PLAIN_BLOCK, _CELL, _NOTABLE = range(4)
_STRUCTURE = {"tr", "dl", "dt", "dd", "section", "dialog", *TAG_ROLES}
_CLASSES = {
    **dict.fromkeys(BLOCKS, _PLAIN_BLOCK),
    **dict.fromkeys(("td", "th"), _CELL),
    **dict.fromkeys(NOT_TEXT | HEADINGS | PREFORMATTED | _STRUCTURE, _NOTABLE),
    **dict.fromkeys(("a", "area", "br", "button", "img"), _NOTABLE),
}
_LABEL_PIECES = 100
_MOST_ADVERTS = 3


# A link or an image: its element and attributes, its position in the Flow, and its text.
Spot = tuple[LexborNode, Attributes, int, str]

# What `_leave` needs: the element, its tag and its attributes; the position, piece and block at
# which it starts; and the kind, chrome and article state outside it.
_Opened = tuple[LexborNode, str, Attributes, int, int, int, BlockKind, bool, bool]


class Walk:
    def __init__(self, root: LexborNode) -> None:
        self.flow = Flow()
        self.links: list[Spot] = []
        self.images: list[Spot] = []
        self._in_article = False
        self._root = root
        self._run(root)
        self.flow.cut()

    def _run(self, root: LexborNode) -> None:  # noqa: C901
        """The hottest loop of a crawl, where a call for each element would double the time."""
        flow = self.flow
        pieces, cut, class_of = flow.pieces, flow.cut, _CLASSES.get
        # For each open element that has more to do: its next sibling, and how to leave it.
        pending: list[tuple[LexborNode | None, _Opened | int]] = []
        opened: _Opened | int | None
        node = root.first_child
        while True:
            if node is None:
                if not pending:
                    return
                node, opened = pending.pop()
                if not opened:
                    continue
                if type(opened) is tuple:
                    self._leave(opened)
                elif pieces:
                    cut()
            elif (text := node.text_content) is not None:
                if pieces or not text.isspace():
                    pieces.append(text)
                node = node.next
            else:
                tag, attributes, following = node.tag or "-comment", node.attributes, node.next
                opened = class_of(tag, _INLINE)
                if len(attributes) == 1 and "class" in attributes:
                    role = class_role(attributes["class"])
                else:
                    role = role_of(attributes) if attributes else ""
                if role or opened == _NOTABLE:
                    if (opened := self._enter(node, tag, attributes, role)) is None:
                        node = following
                        continue
                elif opened:
                    if pieces:
                        cut()
                    if opened == _CELL:
                        flow.start_cell()
                if opened or following is not None:
                    pending.append((following, opened))
                node = node.first_child

    def _enter(
        self, node: LexborNode, tag: str, attributes: Attributes, role: Role
    ) -> _Opened | int | None:
        """What to do on leaving it; None if there is nothing to read inside."""
        flow = self.flow
        if role == "advert" or (role == "ad" and not self._has_small_ads):
            return None
        if role == "hidden" or tag in NOT_TEXT or (tag == "dialog" and "open" not in attributes):
            self._unseen(node, tag, attributes, role)
            return None
        role = "" if role == "ad" else role
        kind, chrome, in_article = flow.kind, flow.chrome, self._in_article
        if tag in BLOCKS or "-" in tag:
            if flow.pieces:
                flow.cut()
            self._enter_block(tag, role or TAG_ROLES.get(tag, ""))
        elif tag == "br":
            flow.break_line()
        elif tag == "img" and not chrome:
            self.images.append((node, attributes, flow.position, ""))
            flow.pieces.append("")
        elif tag == "button":
            flow.pieces.append(" ")
        piece, block = len(flow.pieces), len(flow.blocks)
        return node, tag, attributes, flow.position, piece, block, kind, chrome, in_article

    @cached_property
    def _has_small_ads(self) -> bool:
        """They come in numbers, or as the page's own matter."""
        own = self._root.css_first(
            "main.ad, article.ad, li.ad, tr.ad, .ad h1, #ad h1, .sponsored h1"
        )
        return own is not None or len(self._root.css(".ad")) > _MOST_ADVERTS

    def _enter_block(self, tag: str, role: Role) -> None:
        flow = self.flow
        if role in ("main", "article"):
            self._in_article = True
            flow.chrome = flow.chrome and role != "main"
        elif role == "chrome" or (role == "banner" and not self._in_article):
            flow.chrome = True
        if tag == "tr":
            flow.start_row()
        elif tag in HEADINGS:
            flow.kind = "heading"
        elif tag in PREFORMATTED:
            flow.kind = "code"
        elif tag in ("td", "th"):
            flow.start_cell()
        elif tag == "dd":
            flow.start_definition()
        elif tag == "section":
            self._in_article = True

    def _leave(self, opened: _Opened) -> None:
        flow = self.flow
        node, tag, attributes, position, piece, block, kind, chrome, in_article = opened
        if tag in BLOCKS or "-" in tag:
            if flow.pieces:
                flow.cut()
            flow.kind, flow.chrome, self._in_article = kind, chrome, in_article
            if tag == "tr":
                flow.end_row()
            elif tag == "dt":
                flow.end_term(block)
            elif tag == "dd":
                flow.end_definition()
            elif tag == "dl":
                flow.end_list()
        elif tag in ("a", "area") and "href" in attributes:
            if position == flow.position:
                text = "".join(flow.pieces[piece : piece + _LABEL_PIECES])
            else:
                # Text before the link has become a block of its own.
                own = block < len(flow.blocks) and piece and flow.positions[block] == position
                position, text = flow.text_from(block + bool(own))
            self.links.append((node, attributes, position, text))
            flow.pieces.append("")
        elif tag == "button":
            flow.pieces.append(" ")

    def _unseen(self, node: LexborNode, tag: str, attributes: Attributes, role: Role) -> None:
        """What is not text may still lead somewhere: a frame, a folded menu, a pager."""
        position = self.flow.position - (not self.flow.pieces)
        if tag in ("frame", "iframe"):
            if role != "hidden":
                self.links.append((node, attributes, position, ""))
        elif tag in ("noscript", "noframes"):
            if "href" in (markup := node.text()):
                self._hidden_links(LexborHTMLParser(markup).css("a[href]"), position)
        elif tag not in NOT_TEXT:
            self._hidden_links(node.css("a[href]"), position)

    def _hidden_links(self, nodes: list[LexborNode], position: int) -> None:
        self.links += [(node, node.attributes, position, node.text()) for node in nodes]
