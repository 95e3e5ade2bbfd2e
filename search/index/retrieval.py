"""One query against one corpus: which pages match, and how often they use its words."""

from collections.abc import Iterable
from functools import cached_property, partial, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from search.index.analysis import han_runs
from search.index.corpus import Corpus, Places, corpus_of
from search.index.filters import filter_condition
from search.index.postings import PAGES, Sql, backend
from search.index.query import (
    Filter,
    Not,
    Or,
    QueryGroup,
    QueryNode,
    QueryPhrase,
    QueryWord,
    leaves,
    parse_query,
    phrase_of,
    wanted,
)
from search.index.scoring import Counts, rarity
from search.index.vocabulary import completions, forms_of
from search.models import Page, terms_for

Mask = NDArray[np.bool_]
Forms = tuple[str, ...]


class Occurrences(NamedTuple):
    main: Counts
    anywhere: Places  # the pages that have it, if only around their main text


class Retrieval:
    def __init__(self, within: Corpus | Iterable[int], text: str) -> None:
        """`within` is a corpus, or the ids of its sources."""
        self.corpus: Corpus = within if isinstance(within, Corpus) else corpus_of(within)
        self.text = text
        self.stop_words = self.corpus.stop_words
        sources = self.corpus.source_ids if han_runs(text) else []
        terms = frozenset[str]().union(*map(terms_for, sources))
        self.query = self.parse(text, terms)
        self._uses: dict[Forms, Occurrences] = {}
        self._completions: dict[str, Forms] = {}

    def parse(self, text: str, terms: frozenset[str]) -> QueryGroup:
        return parse_query(text, self.stop_words, terms)

    @cached_property
    def forms(self) -> dict[str, Forms]:
        typed = [leaf for leaf in leaves(self.query) if not isinstance(leaf, Filter)]
        return self.forms_for({word for leaf in typed for word in leaf.whole_words})

    def forms_for(self, words: set[str]) -> dict[str, Forms]:
        found = forms_of(words, self.corpus.source_ids, self.corpus.languages)
        return {word: tuple(forms) for word, forms in found.items()}

    def terms_of(self, leaf: QueryWord | QueryPhrase) -> list[Forms]:
        """What a leaf is ranked and highlighted by: the forms of each of its non-stop words."""
        if isinstance(leaf, QueryWord):
            return [self.forms[leaf.text]]
        whole = leaf.whole_words
        terms = [self.forms[word] for word in whole if word not in self.stop_words]
        if leaf.prefix:
            beginning = leaf.words[-1]
            if beginning not in self._completions:
                self._completions[beginning] = tuple(completions(beginning, self.corpus.source_ids))
            terms.append(self._completions[beginning])
        return terms or [(word,) for word in whole]

    @cached_property
    def terms(self) -> list[Forms]:
        return list(dict.fromkeys(t for leaf in wanted(self.query) for t in self.terms_of(leaf)))

    def counts(self, forms: Forms) -> Counts:
        """In the main text, which alone ranks a page."""
        return self.uses(forms).main

    def uses(self, forms: Forms) -> Occurrences:
        if forms not in self._uses:
            uses = self.tally(backend().occurrences(PAGES, forms))
            if not len(uses.anywhere) and han_runs(forms[0]):
                # Pages may have been cut into words differently from the query.
                uses = self.tally(backend().holding(PAGES, phrase_of(forms[0])))
            self._uses[forms] = uses
        return self._uses[forms]

    def rarities_on(self, place: int) -> list[float]:
        """The idf of each term, or 0 for one that the page does not use."""
        return [
            rarity(counts, len(self.corpus)) if place in counts.places else 0.0
            for counts in map(self.counts, self.terms)
        ]

    def tally(self, selection: Sql) -> Occurrences:
        keys = np.fromstring(backend().joined(selection), np.int64, sep=",")
        keys, times = np.unique(keys, return_counts=True)
        places, here = self.corpus.locate(np.abs(keys))
        main = keys[here] > 0
        return Occurrences(Counts(places[main], times[here][main].astype(np.float32)), places)

    @cached_property
    def allowed(self) -> Mask:
        """The pages that pass the query's operators, phrases and filters."""
        return self.admits(QueryGroup(strict=self.query.strict))

    @cached_property
    def matches(self) -> Places:
        if self.query == QueryGroup():
            return np.zeros(0, np.int64)
        return np.flatnonzero(self.allowed & self.admits(QueryGroup(self.query.loose)))

    def admits(self, node: QueryNode, *, anywhere: bool = True) -> Mask:
        """A word that is only in a menu matches the page, but `-word` does not exclude it."""
        admits = partial(self.admits, anywhere=anywhere)
        match node:
            case QueryWord(text):
                return self._mask(self.uses(self.forms[text]), anywhere)
            case QueryPhrase():
                return self._mask(self.tally(backend().holding(PAGES, [node])), anywhere)
            case Filter():
                passes = filter_condition(node, kind="kind", moment="changed_at", source="source")
                pages = Page.objects.filter(passes, source__in=self.corpus.source_ids)
                return np.isin(self.corpus.page_ids, list(pages.values_list("pk", flat=True)))
            case Not(part):
                return ~admits(part, anywhere=not anywhere)
            case Or(parts):
                return reduce(np.logical_or, map(admits, parts))
            case QueryGroup(loose, strict):
                parts = (*strict, Or(loose)) if loose else strict
                everything = np.ones(len(self.corpus), np.bool_)
                return reduce(np.logical_and, map(admits, parts), everything)

    def _mask(self, uses: Occurrences, anywhere: bool) -> Mask:
        mask = np.zeros(len(self.corpus), np.bool_)
        mask[uses.anywhere if anywhere else uses.main.places] = True
        return mask
