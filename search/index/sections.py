"""Where in a page some plain words are best answered: the section, its passage and its anchor."""

import re
from collections.abc import Sequence
from functools import cached_property
from math import sqrt
from typing import NamedTuple
from urllib.parse import quote

from search.documents import CELL_EDGE, Document
from search.index.analysis import spelled_out
from search.index.plain_query import Literal, PlainQuery
from search.index.query import QueryPhrase
from search.index.scoring import rarity
from search.index.snippets import Highlighter
from search.text.folding import fold
from search.text.tokens import is_unspaced

SNIPPET_LENGTH = 170
_PASSAGE = 2000
_LABEL = 120
_OPENING = 200  # blocks
_PERMALINK = " ¶#§🔗"
_TERM = re.compile(r"[^(¶]{0,40}")

Range = tuple[int, int]


class Marked(NamedTuple):
    text: str
    marks: list[Range]


class Section(NamedTuple):
    heading: Marked  # empty for the top of the page
    snippet: Marked
    anchor: str


def _shared_start(words: Sequence[str]) -> str:
    first, last = min(words), max(words)
    return next(first[:end] for end in range(len(first), -1, -1) if last.startswith(first[:end]))


class Wording:
    """Finds a query's words in short texts."""

    def __init__(self, query: PlainQuery) -> None:
        self.query = query
        self._forms = [query.forms[word] for word in query.telling]
        self._term_of = {form: at for at, forms in enumerate(self._forms) for form in forms}
        is_begun = query.beginning in query.telling
        self._begun = query.telling.index(query.beginning) if is_begun else None
        rarities = [rarity(query.counts(forms), len(query.corpus)) for forms in self._forms]
        self._weights = [each / sum(rarities) for each in rarities]
        self._phrase = " " + " ".join(query.words) + " " * (not query.beginning)
        compounds = [p.words for p in query.parts if isinstance(p, QueryPhrase) and p.words[1:]]
        self._halves = {word for words in compounds for word in words if word.isascii()}
        self._together = [each.pattern for each in query.literals] + [
            re.compile(r"\b" + r"[\W_]{1,3}".join(map(re.escape, words)) + r"\b", re.IGNORECASE)
            for words in (query.words, *compounds)
        ]
        # Every form of a word holds its root, which is far quicker to look for.
        self.roots = list(map(_shared_start, self._forms))

    def _found(self, words: Sequence[str]) -> tuple[float, int]:
        """The weighted share of the query that these words have, and how many are of it."""
        found: dict[int, float] = {}
        count = 0
        for word in words:
            if (term := self._term_of.get(word)) is not None:
                found[term], count = 1, count + 1
            elif self._begun is not None and word.startswith(self.query.beginning):
                found.setdefault(self._begun, 0.75)
                count += 1
        if self.roots and is_unspaced(max(self.roots)):
            joined = "".join(words)
            runs = {at: root for at, root in enumerate(self.roots) if root[1:] and root in joined}
            found |= dict.fromkeys(runs, 1)
            count += sum(map(len, runs.values()))
        share = sum(self._weights[term] * degree for term, degree in found.items())
        return share if len(found) == len(self._weights) else share / 2, count

    def _has_phrase(self, words: Sequence[str]) -> bool:
        return len(self.query.words) > 1 and self._phrase in f" {' '.join(words)} "

    def fit(self, label: str) -> float:
        """Of a title or heading: 1 if it says just the query, under 0.4 if it lacks a word."""
        words = spelled_out(label[:_LABEL])
        share, count = self._found(words)
        if not count:
            return 0
        stop_words = self.query.stop_words
        others = sum(
            not word.isdigit() and (word not in stop_words or word in self._term_of)
            for word in words
        )
        return share * (0.55 + 0.45 * count / max(others, count))

    def has_all(self, text: str) -> bool:
        return self._found(spelled_out(text))[0] > 0.5

    def worth(self, passage: str, literals: Sequence[Literal]) -> float:
        words = spelled_out(passage)
        share, count = self._found(words)
        if not count:
            return 0
        starts = [start for each in literals if (start := each.find(passage)) >= 0]
        # A definition opens with its term.
        return share + 0.5 * self._has_phrase(words) + len(starts) + 1.5 * (0 in starts)

    def marked(self, text: str, length: int | None = None) -> Marked:
        """Cut to about `length`. Words that stand together get one mark, with their signs."""
        query = self.query
        terms = list(self._forms)
        if self._begun is not None:
            begun = [word for word in spelled_out(text) if word.startswith(query.beginning)]
            terms[self._begun] = (*terms[self._begun], *begun)
        if length:
            text = Highlighter(terms).excerpt(text, length).text
        spans = [found.span() for each in self._together for found in each.finditer(text)]
        # The halves of pg_dump are marked alone only where nothing else would be.
        alone = [
            forms
            for word, forms in zip(query.telling, terms, strict=True)
            if word not in self._halves
        ]
        found = Highlighter(alone).marks(text)
        if length and not (found or spans):
            found = Highlighter(terms).marks(text)
        spans += [(start, end) for start, end, _ in found]
        marks: list[Range] = []
        for start, end in sorted(spans):
            if marks and text[marks[-1][1] : start] in ("", " ", "_", "-"):
                marks[-1] = marks[-1][0], max(end, marks[-1][1])
            else:
                marks.append((start, end))
        return Marked(text, marks)


class PageReading:
    def __init__(self, document: Document, wording: Wording) -> None:
        self._document, self._blocks, self._wording = document, document.blocks, wording
        self._anchors = dict(document.anchors)

    @cached_property
    def literals(self) -> int:
        """How many of the query's it has."""
        literals = self._wording.query.literals
        text = "\n".join([b.text for b in self._blocks if not b.chrome]) if literals else ""
        return sum(each.find(text) >= 0 for each in literals)

    @cached_property
    def fits(self) -> dict[int, float]:
        """Of each heading and defined term, by its block."""
        labels = {at: self._blocks[at].text for at in self._headings}
        labels |= {at: _TERM.findall(self._blocks[at].text)[0] for at in self._terms}
        return {at: self._wording.fit(text) for at, text in labels.items() if self._may_match(text)}

    @property
    def heading_fit(self) -> float:
        """Among thousands of terms, as in a book's index, one that fits says little."""
        return max(self.fits.values(), default=0) * sqrt(min(400 / (len(self._anchors) + 1), 1))

    @cached_property
    def _headings(self) -> list[int]:
        """Where sections have ids, a lone word without one heads a box: "Note", "Warning"."""
        found = [at for at, b in enumerate(self._blocks) if b.kind == "heading"]
        found = list(filter(self._is_in_text, found))
        if self._anchors.keys().isdisjoint(found):
            return found
        return [at for at in found if at in self._anchors or " " in self._blocks[at].text]

    @cached_property
    def _terms(self) -> list[int]:
        named = [at for at in self._anchors if at < len(self._blocks)]
        return [at for at in named if self._blocks[at].kind != "heading" and self._is_in_text(at)]

    def _is_in_text(self, at: int) -> bool:
        """A short line amid the main text may have been taken for a menu: "select_related()"."""
        if not self._blocks[at].chrome:
            return True
        sides = self._blocks[max(at - 2, 0) : at], self._blocks[at + 1 : at + 3]
        return at in self._anchors and all(any(not b.chrome for b in side) for side in sides)

    def _may_match(self, text: str) -> bool:
        return any(map(fold(text).__contains__, self._wording.roots))

    def section(self) -> Section:
        wording, nothing = self._wording, Marked("", [])
        if not self._blocks:
            return Section(nothing, nothing, "")
        start, at = self._best_place()
        snippet = wording.marked(self._text_from(at), SNIPPET_LENGTH)
        heading = max((each for each in self._headings if each <= start), default=-1)
        said = self._blocks[heading].text.strip(_PERMALINK)[:_LABEL] if heading >= 0 else ""
        if " ".join(spelled_out(said)) in " ".join(spelled_out(self._document.title)) and (
            heading in self._headings[:2]
        ):
            said = ""
        anchor = self._blocks[at].anchor
        if not anchor and (said or start > heading):
            anchor = self._anchor(start)
        return Section(wording.marked(said), snippet, anchor)

    def _best_place(self) -> tuple[int, int]:
        """The block that opens the best section (-1 for the top), and that of its best passage."""
        if self._wording.fit(self._document.title) >= max([0.6, *self.fits.values()]):
            return -1, self._introduction()
        starts = {*self._headings, *self._terms}
        passages: dict[int, tuple[float, int]] = {}
        further: dict[int, float] = {}
        start, title, wording = -1, self._document.title, self._wording
        literals = [each for each in wording.query.literals if each.find(title) < 0]
        for at, block in enumerate(self._blocks):
            start = at if at in starts else start
            if block.kind == "heading" or not self._may_match(block.text):
                continue
            is_prose = block.kind != "code" and len(block.text) > 60
            standing = 0.05 if block.chrome else 0.4 if block.doubtful else 1 if is_prose else 0.8
            if worth := wording.worth(self._clipped(block.text), literals) * standing:
                passages[start] = max(passages.get(start, (0, 0)), (worth, -at))
                further[start] = further.get(start, 0) + worth

        def merit(start: int) -> tuple[float, int]:
            worth = passages.get(start, (0, 0))[0]
            density = min(further.get(start, 0) - worth, 5) / 20
            return worth + density + 2.5 * self.fits.get(start, 0) ** 2, -start

        best = max(passages.keys() | self.fits.keys(), key=merit, default=-1)
        return best, -passages[best][1] if best in passages else self._first_text(max(best, 0))

    def _introduction(self) -> int:
        """Where the whole page is about the words, its first sentence with them says most."""
        for at, block in enumerate(self._blocks[:_OPENING]):
            is_sentence = block.kind == "text" and block.text.count(" ") > 5 and not block.chrome
            if is_sentence and self._wording.has_all(block.text[:_PASSAGE]):
                return at
        return self._first_text(0)

    def _first_text(self, start: int) -> int:
        later = enumerate(self._blocks[start:], start)
        main = (at for at, b in later if not (b.chrome or b.doubtful or b.kind == "heading"))
        return next(main, start)

    def _clipped(self, text: str) -> str:
        if len(text) <= _PASSAGE:
            return text
        folded = fold(text)
        first = min(
            (at for root in self._wording.roots if (at := folded.find(root)) >= 0), default=0
        )
        return text[max(first - _PASSAGE // 4, 0) :][:_PASSAGE]

    def _text_from(self, at: int) -> str:
        """A short block is filled up with those after it."""
        text = self._clipped(self._blocks[at].text)
        for block in self._blocks[at + 1 : at + 8]:
            if len(text) >= SNIPPET_LENGTH or block.kind == "heading" or block.chrome:
                break
            text += " " + block.text[:SNIPPET_LENGTH]
        return text.replace(CELL_EDGE, " · ").replace("¶", "")

    def _anchor(self, start: int) -> str:
        """Without an id, a text fragment. The next word keeps it from a table of contents."""
        if start in self._anchors:
            return "#" + quote(self._anchors[start], safe="/:")
        heading, *after = (block.text for block in self._blocks[start : start + 2])
        parts = [heading[:_LABEL], *(word for text in after for word in text.split()[:1])]
        return "#:~:text=" + ",-".join(quote(each, safe="").replace("-", "%2D") for each in parts)
