"""The price that an element shows."""

from html import escape
from itertools import islice

from bs4 import Tag

from crawling.regions.tree import PathMatch, lineage
from crawling.translators.html.roles import STRUCK, role_of
from crawling.translators.registry import read_embedded_html

_LONGEST_MARKUP = 20_000
_LEVELS = 3


def price_text(hit: PathMatch) -> str:
    """As a visitor reads it, with raised cents. If it is struck out, the new price is beside it."""
    if hit.value is not None:
        return hit.value
    element = hit.element
    for each in islice(lineage(hit.element), _LEVELS):
        if each.parent and role_in(each) == "struck":
            element = each.parent
    inside = "".join(escape(e) if isinstance(e, str) else str(e) for e in element.contents)
    return " ".join(read_embedded_html(f"<div>{inside[:_LONGEST_MARKUP]}</div>", "").text.split())


def role_in(element: Tag) -> str:
    attributes = {name: str(value) for name, value in element.attrs.items()}
    return "struck" if element.name in STRUCK else role_of(attributes)
