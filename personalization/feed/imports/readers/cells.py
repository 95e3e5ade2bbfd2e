"""A web address in a cell or on a line, with what people and programs write around it."""

import re

from crawling.profiles import watched_url
from search.errors import BadInputError
from search.spreadsheets import as_typed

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


def named_addresses(cell: str) -> list[tuple[str, str]]:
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
