"""Reading the vector spaces of sources. Each source has its own, learned from its pages alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from django.conf import settings

from search.index.catalogue import Catalogue, Places
from search.index.models import Space
from search.index.postings import rows
from search.latent import Vectors


class CurrentSpace(NamedTuple):
    id: int
    source_id: int
    fitted_on: int
    spread: Vectors


def current_spaces(source_ids: Sequence[int], kind: str) -> dict[int, CurrentSpace]:
    """By source."""
    name = settings.EMBEDDING_MODEL if kind == Space.Kind.EMBEDDING else ""
    spaces = Space.objects.filter(source__in=source_ids, kind=kind, model_name=name, current=True)
    return {
        source_id: CurrentSpace(pk, source_id, fitted_on, np.frombuffer(spread, np.float32))
        for pk, source_id, fitted_on, spread in spaces.values_list(
            "pk", "source", "fitted_on", "spread"
        )
    }


def vectors_of(
    space: CurrentSpace, catalogue: Catalogue, places: Places | None = None
) -> tuple[Places, Vectors]:
    """Those of the places (None: all) that have a vector yet, in order, and their vectors."""
    sql = f"SELECT key, halves FROM index_vector WHERE space_id = {space.id}"
    if places is not None:
        sql += f" AND key IN ({','.join(map(str, catalogue.keys[places].tolist()))})"
    found = rows(f"{sql} ORDER BY key")
    placed, here = catalogue.locate(np.array([key for key, _ in found], np.int64))
    values = np.frombuffer(b"".join([halves for _, halves in found]), np.float16)
    return placed, values.reshape(len(found), -1 if found else 0)[here].astype(np.float32)
