"""Start tags in files that are only nearly XML or HTML, as exports of feeds and bookmarks are.

An XML parser stops at a bare "&", and an HTML parser reads "&copy=1" in an address as "©=1" or
builds a tree as deep as the file is long. Neither reader needs a tree, and no entity is expanded
that a file declares.
"""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

_PLAIN = r"""(?:"[^"]*+"|'[^']*+'|[^\s<>]*+)"""
_AFTER_PROSE_NAME = r"(?:(?<=text)|(?<=title)|(?<=description))"
# Quotation marks in a title are often not escaped. It then ends at the one that another attribute
# or the end of the tag follows, and never runs on into an address.
_ENDS = r"\s+[\w:.-]+\s*=|(?:type|title|text|\w*url)=|\s*/?(?:>\s*(?:<|\Z)|\Z)"
_PIECE = r"""(?:[^"<\n=]|(?<!url)=|<(?!(?:outline|a)\s))*+"""
_PROSE = rf'"{_PIECE}(?:"(?!{_ENDS}){_PIECE}){{1,20}}+"(?={_ENDS})'
_ATTRIBUTES = re.compile(
    rf"""([^\s=<>"'/]++)(?:{_AFTER_PROSE_NAME}=({_PROSE})|\s*+=\s*+({_PLAIN}))?""", re.IGNORECASE
)
_REFERENCE = re.compile(r"&(?:#\d{1,8}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]\w{1,30});")


class Tag(NamedTuple):
    attributes: dict[str, str]  # names in lower case
    text: str  # up to the next tag
    line: int
    cut: bool  # the file ends inside it
    is_empty: bool  # it closes itself
    closed: int  # the end tags of its name since the one before it


def tags_named(name: str, source: str) -> Iterator[Tag]:
    # A value whose quotation mark is never closed ends before the next such tag.
    value = rf"""=\s*+(?:"(?:[^"<]++|<(?!{name}\s))*+"|'(?:[^'<]++|<(?!{name}\s))*+')"""
    value = rf"{_AFTER_PROSE_NAME}={_PROSE}|{value}"
    tags = re.compile(
        rf"<!--.*?(?:-->|\Z)|</{name}\s*+>|<{name}(?=[\s/>])((?:[^<>=]++|{value}|=)*+)>?([^<]*+)",
        re.IGNORECASE | re.DOTALL,
    )
    line, at, closed = 1, 0, 0
    for tag in tags.finditer(source):
        if tag[1] is None:
            closed += tag[0].startswith("</")
            continue
        line, at = line + source.count("\n", at, tag.start()), tag.start()
        attributes = {
            pair[1].lower(): _unescaped(_unquoted(pair[2] or pair[3]))
            for pair in _ATTRIBUTES.finditer(tag[1])
            if pair.lastindex != 1
        }
        cut, is_empty = tag.end(1) == len(source), tag[1].rstrip().endswith("/")
        yield Tag(attributes, _unescaped(tag[2]), line, cut, is_empty, closed)
        closed = 0


def _unquoted(value: str) -> str:
    return value[1:-1] if value.startswith(('"', "'")) else value


def _unescaped(text: str) -> str:
    return _REFERENCE.sub(lambda found: html.unescape(found[0]), text).strip()
