"""The query language. Any text parses: a stray operator, bracket or quote is passed over.

From loosest to tightest: words side by side, OR, AND, then NOT and `-`.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from unicodedata import category

from aigents_lib.controls import UNSTORABLE
from aigents_lib.errors import BadInputError
from search.index.analysis import han_runs, spelled_out
from search.text.folding import fold
from search.text.tokens import HAN, compiled
from search.text.words import words

MAX_PHRASE_WORDS = 32
MAX_QUERY_LENGTH = 2000
MAX_OPERANDS = 300
MAX_NESTING = 10

_QUOTES = '"“”„«»「」＂'
_FILTER = rf"(?P<name>(?i:site|type|after|before)):(?P<value>[{_QUOTES}][^{_QUOTES}]+.?|[^\s()]+)"
_TOKEN = re.compile(
    rf"(?P<mark>[()]|-(?=[\w({_QUOTES}]))|{_FILTER}"
    rf"|[{_QUOTES}](?P<phrase>[^{_QUOTES}]*)(?:[{_QUOTES}](?P<star>\*)?)?"
    rf"|(?P<bare>[^\s(){_QUOTES}]+)"
)
_LONE_FILTER = re.compile(rf"(?<!\S)-?{_FILTER}")
# The punctuation of a sentence, as opposed to the signs of $10, c++ and 5%.
_AROUND = " .,;:!?*'-–—…。、[]{}<>/"


@dataclass(frozen=True)
class QueryPhrase:
    words: tuple[str, ...]
    prefix: bool = False  # the last word is only a beginning
    typed: str = ""  # its spelling, if that has punctuation: the index ignores it, topics do not

    @property
    def whole_words(self) -> tuple[str, ...]:
        return self.words[:-1] if self.prefix else self.words


@dataclass(frozen=True)
class QueryWord:
    """Stands for every form of itself."""

    text: str
    typed: str = ""  # as in QueryPhrase

    @property
    def whole_words(self) -> tuple[str, ...]:
        return (self.text,)


@dataclass(frozen=True)
class Filter:
    name: str
    value: str  # folded; an ISO date for after and before


@dataclass(frozen=True)
class Not:
    part: "QueryNode"


@dataclass(frozen=True)
class Or:
    parts: tuple["QueryNode", ...]


@dataclass(frozen=True)
class QueryGroup:
    """Wants all of `strict` and, of `loose`, at least one: the more the better."""

    loose: tuple[QueryWord | QueryPhrase, ...] = ()
    strict: tuple["QueryNode", ...] = ()


QueryNode = QueryWord | QueryPhrase | Filter | Not | Or | QueryGroup


def checked(text: str) -> str:
    """The text of a query, as it can be stored and shown."""
    if len(text) > MAX_QUERY_LENGTH:
        raise BadInputError(f"A query may have {MAX_QUERY_LENGTH:,} characters, not {len(text):,}.")
    return UNSTORABLE.sub(" ", text).strip()


def parse_query(
    text: str, stop_words: frozenset[str] = frozenset(), terms: frozenset[str] = frozenset()
) -> QueryGroup:
    """An empty QueryGroup if the text asks for nothing. `terms` are specialist Chinese words."""
    tokens = list(_tokens(checked(text), terms))
    operands = sum(len(token.loose) or 1 for token in tokens if isinstance(token, QueryGroup))
    if operands > MAX_OPERANDS:
        raise BadInputError(f"A query may have {MAX_OPERANDS} words. Leave some out.")
    return _Parser(tokens, stop_words).sequence()


def split_filters(text: str) -> tuple[str, str]:
    """The text without its filters, and those."""
    filters = " ".join(found[0] for found in _LONE_FILTER.finditer(text))
    return _LONE_FILTER.sub("", text).strip(), filters


def wanted(node: QueryNode) -> Iterator[QueryWord | QueryPhrase]:
    """The words and phrases that count for a page, not against it."""
    match node:
        case QueryWord() | QueryPhrase():
            yield node
        case Or() | QueryGroup():
            for part in _parts(node):
                yield from wanted(part)


def leaves(node: QueryNode) -> Iterator[QueryWord | QueryPhrase | Filter]:
    if isinstance(node, QueryWord | QueryPhrase | Filter):
        yield node
    else:
        for part in _parts(node):
            yield from leaves(part)


def _parts(node: Not | Or | QueryGroup) -> tuple[QueryNode, ...]:
    if isinstance(node, QueryGroup):
        return node.loose + node.strict
    return (node.part,) if isinstance(node, Not) else node.parts


def _tokens(text: str, terms: frozenset[str]) -> Iterator[str | QueryGroup]:
    """Operators as they are spelled, and each operand as a QueryGroup. Brackets pair up."""
    depth = 0
    for found in _TOKEN.finditer(text):
        if found["mark"] == "(":
            depth += 1
            yield from "(" * (depth <= MAX_NESTING)
        elif found["mark"] == ")":
            yield from ")" * (0 < depth <= MAX_NESTING)
            depth = max(depth - 1, 0)
        elif found["mark"]:
            yield "NOT"
        elif found["bare"] in {"AND", "OR", "NOT"}:
            yield found["bare"]
        else:
            yield _operand(found, terms)


def _operand(found: re.Match[str], terms: frozenset[str]) -> QueryGroup:
    if found["name"]:
        return QueryGroup(strict=(_filter(found["name"].lower(), found["value"].strip(_QUOTES)),))
    if found["bare"] is None:
        prefix = bool(found["star"]) or found["phrase"].endswith("*")
        return QueryGroup(strict=_typed_phrase(found["phrase"], prefix))
    if found["bare"].endswith("*"):
        return QueryGroup(_typed_phrase(found["bare"], prefix=True))
    return QueryGroup(bare_words(found["bare"], terms))


def bare_words(bare: str, terms: frozenset[str]) -> tuple[QueryWord | QueryPhrase, ...]:
    """Of a text without spaces. Words that signs join, as in pg_dump, are a phrase."""
    loose: list[QueryWord | QueryPhrase] = []
    for at, run in enumerate(compiled(f"([{HAN}]+)").split(bare) if han_runs(bare) else [bare]):
        if at % 2:
            loose += map(QueryWord, words(run, terms))
        else:
            loose += [
                QueryWord(p.words[0], p.typed) if len(p.words) == 1 else p
                for p in _typed_phrase(run)
            ]
    return tuple(loose)


def _typed_phrase(text: str, prefix: bool = False) -> tuple[QueryPhrase, ...]:
    inner = fold(text).strip(_AROUND)
    typed = inner if any(category(character)[0] in "PS" for character in inner) else ""
    return tuple(replace(phrase, typed=typed) for phrase in phrase_of(text, prefix))


def phrase_of(text: str, prefix: bool = False) -> tuple[QueryPhrase, ...]:
    """One phrase, or none if the text has no word."""
    spelled = spelled_out(text)
    return (QueryPhrase(tuple(spelled[:MAX_PHRASE_WORDS]), prefix),) if spelled else ()


def _filter(name: str, value: str) -> Filter:
    if name in {"site", "type"}:
        return Filter(name, fold(value) if name == "type" else value.lower())
    try:
        year, month, day = [*map(int, re.split("[-/.]", value)), 1, 1][:3]
        if year >= 1000:
            return Filter(name, date(min(year, 9000), month, day).isoformat())
    except (ValueError, OverflowError):
        pass
    raise BadInputError(f'{name}: takes a date such as 2025-03-31, 2025-03 or 2025, not "{value}".')


class _Parser:
    def __init__(self, tokens: list[str | QueryGroup], stop_words: frozenset[str]) -> None:
        self.ahead = tokens[::-1]
        self.stop_words = stop_words

    def sequence(self) -> QueryGroup:
        loose: list[QueryWord | QueryPhrase] = []
        strict: list[QueryNode] = []
        while self.ahead and not self._take(")"):
            part = self._alternatives()
            if part.loose and part.strict:
                strict.append(part)
            else:
                loose += part.loose
                strict += part.strict
        telling = [w for w in loose if isinstance(w, QueryPhrase) or w.text not in self.stop_words]
        if not telling and not any(wanted(QueryGroup(strict=tuple(strict)))):
            telling = loose
        return QueryGroup(tuple(dict.fromkeys(telling)), tuple(dict.fromkeys(strict)))

    def _alternatives(self) -> QueryGroup:
        parts = [self._conjunction()]
        while self._take("OR"):
            parts.append(self._conjunction())
        nodes = _nodes(parts)
        return parts[0] if len(parts) == 1 or not nodes else QueryGroup(strict=(Or(nodes),))

    def _conjunction(self) -> QueryGroup:
        parts = [self._operand()]
        while self._take("AND"):
            parts.append(self._operand())
        return parts[0] if len(parts) == 1 else QueryGroup(strict=_nodes(parts))

    def _operand(self) -> QueryGroup:
        negated = False
        while self._take("NOT"):
            negated = not negated
        part = QueryGroup()
        if self._take("("):
            part = self.sequence()
        elif self.ahead and isinstance(token := self.ahead[-1], QueryGroup):
            self.ahead.pop()
            part = token
        return QueryGroup(strict=tuple(map(Not, _nodes([part])))) if negated else part

    def _take(self, operator: str) -> bool:
        if taken := bool(self.ahead) and self.ahead[-1] == operator:
            self.ahead.pop()
        return taken


def _nodes(groups: Iterable[QueryGroup]) -> tuple[QueryNode, ...]:
    """The operands of an operator, which wants all the words of each, leaving out empty ones."""
    filled = [parts for group in groups if (parts := _parts(group))]
    return tuple(dict.fromkeys(p[0] if len(p) == 1 else QueryGroup(strict=p) for p in filled))
