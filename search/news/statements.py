"""What makes two matches the same fact, and one the later value of another.

A fact is a sentence and its values, wherever on the site it stands. A fragment such as
"Price: $10" says nothing alone, so its heading and its page's title are part of the fact.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from search.documents import Document
from search.hashing import hash_of
from search.news.noise import steady
from search.news.outline import Outline
from search.patterns import Match
from search.text.folding import fold
from search.text.values import find_values

# Two Chinese or Japanese characters say about as much as one word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\d_\u3040-\u9fff]+")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_NUMBERING = re.compile(r"^(?:(?:[a-z]|\d+)(?:\.\d+)*\.|\(\d+\))\s+")
_STOPS = (".", "!", "?", "。", "！", "？")


@dataclass(frozen=True, slots=True)
class Statement:
    match: Match[Any]
    heading: str
    key: int  # equal for the same fact
    series: int  # equal for facts about one thing that differ only in values and numbers
    local: int  # the key without the page's title, to know a fact again when that changes
    local_series: int


@dataclass(frozen=True, slots=True)
class Difference:
    added: list[Statement]
    changed: list[tuple[Statement, Statement]]  # old, new
    retitled: list[Statement]  # the same as before, under a new key
    # Series with several rows on the page. One row giving way to another may be only a list
    # moving on, with the old row turning up on its next page.
    lists: set[int]


def statements_of(document: Document, url: str, matches: Iterable[Match[Any]]) -> list[Statement]:
    """`matches` are those of one topic, in text order."""
    outline = Outline(document)
    found: dict[int, Statement] = {}
    for (block, sentence), group in groupby(matches, lambda match: (match.block, match.sentence)):
        siblings = list(group)
        frame = steady(_without_values(sentence, siblings))
        shape = _NUMBER.sub("#", frame), _naming_numbers(siblings[0])
        heading = outline.heading_above(block)
        near, far = "", ""
        if _is_fragment(sentence) and not outline.stands_alone(block):
            near, far = _label(heading), _page_label(outline, block, url)
        for nth, match in enumerate(siblings):
            values = _values(match)
            if frame or values:
                key, local = hash_of(far, near, frame, values), hash_of(near, frame, values)
                thing = hash_of(near, shape, _subject(match), nth)
                statement = Statement(match, heading, key, hash_of(far, thing), local, thing)
                found.setdefault(key, statement)
    return list(found.values())


def compare(before: Sequence[Statement], after: Sequence[Statement]) -> Difference:
    """What became of one page's statements. Their order matters only among rows of one series."""
    old_keys, new_keys = {each.key for each in before}, {each.key for each in after}
    vanished = {each.local for each in before if each.key not in new_keys}
    retitled = [each for each in after if each.key not in old_keys and each.local in vanished]
    vanished.difference_update(each.local for each in retitled)
    old_keys.update(each.key for each in retitled)
    old_rows, new_rows = _by_series(before), _by_series(after)
    lists = {each for rows in (old_rows, new_rows) for each, nth in rows if nth}
    difference = Difference([], [], retitled, lists)
    for place, new in new_rows.items():
        if new.key in old_keys:
            continue
        old = old_rows.get(place)
        if old and old.local in vanished:
            difference.changed.append((old, new))
        else:
            difference.added.append(new)
    return difference


def _by_series(statements: Iterable[Statement]) -> dict[tuple[int, int], Statement]:
    counts: Counter[int] = Counter()
    rows = {}
    for each in statements:
        rows[each.local_series, counts[each.local_series]] = each
        counts[each.local_series] += 1
    return rows


def _subject(match: Match[Any]) -> str:
    """The first text among several values: "Acme bought X" is no change of "Zeta bought Y"."""
    name = next((name for name in match.vars if name not in match.parsed), None)
    return steady(match.vars[name]) if name and len(match.vars) > 1 else ""


def _naming_numbers(match: Match[Any]) -> list[str]:
    """Plain numbers before the value say what it is the value of: "Model 2 costs $12"."""
    sentence = match.sentence
    starts = [start for start, _, name in match.marks if name in match.parsed]
    if not starts:
        starts = [found.start() for found in _NUMBER.finditer(sentence)][-1:]
    lead = steady(sentence[: starts[0]]) if starts else ""
    if not _NUMBER.search(lead):
        return []
    for value in find_values(lead):
        if value.kind != "number":
            lead = lead[: value.start] + " " * (value.end - value.start) + lead[value.end :]
    return _NUMBER.findall(lead)


def _without_values(sentence: str, matches: Sequence[Match[Any]]) -> str:
    """So that a sentence's other values stay old facts when one of them changes."""
    spans = sorted((start, end) for match in matches for start, end, name in match.marks if name)
    parts, at = [], 0
    for start, end in spans:
        if start >= at:
            # A digit, so that a clock or counter around a value is still seen as one.
            parts += [sentence[at:start], "0"]
        at = max(at, end)
    return "".join(parts) + sentence[at:]


def _values(match: Match[Any]) -> list[tuple[str, str]]:
    """A typed value counts even if it looks like a clock or a counter: the user asked for it."""
    return [
        (name, fold(value) if name in match.parsed else steady(value))
        for name, value in sorted(match.vars.items())
    ]


def _is_fragment(sentence: str) -> bool:
    if len(sentence) > 200:
        return False
    words = len(_WORD.findall(sentence))
    numeric, complete = bool(_NUMBER.search(sentence)), sentence.endswith(_STOPS)
    if words <= 3:
        return numeric or not complete
    return words <= 6 and numeric and (not complete or ":" in sentence or "：" in sentence)


def _label(heading: str) -> str:
    """Sections are renumbered when one is added before them."""
    return _NUMBERING.sub("", steady(heading))


def _page_label(outline: Outline, block: int, url: str) -> str:
    if entry := outline.entry_of(block):
        return entry.id or entry.url
    title = _label(outline.document.title)
    if outline.heading_above(block):
        return f"{title}|{_label(outline.first_heading)}"
    if not title:
        return url
    return f"{title}|{steady(outline.document.blocks[block - 1].text) if block else ''}"
