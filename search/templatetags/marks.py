"""Shows what a topic matched: `{{ finding.text|marked:finding.marks }}` and the values."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import mark_safe

from search.documents import Item
from search.item_details import Detail, details_of
from search.models import Finding
from search.untitled import untitled

register = template.Library()


class ShownValue(NamedTuple):
    name: str
    now: str
    before: str


@register.filter
def marked(text: str, marks: Iterable[Sequence[Any]]) -> str:
    """The text, escaped, with each (start, end) or (start, end, variable) highlighted.

    Where marks overlap, a variable wins over a term.
    """
    if not marks:
        return escape(text)
    names: list[str | None] = [None] * len(text)
    spans = [(start, end, rest[0] if rest else "") for start, end, *rest in marks]
    for start, end, variable in sorted(spans, key=lambda span: bool(span[2])):
        names[start:end] = [variable] * len(names[start:end])
    parts, start = [], 0
    for name, run in groupby(names):
        end = start + len(list(run))
        between_terms = text[start:end] == " " and names[start - 1 : end + 1 : 2] == ["", ""]
        parts.append(_part(text[start:end], "" if between_terms else name))
        start = end
    return mark_safe("".join(parts).replace("</mark><mark> </mark><mark>", " "))


def _part(text: str, name: str | None) -> str:
    if name is None:
        return escape(text)
    if name:
        return format_html('<mark class="value" title="${}">{}</mark>', name, text)
    return format_html("<mark>{}</mark>", text)


@register.filter
def shown_values(finding: Finding) -> list[ShownValue]:
    """Its values in the sentence's order, each with the one it replaced, if that differs.

    An item's text is short and shows its values, so only those that changed are repeated.
    """
    if finding.gone:
        return []
    starts = {name: start for start, _, name in finding.marks}
    values = []
    for name in sorted(finding.vars, key=lambda name: starts.get(name, len(finding.text))):
        now, before = finding.vars[name], finding.previous_vars.get(name, "")
        values.append(ShownValue(name, now, "" if before == now else before))
    return [value for value in values if value.before or not finding.item]


@register.simple_tag
def statement(finding: Finding, *, named: bool = False, titled: bool = False) -> dict[str, Any]:
    """The parts of search/_statement.html.

    `named` adds its item's name. `titled` is for a compact list in which its title stands above it.
    """
    text, marks = untitled(finding)[:2] if titled else (finding.text, finding.marks)
    values = shown_values(finding)
    if titled:
        highlighted = {name for _, _, name in finding.marks}
        values = [each for each in values if each.before or each.name not in highlighted]
    if finding.item:
        is_unnamed = named and finding.title.lower() not in finding.text.lower()
        heading = finding.title if is_unnamed else ""
    else:
        heading = "" if finding.heading in (finding.text, finding.title) else finding.heading
    is_reworded = finding.previous_text != finding.text and not finding.change
    has_same_values = not finding.previous_vars or finding.previous_vars == finding.vars
    return {
        "heading": heading,
        "text": text if finding.gone else marked(text, marks),
        "change": finding.change,
        "gone": finding.gone_label,
        "is_excerpt": finding.is_excerpt,
        "details": finding.details,
        "shown_values": values,
        "before": finding.previous_text if is_reworded and has_same_values else "",
    }


@register.filter
def item_details(item: Item) -> list[Detail]:
    return details_of(item.fields)
