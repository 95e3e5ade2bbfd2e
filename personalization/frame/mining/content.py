"""Each page's weighted terms, without the site's boilerplate, and its most similar pages."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from personalization.frame.mining.repeats import is_site_wide
from personalization.frame.mining.tables import Floats, Mined, SparseRows, largest
from search.documents import Document
from search.latent import LatentSpace, unit
from search.text.words import is_stop_word, stems, words

DIMENSIONS = 96
NEIGHBOURS = 30
MAX_CHARACTERS = 20_000
TITLE_WEIGHT = 3
_PAGES_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Vocabulary(Mined):
    language: str
    terms: list[str]
    spellings: list[str]  # the commonest word for each term
    idf: Floats
    term_vectors: Floats
    weights: SparseRows  # each page's terms, at unit length

    @cached_property
    def space(self) -> LatentSpace:
        columns = {term: place for place, term in enumerate(self.terms)}
        vectors = self.term_vectors.astype(np.float32)
        return LatentSpace(columns, self.idf.astype(np.float32), vectors)

    def terms_of(self, text: str) -> list[str]:
        return [term for term, _ in _terms(text, self.language)]


@dataclass(frozen=True, eq=False)
class Likeness(Mined):
    vectors: Floats  # each page in the latent space
    neighbours: SparseRows  # the pages with the most similar terms, and their cosines


def mine_vocabulary(documents: Callable[[], Iterable[Document]]) -> Vocabulary:
    """`documents` is called twice, so that the pages need never be in memory together."""
    boilerplate, language = _survey(documents())
    spelled: Counter[tuple[str, str]] = Counter()
    spread: Counter[str] = Counter()
    texts = []
    for document in documents():
        found = list(_terms(own_text(document, boilerplate), language))
        spelled.update(found)
        spread.update({term for term, _ in found})
        texts.append("\n".join(term for term, _ in found))
    everywhere = {term for term, pages in spread.items() if is_site_wide(pages, len(texts))}

    def telling(text: str) -> list[str]:
        return [term for term in text.splitlines() if term not in everywhere]

    space = LatentSpace.fit(map(telling, texts), DIMENSIONS, min_texts=1 + (len(texts) > 200))
    spellings = {term: word for (term, word), _ in reversed(spelled.most_common())}
    return Vocabulary(
        language=language,
        terms=list(space.columns),
        spellings=[spellings[term] for term in space.columns],
        idf=space.idf,
        term_vectors=space.term_vectors.astype(np.float16),
        weights=SparseRows.of([_weigh(text.splitlines(), space) for text in texts]),
    )


def mine_likeness(vocabulary: Vocabulary) -> Likeness:
    weights = vocabulary.weights.matrix(len(vocabulary.terms))
    by_term = weights.T.tocsr()
    rows = []
    for first in range(0, weights.shape[0], _PAGES_AT_ONCE):
        block = (weights[first : first + _PAGES_AT_ONCE] @ by_term).toarray()
        for page, cosines in enumerate(block, first):
            cosines[page] = 0
            alike = np.flatnonzero(cosines > 0.02)
            nearest = alike[largest(cosines[alike], NEIGHBOURS)]
            rows.append({int(other): float(cosines[other]) for other in nearest})
    return Likeness(unit(weights @ vocabulary.space.term_vectors), SparseRows.of(rows))


def _survey(documents: Iterable[Document]) -> tuple[set[int], str]:
    """The hashes of the blocks that most pages repeat, and the site's main language."""
    blocks: Counter[int] = Counter()
    languages: Counter[str] = Counter()
    for document in documents:
        blocks.update({hash(block.text) for block in document.blocks})
        languages[document.language] += 1
    pages = languages.total()
    # A section's sidebar is boilerplate too, though it is on far fewer pages than the footer.
    repeated = {
        block for block, n in blocks.items() if is_site_wide(n, pages) or n > 20 + pages / 8
    }
    return repeated, max(languages, key=languages.__getitem__, default="")


def own_text(document: Document, boilerplate: Container[int] = ()) -> str:
    """Its title or its item's name, the items that only its markup has, and its main text."""
    name = document.main_item.name if document.main_item else document.title
    unseen = (item.name for item in document.items if item.start == item.end and not item.main)
    main = (block.text for block in document.blocks if not (block.chrome or block.doubtful))
    own = (text for text in main if hash(text) not in boilerplate)
    return "\n".join([document.title, *[name] * (TITLE_WEIGHT - 1), *unseen, *own])[:MAX_CHARACTERS]


def _terms(text: str, language: str) -> Iterator[tuple[str, str]]:
    for term, word in zip(stems(text, language), words(text), strict=True):
        if (len(word) > 1 or not word.isascii()) and word[0].isalpha() and not is_stop_word(word):
            yield term, word


def _weigh(terms: list[str], space: LatentSpace) -> dict[int, float]:
    counts = Counter(space.columns[term] for term in terms if term in space.columns)
    weights = unit((1 + np.log(list(counts.values()))) * space.idf[list(counts)])
    return dict(zip(counts, weights.tolist(), strict=True))
