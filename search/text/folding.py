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
    " ": "\t\n\r\v\f\x85\u1680\u200b\u2028\u2029",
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
_ASCII_FOLDED = bytes(range(256)).lower().translate(bytes.maketrans(b"\t\n\r\v\f", b"     "))
# Compatibility forms that are another word or sign, not another width: "Acme™" is not "acmetm".
_KEPT_APART = ("<super>", "<sub>", "<fraction>", "<circle>")
_IS_INVISIBLE = re.compile(f"[{INVISIBLE}]").match
_ASCII = bytes(range(128))
_LOOSE_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_FEW = 24  # up to this many, one pass for each character beats a look-up for each of the text's


def fold(text: str) -> str:
    if not text.isascii():
        text = replace_each(text, {odd: fold_character(odd) for odd in beyond_ascii(text)})
    if text.isascii():
        return text.lower() if text.isprintable() else text.lower().translate(_ASCII_SPACES)
    text = text.encode(errors="replace").translate(_ASCII_FOLDED).decode()
    return unicodedata.normalize("NFC", _LOOSE_ACCENTS.sub("", text))


def beyond_ascii(text: str) -> set[str]:
    """The different characters of a text that are not ASCII. Most pages have only a handful."""
    rest = text.encode(errors="surrogatepass").translate(None, _ASCII)
    return set(rest.decode(errors="surrogatepass"))


def replace_each(text: str, replacements: dict[str, str]) -> str:
    changes = {old: new for old, new in replacements.items() if old != new}
    if len(changes) > _FEW:
        return text.translate(str.maketrans(changes))
    for old, new in changes.items():
        text = text.replace(old, new)
    return text


def word_set(words: str) -> frozenset[str]:
    """A word list, written with spaces between, as it is looked up."""
    return frozenset(fold(words).split())


@lru_cache(maxsize=16384)
def fold_character(character: str) -> str:
    """What one character folds to on its own: nothing, one character or several."""
    lower = character.casefold()
    if lower in _PLAIN:
        return _PLAIN[lower]
    if _IS_INVISIBLE(character):
        return ""
    is_accent = "\u0300" <= character <= "\u036f"
    if is_accent or unicodedata.decomposition(character).startswith(_KEPT_APART):
        return lower
    wide = unicodedata.normalize("NFKC", lower).casefold()
    if len(wide) > 1 and (" " in wide or max(wide) > "\u3000") and not wide.isascii():
        return lower  # a sign for whole words, such as ㍿
    base = unicodedata.normalize("NFD", wide)
    if _PLAIN.get(base[0], base[0]).isascii():
        wide = "".join(part for part in base if not unicodedata.combining(part))
    return "".join(_PLAIN.get(part, part) for part in wide)
