"""The records and the price that a site's regions pick, as the items of their page."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, islice
from typing import NamedTuple

from crawling.translators.cleanup import label
from crawling.translators.fields import kind_of, other_columns, priced, record_item
from search.documents import CELL_EDGE, Block, Document, Item
from search.text.values import find_values

_NOT_A_LETTER = re.compile(r"[\W_]+")
_MOST_TRIED = 20  # places at which one record's name stands
_LONGEST_ROW = 5000


class PickedRecord(NamedTuple):
    record: Mapping[str, str]
    text: str  # of its row on the page


def with_records(document: Document, picked: Sequence[PickedRecord], url: str) -> Document:
    """The records replace the list that the translator found. Missing text is added to the page."""
    blocks, finder, items = list(document.blocks), _Finder(document.blocks), []
    seen = {item.url: item for item in document.items if item.url and not item.main}
    for record, text in picked:
        if (item := _item(record, url, document.language, seen)) is None:
            continue
        if span := finder.take(item.name, text):
            said = _letters("".join(blocks[at].text for at in span))
            cells = {k: v for k, v in other_columns(record).items() if _letters(v) not in said}
            cells.pop("text", None)
            for at in span:
                blocks[at] = blocks[at]._replace(chrome=False, doubtful=False)
            last = blocks[span[-1]]
            blocks[span[-1]] = last._replace(text=CELL_EDGE.join([last.text, *_cells(cells)]))
        else:
            span = range(len(blocks), len(blocks) + 1)
            blocks.append(Block(CELL_EDGE.join(_cells(record)), "row"))
        items.append(item._replace(start=span.start, end=span.stop))
    if not items:
        return document
    items.sort(key=lambda item: item.start)
    main = [document.main_item] if document.main_item else []
    return replace(document, blocks=tuple(blocks), items=(*main, *items))


def with_price(document: Document, texts: Sequence[str], url: str) -> Document:
    """The page as a product's, at the first of these that is a price, or else without one."""
    item = document.main_item
    if item is None or item.kind == "article":
        name, image = (item.name, item.image) if item else (document.title, "")
        item = Item(name, url, image, 0, len(document.blocks), "product", True)
    unpriced = item._replace(price=None, price_text="", old_price=None, has_tiers=False)
    for text in texts:
        sums = [
            v.parsed["value"] for v in find_values(text, document.language) if v.kind == "money"
        ]
        # Of "was $39, now $31", the translator knows which one holds.
        if item.price in sums:
            return replace(document, items=(item,))
        if (picked := priced(unpriced, text, "", document.language)).price is not None:
            # The markup knows better than a sign which dollar it is.
            is_vague = "$" in text or not sums
            picked = picked._replace(currency=(is_vague and item.currency) or picked.currency)
            return replace(document, items=(picked,))
    return replace(document, items=(unpriced,))


def _item(
    record: Mapping[str, str], url: str, language: str, seen: Mapping[str, Item]
) -> Item | None:
    """With no column for a name, it takes that of the item seen at its link, or its first cell."""
    if item := record_item(record, url, language):
        twin = seen.get(item.url)
        return item._replace(image=item.image or twin.image) if twin else item
    first = next(iter(other_columns(record).values()), "") or next(filter(None, record.values()))
    if (item := record_item({**record, "name": label(first)}, url, language)) is None:
        return None
    if twin := seen.get(item.url):
        return twin._replace(**item.fields)
    if item.price is None and (line := priced(item, record.get("text", ""), "", language)).currency:
        # The name must stay what it is when the price changes.
        name = line.name.replace(line.price_text, " ").strip(" :,·–-")
        item = line._replace(name=label(name) or line.name, kind=kind_of(line))
    return item


def _cells(record: Mapping[str, str]) -> list[str]:
    return [f"{name}: {value}" for name, value in record.items() if value]


def _letters(text: str) -> str:
    """Only the letters, so that spacing does not matter when rows are compared."""
    return _NOT_A_LETTER.sub("", text).lower()


class _Finder:
    """Finds each row's blocks, and gives no block twice."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._texts = [_letters(block.text) for block in blocks]
        self._all = "".join(self._texts)
        self._offsets = list(accumulate(map(len, self._texts), initial=0))
        self._taken: set[int] = set()
        self._next = 0

    def take(self, name: str, text: str) -> range:
        """Of the places with its name, the one around which most of the row stands."""
        row, best, most = _letters(text)[:_LONGEST_ROW], range(0), 0
        needle = _letters(name)[:30]
        for at in islice(self._places(needle if needle in row else row[:12]), _MOST_TRIED):
            span = self._around(at, row)
            if (size := self._offsets[span.stop] - self._offsets[span.start]) > most:
                best, most = span, size
            if most >= 0.8 * len(row):
                break
        self._taken.update(best)
        self._next = best.stop if best else self._next
        return best

    def _places(self, needle: str) -> Iterator[int]:
        """From the last row on, then from the top."""
        middle = self._offsets[self._next]
        for start, end in ((middle, len(self._all)), (0, middle)):
            while needle and (found := self._all.find(needle, start, end)) >= 0:
                at = bisect_right(self._offsets, found) - 1
                start = self._offsets[at + 1]
                if at not in self._taken:
                    yield at

    def _around(self, at: int, row: str) -> range:
        own = self._texts[at]
        if (left := _after(own, row[max(row.find(own), 0) :])) is None:
            return range(at, at)
        start, end, before = at, at + 1, row[: max(row.find(own), 0)][::-1]
        while left and end < len(self._texts) and end not in self._taken:
            if (left := _after(self._texts[end], left)) is not None:
                end += 1
        while before and start > 0 and start - 1 not in self._taken:
            if (rest := _after(self._texts[start - 1][::-1], before)) is None:
                break
            start, before = start - 1, rest
        return range(start, end)


def _after(text: str, row: str) -> str | None:
    """What is left of the row after this text, of which it may have struck-out or hidden parts."""
    at = 0
    for letter in text:
        if not (at := row.find(letter, at) + 1):
            return None
    return row[at:]
