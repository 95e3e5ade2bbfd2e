"""What happened, in one line: "Gooseneck kettle: $39 → $31 (−21%)"."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from django.utils.text import Truncator

from crawling.translators.fields import availability_of
from personalization.alerts.amounts import Move, moves_of
from search.item_details import NO_LONGER, details_of
from search.models import Finding
from search.news.subjects import STOPS
from search.untitled import untitled

Event = Literal["value", "in_stock", "sold_out", "new", "gone", "change", "match"]

_LONGEST_NAME, _LONGEST_QUOTE, _LONGEST_LEAD, _LONGEST_FRAGMENT = 70, 100, 70, 45
_LONGEST_WHOLE = 200  # an item's text beyond this is only quoted from
_MOST_STOCK_LINES = 6
_STOCK = {"in_stock": "back in stock", "sold_out": "sold out"}
_PARTS = re.compile(r" · |[\t\n]")
# The parts of an item's line that state a field.
_FIELD = re.compile(
    r"(?:price|salary|date|version) \S*\d.{0,30}|(?:in|out of) stock", re.IGNORECASE
)
_ONLY_A_PRICE = re.compile(r"\W*(?:price)?\W*", re.IGNORECASE)


class Headline(NamedTuple):
    event: Event
    text: str
    is_whole: bool = False  # it says all that the finding's text does
    moves: Sequence[Move] = ()


def headline_of(finding: Finding) -> Headline:
    moves, stock = moves_of(finding), _stock_event(finding)
    if moves or stock:
        return _of_values(finding, moves, stock)
    if finding.gone:
        return _of_gone(finding)
    if finding.change:
        return _of_change(finding)
    if _is_new_item(finding):
        return _of_new_item(finding)
    text = untitled(finding).text
    if not finding.topic_id and finding.added and finding.title:
        if finding.whole_lines[0].casefold() == finding.title.casefold():
            return Headline("new", f"New page: {finding.title}")
        return Headline("change", f"{_name(finding)}: added “{_quote(text)}”", _fits(text))
    if finding.item and finding.title and len(text) > _LONGEST_WHOLE:
        return Headline("match", f"{_name(finding)}: “{_quote(_from_match(finding))}”")
    return Headline("match", _named(finding, finding.text), is_whole=True)


def _from_match(finding: Finding) -> str:
    """Its text from a few words before the first match."""
    text, marks, _ = untitled(finding)
    start = min((mark[0] for mark in marks), default=0)
    if start <= _LONGEST_FRAGMENT:
        return text
    lead = text[start - _LONGEST_FRAGMENT : start]
    return f"… {lead.partition(' ')[2] or lead}{text[start:]}"


def _of_values(finding: Finding, moves: Sequence[Move], stock: Event | None) -> Headline:
    move = moves[0] if moves else None
    if stock or (move and finding.item and move.new == finding.item.get("price", "")):
        told = [_STOCK[stock]] if stock else []
        if stock == "in_stock" and not moves:
            told += [each.text for each in details_of(finding.item) if each.name == "price"]
        text = f"{_name(finding)}: {', '.join([*told, *map(str, moves)])}"
        is_whole = all(_is_a_field(part, moves) for part in _own_parts(finding))
        return Headline(stock or "value", text, is_whole and len(finding.whole_lines) < 3, moves)
    assert move
    starts = [start for start, _, name in finding.marks if name and name == move.name]
    text = finding.text
    start = text.find(move.now, min(starts, default=0))
    others = "".join(f", {each.name}: {each}" for each in moves[1:])
    lead, tail = text[: max(start, 0)], text[start + len(move.now) :]
    if start < 0 or _ONLY_A_PRICE.fullmatch(lead + tail):
        name = _name(finding) or move.name
        return Headline("value", f"{name}: {move}{others}".removeprefix(": "), start >= 0, moves)
    if is_cut := len(lead) > _LONGEST_LEAD:
        lead = "… " + (lead[-_LONGEST_LEAD:].partition(" ")[2] or lead[-_LONGEST_LEAD:])
    for each in moves[1:]:
        if tail.count(each.now) == 1:
            tail = tail.replace(each.now, str(each))
        elif lead.count(each.now) == 1:
            lead = lead.replace(each.now, str(each))
    return Headline("value", _named(finding, f"{lead}{move}{tail}"), not is_cut, moves)


def _stock_event(finding: Finding) -> Event | None:
    """The item's field says what holds now, and the text that went what held before."""
    if not finding.item or (finding.gone and finding.topic_id) or _is_new_item(finding):
        return None
    came, went = finding.added, finding.removed
    if finding.topic_id:
        came, went = finding.text, finding.previous_text
    says, said = (
        {
            availability_of(part)
            for part in _PARTS.split(text)[:_MOST_STOCK_LINES]
            if _is_short(part)
        }
        for text in (came, went)
    )
    if finding.item.get("availability") != "out_of_stock":
        return "in_stock" if "out_of_stock" in said - says else None
    has_changed = "in_stock" in said or "out_of_stock" in says
    return "sold_out" if has_changed and "out_of_stock" not in said else None


def _of_gone(finding: Finding) -> Headline:
    name, text = _name(finding), finding.text
    if finding.gone_label != NO_LONGER:
        return Headline("gone", finding.headline, is_whole=True)
    if finding.item and text.casefold() == "in stock":
        # It may be sold out, or off the list.
        return Headline("gone", f"{name}: no longer in stock", is_whole=True)
    if name and not finding.topic_id:
        return Headline("change", f"{name}: removed “{_quote(text)}”", _fits(text))
    about = f" ({name})" if name and name.casefold() not in text.casefold() else ""
    return Headline("gone", f"{NO_LONGER} “{_quote(text)}”{about}", _fits(text))


def _of_change(finding: Finding) -> Headline:
    """The first reworded line, or else the first new one."""
    assert finding.change
    notes = finding.change.notes("")
    first = min(
        notes, key=lambda note: note.startswith(("Removed: ", "And ")) * 2 + _is_added(note)
    )
    told = (
        f"now says “{_quote(first[7:])}”" if _is_added(first) else first.removeprefix("Changed: ")
    )
    more = sum(line.kind != "removed" for line in finding.change.lines()) - 1
    told += f" (+{more:,} change{'s' * (more > 1)})" if more > 0 else ""
    return Headline("change", f"{_name(finding)}: {told}".removeprefix(": "))


def _is_added(note: str) -> bool:
    return note.startswith("Added: ")


def _is_new_item(finding: Finding) -> bool:
    """A topic's match in an item's own prose may be new while the item is not."""
    if not (finding.item and finding.title) or finding.gone:
        return False
    if finding.previous_text or finding.removed:
        return False
    if finding.topic_id:
        parts = _own_parts(finding)
        return all(map(_FIELD.fullmatch, parts)) and not any(map(availability_of, parts))
    return not finding.added or finding.title.casefold() in finding.added.casefold()


def _of_new_item(finding: Finding) -> Headline:
    shown = ("price", "organisation", "place", "date", "salary", "version")
    details = [each for each in details_of(finding.item, finding.title) if each.name in shown]
    told = " · ".join([finding.title, *map(str, details[:3])])
    label = "" if finding.initial else f"New {finding.item.get('kind', 'item')}: "
    return Headline("new", label + told, bool(finding.topic_id) or not untitled(finding).text)


def _own_parts(finding: Finding) -> list[str]:
    return [part for part in _PARTS.split(untitled(finding).text) if part]


def _is_a_field(part: str, moves: Sequence[Move]) -> bool:
    if _FIELD.fullmatch(part) or (_is_short(part) and availability_of(part)):
        return True
    return any(_ONLY_A_PRICE.fullmatch(part.replace(move.now, "")) for move in moves)


def _named(finding: Finding, told: str) -> str:
    """A sentence speaks for itself. An item's text or a fragment needs to be told what it is of."""
    name, text = _name(finding), finding.text
    is_fragment = _is_short(text) and (len(text.split()) < 4 or not text.endswith(STOPS))
    is_named = name.removesuffix("…").casefold() in told.casefold()
    return f"{name}: {told}" if (finding.item or is_fragment) and not is_named else told


def _name(finding: Finding) -> str:
    title, heading = finding.title, "" if finding.item or not finding.topic_id else finding.heading
    if heading.casefold() in f"{title} {finding.text}".casefold():
        heading = ""
    names = [name for name in (title, heading) if name]
    return " · ".join(Truncator(name).chars(_LONGEST_NAME // len(names)) for name in names)


def _is_short(text: str) -> bool:
    return len(text) <= _LONGEST_FRAGMENT


def _quote(text: str) -> str:
    return Truncator(text).chars(_LONGEST_QUOTE)


def _fits(text: str) -> bool:
    return len(text) <= _LONGEST_QUOTE
