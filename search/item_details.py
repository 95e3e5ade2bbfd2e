"""An item's fields for a person to read: "$24.99 · was $29.99 · in stock"."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from search.documents import Item
from search.text.values import find_values

NO_LONGER = "No longer says"
_PASSING = ("price", "old_price", "availability")
_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£", "INR": "₹"}
_STOCK = {"in_stock": "in stock", "out_of_stock": "out of stock"}
_ORDER = ("organisation", "place", "date", "salary", "version")


class Detail(NamedTuple):
    name: str  # of its field
    text: str

    def __str__(self) -> str:
        return f"was {self.text}" if self.name == "old_price" else self.text


def item_record(item: Item) -> dict[str, Any]:
    """As `aigents read` prints it."""
    about = {"kind": item.kind, "main": item.main, "name": item.name}
    return about | {"url": item.url or None, "image": item.image or None} | item.fields


def details_of(fields: Mapping[str, Any], said: str = "") -> list[Detail]:
    """The fields that `said`, the text shown beside them, does not already state."""
    currency = fields.get("currency", "")
    amounts = _amounts_in(said) if "price" in fields or "old_price" in fields else set()
    details = [
        Detail(name, spelled_price(fields[name], currency))
        for name in ("price", "old_price")
        if name in fields and fields[name] not in amounts
    ]
    texts = {"availability": _STOCK.get(fields.get("availability", ""), "")}
    texts |= {name: fields.get(name, "") for name in _ORDER}
    folded = said.casefold()
    # A date without a year is "--03-14".
    shown = ((name, text.removeprefix("--")) for name, text in texts.items())
    return details + [Detail(name, text) for name, text in shown if text.casefold() not in folded]


def details_line(fields: Mapping[str, Any]) -> str:
    return " · ".join(map(str, details_of(fields)))


def headline(title: str, text: str, item: Mapping[str, Any] | bool) -> str:
    """A finding's text, with its item's name if it has one."""
    return f"{title}: {text}" if item and title.casefold() not in text.casefold() else text


def gone_label(title: str, text: str, item: Mapping[str, Any]) -> str:
    """An item is gone if its name is. Of any other text we know only that it is not there."""
    return "Gone" if item and text.casefold() == title.casefold() else NO_LONGER


def gone_headline(title: str, text: str, item: Mapping[str, Any]) -> str:
    """The label comes first, where no cut subject or title can lose it."""
    label = gone_label(title, text, item)
    if label != NO_LONGER:
        return f"{label}: {title}"
    about = f" ({title})" if headline(title, text, item) != text else ""
    return f"{label} “{text}”{about}"


def lasting_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Those that still describe an item whose match is gone."""
    return {name: value for name, value in fields.items() if name not in _PASSING}


def spelled_price(amount: float, currency: str) -> str:
    if amount == round(amount, 2):
        digits = f"{amount:,.2f}".removesuffix(".00")
    else:
        digits = f"{amount:,.8f}".rstrip("0")
    if sign := _SIGNS.get(currency, "" if currency.isalpha() else currency):
        return sign + digits
    return f"{digits} {currency}".strip()


def _amounts_in(text: str) -> set[object]:
    if not text:
        return set()
    return {value.parsed.get("value") for value in find_values(text[:2000], "")}
