"""Tokens: the units that patterns compare.

A token is a word, one character of a script that is written without spaces, or one punctuation
mark. `3.14`, `1,299` and `max_size` are one word. A hyphen inside a word counts as a space.
"""

import re
from typing import NamedTuple

from search.text.folding import INVISIBLE, fold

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
_LETTER = f"[^\\W{UNSPACED}_＿ʼ²³¹¼-¾\u2070-\u209f\u2150-\u215f\u2460-\u24ff]"
WORD = f"{_LETTER}+(?:[{_MARKS}{INVISIBLE}]+{_LETTER}*)*"
CHARACTER = f"[{UNSPACED}][\u3099\u309a\uff9e\uff9f]?"  # with its voicing mark

_TOKEN = re.compile(
    f"({WORD}(?:(?:[_＿]++|(?<=\\d)[.,．](?=\\d)){WORD})*|{CHARACTER})|[^\\s\u200b{INVISIBLE}]"
)
_TOKEN_OF_SIGN = re.compile(r"[a-z]+|\S")
_HYPHENS = frozenset("-‐‑－")
is_unspaced = re.compile(f"[{UNSPACED}]").match
is_han = re.compile(f"[{HAN}]").match


class Tokens(NamedTuple):
    keys: list[str]  # folded
    starts: list[int]
    ends: list[int]
    is_word: list[bool]


def tokenise(text: str) -> Tokens:
    tokens = keys, starts, ends, is_word = Tokens([], [], [], [])
    for found in _TOKEN.finditer(text):
        token = found[0]
        start, end = found.span()
        word = found.lastindex is not None
        if word and len(keys) > 1 and text[start - 1] in _HYPHENS and _joins(text, tokens, start):
            for column in tokens:
                column.pop()
        key = token.lower() if token.isascii() else fold(token)
        # One sign may stand for several tokens: ℃ for ° and c.
        for part in [key] if len(key) == 1 or (word and key) else _TOKEN_OF_SIGN.findall(key):
            keys.append("'" if part == '"' else part)
            starts.append(start)
            ends.append(end)
            is_word.append(word)
    return tokens


def _joins(text: str, tokens: Tokens, start: int) -> bool:
    """Whether the hyphen before `start` is inside a word, and not in a range such as 10-20."""
    if not tokens.is_word[-2] or tokens.ends[-2] != start - 1:
        return False
    return not (text[start - 2].isdigit() and text[start].isdigit())
