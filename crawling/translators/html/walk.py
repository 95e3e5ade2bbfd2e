"""One pass over a parsed page, which yields its text, its elements, its links and its images."""

import re
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError

from crawling.translators.html.elements import Elements
from crawling.translators.html.flow import Flow
from crawling.translators.html.hazards import is_risky, refuse_excess
from crawling.translators.html.roles import (
    BLOCKS,
    HEADINGS,
    LEFT_OUT,
    NOT_TEXT,
    PREFORMATTED,
    STRUCK,
    TAG_ROLES,
    Attributes,
    Role,
    class_role,
    is_anchor,
    is_folded,
    is_note,
    is_overlay,
    role_of,
)
from crawling.translators.html.seams import (
    LONGEST_SHARD,
    SHARD,
    mend_number,
    raised_mark,
    separator,
)
from crawling.translators.html.styles import Styles
from search.documents import BlockKind

# Most elements need nothing, or only a cut on either side. The loop handles those itself.
_INLINE, _PLAIN_BLOCK, _CELL, _LINK, _NOTABLE, _SKIPPED = range(6)
_STRUCTURE = {"tr", "dl", "dt", "dd", "section", "dialog", *TAG_ROLES}
_CLASSES = {
    **dict.fromkeys(BLOCKS, _PLAIN_BLOCK),
    **dict.fromkeys(("td", "th"), _CELL),
    **dict.fromkeys(NOT_TEXT | HEADINGS | PREFORMATTED | STRUCK | _STRUCTURE, _NOTABLE),
    **dict.fromkeys(("br", "button", "img", "sup"), _NOTABLE),
    **dict.fromkeys(("a", "area"), _LINK),
    **dict.fromkeys(NOT_TEXT - {"frame", "iframe", "noframes", "noscript"}, _SKIPPED),
}
_LABEL_PIECES = 100
_MOST_ADVERTS = 3
_BARE_PAGE = 200  # characters
_LONGEST_DESCRIPTION = 100
_SAYS_NOTHING = re.compile(
    r"\b(?:logo|icon|image|img|photo|picture|avatar|thumbnail|banner|spacer|placeholder|arrow"
    r"|bullet|loading|screenshot|alt|untitled|null|undefined)\b|\.(?:jpe?g|png|gif|webp|svg)|_|/",
    re.IGNORECASE,
)


class Reference(NamedTuple):
    """A link or an image."""

    node: LexborNode
    attributes: Attributes
    position: int
    text: str
    element: int  # -1 if it is not shown


class Struck(NamedTuple):
    text: str
    position: int


# What `_leave` needs: the element's tag and the block at which it starts, and the kind, chrome,
# article and folded state outside it.
_Opened = tuple[str, int, BlockKind, bool, bool, bool]


def parse(markup: str) -> LexborHTMLParser:
    refuse_excess(markup)
    try:
        return LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS, scripting=True)
    except SelectolaxError as error:
        # No markup is invalid to this parser: it fails only when it cannot allocate.
        raise MemoryError from error


def walk_page(tree: LexborHTMLParser) -> "PageWalk":
    """Walks again if the content is in a wrapper that a script shows, or in `noscript`."""
    root = tree.body or tree.root
    assert root is not None
    styles = Styles(
        sheet for sheet in tree.tags("style") if sheet.parent and sheet.parent.tag != "noscript"
    )
    walk = PageWalk(root, styles)
    may_be_shown = walk.hidden and (not walk.size or tree.css_first("script"))
    if may_be_shown and (wrappers := walk.wrappers()):
        walk = PageWalk(root, styles, wrappers)
    is_bare = tree.tags("noscript") and walk.size <= _BARE_PAGE
    if is_bare and (markup := "".join(n.text() for n in root.css("noscript"))):
        body = None if is_risky(markup.encode(errors="ignore")) else LexborHTMLParser(markup).body
        unscripted = PageWalk(body, styles, folded=True) if body else None
        if unscripted and unscripted.size > _BARE_PAGE + walk.size:
            return unscripted
    return walk


class PageWalk:
    def __init__(
        self, root: LexborNode, styles: Styles, shown: Collection[int] = (), *, folded: bool = False
    ) -> None:
        self.flow = Flow()
        self.flow.folded = folded
        self.elements = Elements(self.flow)
        self.links: list[Reference] = []
        self.images: list[Reference] = []
        self.struck: list[Struck] = []
        self.hidden: list[LexborNode] = []
        self._in_article = False
        self._anchors: list[tuple[LexborNode, int]] = []  # the open ones, with their positions
        self._link_start = -1
        self._root, self._styles, self._shown = root, styles, shown
        self._run(root)
        self.flow.cut()
        self.elements.ends[0] = len(self.flow.pieces)
        self.elements.afters[0] = len(self.elements.tags)

    @cached_property
    def size(self) -> int:
        return sum([len(block.text) for block in self.flow.blocks if not block.chrome])

    def wrappers(self) -> set[int]:
        """The hidden elements that have the page's heading or nearly all of its text."""
        shown, headed = self.size, "h1" in self.elements.tags
        if headed and shown > _BARE_PAGE:
            return set()
        found = set()
        for node in self.hidden:
            if node.attributes.get("hidden") == LEFT_OUT or is_overlay(node.attributes):
                continue
            has_heading = not headed and node.css_first("h1, main") is not None
            least = shown if has_heading else max(2 * shown, 40)
            if len(node.text(strip=True)) > least and PageWalk(node, self._styles).size > least:
                found.add(node.mem_id)
        return found

    def _run(self, root: LexborNode) -> None:  # noqa: C901
        """The hottest loop of a crawl, where a call for each element would double the time."""
        flow, table = self.flow, self.elements
        pieces, owners, cut, class_of = flow.pieces, flow.owners, flow.cut, _CLASSES.get
        tags, all_attributes, parents = table.tags, table.attributes, table.parents
        starts, ends, afters = table.starts, table.ends, table.afters
        styled = self._styles.role_of if self._styles else None
        # For each open element: its next sibling, and how to leave it.
        pending: list[tuple[LexborNode | None, _Opened | int]] = []
        opened: _Opened | int | None
        role: Role
        node = root.first_child
        current, closed, closed_at = 0, 0, -1
        while True:
            if node is None:
                if not pending:
                    return
                node, opened = pending.pop()
                if opened:
                    if type(opened) is tuple:
                        self._leave(opened)
                    elif opened == _LINK:
                        self._leave_link(current)
                    elif len(pieces) > flow.start:
                        cut()
                ends[current] = end = len(pieces)
                afters[current] = len(tags)
                if end > flow.start and end > starts[current]:
                    closed, closed_at = current, end
                current = parents[current]
            elif (text := node.text_content) is not None:
                node = node.next
                if flow.kind == "code":
                    if "\n" in text:
                        flow.add_preformatted(text, current)
                    elif text:
                        pieces.append(text)
                        owners.append(current)
                    continue
                if text.isspace():
                    if len(pieces) > flow.start:
                        pieces[-1] += " "
                    continue
                shard = len(text) <= LONGEST_SHARD and SHARD.fullmatch(text)
                if shard and (mended := mend_number(shard, node is None, current, flow, table)):
                    text = mended
                elif closed_at == len(pieces) > flow.start and current > closed:
                    pieces[-1] += separator(pieces[-1], text, closed, current, table)
                pieces.append(text)
                owners.append(current)
            else:
                tag, following, role = node.tag or "-comment", node.next, ""
                if (opened := class_of(tag, _INLINE)) == _SKIPPED:
                    node = following
                    continue
                if attributes := node.attributes:
                    if len(attributes) == 1 and "class" in attributes:
                        role = class_role(attributes["class"])
                    else:
                        role = role_of(attributes)
                    if styled:
                        role = styled(attributes) or role
                start = len(pieces)
                if role or opened == _NOTABLE:
                    if (opened := self._enter(node, tag, attributes, role)) is None:
                        node = following
                        continue
                elif opened == _LINK:
                    self._anchors.append((node, start))
                elif opened:
                    if start > flow.start:
                        cut()
                    if opened == _CELL:
                        flow.start_cell()
                pending.append((following, opened))
                parents.append(current)
                current = len(tags)
                tags.append(tag)
                all_attributes.append(attributes)
                starts.append(start)
                ends.append(start)
                afters.append(current)
                node = node.first_child

    def _enter(
        self, node: LexborNode, tag: str, attributes: Attributes, role: Role
    ) -> _Opened | int | None:
        """What to do on leaving it; None if there is nothing to read inside."""
        flow = self.flow
        if role and "id" in attributes and is_anchor(node, tag, attributes):
            role = ""
        if (role == "advert" and tag not in ("article", "main")) or (
            role == "ad" and not self._has_small_ads
        ):
            return None
        folded = role == "hidden" and (is_folded(attributes) or node.mem_id in self._shown)
        closed = (role == "hidden" and not folded) or (tag == "dialog" and "open" not in attributes)
        if closed or tag in NOT_TEXT:
            self._unseen(node, tag, attributes, role)
            return None
        if role == "struck" or tag in STRUCK:
            self.struck.append(Struck(node.text(), len(flow.pieces)))
            self._unseen(node, tag, attributes, role)
            self._space()
            return None
        if tag in ("a", "area"):
            self._anchors.append((node, len(flow.pieces)))
            return _LINK
        outside = flow.kind, flow.chrome, self._in_article, flow.folded
        if tag in BLOCKS or "-" in tag:
            flow.cut()
            flow.folded = flow.folded or folded
            if role in ("", "ad", "advert") or folded:
                role = "" if tag == "aside" and is_note(attributes) else TAG_ROLES.get(tag, "")
            self._enter_block(tag, role)
        else:
            flow.described = flow.described or folded
            self._enter_inline(node, tag, attributes)
        return tag, len(flow.blocks), *outside

    @cached_property
    def _has_small_ads(self) -> bool:
        """Whether the "ads" are the page's content, as classified ads are, and not adverts."""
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

    def _enter_inline(self, node: LexborNode, tag: str, attributes: Attributes) -> None:
        flow, element = self.flow, len(self.elements.tags)
        if tag == "br":
            # Lines that each open with a link are a listing.
            listed = self._link_start == max(flow.line, flow.start) and _precedes_link(node)
            flow.break_line(element, ends_block=listed or flow.kind == "code")
        elif tag == "img":
            if not flow.chrome:
                self.images.append(Reference(node, attributes, len(flow.pieces), "", element))
                flow.add(self._description(attributes), element)
        elif tag == "button":
            self._space()
        elif tag == "sup" and flow.is_open and flow.pieces[-1][-1:].isdigit():
            flow.pieces[-1] += raised_mark(node)

    def _description(self, attributes: Attributes) -> str:
        """A picture that stands for words, such as "Sold out". In a link it is the link's text."""
        alt = (attributes.get("alt") or "").strip()
        if self._anchors or not 1 < len(alt) <= _LONGEST_DESCRIPTION:
            return ""
        if _SAYS_NOTHING.search(alt) or (self.flow.kind == "heading" and self.flow.is_open):
            return ""
        self.flow.described = True
        return f" {alt} "

    def _space(self) -> None:
        if self.flow.is_open:
            self.flow.pieces[-1] += " "

    def _leave(self, opened: _Opened) -> None:
        flow = self.flow
        tag, block, kind, chrome, in_article, folded = opened
        if tag in BLOCKS or "-" in tag:
            flow.cut()
            flow.kind, flow.chrome, self._in_article, flow.folded = kind, chrome, in_article, folded
            if tag == "tr":
                flow.end_row()
            elif tag == "dt":
                flow.end_term(block)
            elif tag == "dd":
                flow.end_definition()
            elif tag == "dl":
                flow.end_list()
        elif tag == "button":
            self._space()

    def _leave_link(self, element: int) -> None:
        flow, table = self.flow, self.elements
        node, position = self._anchors.pop()
        if "href" not in (attributes := table.attributes[element]):
            return
        self._link_start = position
        pieces = flow.pieces[position : position + _LABEL_PIECES]
        if text := "".join(pieces).strip():
            while not flow.pieces[position].strip():
                position += 1
        elif not pieces:
            flow.add("", element)
        self.links.append(tuple.__new__(Reference, (node, attributes, position, text, element)))

    def _unseen(self, node: LexborNode, tag: str, attributes: Attributes, role: Role) -> None:
        """Collect the links in what is not shown as text: a frame, a folded menu, a pager."""
        position = len(self.flow.pieces) - 1
        if tag in ("frame", "iframe"):
            if role != "hidden":
                self.links.append(Reference(node, attributes, position, "", -1))
        elif tag in ("noscript", "noframes"):
            if "href" in (markup := node.text()):
                self._hidden_links(LexborHTMLParser(markup).css("a[href]"), position)
        elif tag not in NOT_TEXT and node.first_child is not None:
            if role == "hidden" and not self.flow.chrome:
                self.hidden.append(node)
            self._hidden_links(node.css("a[href]"), position)

    def _hidden_links(self, nodes: list[LexborNode], position: int) -> None:
        self.links += [
            Reference(node, node.attributes, position, node.text(), -1) for node in nodes
        ]


def _precedes_link(line_break: LexborNode) -> bool:
    following = line_break.next
    if following is not None and (following.text_content or "").isspace():
        following = following.next
    return following is not None and following.tag == "a"
