"""Folds near-duplicates from different sites into one story.

Two findings tell one story if they share most of their words and no figure of theirs conflicts.
A short fragment such as "Price: $10" is about its own page, so it folds only with the same URL.
"""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from search.text.words import words

LEAST_WORDS = 6
LEAST_SHARED = 0.7
COMPARED_LENGTH = 600


class StoryText(NamedTuple):
    id: int
    site: int | None
    url: str
    words: frozenset[str]
    gone: bool


def story_text(
    finding_id: int, site: int | None, url: str, text: str, gone: bool = False
) -> StoryText:
    return StoryText(finding_id, site, url, frozenset(words(text[:COMPARED_LENGTH])), gone)


def fold_stories(
    texts: Iterable[StoryText], limit: int, apart: Container[int] = ()
) -> list[list[int]]:
    """The ids of the first `limit` stories, each with its leading finding first.

    Those `apart` may lead a story, but join none.
    """
    stories: list[list[StoryText]] = []
    having: dict[str, list[int]] = defaultdict(list)
    for text in texts:
        shared = () if text.id in apart else having.keys() & text.words
        near = sorted({at for word in shared for at in having[word]})
        if story := next((stories[at] for at in near if _joins(text, stories[at])), None):
            story.append(text)
        elif len(stories) < limit:
            for word in _telling_words(text):
                having[word].append(len(stories))
            stories.append([text])
    return [[text.id for text in story] for story in stories]


def _telling_words(text: StoryText) -> list[str]:
    """So many that a duplicate must have one of them. The longest, since those are rare."""
    count = math.ceil((1 - LEAST_SHARED) * len(text.words)) + 1
    return sorted(text.words, key=len)[-count:]


def _joins(text: StoryText, story: Sequence[StoryText]) -> bool:
    if text.gone != story[0].gone:
        return False
    these, those = text.words, story[0].words
    shared = len(these & those)
    if not shared or shared < LEAST_SHARED * (len(these) + len(those) - shared):
        return False
    if shared < LEAST_WORDS and text.url != story[0].url:
        return False
    conflict = _has_figure(these - those) and _has_figure(those - these)
    return not conflict and all(text.site != other.site for other in story)


def _has_figure(some_words: frozenset[str]) -> bool:
    return any(letter.isdigit() for word in some_words for letter in word)
