"""Start tags in files that are only nearly XML or HTML, as exports of feeds and bookmarks are.

An XML parser stops at a bare "&", and an HTML parser reads "&copy=1" in an address as "©=1" or
builds a tree as deep as the file is long. Neither reader needs a tree, and no entity is expanded
that a file declares.
"""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

_ATTRIBUTE = r"""([^\s=<>"'/]++)\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s<>]*+)"""
_ATTRIBUTES = re.compile(rf"""{_ATTRIBUTE}|[^\s=<>"'/]++""")
_REFERENCE = re.compile(r"&(?:#\d{1,8}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]\w{1,30});")


class Tag(NamedTuple):
    attributes: dict[str, str]  # names in lower case
    text: str  # up to the next tag
    line: int
    cut: bool  # the file ends inside it


def tags_named(name: str, source: str) -> Iterator[Tag]:
    # A quotation mark in a title is often not escaped, so a value ends before the next such tag.
    value = rf"""=\s*+(?:"(?:[^"<]++|<(?!{name}\s))*+"|'(?:[^'<]++|<(?!{name}\s))*+')"""
    tags = re.compile(
        rf"<!--.*?(?:-->|\Z)|<{name}(?=[\s/>])((?:[^<>=]++|{value}|=)*+)>?([^<]*+)",
        re.IGNORECASE | re.DOTALL,
    )
    line, at = 1, 0
    for tag in tags.finditer(source):
        if tag[1] is None:
            continue
        line, at = line + source.count("\n", at, tag.start()), tag.start()
        pairs = _ATTRIBUTES.findall(tag[1])
        attributes = {key.lower(): _unescaped(_unquoted(text)) for key, text in pairs if key}
        yield Tag(attributes, _unescaped(tag[2]), line, tag.end(1) == len(source))


def _unquoted(value: str) -> str:
    return value[1:-1] if value.startswith(('"', "'")) else value


def _unescaped(text: str) -> str:
    return _REFERENCE.sub(lambda found: html.unescape(found[0]), text).strip()
