"""A finding's text for where its title stands above it, and so is not to be said again."""

import re
from typing import Any, NamedTuple

from search.models import Finding

Marks = list[list[Any]]

_JOINT = re.compile(r" · |\t")
_AFTER_TITLE = re.compile(r"\s*[·:：|–—-]\s+|\t|[.!?。！？]?$")
_AFTER_SENTENCE = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")


class Untitled(NamedTuple):
    text: str
    marks: Marks
    title_marks: Marks  # those that were in the words left out


def untitled(finding: Finding) -> Untitled:
    """A title that is only part of a sentence stays, since the rest would not read without it."""
    text, marks = finding.text, finding.marks
    found = _title_in(text, finding.title) if finding.title else None
    if found is None:
        return Untitled(text, marks, [])
    at, start, end = found
    rest = [
        *_within(marks, 0, start, to=0),
        *_within(marks, end, len(text), to=start),
    ]
    in_title = _within(marks, at, at + len(finding.title), to=0)
    return Untitled(text[:start] + text[end:], rest, in_title)


def _title_in(text: str, title: str) -> tuple[int, int, int] | None:
    """Where the title starts, and the span that goes with it."""
    size, folded = len(title), title.lower()
    if text[:size].lower() == folded:
        after = _AFTER_TITLE.match(text, size)
        # Not where the full stop is an abbreviation's, and the sentence goes on.
        if not after and not text[size:].lstrip()[:1].islower():
            after = _AFTER_SENTENCE.match(text, size)
        return (0, 0, after.end()) if after else None
    for joint in _JOINT.finditer(text):
        at, end = joint.end(), joint.end() + size
        if text[at:end].lower() == folded and (end == len(text) or _JOINT.match(text, end)):
            return at, joint.start(), end
    return None


def _within(marks: Marks, start: int, end: int, *, to: int) -> Marks:
    """The parts of the marks in a span, for when that span starts at `to`."""
    cut = ((max(first, start), min(last, end), rest) for first, last, *rest in marks)
    return [[to + a - start, to + b - start, *rest] for a, b, rest in cut if a < b]
