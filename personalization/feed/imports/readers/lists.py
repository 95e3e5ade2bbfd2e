"""A CSV of sites or a plain list of addresses, as people type them and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator

from crawling.profiles import watched_url
from crawling.translators.cleaning import clean
from personalization.feed.imports.haul import MOST_SITES, Haul, SiteRow
from personalization.feed.imports.readers.given import Given
from search.errors import BadInputError
from search.spreadsheets import as_typed

# For each column its headings, the most telling first.
_HEADINGS = {
    "url": "url urls feedurl xmlurl siteurl starturl address addresses webaddress "
    "link links feed feeds rss website websites site sites homepage domain adresse 网址 地址",
    "name": "name sitename title label site website nom titel 名称",
    "topic": "topic topics pattern thema 主题",
    "depth": "depth maxdepth crawldepth tiefe 深度",
    "kind": "kind",
}
_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[^\n]*', re.IGNORECASE)
_SAMPLE_ROWS = 200
_NO_VALUE = {"", "-", "n/a", "na", "#n/a", "none", "null", "nan"}
_MOST_DEPTH = 10_000

Row = tuple[int, list[str]]  # its line, and its cells
Columns = dict[str, int]


def read(given: Given) -> Haul:
    text, haul = given.text, Haul()
    if "\0" in text.rstrip("\0"):
        raise BadInputError("It is a binary file of a kind that cannot be imported.")
    if text.count("\n") > 100 * MOST_SITES:
        raise BadInputError(f"It has more than {100 * MOST_SITES:,} lines. Split it.")
    text = text.rstrip("\0\x1a")
    rows = list(_rows(text, _separator(text)))
    start, columns = _layout(rows[:_SAMPLE_ROWS])
    header = rows[start - 1][1] if start else None
    for line, cells in rows[start:]:
        if cells != header:
            values = {name: as_typed(cells[at]) for name, at in columns.items() if at < len(cells)}
            _add(haul, f"Line {line}", values)
    return haul


def _add(haul: Haul, place: str, values: dict[str, str]) -> None:
    url, depth, topic = (values.get(name, "") for name in ("url", "depth", "topic"))
    number = re.fullmatch(r"(?i)[+']?(\d{1,5})(?:[.,]0*)?(?:e\+?0+)?", depth)
    if values.get("kind") in ("topic", "finding"):
        haul.skips.add("not a site (only a JSON export brings back topics and findings)")
    elif not url:
        haul.skips.add("no address", place)
    elif depth.lower() not in _NO_VALUE and not (number and int(number[1]) <= _MOST_DEPTH):
        haul.skips.add("the depth is no whole number from 0 to 10,000", f"{place}: {depth}")
    else:
        reach = int(number[1]) if number else None
        topic = "" if topic.lower() in _NO_VALUE else topic
        haul.add_site(SiteRow(url, values.get("name", ""), reach, topic, place))


def _rows(text: str, separator: str) -> Iterator[Row]:
    """Without empty rows and comments."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            cells = [clean(cell).strip("\u200b") for cell in row]
            if any(cells) and not re.match(r"#(?!$)|sep=", cells[0]):
                if sum("://" in part for part in "".join(row).split("\n")) > 1:
                    raise csv.Error("a quotation mark is never closed")
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadInputError(f"Line {line} cannot be read as CSV: {error}.") from None


def _separator(text: str) -> str:
    """The one that gives the most known headings, and then the most cells that are one address."""
    if (stated := _SEPARATOR_LINE.match(text)) and stated[1] in _SEPARATORS:
        return stated[1]
    lines = [line[:2000] for line in text[:100_000].split("\n") if line.strip()][:_SAMPLE_ROWS]

    def merit(separator: str) -> tuple[int, int]:
        rows = [next(csv.reader([line], delimiter=separator)) for line in lines]
        headings = max((len(_headed(row)) for row in rows[:20]), default=0)
        cells = (cell.strip() for row in rows for cell in row)
        return headings, sum(_is_address(cell) and not re.search(r"[,;|]", cell) for cell in cells)

    # A list of addresses has no separator, although an address may hold a comma or a semicolon.
    whole = [line.strip() for line in lines if "://" in line or _is_address(line.strip())]
    is_list = any(not re.search("[,;|]", each) for each in whole) and all(
        _is_address(each) and each.count("://") < 2 for each in whole
    )
    best = max(_SEPARATORS, key=merit)
    return "\t" if is_list and merit(best)[0] < 2 else best


def _layout(rows: list[Row]) -> tuple[int, Columns]:
    """Where the data starts, and its columns. Rows above the header are a title."""
    width = min(max((len(cells) for _, cells in rows), default=0), 200)
    found = [
        [at for at, cell in enumerate(cells[:width]) if _is_address(as_typed(cell))]
        for _, cells in rows
    ]
    if not any(found):
        raise BadInputError(
            "It has no web address. Give one address a line, or a CSV with a column named url."
        )
    fullest = max(range(width), key=lambda at: sum(at in row for row in found))
    first = next(at for at, row in enumerate(found) if fullest in row)
    headers = [(at + 1, _headed(cells)) for at, (_, cells) in enumerate(rows[:first])]
    start, columns = max(reversed(headers), key=lambda each: len(each[1]), default=(0, {}))
    if not columns:
        return first, {"url": fullest}
    if not any(columns.get("url") in row for row in found):
        named = {"name": columns["url"]} if "url" in columns else {}
        columns = {**named, **columns, "url": fullest}
    return start, {key: at for key, at in columns.items() if key == "url" or at != columns["url"]}


def _headed(cells: list[str]) -> Columns:
    names = [re.sub(r"\(.*|[\W_]", "", cell.lower()) for cell in cells]
    columns: Columns = {}
    for column, headings in _HEADINGS.items():
        places = (names.index(each) for each in headings.split() if each in names)
        if (at := next((at for at in places if at not in columns.values()), None)) is not None:
            columns[column] = at
    return columns


def _is_address(cell: str) -> bool:
    if " " in cell or "\t" in cell or ("." not in cell and ":" not in cell):
        return False
    try:
        watched_url(cell)
    except BadInputError:
        return False
    # "12.5.2025" would pass for an IP address.
    return not re.fullmatch(r"\d+(?:\.\d+){0,2}", cell)
