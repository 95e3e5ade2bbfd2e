"""What makes two matches the same fact, and one the later value of another.

A fact is a sentence and its values, wherever on the site it stands. A fragment such as
"Price: $10" says nothing alone, so its heading and its page's title are part of the fact.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from search.documents import Document
from search.hashing import hash_of
from search.news.noise import steady
from search.news.outline import Outline
from search.patterns import Match
from search.text.folding import fold

# Two Chinese or Japanese characters say about as much as one word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\d_\u3040-\u9fff]+")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_NUMBERING = re.compile(r"^(?:(?:[a-z]|\d+)(?:\.\d+)*\.|\(\d+\))\s+")
_STOPS = (".", "!", "?", "。", "！", "？")
_RIVALS = 200


@dataclass(frozen=True, slots=True)
class Statement:
    match: Match[Any]
    heading: str
    key: int  # equal for the same fact
    series: int  # equal for facts that differ only in values and numbers
    local: int  # the key without the page's title, to know a fact again when that changes
    local_series: int


@dataclass(frozen=True, slots=True)
class Difference:
    added: list[Statement]
    changed: list[tuple[Statement, Statement]]  # old, new
    retitled: list[Statement]  # the same as before, under a new key


def statements_of(document: Document, url: str, matches: Iterable[Match[Any]]) -> list[Statement]:
    """`matches` are those of one topic, in text order."""
    outline = Outline(document)
    found: dict[int, Statement] = {}
    for (block, sentence), group in groupby(matches, lambda match: (match.block, match.sentence)):
        siblings = list(group)
        frame = steady(_without_values(sentence, siblings))
        shape = _NUMBER.sub("#", frame)
        heading = outline.heading_above(block)
        near, far = "", ""
        if _is_fragment(sentence) and not outline.stands_alone(block):
            near, far = _label(heading), _page_label(outline, block, url)
        for match in siblings:
            values = _values(match)
            if frame or values:
                key = hash_of(far, near, frame, values)
                series, local = hash_of(far, near, shape), hash_of(near, frame, values)
                found.setdefault(
                    key, Statement(match, heading, key, series, local, hash_of(near, shape))
                )
    return list(found.values())


def compare(before: Sequence[Statement], after: Sequence[Statement]) -> Difference:
    """What became of one page's statements. Their order on the page means nothing."""
    old_keys, new_keys = {each.key for each in before}, {each.key for each in after}
    vanished = {each.local: each for each in before if each.key not in new_keys}
    appeared = [each for each in after if each.key not in old_keys]
    difference = Difference([], [], [each for each in appeared if each.local in vanished])
    retitled = {each.local for each in difference.retitled}
    rivals = defaultdict(list)
    for old in vanished.values():
        if old.local not in retitled:
            rivals[old.local_series].append(old)
    for new in appeared:
        if new.local in retitled:
            continue
        if earlier := _take_closest(rivals[new.local_series], new):
            difference.changed.append((earlier, new))
        else:
            difference.added.append(new)
    return difference


def is_later_value(old_vars: Mapping[str, str], new: Match[Any]) -> bool:
    """Whether it is about the same thing: "Acme bought X" is no change of "Zeta bought Y"."""
    subject = next((name for name in new.vars if name not in new.parsed), None)
    if subject is None or len(new.vars) == 1:
        return True
    return steady(old_vars.get(subject, "")) == steady(new.vars[subject])


def _take_closest(rivals: list[Statement], new: Statement) -> Statement | None:
    numbers = _NUMBER.findall(new.match.sentence)

    def likeness(old: Statement) -> int:
        pairs = zip(_NUMBER.findall(old.match.sentence), numbers, strict=False)
        return sum(one == other for one, other in pairs)

    fitting = [old for old in rivals[:_RIVALS] if is_later_value(old.match.vars, new.match)]
    closest = max(fitting, key=likeness, default=None)
    if closest:
        rivals.remove(closest)
    return closest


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
