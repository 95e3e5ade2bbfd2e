"""Text that belongs together, joined into one line for topics to match.

An item's line has its name, its short texts, and its fields in plain English: "price $24.99".
A fragment's line has its label or its heading before it: "Board meetings", "January 25".
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from search.documents import CELL_EDGE, Document, Item
from search.news.outline import Outline
from search.patterns import ITEM_MARK
from search.text.values import find_values

# To a pattern it is the edge of a table cell. It is shown as " · ", which is as long.
JOINT = f" {CELL_EDGE} "
_LONGEST_PART, _LONGEST_LINE = 300, 800
_LONGEST_WHOLE = 5_000
_LONGEST_FRAGMENT, _LONGEST_LABEL, _LONGEST_HEADING = 45, 40, 120
_MOST_FRAGMENTS = 5_000
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"[^\W\d_]{2,}")
_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£", "INR": "₹"}


class LinePart(NamedTuple):
    text: str
    field: str = ""  # the item's field that it states; "name"; or nothing for the page's text


class JoinedLine(NamedTuple):
    parts: list[LinePart]
    blocks: range  # what it was made of
    item: Item | None = None

    @property
    def text(self) -> str:
        return JOINT.join([part.text for part in self.parts])


MARK = LinePart(ITEM_MARK, "mark")


def whole_line(document: Document, item: Item) -> JoinedLine:
    """The line that `@item` matches. No sentence stands in for it, so it has long texts too."""
    # Many shops only ever say that a product is sold out.
    if item.main and item.kind == "product" and item.price is not None and not item.availability:
        line = item_line(document, item._replace(availability="in_stock"))
    else:
        line = item_line(document, item, _LONGEST_WHOLE, _LONGEST_WHOLE)
    own = (part for part in line.parts if part.field != "heading")
    return JoinedLine([MARK, *own], line.blocks, item)


def item_line(
    document: Document, item: Item, longest_part: int = _LONGEST_PART, room: int = _LONGEST_LINE
) -> JoinedLine:
    """A main item has the whole page for its text, so only its name and fields make its line."""
    parts = [LinePart(item.name, "name")]
    is_priced = item.price is not None or bool(item.salary)
    for block in () if item.main else document.blocks[item.start : item.end]:
        for cell in block.text.split(CELL_EDGE):
            if len(cell) <= min(longest_part, room) and cell != item.name:
                room -= len(cell)
                # Which amount is the price is for the field to say.
                if text := _without_money(cell, document.language) if is_priced else cell:
                    parts.append(LinePart(text))
    # On a page of "Board meetings", an event is a meeting even if its card does not say so.
    if item.kind == "event" and not item.main and document.title:
        parts.insert(0, LinePart(document.title, "heading"))
    said = JOINT.join(part.text for part in parts)
    parts += [LinePart(text) for text in (item.organisation, item.place) if text not in said]
    return JoinedLine(
        [*dict.fromkeys(parts), *_fields(item, document.language)],
        range(item.start, item.end),
        item,
    )


@lru_cache(maxsize=1024)
def _without_money(text: str, language: str) -> str:
    values = find_values(text, language) if _DIGIT.search(text) else []
    amounts = [value for value in values if value.kind == "money"]
    for amount in reversed(amounts):
        text = text[: amount.start] + text[amount.end :]
    return "" if amounts and len(_WORD.findall(text)) <= 4 else " ".join(text.split())


def _fields(item: Item, language: str) -> Iterator[LinePart]:
    if item.version:
        yield LinePart(f"version {item.version}", "version")
    if item.price is not None:
        yield LinePart(f"price {price_spelling(item, language)}", "price")
    if item.salary:
        yield LinePart(f"salary {item.salary}", "salary")
    if item.availability:
        yield LinePart(item.availability.replace("_", " "), "availability")
    if item.date and not item.date.startswith("--"):
        yield LinePart(f"date {item.date}", "date")


def price_spelling(item: Item, language: str) -> str:
    """As the page has it, if that reads as the price, or else as any language reads it."""
    for value in find_values(item.price_text, language)[:1]:
        if value.parsed["value"] == item.price and (value.kind == "money" or not item.currency):
            return item.price_text
    sign = (
        _SIGNS.get(item.currency, "")
        if language[3:] in ("", "us") or item.currency != "USD"
        else ""
    )
    return f"{sign}{item.price:.2f}" if sign else f"{item.price:.2f} {item.currency}".strip()


def fragment_lines(outline: Outline) -> Iterator[JoinedLine]:
    """For each value that stands alone, first the line with its label and then with its heading."""
    blocks = outline.document.blocks
    short = [at for at, block in enumerate(blocks) if len(block.text) <= _LONGEST_FRAGMENT]
    numeric = [at for at in short if _DIGIT.search(blocks[at].text)]
    for at in numeric[:_MOST_FRAGMENTS]:
        block = blocks[at]
        if block.kind in ("row", "code") or len(_WORD.findall(block.text)) > 4:
            continue
        if outline.listed_item(at):
            continue
        label = blocks[at - 1].text if at and blocks[at - 1].chrome == block.chrome else ""
        if 0 < len(label) <= _LONGEST_LABEL and not _DIGIT.search(label) and label[-1] not in ".!?":
            yield JoinedLine([LinePart(label, "label"), LinePart(block.text)], range(at, at + 1))
        heading = "" if block.chrome or block.kind == "heading" else outline.heading_above(at)
        if 0 < len(heading) <= _LONGEST_HEADING:
            yield JoinedLine(
                [LinePart(heading, "heading"), LinePart(block.text)], range(at, at + 1)
            )
