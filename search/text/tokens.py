"""Tokens: the units that patterns compare.

A token is a word, one character of a script that is written without spaces, or one punctuation
mark. `3.14`, `1,299` and `max_size` are one word. A hyphen inside a word counts as a space.
"""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

from search.text.folding import INVISIBLE, beyond_ascii, fold, replace_each

HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
# Han, kana, Thai, Lao, Myanmar and Khmer.
UNSPACED = (
    f"{HAN}\u3041-\u3096\u309d\u309e\u30a1-\u30fa\u30fc-\u30fe\uff66-\uff9d"
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3"
)
# Vowel signs and accents, which Python does not count as letters.
_MARKS = (
    "\u0300-\u036f\u0483-\u0489\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a"
    "\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e8\u0900-\u0963\u0971-\u0df3\u0f71-\u0fbc"
    "\u1ab0-\u1aff\u1dc0-\u1dff"
)
# Footnote marks and fractions are digits to Python, but no part of the word before them.
_NO_LETTERS = "ʼ²³¹¼½¾"
_LETTER = (
    f"[^\\W{UNSPACED}_{_NO_LETTERS}"
    "\u2070-\u209f\u2150-\u215f\u2460-\u24ff\ufe70-\ufe7f\uff9e\uff9f]"
)
WORD = f"{_LETTER}(?:{_LETTER}+|[{_MARKS}{INVISIBLE}])*+"
CHARACTER = f"[{UNSPACED}][\u3099\u309a\uff9e\uff9f]?"  # with its voicing mark

_JOINER = r"(?:[_＿]|(?<=\d)[.,．](?=\d))"
_TOKEN = f"({WORD}(?:{_JOINER}{WORD})*|{CHARACTER})|[^\\s\u200b{INVISIBLE}]"
_ASCII_TOKEN = re.compile(
    rf"([a-z0-9]+(?:{_JOINER}[a-z0-9]+)*|(?!(?<=[a-z])-[a-z0-9]|(?<=\d)-[a-z])\S)"
)
_TOKEN_OF_SIGN = re.compile(r"[a-z]+|\S")
_HYPHENS = frozenset("-‐‑－")
# Lower case for ASCII letters, and a space for the rest of ASCII but digits.
WORD_BYTES = bytes(c if c > 127 or chr(c).isalnum() else 32 for c in range(256)).lower()

# Classes this large take long to compile, and a command on English text never needs them.
compiled = cache(re.compile)


class Tokens(NamedTuple):
    keys: list[str]  # folded
    starts: list[int]
    ends: list[int]
    is_word: list[bool]


def is_unspaced(text: str) -> bool:
    """Whether a text starts in a script that is written without spaces."""
    return text >= "\u0e01" and bool(compiled(CHARACTER).match(text))


def is_han(text: str) -> bool:
    return text >= "\u3005" and bool(compiled(f"[{HAN}]").match(text))


def starts_word(text: str) -> bool:
    if text[0].isascii():
        return text[0].isalnum()
    # Spares a page with accents or curly quotes the compiling of the large expression.
    if text < "\u0e00":
        return text[0].isalnum() and text[0] not in _NO_LETTERS
    if "\u2000" <= text < "\u3000" and not text[0].isalnum():
        return False
    found = compiled(_TOKEN).match(text[0])
    return bool(found and found[1])


def in_ascii(text: str) -> str | None:
    """The same words in ASCII, where a text has only Latin letters and signs. A fast path."""
    if text.isascii():
        return text
    replacements = {}
    for character in beyond_ascii(text):
        if (plain := _in_ascii(character)) is None:
            return None
        replacements[character] = plain
    return replace_each(text, replacements)


@lru_cache(maxsize=4096)
def _in_ascii(character: str) -> str | None:
    folded = fold(character)
    if not folded or starts_word(character) or unicodedata.category(character)[0] == "M":
        return folded if folded.isascii() else None
    if starts_word(folded) and not folded.isascii():
        return None
    letters = " ".join(re.findall("[a-z0-9]+", folded))
    return f" {letters} " if letters else " " if folded.isspace() else "."


def tokenise(text: str) -> Tokens:
    return _tokenise_ascii(text) if text.isascii() else _tokenise_any(text)


def _tokenise_ascii(text: str) -> Tokens:
    gaps_and_keys = _ASCII_TOKEN.split(text.lower().replace('"', "'"))
    offsets = list(accumulate(map(len, gaps_and_keys)))
    keys = gaps_and_keys[1::2]
    return Tokens(keys, offsets[:-1:2], offsets[1::2], [key[0].isalnum() for key in keys])


def _tokenise_any(text: str) -> Tokens:
    tokens = keys, starts, ends, is_word = Tokens([], [], [], [])
    for found in compiled(_TOKEN).finditer(text):
        start, end = found.span()
        word = found.lastindex is not None
        if word and len(keys) > 1 and text[start - 1] in _HYPHENS and _joins(text, tokens, start):
            for column in tokens:
                column.pop()
        key = _key(found[0])
        # One sign may stand for several tokens: ℃ for ° and c.
        for part in [key] if len(key) == 1 or (word and key) else _TOKEN_OF_SIGN.findall(key):
            keys.append("'" if part == '"' else part)
            starts.append(start)
            ends.append(end)
            is_word.append(word)
    return tokens


_key = lru_cache(maxsize=16384)(fold)


def _joins(text: str, tokens: Tokens, start: int) -> bool:
    """Whether the hyphen before `start` is inside a word, and not in a range such as 10-20."""
    if not tokens.is_word[-2] or tokens.ends[-2] != start - 1:
        return False
    return not (text[start - 2].isdigit() and text[start].isdigit())
