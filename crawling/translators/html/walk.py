"""One pass over a parsed page, which yields its text and where its links and images stand."""

from typing import NamedTuple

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
    role_of,
)
from search.documents import BlockKind

_NOTABLE = BLOCKS | NOT_TEXT | {"a", "area", "br", "button", "img"}
_LABEL_PIECES = 100


class Spot(NamedTuple):
    """A link or an image, at a position of the Flow."""

    node: LexborNode
    attributes: Attributes
    position: int
    text: str = ""


# What `_leave` needs: the tag, its attributes, the first piece and block, and the state outside.
_Opened = tuple[str, Attributes, int, int, BlockKind, bool, bool]


class Walk:
    def __init__(self, root: LexborNode) -> None:
        self.flow = Flow()
        self.links: list[Spot] = []
        self.images: list[Spot] = []
        self._in_article = False
        self._run(root)
        self.flow.cut()

    def _run(self, root: LexborNode) -> None:
        add_text = self.flow.pieces.append
        parents: list[tuple[LexborNode, _Opened | None]] = []
        node = root.first_child
        while node is not None or parents:
            if node is None:
                node, opened = parents.pop()
                if opened:
                    self._leave(node, opened)
            elif (text := node.text_content) is not None:
                add_text(text)
            else:
                tag = node.tag or "-comment"
                attributes = node.attributes
                role = role_of(attributes) if attributes else ""
                if not role and tag not in _NOTABLE:
                    parents.append((node, None))
                    node = node.first_child
                    continue
                if opened := self._enter(node, tag, attributes, role):
                    parents.append((node, opened))
                    node = node.first_child
                    continue
            node = node.next

    def _enter(
        self, node: LexborNode, tag: str, attributes: Attributes, role: Role
    ) -> _Opened | None:
        """None if there is nothing to read inside."""
        flow = self.flow
        if role == "advert":
            return None
        if role == "hidden" or tag in NOT_TEXT or (tag == "dialog" and "open" not in attributes):
            self._unseen(node, tag, attributes, role)
            return None
        outside = flow.kind, flow.chrome, self._in_article
        if tag in BLOCKS or "-" in tag:
            self._enter_block(tag, role or TAG_ROLES.get(tag, ""))
        elif tag == "br":
            flow.break_line()
        elif tag == "img" and not flow.chrome:
            self.images.append(Spot(node, attributes, len(flow.pieces)))
            flow.pieces.append("")
        elif tag == "button":
            flow.pieces.append(" ")
        return tag, attributes, len(flow.pieces), len(flow.blocks), *outside

    def _enter_block(self, tag: str, role: Role) -> None:
        flow = self.flow
        flow.cut()
        if role in ("main", "article"):
            self._in_article = True
            flow.chrome = flow.chrome and role != "main"
        elif role == "chrome" or (role == "banner" and not self._in_article):
            flow.chrome = True
        if tag in HEADINGS:
            flow.kind = "heading"
        elif tag in PREFORMATTED:
            flow.kind = "code"
        elif tag in ("td", "th"):
            flow.start_cell()
        elif tag == "tr":
            flow.start_row()
        elif tag == "dd":
            flow.start_definition()
        elif tag == "section":
            self._in_article = True

    def _leave(self, node: LexborNode, opened: _Opened) -> None:
        flow = self.flow
        tag, attributes, first_piece, first_block, kind, chrome, in_article = opened
        if tag in BLOCKS or "-" in tag:
            flow.cut()
            flow.kind, flow.chrome, self._in_article = kind, chrome, in_article
            if tag == "tr":
                flow.end_row()
            elif tag == "dt":
                flow.end_term(first_block)
            elif tag == "dd":
                flow.end_definition()
            elif tag == "dl":
                flow.end_list()
        elif tag in ("a", "area") and "href" in attributes:
            pieces = flow.pieces[first_piece : first_piece + _LABEL_PIECES]
            blank = next((index for index, piece in enumerate(pieces) if piece.strip()), 0)
            self.links.append(Spot(node, attributes, first_piece + blank, "".join(pieces)))
            flow.pieces.append("")
        elif tag == "button":
            flow.pieces.append(" ")

    def _unseen(self, node: LexborNode, tag: str, attributes: Attributes, role: Role) -> None:
        """What is not text may still lead somewhere: a frame, a folded menu, a pager."""
        position = len(self.flow.pieces) - 1
        if tag in ("frame", "iframe"):
            if role != "hidden":
                self.links.append(Spot(node, attributes, position))
        elif tag in ("noscript", "noframes"):
            if "href" in (markup := node.text()):
                self._hidden_links(LexborHTMLParser(markup).css("a[href]"), position)
        elif tag not in NOT_TEXT:
            self._hidden_links(node.css("a[href]"), position)

    def _hidden_links(self, nodes: list[LexborNode], position: int) -> None:
        self.links += [Spot(node, node.attributes, position, node.text()) for node in nodes]
