"""Searching by plain words, fast enough for every keystroke.

Pages that have the words literally come first. Among equals, BM25 counts, and how well the title
and the best heading fit. The index ranks all pages, titles the best 500, and the text the best few.
"""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from search.codec import unpack_document
from search.index.corpus import Corpus, Places
from search.index.plain_query import PlainQuery
from search.index.query import QueryWord
from search.index.scoring import Counts, Scores, best, bm25, coverage, scaled
from search.index.sections import Marked, PageReading, Section, Wording
from search.index.spelling import did_you_mean
from search.models import Page

TITLED = 500
READ = 24
READ_FOR_SIGNS = 200
WORDS_READ = 600_000
TITLE_WEIGHT = 1.5
HEADING_WEIGHT = 0.8
ENDING_WEIGHT = 0.3
_NAMES_IT = 0.55  # the least fit of a title or heading that has every word
_LITERAL = 10  # more than all else can add


class PlainHit(NamedTuple):
    url: str
    title: Marked
    section: Section


@dataclass(frozen=True)
class PlainMatches:
    query: PlainQuery
    places: Places
    corrected: str = ""  # what was searched for, if the words as typed found nothing
    partial: bool = False  # no page has all the words, and these have some

    def hits(self, offset: int, limit: int) -> list[PlainHit]:
        if offset >= len(self.places):
            return []
        ranking = _Ranking(self)
        return ranking.hits(ranking.order()[offset : offset + limit])


def match_words(corpus: Corpus, text: str) -> PlainMatches:
    query, corrected = PlainQuery(corpus, text), ""
    mended = "" if query.with_all.any() else did_you_mean(query)
    if mended not in ("", query.text):
        query, corrected = PlainQuery(corpus, mended + " " * (not text[-1].isalnum())), mended
    if query.with_all.any() or len(query.telling) < 2:
        return PlainMatches(query, np.flatnonzero(query.with_all), corrected)
    some = np.flatnonzero(reduce(np.logical_or, (query.holds(QueryWord(w)) for w in query.telling)))
    return PlainMatches(query, some, corrected, partial=bool(len(some)))


class _Ranking:
    def __init__(self, matches: PlainMatches) -> None:
        self._query, self._places = matches.query, matches.places
        self._corpus, self._wording = matches.query.corpus, Wording(matches.query)
        self._read: dict[int, tuple[str, str, PageReading]] = {}

    def order(self) -> list[int]:
        """The ids of the pages, best first."""
        query, places = self._query, self._places
        ids = self._corpus.page_ids[places]
        scores = scaled(self._lexical()[places])
        literal = query.in_order[places] | (len(query.words) == 1)
        # A title or heading with all the words, in any order, is as good as their phrase.
        names_it = _NAMES_IT if len(query.telling) >= len(set(query.words)) else 2

        top = best(scores + _LITERAL * literal, TITLED)
        titles = dict(Page.objects.filter(pk__in=ids[top].tolist()).values_list("pk", "title"))
        fits = np.array([self._wording.fit(titles.get(pk, "")) for pk in ids[top].tolist()])
        scores[top] += TITLE_WEIGHT * fits**2
        literal[top] |= fits >= names_it

        top = best(scores + _LITERAL * literal, READ_FOR_SIGNS if query.literals else READ)
        top = top[np.cumsum(self._corpus.lengths[places[top]]) <= WORDS_READ]
        self._load(ids[top].tolist())
        for rank, at in enumerate(top):
            if found := self._read.get(ids[at]):
                scores[at] += 2 * _LITERAL * found[2].literals
                fit = found[2].heading_fit if rank < READ else 0
                scores[at] += HEADING_WEIGHT * fit**2
                literal[at] |= fit >= names_it
        order: list[int] = ids[best(scores + _LITERAL * literal, len(scores))].tolist()
        return order

    def hits(self, page_ids: list[int]) -> list[PlainHit]:
        self._load(page_ids)
        pages = [self._read[pk] for pk in page_ids if pk in self._read]
        return [
            PlainHit(url, self._wording.marked(title or url), reading.section())
            for url, title, reading in pages
        ]

    def _lexical(self) -> Scores:
        query, size = self._query, len(self._corpus)
        terms = [query.counts(query.forms[word]) for word in query.telling]
        if query.endings:
            at, times = query.telling.index(query.beginning), np.zeros(size, np.float32)
            endings = query.counts(query.endings)
            times[endings.places] = ENDING_WEIGHT * endings.times
            times[terms[at].places] += terms[at].times
            terms[at] = Counts(np.flatnonzero(times), times[times > 0])
        return bm25(terms, self._corpus.lengths) * coverage(terms, size)

    def _load(self, page_ids: list[int]) -> None:
        unread = Page.objects.filter(pk__in=[pk for pk in page_ids if pk not in self._read])
        for pk, url, title, content in unread.values_list("pk", "url", "title", "content"):
            self._read[pk] = url, title, PageReading(unpack_document(content), self._wording)
