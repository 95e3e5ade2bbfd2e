"""Text as the index holds it: folded words in order, unstemmed, so that a phrase is exact.

A script without spaces is held character by character, which finds a quoted run whatever the word
boundaries. Chinese is held a second time as segmented words, which is what a plain query asks for.
"""

import re
from collections.abc import Iterable

from search.text.folding import fold
from search.text.tokens import HAN, UNSPACED
from search.text.words import words

MAX_WORD_LENGTH = 80

HAN_RUN = re.compile(f"[{HAN}]+")
UNSPACED_CHARACTER = re.compile(f"([{UNSPACED}])")


def spelled_out(text: str) -> list[str]:
    if text.isascii() or not UNSPACED_CHARACTER.search(folded := fold(text)):
        return words(text)
    found = []
    for at, part in enumerate(UNSPACED_CHARACTER.split(folded)):
        if part:
            found += [part] if at % 2 else words(part)
    return found


def index_words(texts: Iterable[str], terms: frozenset[str] = frozenset()) -> list[str]:
    found, chinese, plain = [], [], list[str]()
    for text in texts:
        if text.isascii():  # most blocks are, and one call for a run of them is quicker
            plain.append(text)
            continue
        found += words(" ".join(plain))
        plain.clear()
        found += spelled_out(text)
        for run in HAN_RUN.findall(text):
            chinese += [part for word in words(run, terms) for part in _with_parts(word)]
    return found + words(" ".join(plain)) + chinese


def _with_parts(word: str) -> list[str]:
    """A compound also answers for the words inside it: 北京大学 for 北京."""
    sizes = {size for size in (2, 3, 4, len(word)) if 1 < size <= len(word)}
    return [word[at : at + size] for size in sizes for at in range(len(word) - size + 1)]
