"""A query in the language of topics, which asks for all of its words in one sentence."""

from functools import reduce

from search.index.phrases import Phrase
from search.index.query import AnyOf, Filter, Group, Node, Not, Word
from search.patterns import quote
from search.text.tokens import is_unspaced


def as_pattern(node: Node) -> str:
    """Filters have no counterpart, and are left out."""
    match node:
        case Word(text, typed):
            return text if text.isalnum() and not typed else quote(typed or text)
        case Phrase(words, prefix, typed):
            source = quote(typed or reduce(_joined, words))
            if prefix:
                return f'{source[:-1]}*"' if source.endswith('"') else f"{source}*"
            return source
        case Filter():
            return ""
        case Not(part):
            inner = as_pattern(part)
            return inner and (inner[1:] if inner.startswith("-") else f"-{inner}")
        case AnyOf(parts):
            return _bracketed("{}", parts)
        case Group(loose, strict):
            return _bracketed("()", loose + strict)


def _joined(text: str, word: str) -> str:
    unspaced = is_unspaced(text[-1]) and is_unspaced(word[0])
    return text + word if unspaced else f"{text} {word}"


def _bracketed(brackets: str, nodes: tuple[Node, ...]) -> str:
    parts = [part for part in map(as_pattern, nodes) if part]
    return brackets[0] + " ".join(parts) + brackets[1] if len(parts) > 1 else "".join(parts)
