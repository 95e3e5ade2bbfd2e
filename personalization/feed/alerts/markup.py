"""An alert as one chat message: cut to the service's length, with text from the web kept inert."""

import re
from collections.abc import Callable, Sequence
from urllib.parse import quote

from personalization.feed.alerts.wording import Told, one_line

Escape = Callable[[str], str]

_ZERO_WIDTH_SPACE = "\u200b"
# Mentions (@everyone, <@1>, <!channel>, <#1>) and links with a label of their own.
_LIVE = re.compile(r"@(?=\S)|<(?=[!#/a-z])|\](?=\()", re.IGNORECASE)
_MARKDOWN = re.compile(r"[\\*_~`|\[\]<>#]")
_CROWD = re.compile(r"@(?=everyone|here|channel|room|all)", re.IGNORECASE)


def verbatim(text: str) -> str:
    return text


def defused(text: str) -> str:
    return _LIVE.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", text)


def without_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", defused(text))


def body_of(
    note: str, items: Sequence[Told], unlisted: int, more: str, escape: Escape, room: int
) -> str:
    """As many findings as fit in `room` characters, then a count of the rest and their link."""
    parts = [escape(one_line(note, max(room - len(more) - 2, 40)))] if note else []
    room -= sum(len(part) + 2 for part in parts)
    listed = 0
    for told in items:
        left = len(items) - listed - 1 + unlisted
        ending = len(_rest(left, more)) + 2 if left else 0
        part = _paragraph(told, escape)
        if len(part) + ending > room:
            if listed:
                break
            part = _shortened(told, escape, room - ending)
        parts.append(part)
        room -= len(part) + 2
        listed += 1
    if left := len(items) - listed + unlisted:
        parts.append(_rest(left, more))
    return "\n\n".join(parts if items else [*parts, more])


def _paragraph(told: Told, escape: Escape) -> str:
    lines = [*map(escape, (told.sentence, *told.details, told.title)), _link(told.url)]
    return "\n".join(filter(None, lines))


def _shortened(told: Told, escape: Escape, room: int) -> str:
    """The link is kept whole. The title goes first, then the end of the sentence."""
    tail = [*map(escape, told.details), _link(told.url)]
    left = room - sum(len(line) + 1 for line in tail)
    if left < 40:
        tail, left = tail[-1:], room - len(tail[-1]) - 1
    growth = len(escape(told.sentence)) - len(told.sentence)
    return "\n".join([escape(one_line(told.sentence, max(left - growth, 40))), *tail]).strip()


def _rest(count: int, more: str) -> str:
    return f"And {count:,} more: {more}"


def _link(url: str) -> str:
    return _CROWD.sub("%40", quote(url, safe="%/:?#@!$&'+,;=~"))
