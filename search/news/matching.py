"""What topics match in a document: sentences of the main text, items, and labelled fragments.

One fact that is found in several of these ways is one match.
"""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

from search.documents import Document, Item
from search.news.lines import (
    JOINT,
    MARK,
    JoinedLine,
    LinePart,
    fragment_lines,
    item_line,
    whole_line,
)
from search.news.outline import Outline
from search.news.subjects import STOPS
from search.patterns import Match, Matcher
from search.text.currencies import PRICE_WORDS
from search.text.folding import fold

K = TypeVar("K", bound=Hashable)

MOST_MATCHES = 50_000  # of one pattern in one document
_LONGEST_TAG, _CARD, _CARD_BLOCKS = 80, 800, 50
# What a variable may take from a field without the topic naming it, as in `welder $money`.
_KINDS = {"price": "money", "salary": "money", "date": "date", "version": "version"}
_WORD = re.compile(r"\w+")

logger = logging.getLogger(__name__)


class FirstMatches(list[Match[K]]):
    """Those of a pattern that has more than MOST_MATCHES."""


def matches_in(
    matcher: Matcher[K], document: Document, *, surroundings: Container[K] = (), language: str = ""
) -> dict[K, list[Match[K]]]:
    """By pattern, in text order. The patterns in `surroundings` look in menus and footers too."""
    outline, blocks = Outline(document), document.blocks
    lines = [item_line(document, item) for item in document.items if _has_line(item)]
    if matcher.wants_items:
        listed = [item for item in document.items if not item.main]
        lines += [
            whole_line(document, each) for each in listed or document.items if _has_line(each)
        ]
    lines += fragment_lines(outline) if matcher.has_variables else ()
    in_lines = matcher.find_in_lines(
        document, [(each.text, each.blocks) for each in lines], language
    )
    joined = (_from_line(document, lines[match.block], match) for match in in_lines)

    def is_open(match: Match[K]) -> bool:
        return bool(match.item) or not blocks[match.block].chrome or match.key in surroundings

    written = _by_pattern(filter(is_open, matcher.find_in(document, language)), matcher.size)
    composed = _by_pattern(filter(is_open, filter(None, joined)), matcher.size)
    merged = {
        key: _merged(outline, written.get(key, []), composed.get(key, []))
        for key in written | composed
    }
    for key, matches in (*written.items(), *composed.items()):
        if isinstance(matches, FirstMatches):
            merged[key] = FirstMatches(merged[key])
    return {key: matches for key, matches in merged.items() if matches}


def _by_pattern(matches: Iterable[Match[K]], patterns: int) -> dict[K, list[Match[K]]]:
    found: dict[K, list[Match[K]]] = {}
    full: set[K] = set()
    for match in matches:
        if len(kept := found.setdefault(match.key, [])) < MOST_MATCHES:
            kept.append(match)
        elif match.key not in full:
            logger.warning("Only a topic's first %d matches on a page are kept.", MOST_MATCHES)
            full.add(match.key)
            found[match.key] = FirstMatches(kept)
            if len(full) == patterns:
                break
    return found


def _has_line(item: Item) -> bool:
    return not (item.main and item.kind == "article")


def _from_line(document: Document, line: JoinedLine, match: Match[K]) -> Match[K] | None:
    """The match with only the parts that it touches. None if it says nothing that it should."""
    shown: list[LinePart] = []
    marks, named, held = [], set(), []
    start = length = 0
    if is_whole := line.parts[0] == MARK:
        if match.marks[0][0]:
            return None  # a pattern without `@item`
        start = len(MARK.text + JOINT)
    for part in line.parts[is_whole:]:
        end = start + len(part.text)
        if inside := [mark for mark in match.marks if mark[0] < end and mark[1] > start]:
            if any(left < start or right > end for left, right, _ in inside):
                return None  # a variable without a domain has run over several parts
            marks += [
                (left - start + length, right - start + length, n) for left, right, n in inside
            ]
            named |= {part.field for _, _, name in inside if not name}
            held += [(part.field, name) for _, _, name in inside if name]
            shown.append(part)
            length += len(part.text) + len(JOINT)
        start = end + len(JOINT)
    if is_whole and not shown:
        shown = [line.parts[1]]
    if not _is_sound(document, line, match, shown, named, held):
        return None
    spelt = [*match.vars.values(), *([line.item.name] if line.item else [])]
    places = (at for text in spelt for at in line.blocks if text in document.blocks[at].text)
    return replace(
        match,
        block=next(places, line.blocks.start),
        sentence=" · ".join(part.text for part in shown),
        marks=tuple(marks),
        item=line.item,
        joined=True,
    )


def _is_sound(
    document: Document,
    line: JoinedLine,
    match: Match[Any],
    shown: list[LinePart],
    named: set[str],
    held: list[tuple[str, str]],
) -> bool:
    kinds = {name: parsed["kind"] for name, parsed in match.parsed.items()}
    if line.item is None:
        main = document.main_item
        # Under a product's name stand many amounts that are not its price.
        if main and main.price and shown[0].field == "heading" and "money" in kinds.values():
            return False
        return len(shown) == 2 and any(name in kinds for field, name in held if not field)
    for field, name in held:
        if field not in ("", "name") and field not in named:
            is_byline = field == "date" and line.item.kind == "article"
            if is_byline or kinds.get(name) != _KINDS.get(field, ""):
                return False
    if not kinds and (named == {"date"} or shown[0].field == "heading"):
        return False
    if line.parts[0] == MARK:
        return True
    # What lies within one part of the page's text is that sentence's match.
    return len(shown) > 1 or shown[0].field not in ("", "name") or not line.blocks


def _merged(outline: Outline, written: list[Match[K]], composed: list[Match[K]]) -> list[Match[K]]:
    """The page's own sentence is preferred, and takes the item of a line that says the same."""
    of_items: dict[Item, dict[object, Match[K]]] = defaultdict(dict)
    for match in composed:
        if match.item:
            of_items[match.item].setdefault(_values(match), match)
    plain: list[Match[K]] = []
    matched = {match.block for match in written}
    fragments = [match for match in composed if not match.item and match.block not in matched]
    seen: Counter[object] = Counter()
    for match in (*written, *fragments):
        item = outline.item_of(match.block)
        if match.joined:
            seen[match.block, _values(match)] += 1
        if seen[match.block, _values(match)] > 1 or (item and _is_another_amount(item, match)):
            continue
        if item and not match.vars and _is_refuted(item, match):
            continue
        if item and item.guid:
            of_items.pop(item, None)
        if item and _is_about(outline, item, match, of_items.get(item, {})):
            key = note_of(item, match) or _values(match)
            same = of_items[item].get(key)
            if same is None or (same.joined and not match.joined and _is_telling(match, same)):
                of_items[item][key] = replace(match, item=item)
        else:
            plain.append(match)
            if item and match.vars and not outline.identity_of(item):
                of_items[item].pop(_values(match), None)
    about = (match for each in of_items.values() for match in each.values())
    wanted = [match for match in about if match.item and not _is_another_amount(match.item, match)]
    return sorted([*plain, *wanted], key=lambda match: match.block)


def note_of(item: Item, match: Match[Any]) -> str:
    """Each line of a release's notes is a fact of its own. This is its wording, or else empty."""
    is_note = item.kind == "release" and not (match.joined or match.vars)
    return fold(match.sentence) if is_note and item.name not in match.sentence else ""


def _values(match: Match[Any]) -> object:
    return tuple(
        (name, parsed["value"], parsed.get("to"))
        if (parsed := match.parsed.get(name))
        else fold(text)
        for name, text in sorted(match.vars.items())
    )


def _is_telling(match: Match[Any], line: Match[Any]) -> bool:
    """Whether a sentence shows a fact as well as the item's line does."""
    return len(match.sentence) <= len(line.sentence) + 12 or not match.vars


def _is_about(outline: Outline, item: Item, match: Match[Any], lines: Container[object]) -> bool:
    """Whether a sentence states a fact of the item, and so has the item's identity."""
    if item.guid or not outline.identity_of(item):
        return False
    if not item.main:
        if _is_post(item) and match.sentence.endswith(STOPS):
            return False
        # A long item, such as a post, has many facts of its own.
        blocks = outline.document.blocks[item.start : item.end]
        is_card = len(blocks) <= _CARD_BLOCKS and sum(len(each.text) for each in blocks) <= _CARD
        return is_card or len(match.sentence) <= _LONGEST_TAG or match.sentence in item.name
    if not match.vars:
        return _values(match) in lines and len(match.sentence) <= _LONGEST_TAG
    return _values(match) in lines or ([item.price] == [*_amounts(match)] and len(match.vars) == 1)


def _is_post(item: Item) -> bool:
    """In a thread, the name and the link are the author's, and do not identify what is said."""
    return item.kind == "item" and bool(item.date) and item.name.count(" ") < 2


def _amounts(match: Match[Any]) -> Iterator[float]:
    return (parsed["value"] for parsed in match.parsed.values() if parsed["kind"] == "money")


def _words(match: Match[Any]) -> list[str]:
    """Those that the topic itself spells out."""
    terms = (fold(match.sentence[start:end]) for start, end, name in match.marks if not name)
    return [word for term in terms for word in _WORD.findall(term)]


def _is_refuted(item: Item, match: Match[Any]) -> bool:
    """If `in stock` matched "Not in stock", the product's return would be no change."""
    return item.availability == "out_of_stock" and _words(match) == ["in", "stock"]


def _is_another_amount(item: Item, match: Match[Any]) -> bool:
    """An old price, a discount or a fee, unless the topic names it: `shipping $money`."""
    amounts = [*_amounts(match)]
    if item.kind != "product" or item.price is None or not amounts or item.price in amounts:
        return False
    if not (words := set(_words(match))):
        return not item.has_tiers or item.old_price in amounts
    is_prose = match.sentence.endswith(".") and len(match.sentence) > 40 and not match.joined
    return words <= PRICE_WORDS and not is_prose
