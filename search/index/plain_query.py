"""Plain words, as a visitor types them: none is an operator, and the last may be unfinished."""

import re
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from search.index.analysis import han_runs, spelled_out
from search.index.corpus import Corpus
from search.index.query import QueryGroup, QueryPhrase, QueryWord, bare_words, checked
from search.index.retrieval import Forms, Mask, Retrieval
from search.index.vocabulary import completions

MAX_WORDS = 12
_QUOTES = re.compile('["“”„«»「」＂`]')
# A sentence's punctuation, as opposed to the signs of -U, .env, c++ and pg_dump.
_BEFORE, _AFTER = "'‘([{¿¡", "'’)]}.,;:!?…。、？*"


class Literal(NamedTuple):
    """Text with signs in it, to be found as it was typed."""

    opening: str  # in lower case
    pattern: re.Pattern[str]

    def find(self, text: str) -> int:
        """Its start, or -1. `str.find` passes over a page far quicker than the pattern does."""
        lower = text.lower()
        if (first := lower.find(self.opening)) < 0:
            return -1
        found = self.pattern.search(text, max(first - (len(lower) - len(text)), 0))
        return found.start() if found else -1


class PlainQuery(Retrieval):
    """A page must have every word but the stop words, each in any form."""

    def __init__(self, corpus: Corpus, text: str) -> None:
        text = checked(text) + " " * text[-1:].isspace()
        self._runs = _runs(text)
        self.pieces = [run for run in map(_trimmed, self._runs) if spelled_out(run)][:MAX_WORDS]
        self.words = spelled_out(" ".join(self.pieces))[:MAX_WORDS]
        self._masks: dict[QueryWord | QueryPhrase, Mask] = {}
        super().__init__(corpus, " ".join(self.pieces))
        self.beginning = ""
        if self.words and text[-1].isalnum() and self._may_go_on():
            self.beginning = self.words[-1]
            self.query = self._with_beginning()

    def parse(self, text: str, terms: frozenset[str]) -> QueryGroup:
        parts, room = [], MAX_WORDS
        for part in (part for piece in self.pieces for part in bare_words(piece, terms)):
            if room > 0:
                parts.append(
                    part if isinstance(part, QueryWord) else QueryPhrase(part.words[:room])
                )
            room -= len(part.whole_words)
        self._last = parts[-1] if parts else None
        telling = [p for p in parts if isinstance(p, QueryPhrase) or not self._is_filler(p)]
        return QueryGroup(strict=tuple(dict.fromkeys(telling or parts)))

    def _is_filler(self, word: QueryWord) -> bool:
        """Capitals or a sign make a stop word a name: NOT NULL, -a."""
        is_name = (len(word.text) > 1 and word.text.upper() in self.pieces) or any(
            piece.lstrip("-") != piece and piece.lstrip("-").lower() == word.text
            for piece in self.pieces
        )
        return word.text in self.stop_words and not is_name

    def _may_go_on(self) -> bool:
        """Not an option such as -U, nor a word that none begins with, which may be misspelt."""
        last = self.words[-1]
        is_option = self.pieces[-1][0] == "-" and len(self.pieces[-1]) == 2
        if is_option or han_runs(last) or not self._last or self._last.whole_words[-1] != last:
            return False
        return bool(self.holds(QueryPhrase(self._last.whole_words, prefix=True)).any())

    def _with_beginning(self) -> QueryGroup:
        assert self._last
        begun = QueryPhrase(self._last.whole_words, prefix=True)
        return QueryGroup(strict=tuple(begun if p == self._last else p for p in self.query.strict))

    @property
    def parts(self) -> list[QueryWord | QueryPhrase]:
        return [part for part in self.query.strict if isinstance(part, QueryWord | QueryPhrase)]

    def holds(self, part: QueryWord | QueryPhrase) -> Mask:
        if part not in self._masks:
            self._masks[part] = self.admits(part)
        return self._masks[part]

    @cached_property
    def with_all(self) -> Mask:
        mask = np.full(len(self.corpus), bool(self.parts))
        for part in self.parts:
            if isinstance(part, QueryPhrase) and part.prefix and len(part.words) == 1:
                # "Indexes" may be whole, and then it also finds "index".
                mask &= self.holds(part) | self.holds(QueryWord(part.words[0]))
            else:
                mask &= self.holds(part)
        return mask

    @cached_property
    def in_order(self) -> Mask:
        """The pages that have all that was typed, word after word."""
        return self.holds(QueryPhrase(tuple(self.words), prefix=bool(self.beginning)))

    @cached_property
    def telling(self) -> list[str]:
        """The words that rank a page."""
        found: list[str] = []
        for part in self.parts:
            spelled = part.whole_words if isinstance(part, QueryWord) else part.words
            found += [word for word in spelled if word not in self.stop_words] or spelled
        return list(dict.fromkeys(found))

    @cached_property
    def forms(self) -> dict[str, Forms]:
        whole = [replace(p, prefix=False) if isinstance(p, QueryPhrase) else p for p in self.parts]
        return self.forms_for({word for part in whole for word in part.whole_words})

    @cached_property
    def endings(self) -> Forms:
        """What the last word may become. One letter begins too many words to count them."""
        if len(self.beginning) < 2 or self.beginning not in self.telling:
            return ()
        known = completions(self.beginning, self.corpus.source_ids)
        return tuple(sorted(set(known) - self.stop_words - set(self.forms[self.beginning])))

    @cached_property
    def literals(self) -> list[Literal]:
        """What the index cannot tell: each piece with a sign, and then all of them in a row."""
        signed = [piece for piece in self.pieces if re.search(r"[\W_]", piece.replace("'", ""))]
        if any(not spelled_out(run) and _trimmed(run) for run in self._runs):
            signed.append(" ".join(self._runs))  # {% for %}
        elif signed and len(self.pieces) > 1:
            signed.append(" ".join(self.pieces))
        return [self._literal(text) for text in dict.fromkeys(signed)]

    def _literal(self, text: str) -> Literal:
        is_open = self.beginning and text.endswith(self.pieces[-1])
        # -U is not -u, though Pg_dump is pg_dump.
        spelled = r"\s".join(
            re.escape(piece) if re.fullmatch(r"-\w", piece) else f"(?i:{re.escape(piece)})"
            for piece in text.split()
        )
        before = r"(?<![\w-])" if text[0] == "-" else r"(?<![^\W_])" * text[0].isalnum()
        after = r"[^\W_]*" if is_open else r"(?![^\W_])" * text[-1].isalnum()
        return Literal(text.split()[0].lower(), re.compile(before + spelled + after))


def _runs(text: str) -> list[str]:
    return _QUOTES.sub(" ", text).split()


def _trimmed(run: str) -> str:
    return run.lstrip(_BEFORE).rstrip(_AFTER + "([{")
