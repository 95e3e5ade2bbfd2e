"""Folding: text as it is compared.

Case, character width, accents on Latin letters, the style of quotes and hyphens, invisible
characters and the kind of space are all ignored. Accents in other scripts tell letters apart.
"""

import re
import unicodedata
from functools import lru_cache

# Soft hyphen, joiners, direction marks, variation selectors and the byte order mark.
INVISIBLE = "\u00ad\u034f\u061c\u200c-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"

_SAME_AS = {
    "'": "‘’‚‛‹›′ʼ´",
    '"': "“”„‟«»″「」『』〝〞〟",
    "-": "‐‑",
    " ": "\t\n\r\v\f\x1c\x1d\x1e\x1f\x85\u1680\u200b\u2028\u2029",
    "d": "đð",
    "h": "ħ",
    "i": "ı",
    "l": "ł",
    "o": "ø",
    "t": "ŧ",
    "ae": "æ",
    "oe": "œ",
}
_PLAIN = {odd: plain for plain, odds in _SAME_AS.items() for odd in odds}
_ASCII_SPACES = str.maketrans({odd: " " for odd in _SAME_AS[" "] if odd.isascii()})
# Compatibility forms that are another word or sign, not another width: "Acme™" is not "acmetm".
_KEPT_APART = ("<super>", "<sub>", "<fraction>", "<circle>")
_IS_INVISIBLE = re.compile(f"[{INVISIBLE}]").match
# Everything that may fold to something else. Cyrillic, Greek, Han and the like pass untouched.
_ODD = re.compile("[^ -~\u0300-\u052f\u0590-\u061b\u061d-\u167f\u3040-\u30ff\u4e00-\ud7af]+")
_LOOSE_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]+|\u034f")


def fold(text: str) -> str:
    if text.isascii():
        return text.lower().translate(_ASCII_SPACES)
    plain = _ODD.sub(_fold_run, text.casefold())
    return unicodedata.normalize("NFC", _LOOSE_ACCENTS.sub("", plain))


def word_set(words: str) -> frozenset[str]:
    """A word list, written with spaces between, as it is looked up."""
    return frozenset(fold(words).split())


def _fold_run(found: re.Match[str]) -> str:
    return "".join(map(fold_character, found[0]))


@lru_cache(maxsize=8192)
def fold_character(character: str) -> str:
    """What one character folds to on its own: nothing, one character or several."""
    lower = character.casefold()
    if lower in _PLAIN:
        return _PLAIN[lower]
    if _IS_INVISIBLE(character):
        return ""
    if unicodedata.decomposition(character).startswith(_KEPT_APART):
        return lower
    wide = unicodedata.normalize("NFKC", lower).casefold()
    base = unicodedata.normalize("NFD", wide)
    if _PLAIN.get(base[0], base[0]).isascii():
        wide = "".join(part for part in base if not unicodedata.combining(part))
    return "".join(_PLAIN.get(part, part) for part in wide)
