"""Joins the lines of typeset text, and the words that were broken between them.

A hyphen at a line's end is dropped unless it belongs to the word. The document's own spelling
elsewhere decides; failing that, the shape of the two halves.
"""

import re
from collections.abc import Iterable

SOFT_HYPHEN = "\u00ad"

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_LIGATURES = {
    0xFB00 + n: letters for n, letters in enumerate(["ff", "fi", "fl", "ffi", "ffl", "st", "st"])
}
_COMPOUND_STARTS = frozenset({"well", "self", "non", "half", "cross", "third", "e"})
_COMPOUND_ENDS = frozenset({"based", "known", "term", "related", "specific", "owned", "free"})
_SUSPENDED = frozenset({"and", "or", "und", "oder"})


def without_ligatures(text: str) -> str:
    return text if text.isascii() else text.translate(_LIGATURES)


class LineJoiner:
    def __init__(self, lines: Iterable[str]) -> None:
        """`lines` is the whole document, from which its vocabulary is learnt."""
        self._words: set[str] = set()
        broken = False
        for line in lines:
            words = _WORD.findall(line.lower())
            start, broken = int(broken), line.endswith(("-", "\u2010", SOFT_HYPHEN))
            self._words.update(words[start : len(words) - broken])

    def join(self, lines: Iterable[str]) -> str:
        joined: list[str] = []
        for line in filter(None, lines):
            if joined:
                joined[-1] = self._ending(joined[-1], line)
            joined.append(line)
        return "".join(joined).replace(SOFT_HYPHEN, "")

    def _ending(self, line: str, following: str) -> str:
        """The line as it must end for the following one to be appended."""
        if line[-1] == SOFT_HYPHEN or (_UNSPACED.match(line[-1]) and _UNSPACED.match(following)):
            return line
        if line[-1] not in "-\u2010" or not line[-2:-1].isalnum():
            return line + " "
        before, after = _WORD.findall(line[-80:]), _WORD.match(following)
        if not (after and line[-2].isalpha() and before):
            return line
        left, right = before[-1], after[0]
        if right in _SUSPENDED and (left + right).lower() not in self._words:
            return line + " "
        return line if self._is_compound(left, right) else line[:-1]

    def _is_compound(self, left: str, right: str) -> bool:
        changes_case = right[0].isupper() != (left.isupper() and len(left) > 1)
        left, right = left.lower(), right.lower()
        if left + right in self._words:
            return False
        if f"{left}-{right}" in self._words or changes_case:
            return True
        left, right = left.rpartition("-")[2], right.partition("-")[0]
        if left + right in self._words:
            return False
        if left in _COMPOUND_STARTS or right in _COMPOUND_ENDS:
            return True
        return min(len(left), len(right)) > 2 and {left, right} <= self._words
