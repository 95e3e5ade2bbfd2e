"""What to type into a site's search box for a topic."""

import re
from collections.abc import Mapping

from search.patterns import Pattern
from search.text.folding import fold
from search.text.words import is_stop_word

MOST_ALTERNATIVES = 12
_MOST_RUNGS = 4
_WORD = re.compile(r"(?<![$\w])\w+")


def queries_for(pattern: Pattern, *, blank: bool) -> list[tuple[str, ...]]:
    """A ladder of queries for each alternative: the first that brings results is used.

    Every match holds one of the pattern's required phrases, so those come first. A site may
    search only titles, or no phrases, so single words follow. Beside a variable, words are often
    labels that no search knows, as in "price $money": `blank` allows the empty query then.
    """
    spelling = {fold(word): word for word in _WORD.findall(pattern.source)}
    phrases = [each.replace("*", "") for each in pattern.required or pattern.terms]
    last = [""] if blank and (pattern.variables or not phrases) else []
    ladders = []
    for phrase in phrases[:MOST_ALTERNATIVES]:
        others = [term for term in pattern.terms if term not in phrases]
        words = [word for term in (phrase, *others) for word in term.split()]
        rungs = dict.fromkeys([phrase, *(word for word in words if not is_stop_word(word))])
        ladders.append((*[_spelled(rung, spelling) for rung in rungs][:_MOST_RUNGS], *last))
    return ladders or [("",)] * len(last)


def _spelled(folded: str, spelling: Mapping[str, str]) -> str:
    """As the user wrote it: a site may not take "cafe" for "Café"."""
    return _WORD.sub(lambda word: spelling.get(word[0], word[0]), folded)
