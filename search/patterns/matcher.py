"""Many patterns over a page: only the blocks that the prefilter hits are cut and tokenised."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from heapq import nlargest
from typing import Any, Generic, TypeVar

from search.patterns.capture import Capture, Mark, capture
from search.patterns.compiler import Pattern
from search.patterns.prefilter import Prefilter
from search.patterns.scan import Scan
from search.patterns.sentence import Sentence
from search.text.folding import fold
from search.text.sentences import split_sentences

K = TypeVar("K")

# Of a longer sentence, a match carries only itself and this much on each side.
MAX_SENTENCE = 10_000
_CONTEXT = 200
_AMBIGUOUS = re.compile(r"\d[.,]\d\d[\d.]|\d/\d|[¥￥]|Billion")


@dataclass(frozen=True, slots=True)
class Match(Generic[K]):
    key: K
    block: int
    sentence: str
    vars: dict[str, str]  # as the page spells them
    parsed: dict[str, dict[str, Any]]  # the typed ones among them
    marks: tuple[Mark, ...]  # start, end and variable ("" for a term), in order, never overlapping


class Matcher(Generic[K]):
    def __init__(self, patterns: Mapping[K, Pattern]) -> None:
        alike: dict[str, list[K]] = {}
        for key, pattern in patterns.items():
            alike.setdefault(pattern.fingerprint, []).append(key)
        self._keys = list(alike.values())
        self._patterns = [patterns[keys[0]] for keys in self._keys]
        self._prefilter = Prefilter(self._patterns)

    def rules_out(self, words: str) -> bool:
        """A quick way to pass over a page whose words are at hand in lower-case ASCII."""
        return self._prefilter.rules_out(words)

    def find(self, blocks: Sequence[str], language: str = "") -> Iterator[Match[K]]:
        """The matches in text order.

        `language` settles spellings such as 1.015 and 03/04/2025. Without it, it is guessed.
        """
        guess = cache(lambda: _guess_language(blocks))
        for block, patterns in sorted(self._prefilter.candidates(blocks).items()):
            texts = split_sentences(blocks[block])
            likely = self._prefilter.narrowed(patterns, texts) if len(texts) > 1 else {0: patterns}
            for at, text in enumerate(texts):
                if at in likely:
                    is_needed = not language and _AMBIGUOUS.search(text)
                    sentence = Sentence(text, guess() if is_needed else language)
                    yield from self._in_sentence(sentence, block, likely[at])

    def _in_sentence(
        self, sentence: Sentence, block: int, patterns: set[int]
    ) -> Iterator[Match[K]]:
        found = [
            (at, held)
            for at in sorted(patterns)
            for held in _captures(self._patterns[at], sentence)
        ]
        for at, held in sorted(found, key=lambda pair: pair[1].marks[0][0]):
            text, marks = _excerpt(sentence.text, held.marks)
            for key in self._keys[at]:
                yield Match(key, block, text, dict(held.vars), dict(held.parsed), marks)


def _guess_language(blocks: Sequence[str]) -> str:
    """English is left unsaid: it is written with the number formats of every country."""
    from search.text.words import guess_language

    language = guess_language(" ".join(block[:500] for block in nlargest(8, blocks, key=len)))
    return "" if language == "en" else language


def _captures(pattern: Pattern, sentence: Sentence) -> Iterator[Capture]:
    """One for each different set of values."""
    scan = Scan(pattern, sentence)
    seen = set()
    for span in scan.matches():
        held = capture(scan, span)
        values = frozenset((name, fold(value)) for name, value in held.vars.items())
        if held.marks and values not in seen:
            seen.add(values)
            yield held
        if not pattern.variables:
            return


def _excerpt(text: str, marks: tuple[Mark, ...]) -> tuple[str, tuple[Mark, ...]]:
    if len(text) <= MAX_SENTENCE:
        return text, marks
    start, end = max(marks[0][0] - _CONTEXT, 0), marks[-1][1] + _CONTEXT
    return text[start:end], tuple(
        (left - start, right - start, name) for left, right, name in marks
    )
