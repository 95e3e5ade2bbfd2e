"""Reads a CSV of sites or a list of addresses, as people type them or spreadsheets save them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from aigents_lib.csvfiles import CsvError, as_typed, find_separator, read_csv
from aigents_lib.errors import BadInputError
from crawling.profiles import watched_url
from crawling.sites import MOST_DEPTH
from crawling.translators.cleanup import clean
from personalization.imports.readers.upload import Upload
from personalization.imports.result import MOST_SITES, FileContents, SiteRow

_URL = r"(?P<url>(?:https?|feed)://\S+?)"
_NAME = r'(?P<name>[^"\n]{0,100}?)'
_LINKS = (
    re.compile(r'(?i)=HYPERLINK\("(?P<url>[^"]+)"(?:\s*[,;]\s*"(?P<name>[^"]*)")?\)'),
    re.compile(rf"\[{_NAME}\]\({_URL}\)"),
)
_BESIDE_A_NAME = (
    re.compile(rf"{_URL}[.,;]?\s+(?:#.*|[-–—:|]?\s*\(?{_NAME}\)?)"),
    re.compile(rf"{_NAME}\s*(?:[-–—:]\s|\s\(?|(?<=URL)=)\s*{_URL}\)?[.,;]?"),
)
_BULLET = re.compile(r"(?:[-*+•·–]|\d{1,5}[.)])\s+(?:\[[ x]\]\s+)?")
_LONGEST = 5000
# Our own CSV export also has a row for each finding.
MOST_LINES = 2_000_000
MOST_ROWS = 100_000
# For each column its headings, the most telling first.
_HEADINGS = {
    "url": "url urls feedurl xmlurl siteurl starturl address addresses webaddress "
    "link links feed feeds rss website websites site sites homepage domain adresse 网址 地址",
    "name": "name sitename title channeltitle label site website nom nombre nome titel titre "
    "bezeichnung 名称",
    "topic": "topic topics pattern thema 主题",
    "depth": "depth maxdepth crawldepth tiefe 深度",
    "kind": "kind",
    "tags": "tags tag folder 标签",
}
_FILLED_LINE = re.compile(r"^(?!#)[^\w\n]*+\w", re.MULTILINE)
_SAMPLE_ROWS = 200
_WIDEST = 200
_NO_ADDRESS = "It has no web address. Give one address a line, or a CSV with a column named url."
_NO_VALUE = {"", "-", "n/a", "na", "#n/a", "none", "null", "nan"}
Row = tuple[int, list[str]]  # its line, and its cells
Columns = dict[str, int]


def is_address(cell: str) -> bool:
    if " " in cell or "\t" in cell or ("." not in cell and ":" not in cell):
        return False
    try:
        watched_url(cell)
    except BadInputError:
        return False
    # "12.5.2025" would pass for an IP address.
    return not re.fullmatch(r"\d+(?:\.\d+){0,2}", cell)


def unlinked(cell: str) -> str:
    """The address of a spreadsheet's or Markdown's link; any other cell as it was typed."""
    return _first_fit(_LINKS, cell := as_typed(cell), default=(cell, ""))[0]


def _named_addresses(cell: str) -> list[tuple[str, str]]:
    """Those on a line of a list that was typed, as in "- Bakery: https://…", with their names."""
    text = cell[bullet.end() :] if (bullet := _BULLET.match(cell)) else cell
    words = [word.rstrip(",;") for word in text.split()]
    if all(map(is_address, words)):
        return [(word, "") for word in words]
    url, name = _first_fit(_LINKS + _BESIDE_A_NAME, text, default=("", ""))
    return [(url, "" if name == "URL" else name)] if is_address(url) else []


def _first_fit(
    forms: tuple[re.Pattern[str], ...], text: str, default: tuple[str, str]
) -> tuple[str, str]:
    fits = (form.fullmatch(text) for form in forms if len(text) <= _LONGEST)
    return next(((fit["url"], fit["name"] or "") for fit in fits if fit), default)


def read(upload: Upload) -> FileContents:
    text, contents = upload.text, FileContents()
    if "\0" in text.rstrip("\0"):
        raise BadInputError("It is a binary file of a kind that cannot be imported.")
    if text.count("\n") > MOST_LINES:
        raise BadInputError(f"It has more than {MOST_LINES:,} lines. Split it.")
    text = text.rstrip("\0\x1a")
    rows = _with_handles(*_sampled(_split_again(*_sampled(_rows(text, _separator(text))))))
    sample, rows = _sampled(rows)
    start, columns = _layout(sample)
    if "kind" not in columns and next(islice(_FILLED_LINE.finditer(text), MOST_ROWS, None), None):
        raise BadInputError(
            f"It has more than {MOST_ROWS:,} rows, and a file may have {MOST_SITES:,} sites. "
            "Split it."
        )
    if columns:
        _add_table(contents, sample[start - 1][1], islice(rows, start, None), columns)
    else:
        _add_list(contents, sample, rows)
    return contents


def _sampled(rows: Iterator[Row]) -> tuple[list[Row], Iterator[Row]]:
    """The first rows, and all of them. A row is parsed when its turn comes, so limits act early."""
    sample = list(islice(rows, _SAMPLE_ROWS))
    return sample, chain(sample, rows)


def _add_table(
    contents: FileContents, header: list[str], rows: Iterable[Row], columns: Columns
) -> None:
    names = [cell.lower() for cell in header]
    more_topics = [at for at, name in enumerate(names) if re.fullmatch(r"topic[ _]?\d*", name)]
    for line, cells in rows:
        if [cell.lower() for cell in cells] == names:
            continue
        place = f"Line {line}"
        values = {name: as_typed(cells[at]) for name, at in columns.items() if at < len(cells)}
        values["url"] = unlinked(values.get("url", ""))
        _add(contents, place, values)
        for at in more_topics:
            if at != columns.get("topic") and any(cells[at : at + 1]):
                _add(contents, place, values | {"topic": as_typed(cells[at])})
        if columns.get("topic") == len(header) - 1 and any(beyond := cells[len(header) :]):
            why = "cells past the last heading (put a topic with a separator in quotation marks)"
            contents.skips.add(why, f"{place}: {' '.join(beyond)}")


def _add_list(contents: FileContents, sample: list[Row], rows: Iterator[Row]) -> None:
    """With no header, the addresses are in the column that has most, or all along a single row."""
    found = [_addresses_in(cells) for _, cells in sample]
    merit: Counter[int] = Counter()
    for row in found:
        merit.update({at: 2 + ("://" in each[0][0]) for at, each in enumerate(row) if each})
    if not merit:
        raise BadInputError(_NO_ADDRESS)
    column = merit.most_common(1)[0][0]
    first = next(at for at, row in enumerate(found) if any(row[column : column + 1]))
    for line, cells in islice(rows, first, None):
        place, taken, row = f"Line {line}", [column], _addresses_in(cells)
        if len(sample) == 1 and all(row):
            taken = list(range(len(row)))
        addresses = [each for at in taken if at < len(row) for each in row[at]]
        for url, name in addresses or [("".join(cells[column : column + 1]), "")]:
            _add(contents, place, {"url": url, "name": name})
        if addresses and (rest := [c for at, c in enumerate(cells) if c and at not in taken]):
            why = "cells beside the address, which need a header such as url,name,topic,depth"
            contents.skips.add(why, f"{place}: {', '.join(rest)}")


def _addresses_in(cells: list[str]) -> list[list[tuple[str, str]]]:
    return [_named_addresses(cell) for cell in cells[:_WIDEST]]


def _split_again(sample: list[Row], rows: Iterator[Row]) -> Iterator[Row]:
    """A spreadsheet that expects another separator reads and saves each line as one cell."""
    if not any(cell for _, cells in sample for cell in cells[1:]):
        for separator in ",;":
            if any(len(_headed(cells[0].split(separator))) > 1 for _, cells in sample[:20]):
                return (
                    (line, again) for line, cells in rows for _, again in _rows(cells[0], separator)
                )
    return rows


def _with_handles(sample: list[Row], rows: Iterator[Row]) -> Iterator[Row]:
    """Mastodon's list of followed accounts writes them without the first @."""
    if not sample or sample[0][1][0].lower() != "account address":
        return rows
    handles = ((line, [f"@{cells[0].lstrip('@')}"]) for line, cells in islice(rows, 1, None))
    return chain([(sample[0][0], ["url"])], handles)


def _add(contents: FileContents, place: str, values: dict[str, str]) -> None:
    url, depth, topic = (values.get(name, "") for name in ("url", "depth", "topic"))
    number = re.fullmatch(r"(?i)[+']?(\d{1,5})(?:[.,]0*)?(?:e\+?0+)?", depth)
    if values.get("kind") in ("topic", "finding"):
        contents.skips.add("not a site (only a JSON export brings back topics and findings)")
    elif not url:
        contents.skips.add("no address", place)
    elif depth.lower() not in _NO_VALUE and not (number and int(number[1]) <= MOST_DEPTH):
        contents.skips.add(
            f"the depth is no whole number from 0 to {MOST_DEPTH:,}", f"{place}: {depth}"
        )
    else:
        reach = int(number[1]) if number else None
        topic = "" if topic.lower() in _NO_VALUE else topic
        labels = values.get("tags", "")
        tags = () if labels.lower() in _NO_VALUE else tuple(labels.split(",")[:_WIDEST])
        contents.add_site(SiteRow(url, values.get("name", ""), reach, topic, place, tags=tags))


def _rows(text: str, separator: str) -> Iterator[Row]:
    """Without empty rows and comments."""
    for line, row in read_csv(text, separator):
        if len(row) > MOST_SITES:
            raise CsvError(line, f"it has more than {MOST_SITES:,} cells")
        cells = [clean(cell).strip("\u200b") for cell in row]
        if any(cells) and not re.match(r"#(?!$)|sep=", cells[0]):
            if sum("://" in part for part in "".join(row).split("\n")) > 1:
                raise CsvError(line, "a quotation mark is never closed")
            yield line, cells


def _separator(text: str) -> str:
    """A plain list has none, although an address may hold a comma or a semicolon."""
    lines = [line[:2000] for line in text[:100_000].split("\n") if line.strip()][:_SAMPLE_ROWS]
    whole = [line.strip() for line in lines if "://" in line or is_address(line.strip())]
    is_list = any(not re.search("[,;|]", each) for each in whole) and all(
        is_address(each) and each.count("://") < 2 for each in whole
    )
    best = find_separator("\n".join(lines))
    has_header = any(len(_headed(line.split(best))) > 1 for line in lines[:20])
    return "\t" if is_list and not has_header else best


def _layout(rows: list[Row]) -> tuple[int, Columns]:
    """Where the data starts, and its columns if it has a header. Rows above that are a title."""
    width = min(max((len(cells) for _, cells in rows), default=0), _WIDEST)
    found = [
        [at for at, cell in enumerate(cells[:width]) if is_address(unlinked(cell))]
        for _, cells in rows
    ]
    if not any(found):
        return 0, {}
    fullest = max(range(width), key=lambda at: sum(at in row for row in found))
    first = next(at for at, row in enumerate(found) if fullest in row)
    headers = [(at + 1, _headed(cells)) for at, (_, cells) in enumerate(rows[:first])]
    start, columns = max(reversed(headers), key=lambda each: len(each[1]), default=(0, {}))
    if not columns:
        return 0, {}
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
