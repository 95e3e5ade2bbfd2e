"""Numbers as pages spell them: thousands marks, decimal marks and scale words."""

import re
from decimal import Decimal

from search.text.folding import word_set

_DECIMAL_COMMA = word_set("""
    af az be bg bs ca cs da de el es et eu fi fr gl hr hu hy id is it ka kk lt lv mk nb nl nn no pl
    pt ro ru sk sl sq sr sv tr uk uz vi""")
_DECIMAL_POINT_REGIONS = word_set(
    "de-ch de-li it-ch es-mx es-us es-pr es-do es-gt es-hn es-ni es-pa es-pe es-sv es-419"
)
_SCALE_WORDS = {
    2: "hundred",
    3: "thousand tausend tsd mila тыс тысяч тысяча тысячи тис tys 千",
    4: "万 萬",
    5: "lakh lakhs 十万",
    6: """million millions millionen millón millones milione milioni milhão milhões miljoen miljoner
        mio mln mn млн миллион миллиона миллионов 百万 百萬""",
    7: "crore crores 千万 千萬",
    8: "亿 億",
    9: """billion billions bn bln milliard milliards milliarde milliarden miliardo miliardi miljard
        miljarder bilhão bilhões mrd mld млрд миллиард миллиарда миллиардов 十亿""",
    10: "百亿",
    11: "千亿",
    12: "trillion trillions tn trn billionen billón billones трлн 万亿 萬億 兆",
}
SCALES = {word: power for power, words in _SCALE_WORDS.items() for word in word_set(words)}
_LONG_SCALE = frozenset({"de", "fr", "da"})  # where a "billion" is a million million
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(\D)\d{3})(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3}")
_MAX_DIGITS = 30


def decimal_mark(language: str) -> str:
    """The comma or the point, as a language has it. Nothing for no language."""
    tag = language.lower().replace("_", "-")
    if not tag:
        return ""
    return "," if tag.split("-")[0] in _DECIMAL_COMMA and tag not in _DECIMAL_POINT_REGIONS else "."


def read_digits(digits: str, mark: str) -> Decimal | None:
    """The value of digits with their marks; None for the likes of 1.2.3 and 10.0.0.1.

    Only `1.015` and `1,299` are ambiguous. They are fractions if their mark is `mark`.
    """
    if len(digits) > _MAX_DIGITS:
        return None
    if digits.isdecimal():
        return Decimal(digits)
    at = max(digits.rfind("."), digits.rfind(","))
    if _GROUPED.fullmatch(digits) and not (
        at > 0 and digits[at] == mark and digits.count(mark) == 1
    ):
        return Decimal(re.sub(r"\D", "", digits))
    whole, fraction = digits[:at] or "0", digits[at + 1 :]
    if at < 0 or digits[at] in whole or not fraction.isdecimal():
        return None
    if not whole.isdecimal() and not _GROUPED.fullmatch(whole):
        return None
    return Decimal(re.sub(r"\D", "", whole) + "." + fraction)


def power_of(word: str, language: str) -> int:
    """The power of ten that a folded scale word stands for, or 0."""
    if word in {"billion", "billions"} and language[:2].lower() in _LONG_SCALE:
        return 12
    return SCALES.get(word, 0)
