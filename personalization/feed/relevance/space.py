"""Places findings so that those on one subject lie close, learning from unlabelled ones.

A finding gets two vectors. The *subject* is its LSA vector, pulled towards its nearest
neighbours, taken at a coarse and a fine resolution, and centred. The *details* are the tf-idf of
its very words, with its site, topic and values; they are hashed, so they also cover words that
arrived after the space was built.
"""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from aigents_lib.arrays import pack_arrays, unpack_arrays
from personalization.feed.relevance.profiles import SITE, TOPIC, VALUE, Profile
from search.latent import LatentSpace, Vectors, unit

DIMENSIONS = 100
NEIGHBOURS = 40
NEIGHBOURS_PULL = 5
MAX_TERMS = 12_000
WORD_COLUMNS = 2**17
FACET_COLUMNS = 2**14
# What two findings gain in similarity by sharing one, if it is rare; all their words give 1.
FACET_WEIGHTS = {SITE: 0.15, TOPIC: 0.25, VALUE: 0.25}
_ROWS_AT_ONCE = 500


@dataclass(frozen=True, eq=False)
class Features:
    """One row for each finding."""

    subjects: Vectors
    details: Any  # a sparse matrix
    statements: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.statements)

    def __getitem__(self, rows: NDArray[Any] | slice) -> "Features":
        return Features(self.subjects[rows], self.details[rows], self.statements[rows])

    def __add__(self, other: "Features") -> "Features":
        return Features(
            np.vstack([self.subjects, other.subjects]),
            sparse.vstack([self.details, other.details], format="csr"),
            np.concatenate([self.statements, other.statements]),
        )


@dataclass(frozen=True, eq=False)
class FindingSpace:
    latent: LatentSpace
    anchors: Vectors  # the plain LSA vectors of the findings that it was learned from
    centre: Vectors
    spread: NDArray[np.uint16]  # how many of them have each hashed word or facet

    @classmethod
    def fit(cls, profiles: Sequence[Profile]) -> tuple[Self, Features]:
        """The space, and the given findings in it."""
        texts = [profile.terms for profile in profiles]
        latent = LatentSpace.fit(texts, DIMENSIONS, max_terms=MAX_TERMS, idf_power=0.5)
        anchors, counts = latent.vectors(texts), _counts(profiles)
        spread = np.bincount(counts.indices, minlength=counts.shape[1]).astype(np.uint16)
        subjects = _subjects(anchors, anchors)
        space = cls(latent, anchors, subjects.sum(axis=0) / max(len(subjects), 1), spread)
        return space, space._features(profiles, subjects, counts)

    def place(self, profiles: Sequence[Profile]) -> Features:
        vectors = self.latent.vectors(profile.terms for profile in profiles)
        return self._features(profiles, _subjects(vectors, self.anchors), _counts(profiles))

    def _features(self, profiles: Sequence[Profile], subjects: Vectors, counts: Any) -> Features:
        centred = (subjects - self.centre) * subjects.any(axis=1, keepdims=True)
        # A finding close to the centre says little, and scaling it up would only amplify noise.
        centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 0.5)
        statements = np.array([profile.statement for profile in profiles], np.int64)
        return Features(centred.astype(np.float32), self._details(counts), statements)

    def _details(self, counts: Any) -> Any:
        share = self.spread[counts.indices] / np.float32(len(self.anchors) + 1)
        is_word = counts.indices < WORD_COLUMNS
        idf = 1 - np.log(share + 1 / (len(self.anchors) + 1))
        weights = np.where(is_word, (1 + np.log(counts.data)) * idf, 0)
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        lengths = np.sqrt(np.bincount(rows, weights**2))[rows]
        facets = np.sqrt(counts.data * (1 - share))
        data = np.where(is_word, weights / np.maximum(lengths, 1e-9), facets).astype(np.float32)
        return sparse.csr_array((data, counts.indices, counts.indptr), shape=counts.shape)


def word_column(term: str) -> int:
    return zlib.crc32(term.encode()) % WORD_COLUMNS


def _counts(profiles: Sequence[Profile]) -> Any:
    """Each word's count, and each facet's weight, in its hashed column."""
    columns: list[int] = []
    amounts: list[float] = []
    starts = [0]
    for profile in profiles:
        counted = Counter(profile.terms)
        columns += map(word_column, counted)
        amounts += counted.values()
        for kind, name in profile.facets:
            columns.append(WORD_COLUMNS + word_column(f"{kind} {name}") % FACET_COLUMNS)
            amounts.append(FACET_WEIGHTS[kind])
        starts.append(len(columns))
    parts = np.array(amounts, np.float32), np.array(columns, np.int32), np.array(starts, np.int32)
    counts = sparse.csr_array(parts, shape=(len(profiles), WORD_COLUMNS + FACET_COLUMNS))
    counts.sum_duplicates()
    return counts


def _subjects(vectors: Vectors, anchors: Vectors) -> Vectors:
    smooth = vectors.copy()
    if count := min(NEIGHBOURS, len(anchors) // 20):
        for start in range(0, len(vectors), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            cosines = vectors[rows] @ anchors.T
            nearest = np.argpartition(cosines, -count, axis=1)[:, -count:]
            pulls = np.take_along_axis(cosines, nearest, axis=1).clip(0) * (NEIGHBOURS_PULL / count)
            smooth[rows] += (pulls[:, None, :] @ anchors[nearest])[:, 0]
    coarse = smooth[:, : max(smooth.shape[1] // 4, 8)]
    return unit(np.hstack([unit(coarse), unit(smooth)]))


@dataclass(frozen=True, eq=False)
class PlacedFindings:
    """A space and the findings placed in it so far."""

    space: FindingSpace
    ids: NDArray[np.int64]
    features: Features

    def lacking(self, ids: Sequence[int]) -> list[int]:
        wanted = np.array(ids, np.int64)
        return list(set(wanted[~np.isin(wanted, self.ids)].tolist()))

    def extended(self, profiles: dict[int, Profile]) -> "PlacedFindings":
        added = self.space.place(list(profiles.values()))
        ids = np.concatenate([self.ids, np.array(list(profiles), np.int64)])
        return replace(self, ids=ids, features=self.features + added)

    def first(self, count: int) -> "PlacedFindings":
        return replace(self, ids=self.ids[:count], features=self.features[:count])

    @property
    def nbytes(self) -> int:
        """Its approximate size in memory."""
        space, features = self.space, self.features
        dense = (space.latent.term_vectors, space.anchors, space.spread, features.subjects)
        return int(sum(array.nbytes for array in dense) + 8 * features.details.nnz)

    def rows_of(self, ids: Sequence[int]) -> NDArray[np.intp]:
        order = np.argsort(self.ids, kind="stable")
        return order[np.searchsorted(self.ids, ids, sorter=order)]

    def pack(self) -> bytes:
        space, features = self.space, self.features
        return pack_arrays(
            {
                "latent": np.frombuffer(space.latent.pack(), np.uint8),
                "anchors": space.anchors.astype(np.float16),
                "centre": space.centre,
                "spread": sparse.csr_array(space.spread[None, :]),
                "ids": self.ids,
                "subjects": features.subjects.astype(np.float16),
                "details": features.details,
                "statements": features.statements,
            }
        )

    @classmethod
    def unpack(cls, blob: bytes | memoryview) -> Self:
        arrays, _ = unpack_arrays(blob)
        space = FindingSpace(
            LatentSpace.unpack(arrays["latent"].tobytes()),
            arrays["anchors"].astype(np.float32),
            arrays["centre"].copy(),
            arrays["spread"].toarray()[0],
        )
        subjects = arrays["subjects"].astype(np.float32)
        features = Features(subjects, arrays["details"], arrays["statements"].copy())
        return cls(space, arrays["ids"].copy(), features)
