"""A latent space: tf-idf reduced by truncated SVD, in which texts on one subject lie close.

A text is a list of terms. A term weighs (1 + ln count) * idf, and a text's vector is the weighted
sum of its terms' vectors, at unit length, so a dot product is a cosine.
"""

import math
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from aigents_lib.arrays import pack_arrays, unpack_arrays

Vectors = NDArray[np.float32]

_OVERSAMPLES, _ITERATIONS = 10, 5


@dataclass(frozen=True, eq=False)
class LatentSpace:
    columns: dict[str, int]  # each known term's place in the two arrays
    idf: Vectors
    term_vectors: Vectors  # terms by dimensions, the strongest dimension first

    @classmethod
    def fit(
        cls,
        texts: Iterable[Sequence[str]],
        dimensions: int = 200,
        *,
        min_texts: int = 1,
        max_terms: int = 30_000,
        idf_power: float = 1,
    ) -> Self:
        """Keep the commonest terms that are in `min_texts` texts. Few texts give few dimensions.

        An `idf_power` below 1 favours broad subjects over rare names.
        """
        terms, counts = _count(texts)
        spread = np.bincount(counts.indices, minlength=len(terms))
        kept = np.argsort(-spread, kind="stable")[:max_terms]
        kept = kept[spread[kept] >= min_texts]
        if not len(kept):
            return cls({}, np.zeros(0, np.float32), np.zeros((0, 1), np.float32))
        rarity = 1 + np.log((1 + counts.shape[0]) / (1 + spread[kept]))
        idf = (rarity**idf_power).astype(np.float32)
        weights = counts[:, kept]
        weights.data = (1 + np.log(weights.data)) * idf[weights.indices]
        rank = min(dimensions, *weights.shape)
        rows = np.repeat(np.arange(weights.shape[0]), np.diff(weights.indptr))
        weights.data /= np.sqrt(np.bincount(rows, weights.data**2))[rows]
        axes = _strongest_axes(weights, rank)
        columns = {terms[column]: place for place, column in enumerate(kept)}
        return cls(columns, idf, np.ascontiguousarray(axes.T, np.float32))

    @property
    def dimensions(self) -> int:
        return int(self.term_vectors.shape[1])

    def vector(self, terms: Iterable[str]) -> Vectors:
        """Fold in one text. It is all zeros if none of its terms is known."""
        counts = {self.columns[t]: n for t, n in Counter(terms).items() if t in self.columns}
        places = list(counts)
        weights = np.array([1 + math.log(n) for n in counts.values()], np.float32)
        return unit((weights * self.idf[places]) @ self.term_vectors[places])

    def vectors(self, texts: Iterable[Iterable[str]]) -> Vectors:
        """One row for each text."""
        rows = [self.vector(terms) for terms in texts]
        return np.array(rows, np.float32).reshape(len(rows), self.dimensions)

    def pack(self) -> bytes:
        arrays = {"idf": self.idf, "term_vectors": self.term_vectors.astype(np.float16)}
        return pack_arrays(arrays, list(self.columns))

    @classmethod
    def unpack(cls, blob: bytes | memoryview) -> Self:
        arrays, terms = unpack_arrays(blob)
        columns = {term: place for place, term in enumerate(terms)}
        return cls(columns, arrays["idf"].copy(), arrays["term_vectors"].astype(np.float32))


def unit(vectors: NDArray[Any]) -> Vectors:
    """A vector, or each row, at length 1. Zeros stay zeros."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)


def _strongest_axes(matrix: Any, rank: int) -> Vectors:
    """Its first right singular vectors, as rows, by randomised SVD (Halko and others, 2011).

    A page may have to wait for this, and importing scikit-learn's takes longer than running it.
    """
    is_wide = matrix.shape[0] < matrix.shape[1]
    tall = matrix.T if is_wide else matrix
    basis = np.random.RandomState(0).normal(size=(tall.shape[1], rank + _OVERSAMPLES))
    for _ in range(_ITERATIONS):
        basis = _orthonormal(tall.T @ (tall @ basis))
    left = _orthonormal(tall @ basis)
    small = tall.T @ left
    squares, turn = np.linalg.eigh(small.T @ small)
    kept = np.flatnonzero(squares > squares[-1] * 1e-8)[::-1][:rank]
    axes = left @ turn[:, kept] if is_wide else small @ (turn[:, kept] / np.sqrt(squares[kept]))
    return np.asarray(axes.T, np.float32)


def _orthonormal(columns: NDArray[Any]) -> NDArray[Any]:
    """A basis of what they span. Several times as fast as a QR decomposition."""
    squares, turn = np.linalg.eigh(columns.T @ columns)
    kept = squares > squares[-1] * 1e-14
    return np.asarray(columns @ (turn[:, kept] / np.sqrt(squares[kept])))


def _count(texts: Iterable[Sequence[str]]) -> tuple[list[str], Any]:
    """The terms, and a sparse matrix of each text's counts of them."""
    from scipy.sparse import csr_array

    columns: dict[str, int] = {}
    counts, indices, starts = array("f"), array("i"), array("i", [0])
    for terms in texts:
        counted = Counter(terms)
        indices.extend([columns.setdefault(term, len(columns)) for term in counted])
        counts.extend(counted.values())
        starts.append(len(indices))
    parts = tuple(np.array(part) for part in (counts, indices, starts))
    return list(columns), csr_array(parts, shape=(len(starts) - 1, len(columns)))
