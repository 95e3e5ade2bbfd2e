"""CSV and its kin: each record is a row of "name: value" cells, as in JSON."""

import csv
import io
import re
from collections import Counter
from itertools import chain, islice

from crawling.translators import plain
from crawling.translators.cleaning import clean
from search.documents import CELL_EDGE, Block, Document

_STATED = re.compile(r'"?sep=([,;\t|])"?.*\n', re.IGNORECASE)
_SAMPLE_ROWS = 50
_NUMBER = re.compile(r"[\W\d]*\d[\W\d]*")


def read(text: str, url: str) -> Document:
    stated = _STATED.match(text)
    text = text[stated.end() :] if stated else text
    try:
        separator = stated[1] if stated else max("\t;,|", key=lambda each: _fit(text, each))
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        rows = [cells for row in reader if any(cells := list(map(clean, row)))]
    except csv.Error:
        return plain.read(text, url)
    start = _header_at(rows[:_SAMPLE_ROWS])
    header = [] if start is None else rows[start]
    blocks = [_row(cells, []) for cells in rows[: start or 0]]
    blocks += [_row(cells, header) for cells in rows[start or 0 :] if cells != header]
    return Document("csv", blocks=tuple(blocks), links=plain.written_links(blocks))


def _fit(text: str, separator: str) -> int:
    """How many of the first rows it cuts into one and the same number of cells."""
    rows = islice(csv.reader(io.StringIO(text[:100_000]), delimiter=separator), _SAMPLE_ROWS)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _header_at(rows: list[list[str]]) -> int | None:
    """The first row that is about as full as any, unless it holds a number. Above it is a title."""
    filled = [sum(map(bool, cells)) for cells in rows]
    at = next((at for at, count in enumerate(filled) if count > max(max(filled) / 2, 1)), None)
    if at is None or at == len(rows) - 1 or any(map(_NUMBER.fullmatch, rows[at])):
        return None
    return at


def _row(cells: list[str], header: list[str]) -> Block:
    named = zip(chain(header, [""] * len(cells)), cells, strict=False)
    texts = (f"{name}: {cell}" if name else cell for name, cell in named if cell)
    return Block(CELL_EDGE.join(texts), "row")
