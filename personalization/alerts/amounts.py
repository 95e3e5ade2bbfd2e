"""How the amounts of a finding moved, and whether that is the fall which a rule asks for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from personalization.alerts.models import Rule
from personalization.things.catalogue import earlier_prices
from search.item_details import spelled_price
from search.models import Finding, Page
from search.text.value import Value
from search.text.values import find_values
from search.values.table import number_in, unit_of

MOST_EARLIER = 1000
_AMOUNTS = ("money", "number", "percent")
_LONGEST_COMPARED = 600
# A price that only the page's markup states, as `search.news.changes` words it.
_MARKUP_PRICE = re.compile(r"^price (\d+\.\d\d)$", re.MULTILINE)


class Move(NamedTuple):
    """A value that replaced another."""

    name: str  # of its variable, or "" without one
    before: str
    now: str
    # Both are None unless they are amounts in one unit.
    old: float | None = None
    new: float | None = None
    unit: str = ""
    is_money: bool = False

    @property
    def percent(self) -> float | None:
        if not self.old or self.new is None:
            return None
        return round(100 * (self.new - self.old) / abs(self.old), 6)

    @property
    def shown_percent(self) -> str:
        if not (self.is_money and (percent := self.percent)) or abs(percent) < 0.05:
            return ""
        # Neither "0%" nor "100%" may be the work of rounding.
        size = abs(percent)
        digits = f"{min(size, 99.9):.1f}" if size < 1 or 99 < size < 100 else f"{size:,.0f}"
        return f"{'−' if percent < 0 else '+'}{digits}%"

    def __str__(self) -> str:
        told = f"{self.before} → {self.now}"
        return f"{told} ({self.shown_percent})" if self.shown_percent else told


def moves_of(finding: Finding, language: str | None = None) -> list[Move]:
    """Prices come first."""
    if finding.gone or not (finding.previous_vars or finding.previous_text or finding.removed):
        return []
    language = _language_of(finding) if language is None else language
    moves = list(_of_variables(finding, language) if finding.vars else _of_text(finding, language))
    return sorted(moves, key=lambda move: (not move.is_money, move.new is None))


def is_wanted(rule: Rule, finding: Finding) -> bool:
    if not rule.filters_amounts:
        return True
    compared = [move for move in moves_of(finding) if move.new is not None]
    # Beside a price, a changed count is not what "falls" means.
    compared = [move for move in compared if move.is_money] or compared
    if not compared:
        return rule.without_amount
    return any(_is_the_fall(rule, finding, move) for move in compared)


def _is_the_fall(rule: Rule, finding: Finding, move: Move) -> bool:
    assert move.old is not None
    assert move.new is not None
    if move.new >= move.old or -(move.percent or -100) < rule.least_fall:
        return False
    if rule.amounts != Rule.Amounts.LOWS:
        return True
    return all(move.new < earlier for earlier in _earlier_amounts(finding, move))


def _earlier_amounts(finding: Finding, move: Move) -> Iterator[float]:
    """A product's price history, and both sides of the earlier moves that were told."""
    if _about(finding, move) == "price":
        yield from earlier_prices(finding)
    rows = Finding.objects.filter(user=finding.user_id, subscription=finding.subscription_id)
    if finding.item or not finding.series:
        rows = rows.filter(url=finding.url, title=finding.title)
    else:
        rows = rows.filter(series=finding.series)
    rows = rows.filter(pk__lt=finding.pk, gone=False).exclude(previous_text="")
    language, about = _language_of(finding), _about(finding, move)
    for earlier in rows.order_by("-pk")[:MOST_EARLIER]:
        for each in moves_of(earlier, language):
            if each.unit == move.unit and _about(earlier, each) == about:
                yield from (amount for amount in (each.old, each.new) if amount is not None)


def _about(finding: Finding, move: Move) -> object:
    """Equal for the moves of one amount."""
    if finding.item and move.new == finding.item.get("price"):
        return "price"
    if not finding.vars:
        return finding.heading, finding.text.replace(move.now, "")
    return move.name, [text for name, text in finding.vars.items() if name not in finding.parsed]


def _language_of(finding: Finding) -> str:
    if finding.page_id is None:
        return ""
    return Page.objects.filter(pk=finding.page_id).values_list("language", flat=True).first() or ""


def _of_variables(finding: Finding, language: str) -> Iterator[Move]:
    for name, now in finding.vars.items():
        if (before := finding.previous_vars.get(name) or now) == now:
            continue
        move, parsed = Move(name, before, now), finding.parsed.get(name, {})
        if parsed.get("kind") in _AMOUNTS and (new := number_in(parsed)) is not None:
            # Only the new value was stored as a number. The old one is read as that one was.
            for reading in (language, "", "en", "de"):
                olds, news = _amounts_in(before, reading), _amounts_in(now, reading)
                if len(olds) == len(news) == 1 and news[0].parsed["value"] == new:
                    move = _compared(move, olds[0], news[0])
                    move = move._replace(unit=unit_of(parsed), is_money=parsed["kind"] == "money")
                    break
        yield move


def _of_text(finding: Finding, language: str) -> Iterator[Move]:
    """With no variable: an item's price, or the one price in a line that is otherwise the same."""
    before, now = finding.removed or finding.previous_text, finding.added or finding.text
    if max(len(before), len(now)) > _LONGEST_COMPARED:
        return
    price, currency = finding.item.get("price"), finding.item.get("currency", "")
    if price is not None and (stated := _MARKUP_PRICE.search(before)):
        spelled = (spelled_price(amount, currency) for amount in (float(stated[1]), price))
        yield Move("", next(spelled), next(spelled), float(stated[1]), price, currency, True)
        return
    olds, news = (
        [each for each in _amounts_in(text, language) if each.kind == "money"]
        for text in (before, now)
    )
    kept = {each.parsed["value"] for each in olds} & {each.parsed["value"] for each in news}
    if len(olds) > 1:
        olds = [each for each in olds if each.parsed["value"] not in kept]
    prices = [each for each in news if each.parsed["value"] == price and price not in kept]
    news = prices[:1] or [each for each in news if each.parsed["value"] not in kept]
    if prices:  # a page may repeat its price
        olds = list({each.parsed["value"]: each for each in olds}.values())
    if len(olds) == len(news) == 1:
        old, new = olds[0], news[0]
        if prices or (before[: old.start], before[old.end :]) == (now[: new.start], now[new.end :]):
            yield _compared(
                Move("", before[old.start : old.end], now[new.start : new.end]), old, new
            )


def _amounts_in(text: str, language: str) -> list[Value]:
    return [each for each in find_values(text, language) if each.kind in _AMOUNTS]


def _compared(move: Move, old: Value, new: Value) -> Move:
    """Nothing is converted, and a range is no one amount."""
    units = {unit_of(old.parsed), unit_of(new.parsed)} - {""}
    if len(units) > 1 or "to" in old.parsed or "to" in new.parsed:
        return move
    return move._replace(
        old=number_in(old.parsed),
        new=number_in(new.parsed),
        unit="".join(units),
        is_money=new.kind == "money",
    )
