"""The amounts of money on a page, and which of them are plainly no current price."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from string import ascii_lowercase
from typing import Literal, NamedTuple

from crawling.translators.cleanup import clean
from crawling.translators.html.walk import PageWalk
from search.text import currencies
from search.text.amounts import find_amounts
from search.text.currencies import SIGNS_AFTER, SIGNS_BEFORE
from search.text.folding import fold
from search.text.value import level
from search.text.values import find_values

Role = Literal["", "old", "discount", "instalment", "unit", "shipping", "other"]

LONGEST_BLOCK = 200
_MOST_BLOCKS = 5_000
_REACH = 32  # characters on either side of an amount that may say what it is
_NUMBER = re.compile(r"\d+")
_BESIDE_A_NUMBER = re.compile(r"([^\s\d(:+~-]*) ?[-−]?\d[\d.,' ]*[-–—]* ?([^\s\d/*)~,]*)")
_MAY_BE_RANGE = re.compile(r"\d\D{0,5}(?:[-–—~]| to )\D{0,5}\d")
_ONLY_LETTERS = bytes(code if chr(code) in ascii_lowercase else 32 for code in range(256))
_LABEL = re.compile(r"[^\W\d_]")
_SYMBOL = re.compile(r"[$€£¥₹₽₩₴₺₪₫฿₱₦₸￥元円원]")
_SIGNS = {sign.rstrip(".") for sign in (*SIGNS_AFTER, *SIGNS_BEFORE)}
_IN_OTHER_SIGNS = re.compile(f"[{re.sub('[a-z.]', '', ''.join(_SIGNS))}]")

# For each role: the words that end the text before an amount, and that open the text after it.
_WORDS: dict[Role, tuple[str, str]] = {
    "shipping": (
        r"(?:shipping|delivery|postage|versand\w*|livraison|port|envio|spedizione|frete|portes"
        r"|verzend\w+|frakt|dostaw\w+|doprav\w+|kargo|доставк\w+|运费|運費|送料|배송비)\D{0,22}",
        r"(?:for |de |di )?(?:shipping|delivery|postage|p&p|versand|livraison|envio|spedizione"
        r"|frete|verzend|frakt|доставк|运费)",
    ),
    "discount": (
        r"(?:save|savings?|discount|coupon|rebate|rabatt?|spar\w+|economi\w+|remise|reduction"
        r"|ahorr\w+|descuento|desconto|risparmi\w*|sconto|korting|bespaar|oszcz\w+|sleva|zlava"
        r"|usetri\w+|indirim|скидка|экономия|знижка|省)(?: up to| of| sie| de)?",
        r"(?:off|discount|coupon|rebate|savings?|cash ?back|rabatt?|gespart|korting"
        r"|de (?:reduction|remise|descuento|desconto)|di sconto)\b",
    ),
    "instalment": (
        r"(?:payments?|instal?lments?|raten|cuotas|parcelas|rate|fois|\d ?x)(?: of| de| da| a)?"
        r"|as low as|в кредит\D{0,9}|в рассрочку\D{0,9}",
        r"(?:/ ?|per |a |par |al |pro |im |в )(?:mo|mth|month|monat|mois|mes|mese|maand|мес)\b"
        r"|mtl|monthly|x ?\d+ ?(?:mo|mes|мес)",
    ),
    "unit": (
        r"unit price|grundpreis|\d ?(?:kg|l|ml|g) ?=",
        r"(?:/ ?|per |pro |le |al |за )(?:1|100)? ?"
        r"(?:kg|g|l|ml|oz|fl|lb|m2|sq|ft|count|ct|litre|liter|kilo|ounce|serving|кг|л)\b",
    ),
    "old": (
        r"\b(?:was|were|list(?: price)?|(?:original|old|previous|retail) price|originally|msrp|rrp"
        r"|reg|compare at(?: price)?|statt|uvp|vorher|bisher|au lieu de|avant|ancien prix|antes"
        r"|precio anterior|pvpr?|invece di|prima|adviesprijs|ord\.? pris|puvodn\w+(?: cena)?"
        r"|старая цена|стара ціна|原价|原價|定価|정가)",
        r"(?:msrp|rrp|uvp)\b",
    ),
    "other": (
        r"\b(?:over|above|orders?(?: of)?|spend|approx\w*\.?|ca\.|circa|environ|worth|subtotal"
        r"|total|earn"
        r"|under|up to|estimate|options from|deposit|warranty\D{0,12}|plan\D{0,12})",
        r"(?:ex(?:cl)?\.? (?:vat|tax)|ht|netto"
        r"|or more|value|gift card|minimum|and (?:up|over))\b",
    ),
}
_FORMS = [
    (role, re.compile(rf"(?:{before})[\s:.(*]*$"), re.compile(rf"[\s)*]*(?:{after})"))
    for role, (before, after) in _WORDS.items()
]
_NAMES: list[tuple[Role, re.Pattern[str]]] = [
    (
        "old",
        re.compile(
            r"(?<![a-z])(?:old|was|list|original|previous|before|retail|rrp|msrp|uvp)"
            r"(?:[_-]*price|(?![a-z]))(?<![_ -]list)|compare|strike|cross|barre|price(?:old|was)"
        ),
    ),
    (
        "discount",
        re.compile(r"saving|(?<![a-z])save(?![a-z])|coupon|discount[_-]*(?:amount|badge)"),
    ),
    (
        "other",
        re.compile(r"subscription|(?:ex|excl|without|no)[_-]*(?:vat|tax)|price[_-]*(?:tax|net)"),
    ),
    ("instalment", re.compile(r"instal?lment|klarna|afterpay|affirm|financ|monthly")),
    ("unit", re.compile(r"per[_-]*unit|base[_-]*price|grundpreis")),
    ("shipping", re.compile(r"(?<!free.)ship|deliver|postage|versand")),
]
PRICE_WORDS = re.compile(
    rf"(?<![a-zа-я])(?:{'|'.join(sorted(currencies.PRICE_WORDS))}|價)(?![a-zа-я])"
)
_NAMED_CURRENT = re.compile(
    r"(?<![a-z])(?:sale|special|final|current|now|new|offer|actual|our|promo|reduced)"
)
_SAID_CURRENT = re.compile(r"\b(?:now|(?:sale|current|our|your) price(?: is)?|jetzt|ahora|nu)\W*$")
_YEARLY = re.compile(r"(?i) ?(?:/ ?|\w{1,3} )(?:year|yr|annum|jahr|an|año|ann?o|jaar|rok|год)\b")
_SAID_FORMER = re.compile(r"\b(?:regular|normal)(?: price)?\W*$")


class Amount(NamedTuple):
    value: float
    currency: str
    text: str
    block: int
    element: int
    position: int
    before: str = ""  # the words before it, folded
    role: Role = ""
    bare: bool = False  # its block says little else
    yearly: bool = False
    current: int = 0  # 1 if it is called the sale price, -1 if the regular one


class Amounts:
    """Read a block at a time, since most pages need few of them."""

    def __init__(self, walk: PageWalk, language: str) -> None:
        self._walk, self._language = walk, language
        self._read: dict[int, list[Amount]] = {}
        self._struck_at = [each.position for each in walk.struck]

    @cached_property
    def blocks(self) -> list[int]:
        """The short blocks that may hold one."""
        found = [
            at
            for at, block in enumerate(self._walk.flow.blocks)
            if len(text := block.text) <= LONGEST_BLOCK and _NUMBER.search(text) and has_sign(text)
        ]
        return found[:_MOST_BLOCKS]

    def within(self, blocks: range) -> list[Amount]:
        return [amount for at in self._blocks_within(blocks) for amount in self.at(at)]

    def _blocks_within(self, blocks: range) -> list[int]:
        listed = self.blocks
        return listed[bisect_left(listed, blocks.start) : bisect_left(listed, blocks.stop)]

    def _plain(self, block: int) -> list[Amount]:
        if block not in self._read:
            self._read[block] = list(self._amounts(block))
        return self._read[block]

    def at(self, block: int) -> list[Amount]:
        """A class such as "compare" names the old price only where a lower one stands beside it."""
        amounts = self._plain(block)
        if not (amounts and amounts[0].role == "old" and not amounts[0].before):
            return amounts
        first, near = amounts[0], self._blocks_within(range(block - 2, block + 3))
        beside = [each for at in near for each in self._plain(at) if not each.role]
        if any(first.value / 10 < each.value < first.value for each in beside):
            return amounts
        return [first._replace(role=""), *amounts[1:]]

    def struck(self, start: int, end: int) -> list[float]:
        """The values that are struck out between these positions."""
        first, last = bisect_left(self._struck_at, start), bisect_left(self._struck_at, end + 1)
        texts = (clean(each.text)[:LONGEST_BLOCK] for each in self._walk.struck[first:last][:20])
        return [money[2] for text in texts for money in _money_in(text, self._language)]

    def _amounts(self, block: int) -> Iterator[Amount]:
        flow = self._walk.flow
        text = flow.blocks[block].text
        found = _money_in(text, self._language)
        limit = flow.positions[block + 1] if block + 1 < len(flow.blocks) else len(flow.pieces)
        # The nth number of the block is the nth number of its pieces.
        places = [
            at
            for at in range(flow.positions[block], limit)
            for _ in _NUMBER.findall(flow.pieces[at])
        ]
        for nth, (start, end, value, currency) in enumerate(found):
            before = text[found[nth - 1][1] if nth else 0 : start][-_REACH:]
            after = text[end : found[nth + 1][0] if nth + 1 < len(found) else None][:_REACH]
            if not start and block and (label := flow.blocks[block - 1].text).endswith(":"):
                before = label[-_REACH:]
            position = places[min(len(_NUMBER.findall(text, 0, start)), len(places) - 1)]
            amount = Amount(
                value, currency, text[start:end], block, flow.owners[position], position
            )
            amount = amount._replace(bare=_is_bare(text, found), yearly=bool(_YEARLY.match(after)))
            # Words between two amounts may belong to the second.
            yield self._with_role(amount, before, after, is_last=nth + 1 == len(found))

    def _with_role(self, amount: Amount, before: str, after: str, *, is_last: bool) -> Amount:
        table, names = self._walk.elements, ""
        for element in table.lineage(amount.element):
            if table.ends[element] - table.starts[element] > 6 or names.count("|") > 2:
                break
            if names and len(_money_in(table.text(element)[:LONGEST_BLOCK], self._language)) > 1:
                break
            names += f"{table.names(element)}|"
        before, role, current = _worded(before, after if is_last or "/" in after[:2] else "")
        named, called_current = _named(names)
        if amount.value <= 0 or (before.endswith("+") and not role):
            role = "discount" if amount.value < 0 else "other"
        return amount._replace(
            before=before,
            role=role or ("" if current > 0 else named),
            current=current or called_current,
        )


@lru_cache(maxsize=1024)
def _worded(before: str, after: str) -> tuple[str, Role, int]:
    before, after = fold(before).strip(), fold(after)
    current = 1 if _SAID_CURRENT.search(before) else -1 if _SAID_FORMER.search(before) else 0
    for role, opening, ending in _FORMS:
        if (before and not current and opening.search(before)) or (after and ending.match(after)):
            return before, role, current
    return before, "", current


@lru_cache(maxsize=1024)
def _named(names: str) -> tuple[Role, int]:
    own = names.partition("|")[0]
    if _NAMED_CURRENT.search(own) and not any(form.search(own) for _, form in _NAMES):
        return "", 1
    role: Role = next((role for role, form in _NAMES if form.search(names)), "")
    return role, -1 if "regular" in names else int(bool(_NAMED_CURRENT.search(names)))


def _is_bare(text: str, found: Sequence[tuple[int, int, float, str]]) -> bool:
    rest = len(text) - sum(end - start for start, end, _, _ in found)
    return rest < 14 or bool(PRICE_WORDS.search(fold(text)))


def has_sign(text: str) -> bool:
    if _SYMBOL.search(text):
        return True
    text = level(text)
    words = text.encode(errors="replace").translate(_ONLY_LETTERS).decode().split()
    if _SIGNS.isdisjoint(words) and not _IN_OTHER_SIGNS.search(text):
        return False
    pairs = _BESIDE_A_NUMBER.findall(text)
    return any(word.rstrip(".") in _SIGNS for pair in pairs for word in pair)


@lru_cache(maxsize=2048)
def _money_in(text: str, language: str) -> tuple[tuple[int, int, float, str], ...]:
    if _MAY_BE_RANGE.search(text):
        values = find_values(text, language)
    else:
        values = [value for value, _ in find_amounts(text, level(text), language)]
    return tuple(
        (value.start, value.end, value.parsed["value"], value.parsed["currency"])
        for value in values
        # On a product's page, pounds in words are its weight.
        if value.kind == "money" and not text[: value.end].lower().endswith("pounds")
    )


def current_price(amounts: list[Amount]) -> Amount | None:
    """The price among a card's amounts. Of two side by side, the lower is the one on offer."""
    # A plan that is paid by the month may also state its cost for a year.
    if amounts and amounts[0].role == "instalment" and any(each.yearly for each in amounts):
        return amounts[0]
    possible = [each for each in amounts if not each.role]
    # A subscription's price is by the month, and a cheese's by the kilogram.
    possible = possible or [each for each in amounts if each.role in ("instalment", "unit")]
    possible = [each for each in possible if each.bare] or possible
    if not possible:
        return None
    together = possible[:1]
    for each in possible[1:3]:
        if each.block <= together[-1].block + 1 and each.currency == together[0].currency:
            together.append(each)
    return min(together, key=lambda each: (each.value * 10 < together[0].value, each.value))


def tiers(amounts: list[Amount]) -> list[Amount]:
    """Prices that each have a label of their own, such as "Adults" and "Children"."""
    labelled = {
        each.before: each
        for each in amounts
        if _LABEL.search(each.before)
        and not (each.role or each.current or PRICE_WORDS.search(each.before))
    }
    return list(labelled.values()) if len({each.value for each in labelled.values()}) > 1 else []


def old_price(price: Amount, others: list[Amount], struck: list[float]) -> float | None:
    named = [each.value for each in others if each.role == "old" or each.current < price.current]
    return next((value for value in (*struck, *named) if value > price.value), None)
