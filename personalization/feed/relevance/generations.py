"""Keeps each reader's space: stored as immutable generations, cached in each process.

A worker builds the next generation once a tenth of the findings are new. A request does not
depend on that: it places new findings in the space it has, and builds one itself if there is
none or if it is far behind.
"""

import threading
import uuid
from collections import OrderedDict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from django.db import transaction

from personalization.feed.models import SpaceGeneration
from personalization.feed.relevance.freshness import current_generation, newest_own, unlearned
from personalization.feed.relevance.loading import load_profiles
from personalization.feed.relevance.space import Atlas, Features, Space

if TYPE_CHECKING:
    from aigents_site.accounts.models import User

FAR_BEHIND = 1 / 3
CACHED_FINDINGS = 40_000
CACHED_SPACES = 24

_atlases: OrderedDict[uuid.UUID, Atlas] = OrderedDict()
_lock = threading.Lock()


class Placer:
    """Gives the features of any findings, all in one generation of the reader's space."""

    def __init__(self, user: "User", judged: Sequence[int]) -> None:
        generation = current_generation(user.pk)
        atlas = _atlas_of(generation) if generation else None
        if generation and atlas:
            # An atlas starts with the findings that its space was learned from.
            known = atlas.ids[: generation.size]
            strangers = np.setdiff1d(judged, known).size
            if unlearned(user.pk, generation) + strangers <= FAR_BEHIND * generation.size:
                self._key, self._atlas = generation.key, atlas
                return
        self._key, self._atlas = build_generation(user, judged)

    @property
    def space(self) -> Space:
        return self._atlas.space

    def features(self, ids: Sequence[int]) -> Features:
        if lacking := self._atlas.lacking(ids):
            self._atlas = self._atlas.extended(load_profiles(lacking))
            _remember(self._key, self._atlas)
        return self._atlas.of(ids)


def build_generation(user: "User", judged: Sequence[int]) -> tuple[uuid.UUID, Atlas]:
    """Learn a space from the reader's newest findings and those that were judged."""
    own = list(newest_own(user.pk))
    ids, last = sorted({*own, *judged}), max(own, default=0)
    space, features = Space.fit(list(load_profiles(ids).values()))
    arrays, key = Atlas(space, np.array(ids, np.int64), features).pack(), uuid.uuid4()
    with transaction.atomic():
        generation = SpaceGeneration.objects.create(
            user=user, key=key, size=len(ids), last_finding_id=last, arrays=arrays
        )
        SpaceGeneration.objects.filter(user=user, pk__lt=generation.pk).delete()
    # Read back, so that this process rounds its numbers as the others will.
    return key, Atlas.unpack(arrays)


def _atlas_of(generation: SpaceGeneration) -> Atlas | None:
    """None if a newer generation has just replaced it."""
    atlas = _atlases.get(generation.key)
    if atlas is None:
        stored = SpaceGeneration.objects.filter(key=generation.key)
        if (arrays := stored.values_list("arrays", flat=True).first()) is None:
            return None
        atlas = Atlas.unpack(arrays)
    _remember(generation.key, atlas)
    return atlas


def _remember(key: uuid.UUID, atlas: Atlas) -> None:
    with _lock:
        _atlases[key] = atlas
        _atlases.move_to_end(key)
        while (
            len(_atlases) > CACHED_SPACES
            or sum(len(kept.ids) for kept in _atlases.values()) > CACHED_FINDINGS
        ):
            _atlases.popitem(last=False)
