"""“More like this”: makes a topic's pattern from one finding.

The values in its sentence become variables, between the sentence's key words. For a product, a job
or another item, the topic is of items with the key words of its name.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, combinations, islice, pairwise
from typing import NamedTuple

from aigents_lib.errors import BadInputError
from aigents_lib.users import User
from search.documents import Block, Document, Item
from search.models import Finding
from search.news.subjects import STOPS
from search.patterns import Matcher, compile_pattern, quote
from search.text.sentences import split_sentences
from search.text.tokens import is_unspaced, tokenise
from search.text.values import Value, find_values
from search.text.words import is_stop_word, words
from search.topics import is_plain_words, preview_on, same_topic

MOST_VALUES = 4
KEYWORDS = 2
_VARIABLE_KINDS = {"number", "money", "percent", "date", "time"}
_SENTENCE_LENGTH = 1000
_COMPARED = 500
_MOST_SENTENCES, _MOST_RANKED, _MOST_TRIED = 20, 4, 40
NO_WORDS = "This finding has no words to make a topic of."


class _Word(NamedTuple):
    start: int
    text: str
    is_name: bool


def pattern_like(text: str, language: str = "", others: Sequence[str] = ()) -> str:
    """`others` are more texts of the reader's, which tell a subject's words from common ones."""
    for pattern in _patterns_like(text, language, others):
        return pattern
    raise BadInputError(NO_WORDS)


def _patterns_like(text: str, language: str, others: Sequence[str]) -> Iterator[str]:
    """The best first. Each matches a sentence of the text."""
    parts = (each for part in text.split(" · ") for each in split_sentences(part))
    sentences = [each[:_SENTENCE_LENGTH] for each in islice(parts, _MOST_SENTENCES)]
    spread = Counter(word for other in others for word in set(words(other)))
    for sentence in sentences:
        if (values := _values(sentence, language)) and _words(sentence, values):
            pattern = _around_values(sentence, values)
            if any(Matcher({"": compile_pattern(pattern)}).find([sentence], language)):
                yield pattern
    for sentence in sentences:
        found = _words(sentence, _values(sentence, language)) or _words(sentence, [])
        yield from _of_keywords(found, spread, len(others))


def _values(sentence: str, language: str) -> list[Value]:
    return [value for value in find_values(sentence, language) if value.kind in _VARIABLE_KINDS]


def _around_values(sentence: str, values: list[Value]) -> str:
    """Keep the words before each value. Proper names are dropped, so that others match too."""
    found, values = _words(sentence, values), values[:MOST_VALUES]
    found = [word for word in found if not word.is_name] or found
    chosen: list[_Word] = []
    for after, before in pairwise([0, *(value.start for value in values)]):
        leading = [word for word in found if after <= word.start < before]
        chosen += leading[-1 if chosen else -KEYWORDS :]
    following = [word for word in found if word.start >= values[0].end and word not in chosen]
    chosen += following[: max(KEYWORDS - len(chosen), 0)]
    parts = [(word.start, quote(word.text)) for word in chosen]
    seen: Counter[str] = Counter()
    for kind, start, *_ in values:
        seen[kind] += 1
        parts.append((start, f"${kind}" if seen[kind] == 1 else f"${kind}{seen[kind]}:{kind}"))
    return " ".join(source for _, source in sorted(parts))


def _of_keywords(found: list[_Word], spread: Counter[str], texts: int) -> Iterator[str]:
    """The rarest words that other texts have too; failing those, the longest."""

    def rank(word: str) -> tuple[bool, int, int]:
        recurs = 0 < spread[word] <= max(texts / 5, 1)
        return not recurs, spread[word], -len(word)

    ranked = sorted(dict.fromkeys(word.text for word in found), key=rank)
    quoted = [quote(word) for word in ranked[:_MOST_RANKED]]
    yield from (f"({' '.join(chosen)})" for chosen in combinations(quoted, KEYWORDS))
    yield from quoted


def _words(sentence: str, values: list[Value]) -> list[_Word]:
    """The words that carry meaning, outside the values."""
    for value in values:
        sentence = sentence[: value.start].ljust(value.end) + sentence[value.end :]
    tokens = tokenise(sentence)
    found = [
        _Word(start, key, sentence[start].isupper())
        for key, start, is_word in zip(tokens.keys, tokens.starts, tokens.is_word, strict=True)
        if is_word and not is_unspaced(key)
    ]
    for run in re.finditer(r"[^\W\x00-\x7f]+", sentence):
        at = run.start()
        for word in filter(is_unspaced, words(run[0])):
            if (start := sentence.find(word, at, run.end())) >= 0:
                found.append(_Word(start, word, False))
                at = start + len(word)
    return sorted(word for word in found if len(word.text) > 1 and not is_stop_word(word.text))


def more_like(user: User, finding: Finding) -> str:
    """A pattern that matches the finding, and that none of the user's topics has."""
    others = user.findings.shown().exclude(url=finding.url).order_by("-found_at", "-pk")
    rows = list(others.values_list("title", "text")[:_COMPARED])
    language = finding.page.language if finding.page else ""
    patterns = _patterns_like(_said(finding), language, [text for _, text in rows])
    if finding.item and not user.topics.filter(name__iexact="item").exists():
        spread = Counter(word for title, _ in rows for word in set(words(title)))
        named = _of_keywords(
            _words(finding.title, _values(finding.title, language)), spread, len(rows)
        )
        of_items = (f"@item {pattern}" for pattern in named)
        # A sentence of an item's page is about more than the item.
        is_sentence = finding.text.endswith(STOPS) and finding.title not in finding.text
        patterns = chain(patterns, of_items) if is_sentence else chain(of_items, patterns)
    document, had = _as_document(finding, language), None
    for pattern in islice(patterns, _MOST_TRIED):
        if topic := same_topic(user, pattern):
            had = had or topic
        elif preview_on(user, pattern, document, finding.url, word_forms=is_plain_words(pattern)):
            return pattern
    raise BadInputError(f'Your topic "{had}" already finds more like this.' if had else NO_WORDS)


def _said(finding: Finding) -> str:
    """Of changed text, the finding's own `text` may be an excerpt."""
    return finding.added or finding.removed or finding.text


def _as_document(finding: Finding, language: str) -> Document:
    """Its page may have changed since."""
    blocks = tuple(Block(line) for line in _said(finding).replace(" · ", "\n").split("\n"))
    item = Item(finding.title, finding.url, end=len(blocks), **finding.item)
    return Document(language=language, blocks=blocks, items=(item,) if finding.item else ())
