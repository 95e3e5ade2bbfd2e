"""Building and reading vector spaces. Each source has its own, learned from its pages alone.

A new generation is filled beside the current one, and then replaces it.
"""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from aigents_lib.batches import batches
from search.codec import unpack_document
from search.documents import Document
from search.index.analysis import language_of
from search.index.corpus import Corpus, Places
from search.index.models import MIN_PAGES, IndexEntry, SourceIndex, Space, Vector, unlearned
from search.index.postings import rows
from search.latent import LatentSpace, Vectors
from search.models import terms_for
from search.text.stopwords import STOP_WORDS
from search.text.words import stems, words

MAX_FITTED_PAGES = 10_000
MAX_DIMENSIONS = 200
MAX_CHARACTERS = 20_000
# The share of pages that may be folded in before the space is fitted again.
DRIFT = 0.2
_BATCH = 200

Progress = Callable[[str, int, int], None]
Placer = Callable[[list[Document]], Vectors]


def learn(source_id: int, progress: Progress | None = None) -> None:
    """Bring the source's spaces up to date with its pages. It costs nothing if they are."""
    index = unlearned().filter(pk=source_id).first()
    if index is None:
        return
    keys = list(
        IndexEntry.objects.filter(source=source_id).order_by("pk").values_list("pk", flat=True)
    )
    progress = progress or (lambda label, done, total: None)
    if len(keys) >= MIN_PAGES:
        _learn_concepts(source_id, keys, progress)
    else:
        Space.objects.filter(source=source_id, kind=Space.Kind.CONCEPT).delete()
    if settings.EMBEDDING_MODEL:
        _learn_embeddings(source_id, keys, progress)
    SourceIndex.objects.filter(pk=source_id).update(
        learned=f"{index.stamp} {settings.EMBEDDING_MODEL}"
    )


def _learn_concepts(source_id: int, keys: list[int], progress: Progress) -> None:
    specialist = terms_for(source_id)

    def place(documents: list[Document]) -> Vectors:
        return latent.vectors(_terms(document, specialist) for document in documents)

    space = Space.objects.filter(source=source_id, kind=Space.Kind.CONCEPT, current=True).first()
    missing = _unplaced(space, keys) if space else keys
    if space and space.folded_in + len(missing) <= DRIFT * space.fitted_on <= len(keys):
        latent = LatentSpace.unpack(space.latent)
        _fill(space, missing, place, progress)
        Space.objects.filter(pk=space.pk).update(folded_in=F("folded_in") + len(missing))
        return
    progress("Learning concepts", 0, len(keys))
    sample = sorted(random.Random(0).sample(keys, min(len(keys), MAX_FITTED_PAGES)))
    latent = LatentSpace.fit(
        (_terms(document, specialist) for batch in _batches(sample) for document in batch.values()),
        dimensions=min(round(4.5 * math.sqrt(len(sample))), MAX_DIMENSIONS),
        min_texts=2 if len(sample) > 50 else 1,
    )
    space = Space.objects.create(
        source_id=source_id, kind=Space.Kind.CONCEPT, fitted_on=len(keys), latent=latent.pack()
    )
    spread = np.zeros(latent.dimensions) + _fill(space, keys, place, progress) + 1e-6
    _make_current(space, spread=spread.astype(np.float32).tobytes())


def _terms(document: Document, specialist: frozenset[str]) -> list[str]:
    text = _own_text(document)
    used = words(text, specialist)
    language = language_of(document, used)
    stop_words = STOP_WORDS.get(language, frozenset())
    pairs = zip(used, stems(text, language, specialist), strict=True)
    return [stem for word, stem in pairs if word not in stop_words]


def _own_text(document: Document) -> str:
    return f"{document.title}\n{document.main_text}"[:MAX_CHARACTERS]


def _learn_embeddings(source_id: int, keys: list[int], progress: Progress) -> None:
    from search.index.embeddings import embed

    wanted = {"source_id": source_id, "kind": Space.Kind.EMBEDDING}
    name = settings.EMBEDDING_MODEL
    # A vector depends on its page alone, so an interrupted generation is taken up again.
    space = Space.objects.filter(**wanted, model_name=name).order_by("pk").first()
    space = space or Space.objects.create(**wanted, model_name=name)
    missing = _unplaced(space, keys)
    _fill(space, missing, lambda documents: embed(list(map(_own_text, documents))), progress)
    _make_current(space)


def _unplaced(space: Space, keys: list[int]) -> list[int]:
    """The keys without a vector. The vectors without a key are dropped on the way."""
    vectors = Vector.objects.filter(space=space)
    vectors.exclude(key__in=IndexEntry.objects.filter(source=space.source_id).values("pk")).delete()
    return sorted(set(keys).difference(vectors.values_list("key", flat=True)))


def _batches(keys: Sequence[int]) -> Iterator[dict[int, Document]]:
    for some in batches(keys, _BATCH):
        entries = IndexEntry.objects.filter(pk__in=some).order_by("pk")
        found = entries.values_list("pk", "page__content")
        if batch := {key: unpack_document(content) for key, content in found}:
            yield batch


def _fill(space: Space, keys: list[int], place: Placer, progress: Progress) -> Vectors | float:
    """Store the pages' vectors, and return the sum of their squares."""
    squares: Vectors | float = 0.0
    for number, batch in enumerate(_batches(keys)):
        progress(f"Learning {space.kind}s", number * _BATCH, len(keys))
        vectors = place(list(batch.values()))
        squares += (vectors**2).sum(axis=0)
        made = [
            Vector(space=space, key=key, values=vector.tobytes())
            for key, vector in zip(batch, vectors.astype(np.float16), strict=True)
        ]
        with transaction.atomic():
            if not Space.objects.select_for_update().filter(pk=space.pk).exists():
                break
            Vector.objects.bulk_create(made, ignore_conflicts=True)
    return squares


def _make_current(space: Space, **fields: object) -> None:
    others = Space.objects.filter(source=space.source_id, kind=space.kind).exclude(pk=space.pk)
    abandoned = Q(created_at__lt=timezone.now() - timedelta(days=1))
    with transaction.atomic():
        SourceIndex.objects.select_for_update().filter(pk=space.source_id).exists()
        if Space.objects.filter(pk=space.pk).update(current=True, **fields):
            others.filter(Q(current=True) | abandoned).only("pk").delete()


class CurrentSpace(NamedTuple):
    id: int
    source_id: int
    fitted_on: int
    spread: Vectors


def current_spaces(source_ids: Sequence[int], kind: str) -> dict[int, CurrentSpace]:
    """Each source's current space of this kind, by source id."""
    name = settings.EMBEDDING_MODEL if kind == Space.Kind.EMBEDDING else ""
    spaces = Space.objects.filter(source__in=source_ids, kind=kind, model_name=name, current=True)
    return {
        source_id: CurrentSpace(pk, source_id, fitted_on, np.frombuffer(spread, np.float32))
        for pk, source_id, fitted_on, spread in spaces.values_list(
            "pk", "source", "fitted_on", "spread"
        )
    }


def vectors_of(
    space: CurrentSpace, corpus: Corpus, places: Places | None = None
) -> tuple[Places, Vectors]:
    """Those of the places (None: all) that have a vector yet, in order, and their vectors."""
    sql = f"SELECT key, halves FROM index_vector WHERE space_id = {space.id}"
    if places is not None:
        sql += f" AND key IN ({','.join(map(str, corpus.keys[places].tolist()))})"
    found = rows(f"{sql} ORDER BY key")
    placed, here = corpus.locate(np.array([key for key, _ in found], np.int64))
    values = np.frombuffer(b"".join([halves for _, halves in found]), np.float16)
    return placed, values.reshape(len(found), -1 if found else 0)[here].astype(np.float32)
