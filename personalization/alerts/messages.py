"""The text of alerts: single lines, and escaped, length-limited chat bodies."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from django.utils.text import Truncator

from aigents_lib.controls import UNPRINTABLE

LONGEST_SENTENCE = 600
LONGEST_SUBJECT = 150
Escape = Callable[[str], str]
_ZERO_WIDTH_SPACE = "\u200b"
# Mentions (@everyone, <@1>, <!channel>, <#1>) and links with a label of their own.
_LIVE = re.compile(r"@(?=\S)|<(?=[!#/a-z])|\](?=\()", re.IGNORECASE)
_MARKDOWN = re.compile(r"[\\*_~`|\[\]<>#]")
_CROWD = re.compile(r"@(?=everyone|here|channel|room|all)", re.IGNORECASE)


@dataclass(frozen=True)
class FindingText:
    headline: str
    details: list[str]
    title: str
    url: str  # empty for a file in a folder
    and_more: str = ""


def one_line(text: str, limit: int = LONGEST_SENTENCE) -> str:
    return Truncator(" ".join(UNPRINTABLE.sub(" ", text).split())).chars(limit)


def as_subject(text: str) -> str:
    # A mail program would decode "=?utf-8?...?=" into arbitrary text.
    return one_line(text, LONGEST_SUBJECT).replace("=?", "= ?")


def verbatim(text: str) -> str:
    return text


def defused(text: str) -> str:
    return _LIVE.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", text)


def without_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", defused(text))


def body_of(
    note: str, items: Sequence[FindingText], unlisted: int, more: str, escape: Escape, room: int
) -> str:
    """As many findings as fit in `room` characters, then a count of the rest and their link."""
    parts = [escape(one_line(note, max(room - len(more) - 2, 40)))] if note else []
    room -= sum(len(part) + 2 for part in parts)
    listed = 0
    for item in items:
        left = len(items) - listed - 1 + unlisted
        ending = len(_rest(left, more)) + 2 if left else 0
        part = _paragraph(item, escape)
        if len(part) + ending > room:
            if listed:
                break
            part = _shortened(item, escape, room - ending)
        parts.append(part)
        room -= len(part) + 2
        listed += 1
    if left := len(items) - listed + unlisted:
        parts.append(_rest(left, more))
    return "\n\n".join(parts if items else [*parts, more])


def _paragraph(item: FindingText, escape: Escape) -> str:
    lines = map(escape, (item.headline, *item.details, item.and_more, item.title))
    return "\n".join(filter(None, [*lines, safe_link(item.url)]))


def _shortened(item: FindingText, escape: Escape, room: int) -> str:
    """Drop the title, then cut the text. The link is always kept whole."""
    tail = "\n".join(filter(None, [item.and_more, safe_link(item.url)]))
    text = " · ".join(filter(None, [item.headline, *item.details]))
    left = room - len(tail) - 1 - (len(escape(text)) - len(text))
    return "\n".join([escape(one_line(text, max(left, 40))), tail]).strip()


def _rest(count: int, more: str) -> str:
    return f"And {count:,} more: {more}"


def safe_link(url: str) -> str:
    return _CROWD.sub("%40", quote(url, safe="%/:?#@!$&'+,;=~"))
