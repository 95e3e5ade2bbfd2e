"""Markup on which the HTML standard's tree building takes quadratic time or memory."""

import re

from crawling.translators import limits
from crawling.translators.errors import UnreadableError

_HARMLESS_TAGS = 2_000
_MANY_TAGS = 25_000
_MANY_COPIES = 2_000_000
_FORMATTING = re.compile(
    rb"""<(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/]
         (?:[^>"']++|"[^"]*+"?|'[^']*+'?)*+""",
    re.IGNORECASE | re.VERBOSE,
)
_NESTING = re.compile(
    r"<(/?)(?:div|section|article|blockquote|center|ul|ol|dl|table|span|nav|aside)[\s>]", re.I
)


def is_risky(body: bytes) -> bool:
    """Could it take more than a few seconds, or a few hundred megabytes?

    Each tag may search all open elements, and may copy each distinct open formatting element.
    """
    tags = body.count(b"<")
    if tags <= _HARMLESS_TAGS:
        return False
    if tags > _MANY_TAGS:
        return True
    formats = set(_FORMATTING.findall(body.replace(b"\0", b"")))  # UTF-16 too
    return tags * len(formats) > _MANY_COPIES


def refuse_excess(markup: str) -> None:
    """Name the plain cases at once; the child process's caps stop the others."""
    if len(markup) < 5 * limits.NESTING:
        return
    tags = markup.count("<")
    if tags > limits.TAGS:
        raise UnreadableError(f"it has more than {limits.TAGS:,} tags")
    if tags > limits.NESTING:
        depth = 0
        for closing in _NESTING.findall(markup):
            depth = max(depth - 1, 0) if closing else depth + 1
            if depth > limits.NESTING:
                raise UnreadableError(f"its elements are nested more than {limits.NESTING:,} deep")
