"""How text joins across the edges of elements: split prices close up, and neighbours get a space.

In a browser, style sheets do both, and most are in files that we do not fetch.
"""

import re

from selectolax.lexbor import LexborNode

from crawling.translators.html.elements import Elements
from crawling.translators.html.flow import Flow

_SIGN = r"(?:[$€£¥₹₽₺₴]|zł|kr|Kč|lei|Ft|EUR|USD|GBP|CHF|TL|грн|руб|лв)"
LONGEST_SHARD = 12
SHARD = re.compile(rf"\s*(?:[.,]|(?P<mark>[.,])?(?P<cents>\d\d?)\s?(?P<sign>{_SIGN}\.?)?)\s*")
_WHOLE = re.compile(
    rf"(?:(?P<before>{_SIGN})\s*|(?<![\d.,]))(?P<digits>\d{{1,3}}(?:[.,\s']\d{{3}})+|\d+)"
    rf"(?P<tail>\s*(?:(?P<mark>[.,])|(?P<after>{_SIGN}))?\s*)$"
)
# On the reversed text. It spares most full stops the slow search above.
_ENDS_IN_A_NUMBER = re.compile(r"\s*\S{0,3}\s*\d")
_SIGN_NEXT = re.compile(rf"\s*{_SIGN}(?!\w)")
_CENTS_NAME = re.compile(r"cents?(?![a-z])|frac|decim|penn(?:y|ies)|pence|(?<![a-z])dec(?![a-z])")
_PRICE_NAME = re.compile(r"pri[cx]|preis|prec|prez|amount|money")
_FORMATTING = frozenset({"b", "i", "u", "em", "font", "mark", "sub", "sup", "mi", "mn", "mo"})
_LOOK_BACK = 8
_THREE_DIGITS = re.compile(r"\d{3}(?!\d)")


def raised_mark(sup: LexborNode) -> str:
    """The mark between a number and superscript digits. `mend_number` handles most cents."""
    raised = sup.text().strip()
    if not raised.isdigit():
        return ""
    if len(raised) != 2:
        return "^"
    return "," if sup.next and _SIGN_NEXT.match(sup.next.text()[:LONGEST_SHARD]) else ""


def mend_number(
    shard: re.Match[str], is_last: bool, owner: int, flow: Flow, elements: Elements
) -> str | None:
    """A decimal mark or cents, as they continue the number before. `is_last`: in their element."""
    pieces = flow.pieces
    before = "".join(pieces[-_LOOK_BACK:])[-60:]
    whole = _ENDS_IN_A_NUMBER.match(before[::-1]) and _WHOLE.search(before)
    if not whole:
        return None
    cents, sign = shard["cents"] or "", shard["sign"] or ""
    parent = elements.parents[owner]
    named = bool(_CENTS_NAME.search(elements.names(owner)))
    priced = named or bool(_PRICE_NAME.search(elements.names(owner) + elements.names(parent)))
    is_money = priced or bool(whole["before"] or whole["after"] or sign)
    mark = shard["mark"] or whole["mark"]
    if not is_money:
        is_exponent = elements.tags[owner] == "sup" and not (mark or whole["tail"])
        return f"^{shard[0]}" if is_exponent else None
    if not (flow.is_open or named or (priced and shard["mark"])):
        return None
    if not cents:
        # A full stop after a sentence's last number has no element of its own.
        if elements.starts[owner] != len(pieces) or whole["mark"] or whole["after"]:
            return None
        mark = shard[0].strip()
    elif len(cents) != 2 or not (mark or named or (is_last and _is_raised(owner, whole, elements))):
        return None
    if not flow.is_open:
        flow.reopen()
    _drop_ending(pieces, len(whole["tail"]))
    decimal_comma = whole["after"] or sign or "." in whole["digits"]
    mark = mark or ("," if decimal_comma and "," not in whole["digits"] else ".")
    sign = sign or whole["after"] or ""
    return f"{mark}{cents} {sign}" if sign else f"{mark}{cents}"


def _is_raised(owner: int, whole: re.Match[str], elements: Elements) -> bool:
    parent = elements.parents[owner]
    if "sup" in (elements.tags[owner], elements.tags[parent]):
        return True
    if elements.tags[owner] not in ("span", "small"):
        return False
    # Nothing but the price is in the element around it, and a count would follow a space.
    alone = elements.starts[owner] - elements.starts[parent] <= _LOOK_BACK and owner - parent < 5
    return alone and (not whole["tail"] or bool(_PRICE_NAME.search(elements.names(parent))))


def _drop_ending(pieces: list[str], length: int) -> None:
    at = len(pieces)
    while length:
        at -= 1
        taken = min(length, len(pieces[at]))
        pieces[at] = pieces[at][: len(pieces[at]) - taken]
        length -= taken


def separator(left: str, right: str, first: int, second: int, elements: Elements) -> str:
    """What stands between the texts of two elements that touch."""
    last, following = left[-1:], right[:1]
    if not last or last.isspace() or following.isspace():
        return ""
    tags = elements.tags
    if tags[first] in _FORMATTING or tags[second] in _FORMATTING:
        return " " if last.islower() and following.isupper() else ""
    if following.isdigit():
        if last.isdigit():
            # After a mere space, three digits would read as the number's thousands.
            return " · " if _THREE_DIGITS.match(right) else " "
        continues = last in "$€£¥₹#" and not left[-2:-1].isdigit()
        return "" if continues or (last in ".,:/-([" and not left[-2:-1].isalpha()) else " "
    if (last.islower() or len(left.strip()) == 1) and last.isalpha() and following.islower():
        return "" if _is_one_word(left, right, first, second, elements) else " "
    ends = last.isalnum() or last in ".,:;!?%)€£$®™"
    starts = following.isalpha() or following in "($€£¥₹" or right[:2].lstrip("-−+").isdigit()
    return " " if ends and starts and not (len(left) == len(right) == 1) else ""


def _is_one_word(left: str, right: str, first: int, second: int, elements: Elements) -> bool:
    """Word processors cut words into unnamed or styled spans, and animations into letters."""
    if min(len(left.strip()), len(right.strip())) == 1:
        return True
    if "a" in (elements.tags[first], elements.tags[second]):
        return False
    both = elements.attributes[first], elements.attributes[second]
    return any("style" in each or len(each.get("class") or "") < 4 for each in both)
