"""A channel's own templates: text or JSON with `{{placeholders}}`, which are filled in one pass."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from aigents_lib.errors import BadInputError

LONGEST_TEMPLATE = 4000
PLACEHOLDERS = {
    "headline": "What happened",
    "details": "What the headline leaves out, in lines",
    "event": "value, in_stock, sold_out, new, gone, change, match or note",
    "title": "The item's name, or the page's title",
    "text": "The finding's text",
    "url": "Its address",
    "image": "Its picture's address",
    "old": "The earlier value, as the page spelled it",
    "new": "The present value",
    "amount": "The present amount, as a number",
    "currency": "Its currency",
    "percent": "The change in percent, below zero for a fall",
    "more": "How many more matches its article has",
    "topic": "The topic's name",
    "site": "The site's name",
    "found_at": "When it was found",
    "link": "The newsfeed's address",
}

_PLACEHOLDER = re.compile(r"\{\{\s*([^{}\s]*)\s*\}\}")
_JSON_START = re.compile(r"\s*\{(?![{%])")
_STRING_OR_PLACEHOLDER = re.compile(rf'"(?:[^"\\]|\\.)*"|{_PLACEHOLDER.pattern}')


class Link(str):
    """An address that is safe as it is, and that escaping for a chat would break."""

    __slots__ = ()


def is_json(template: str) -> bool:
    return bool(_JSON_START.match(template))


def check(template: str) -> None:
    if len(template) > LONGEST_TEMPLATE:
        raise BadInputError(f"A template has at most {LONGEST_TEMPLATE:,} characters.")
    for name in _PLACEHOLDER.findall(template):
        if name not in PLACEHOLDERS:
            known = ", ".join(PLACEHOLDERS)
            raise BadInputError(
                f"There is no placeholder {{{{{name[:40]}}}}}. Use one of: {known}."
            )
    if re.search(r"\{[{%]", _PLACEHOLDER.sub("", template)):
        raise BadInputError("A placeholder is one name in double braces, such as {{headline}}.")
    if is_json(template):
        # Of equal length, so that an error's column is the template's.
        bare = _STRING_OR_PLACEHOLDER.sub(
            lambda found: "null".ljust(len(found[0])) if found[1] else found[0], template
        )
        try:
            json.dumps(json.loads(bare), allow_nan=False)
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            raise BadInputError(f"This is not valid JSON, at {where}: {error.msg}.") from None
        except ValueError:
            raise BadInputError("This is not valid JSON, whose numbers are finite.") from None
        except RecursionError:
            raise BadInputError("This JSON is nested too deeply.") from None


def fill(template: str, values: Mapping[str, Any], escape: Callable[[str], str] = str) -> str:
    def text(found: re.Match[str]) -> str:
        value = values.get(found[1])
        return "" if value is None else value if isinstance(value, Link) else escape(str(value))

    return _PLACEHOLDER.sub(text, template)


def fill_json(template: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """Within quotes a placeholder is text. Outside them it is a string, a number or null."""

    def part(found: re.Match[str]) -> str:
        if found[1]:
            return json.dumps(values.get(found[1]))
        return json.dumps(fill(json.loads(found[0]), values))

    filled: dict[str, Any] = json.loads(_STRING_OR_PLACEHOLDER.sub(part, template))
    return filled
