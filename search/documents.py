"""A document: what every translator makes of its bytes, and what a stored page holds."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import repeat
from typing import Any, Literal, NamedTuple

CELL_EDGE = "\t"
# The translators' version. Raise it when the same bytes give other text: that change is not news.
READING = 1

BlockKind = Literal["text", "heading", "row", "code"]
ItemKind = Literal["product", "job", "event", "article", "release", "item"]
Availability = Literal["", "in_stock", "out_of_stock"]


class Block(NamedTuple):
    """A heading, paragraph, list item, table row, or a `dt` with its `dd`.

    White space is collapsed to single spaces, except for CELL_EDGE between table cells.
    """

    text: str
    kind: BlockKind = "text"
    # It surrounds the main text: a menu, a footer, a cookie notice, "you may also like".
    chrome: bool = False
    # What to append to the page's URL to land on this block, such as "#page=3".
    anchor: str = ""
    # Probably no main text, but not surely: topics look at it, and the clean text leaves it out.
    doubtful: bool = False
    # Not shown at once as text: it is folded away, or holds a picture's description.
    indirect: bool = False


class Link(NamedTuple):
    url: str  # absolute and normalised
    text: str
    block: int = -1  # the block that holds it, or the last one before it
    rel: str = ""  # "next", "feed", "frame", "refresh", "nofollow" or nothing


class Image(NamedTuple):
    url: str
    block: int = -1  # as in Link; -1 also for an image that stands for the whole page


class Heading(NamedTuple):
    """The heading above the blocks from `block` on, in a page of which only parts are kept."""

    block: int  # -1 for the page's first heading
    text: str


class Anchor(NamedTuple):
    """The id in an HTML page that leads to a heading, or to a term of a definition list."""

    block: int
    name: str


class Item(NamedTuple):
    """One thing: a product, a job, an event, an article, a release, a row.

    Its text is `blocks[start:end]`, which is empty for an item that is only in the markup.
    """

    name: str
    url: str = ""
    image: str = ""
    start: int = 0
    end: int = 0
    kind: ItemKind = "item"
    main: bool = False  # the page's own subject
    guid: str = ""  # set by a feed or a list of search results
    updated: str = ""  # a feed's time stamp, ISO 8601
    price: float | None = None
    price_text: str = ""  # as the page spells it
    old_price: float | None = None
    currency: str = ""
    availability: Availability = ""
    sku: str = ""
    date: str = ""  # ISO 8601
    place: str = ""
    organisation: str = ""
    salary: str = ""
    version: str = ""
    has_tiers: bool = False  # it shows further prices, such as those of other sizes

    @property
    def fields(self) -> dict[str, Any]:
        """The typed fields that are known."""
        values = {name: getattr(self, name) for name in ITEM_FIELDS}
        return {name: value for name, value in values.items() if value not in (None, "")}


ITEM_FIELDS = (
    *("price", "old_price", "currency", "availability", "sku", "date"),
    *("place", "organisation", "salary", "version"),
)


@dataclass(frozen=True, slots=True)
class Document:
    kind: str = "html"  # the key of its translator: "html", "pdf", "feed", "text", ...
    title: str = ""
    language: str = ""  # "en", "de-ch", or empty where the document does not say
    blocks: tuple[Block, ...] = ()
    links: tuple[Link, ...] = ()
    images: tuple[Image, ...] = ()
    items: tuple[Item, ...] = ()  # the main item first, then those of the main list in order
    canonical: str = ""
    has_form: bool = False
    headings: tuple[Heading, ...] = ()
    anchors: tuple[Anchor, ...] = ()
    noindex: bool = False  # it asks not to be listed publicly
    published: str = ""  # ISO 8601
    description: str = ""  # what a page says of itself for search engines and previews
    written_title: str = ""  # with the site's name, where `title` has lost that
    reading: int = READING
    # After its regions were edited: the blocks that the former ones give too. It is not stored.
    always_read: frozenset[str] | None = None
    uncovered: frozenset[str] | None = None  # likewise: the links that the former ones leave out

    def __reduce__(self) -> tuple[Any, ...]:
        """Plain tuples cross between processes twice as fast as named ones."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        rows = [list(map(tuple, values.pop(name))) for name in ("blocks", "links")]
        return _unpickled, (values, *rows)

    @property
    def text(self) -> str:
        return "\n".join([block.text for block in self.blocks])

    @property
    def addresses(self) -> set[str]:
        return {item.url for item in self.items} | {link.url for link in self.links}

    @property
    def main_text(self) -> str:
        return "\n".join([each.text for each in self.blocks if not (each.chrome or each.doubtful)])

    @property
    def main_item(self) -> Item | None:
        return self.items[0] if self.items and self.items[0].main else None

    @property
    def entries(self) -> tuple[Item, ...]:
        """The items of a feed or of a list of search results."""
        return tuple(item for item in self.items if item.guid)

    @property
    def section_headings(self) -> Iterable[Heading]:
        return self.headings or (
            Heading(at, block.text)
            for at, block in enumerate(self.blocks)
            if block.kind == "heading" and not block.chrome
        )


def _unpickled(values: dict[str, Any], blocks: list[Any], links: list[Any]) -> Document:
    return Document(
        blocks=tuple(map(tuple.__new__, repeat(Block), blocks)),
        links=tuple(map(tuple.__new__, repeat(Link), links)),
        **values,
    )


def joined(first: Document, second: Document) -> Document:
    by = len(first.blocks)
    later = [each._replace(start=each.start + by, end=each.end + by) for each in second.items]
    # Only the first item can be the main one.
    items = [*first.items, *(each._replace(main=each.main and not first.items) for each in later)]
    return replace(
        first,
        title=first.title or second.title,
        language=first.language or second.language,
        published=first.published or second.published,
        blocks=first.blocks + second.blocks,
        links=(*first.links, *(each._replace(block=each.block + by) for each in second.links)),
        images=(*first.images, *(each._replace(block=each.block + by) for each in second.images)),
        items=tuple(items),
    )


def items_within(items: Iterable[Item], kept: Sequence[int]) -> list[Item]:
    """In a document of only the `kept` blocks, which are in order. One with none is dropped."""
    moved = (
        item._replace(start=bisect_left(kept, item.start), end=bisect_left(kept, item.end))
        for item in items
    )
    return [item for item in moved if item.start < item.end]
