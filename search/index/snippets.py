"""The passage of a text that shows best why it was found, with the query's words marked."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from search.documents import Block, Document
from search.index.analysis import spelled_out
from search.text.folding import INVISIBLE, fold
from search.text.tokens import UNSPACED, compiled, is_unspaced

SNIPPET_LENGTH = 240
_LEAD = 50
_ENOUGH_TERMS = 4
_PASSAGE = 2000
_WORD = f"(?:(?![{UNSPACED}])[^\\W_]|[\u0300-\u036f\u0900-\u0963{INVISIBLE}])+"
_ASCII_WORD = re.compile("[a-z0-9]+")

Mark = tuple[int, int, str]


class Snippet(NamedTuple):
    text: str
    marks: list[Mark]
    anchor: str = ""


class Highlighter:
    def __init__(self, terms: Sequence[Sequence[str]]) -> None:
        """`terms` has the forms of each of the query's words."""
        self._term_of = {form: at for at, forms in enumerate(terms) for form in forms}
        self._runs = [form for form in self._term_of if is_unspaced(form[0])]

    def marks(self, text: str) -> list[Mark]:
        return [(start, end, "") for start, end, _ in self._spans(text)]

    def snippet(self, document: Document, weights: Sequence[float]) -> Snippet:
        """`weights` has what each term is worth, and 0 for those that the document lacks."""
        enough = sum(sorted(weights)[-_ENOUGH_TERMS:]) * 0.999
        chosen, chosen_worth = Block(""), -1.0
        for block in _passages(document):
            found = sum(weights[term] for term in self._terms_in(block.text))
            # Of two that have the same words, prose tells more than a heading.
            prose = (
                block.kind != "heading" and len(block.text) > 60 and block.text != document.title
            )
            worth = (found + 1e-6) * (0.3 if block.doubtful else 1 if prose else 0.7)
            if worth > chosen_worth:
                chosen, chosen_worth = block, worth
                if prose and not block.doubtful and found >= enough:
                    break
        return self.excerpt(chosen.text.replace("\t", " "))._replace(anchor=chosen.anchor)

    def excerpt(self, text: str, length: int = SNIPPET_LENGTH) -> Snippet:
        spans = self._spans(text)

        def variety(first: tuple[int, int, int]) -> int:
            limit = first[0] + length - _LEAD
            return len({term for start, end, term in spans if first[0] <= start and end <= limit})

        focus = max(spans[:100], key=variety)[0] if spans else 0
        start = max(min(focus - _LEAD, len(text) - length), 0)
        if start:
            start = text.find(" ", start, focus) + 1 or start
        end = start + length
        if end < len(text) and (space := text.rfind(" ", end - 30, end)) > 0:
            end = space
        before, after = "… " * bool(start), " …" * (end < len(text))
        shift = len(before) - start
        marks = [(a + shift, b + shift, "") for a, b, _ in spans if start <= a and b <= end]
        return Snippet(before + text[start:end] + after, marks)

    def _terms_in(self, text: str) -> set[int]:
        forms = [*self._term_of.keys() & spelled_out(text), *(r for r in self._runs if r in text)]
        return {self._term_of[form] for form in forms}

    def _spans(self, text: str) -> list[tuple[int, int, int]]:
        """The start, end and term of each word of the query in the text."""
        known = self._term_of
        if text.isascii():
            found = _ASCII_WORD.finditer(text.lower())
            return [(*word.span(), known[word[0]]) for word in found if word[0] in known]
        spans = [
            (*w.span(), known[f])
            for w in compiled(_WORD).finditer(text)
            if (f := fold(w[0])) in known
        ]
        for run in self._runs:
            spans += [(*found.span(), known[run]) for found in re.finditer(re.escape(run), text)]
        return sorted(spans)


def _passages(document: Document) -> Iterator[Block]:
    for block in [each for each in document.blocks if not each.chrome] or document.blocks:
        if len(block.text) <= _PASSAGE:
            yield block
            continue
        start = 0
        while start < len(block.text):
            end = block.text.find(" ", start + _PASSAGE, start + _PASSAGE + 100)
            end = end + 1 if end > 0 else start + _PASSAGE
            yield block._replace(text=block.text[start:end])
            start = end
