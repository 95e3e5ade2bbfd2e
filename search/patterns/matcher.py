"""Many patterns over a page: only the blocks that the prefilter hits are cut and tokenised."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from heapq import nlargest
from typing import Any, Generic, TypeVar

from search.documents import Document, Item
from search.patterns.capture import Capture, Mark, capture
from search.patterns.compiler import Pattern
from search.patterns.prefilter import Prefilter
from search.patterns.scan import Scan
from search.patterns.sentence import Sentence
from search.text.date_context import DateContext
from search.text.folding import fold
from search.text.sentences import split_sentences
from search.text.words import guess_language, stemming_language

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
    # The dates of `parsed` that the rest of the page changed, as the sentence alone gives them.
    stated: dict[str, dict[str, Any]] = field(default_factory=dict)
    item: Item | None = None  # the item whose fields it matched
    joined: bool = False  # its sentence was put together from several texts


class Matcher(Generic[K]):
    def __init__(self, patterns: Mapping[K, Pattern]) -> None:
        alike: dict[str, list[K]] = {}
        for key, pattern in patterns.items():
            alike.setdefault(pattern.fingerprint, []).append(key)
        self._keys = list(alike.values())
        self._patterns = [patterns[keys[0]] for keys in self._keys]
        self.size = len(patterns)
        self.has_variables = any(pattern.variables for pattern in self._patterns)
        self.wants_items = any(pattern.wants_items for pattern in self._patterns)
        self._has_word_forms = any(pattern.word_forms for pattern in self._patterns)
        self._prefilters = {"en": Prefilter(self._patterns)}

    def find_in(self, document: Document, language: str = "") -> Iterator[Match[K]]:
        """The matches in a document's sentences. `language` overrides its own."""
        blocks = [block.text for block in document.blocks]
        return self.find(blocks, language or document.language, document)

    def find_in_lines(
        self, document: Document, lines: Sequence[tuple[str, range]], language: str = ""
    ) -> Iterator[Match[K]]:
        """Each line is one sentence, made of these blocks. A match's `block` counts the lines."""
        if not lines:
            return
        language = language or document.language
        blocks = [block.text for block in document.blocks]
        dates = DateContext(blocks, language, document)
        prefilter, sentence_of = self._for_page(blocks, language)

        def settle(among: range, iso: str, _: int, spelling: str) -> str:
            return dates.settle_among(iso, spelling, among)

        for at, patterns in sorted(prefilter.candidates([text for text, _ in lines]).items()):
            text, among = lines[at]
            yield from self._in_sentence(sentence_of(text), at, patterns, partial(settle, among))

    def find(
        self, blocks: Sequence[str], language: str = "", document: Document | None = None
    ) -> Iterator[Match[K]]:
        """The matches in text order.

        `language` settles word forms, and spellings such as 1.015 and 03/04/2025. Without it, it
        is guessed. A date without a year takes it from the `document` that the blocks are from.
        """
        dates = DateContext(blocks, language, document or Document())
        prefilter, sentence_of = self._for_page(blocks, language)

        def settle(block: int, offset: int, iso: str, start: int, spelling: str) -> str:
            return dates.settle(iso, block, offset + start, offset + start + len(spelling))

        for block, patterns in sorted(prefilter.candidates(blocks).items()):
            texts = split_sentences(blocks[block])
            likely = prefilter.narrowed(patterns, texts) if len(texts) > 1 else {0: patterns}
            end = 0
            for at, text in enumerate(texts):
                start = blocks[block].index(text, end)
                end = start + len(text)
                if at in likely:
                    yield from self._in_sentence(
                        sentence_of(text), block, likely[at], partial(settle, block, start)
                    )

    def _for_page(
        self, blocks: Sequence[str], language: str
    ) -> tuple[Prefilter, Callable[[str], Sentence]]:
        """A page's prefilter and sentence factory. Its language is guessed only when needed."""
        guess = cache(lambda: language or _guess_language(blocks))
        # Without word forms, one prefilter serves every language.
        stemming = stemming_language(guess()) if self._has_word_forms else "en"
        if stemming not in self._prefilters:
            self._prefilters[stemming] = Prefilter(self._patterns, stemming)

        def sentence_of(text: str) -> Sentence:
            is_needed = not language and _AMBIGUOUS.search(text)
            return Sentence(text, guess() if is_needed else language, stemming)

        return self._prefilters[stemming], sentence_of

    def _in_sentence(
        self,
        sentence: Sentence,
        block: int,
        patterns: set[int],
        settle: Callable[[str, int, str], str],
    ) -> Iterator[Match[K]]:
        found = [
            (at, held)
            for at in sorted(patterns)
            for held in _captures(self._patterns[at], sentence)
        ]
        for at, held in sorted(found, key=lambda pair: pair[1].marks[0][0]):
            text, marks = _excerpt(sentence.text, held.marks)
            parsed, stated = dict(held.parsed), {}
            for name, own in held.parsed.items():
                if own["kind"] == "date":
                    iso = settle(own["value"], held.starts[name], held.vars[name])
                    if iso != own["value"]:
                        parsed[name], stated[name] = {**own, "value": iso}, own
            for key in self._keys[at]:
                yield Match(key, block, text, dict(held.vars), dict(parsed), marks, stated)


def _guess_language(blocks: Sequence[str]) -> str:
    """English gives no code, since it is written with the number formats of every country."""
    language = guess_language(" ".join(block[:500] for block in nlargest(8, blocks, key=len)))
    return "" if language == "en" else language


def _captures(pattern: Pattern, sentence: Sentence) -> Iterator[Capture]:
    """One for each different set of values."""
    scan = Scan(pattern, sentence)
    if len(pattern.variables) > 1 and not any(scan.matches()) and scan.met_range:
        scan = Scan(pattern, sentence, split_ranges=True)  # `$low:money $high:money`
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
