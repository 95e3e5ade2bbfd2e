"""Builds each reader's space, stores it as immutable generations and caches it per process.

A worker builds the next generation once a tenth of the findings are new. A request does not wait
for that: it places new findings in the current space, and builds one itself only if there is none
or it is far behind.
"""

import threading
import uuid
from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Count

from aigents_lib.batches import batches
from aigents_lib.hashing import hash_of
from aigents_lib.users import User
from personalization.feed.models import SpaceGeneration
from personalization.feed.relevance import profiles
from personalization.feed.relevance.freshness import current_generation, lag, newest_own
from personalization.feed.relevance.profiles import Passages, Profile
from personalization.feed.relevance.space import Features, FindingSpace, PlacedFindings
from search.codec import unpack_document
from search.documents import Document
from search.models import Finding, Page

_FIELDS = ("id", "user", "page", "url", "title", "heading", "text", "vars", "parsed", "item")
_IDS_AT_ONCE = 5000
FAR_BEHIND = 1 / 3
MOST_PLACED = 20_000
CACHE_BYTES = 64 * 2**20
_cache: OrderedDict[int, tuple[uuid.UUID, PlacedFindings]] = OrderedDict()  # by user
_lock = threading.Lock()


def load_profiles(ids: Sequence[int]) -> dict[int, Profile]:
    """A profile for every id. That of a finding deleted meanwhile is empty."""
    loaded = dict.fromkeys(ids, Profile([]))
    for some in batches(ids, _IDS_AT_ONCE):
        loaded.update(_profiles(some))
    return loaded


def _profiles(ids: Sequence[int]) -> Iterator[tuple[int, Profile]]:
    by_page = defaultdict(list)
    findings = Finding.objects.filter(pk__in=ids)
    for row in findings.values(*_FIELDS, "subscription__source", "topic__pattern"):
        by_page[row["page"]].append(row)
    for row in by_page.pop(None, ()):
        yield row["id"], _profile(row, Passages(Document(), 0), "")
    on_pages = Finding.objects.filter(page__in=by_page).values_list("page", "user")
    counts = {(page, user): n for page, user, n in on_pages.annotate(Count("text", distinct=True))}
    pages = Page.objects.filter(pk__in=by_page).values_list("pk", "content", "language")
    for page, content, language in pages.iterator(chunk_size=50):
        document = unpack_document(content)
        users = {row["user"] for row in by_page[page]}
        passages = {user: Passages(document, counts.get((page, user), 1)) for user in users}
        for row in by_page[page]:
            yield row["id"], _profile(row, passages[row["user"]], language)


def _profile(row: Any, passages: Passages, language: str) -> Profile:
    text, title, heading = row["text"], row["title"], row["heading"]
    passage = passages.around(text, heading, row["url"], title if row["item"] else "")
    # An article's title says what it is about; a list's says little of one row.
    titles = f"{title} " * (1 if passages.is_list and not row["item"] else 3) + heading
    # By source and pattern, not by the ids of one user's site and topic: people are compared.
    facets = (
        (profiles.SITE, str(row["subscription__source"])),
        (profiles.TOPIC, row["topic__pattern"] or ""),
        *profiles.value_facets(row["vars"], row["parsed"]),
    )
    terms = profiles.weighted_terms(text, passage, titles, language)
    return Profile(terms, facets, hash_of(row["url"], text))


class Placer:
    """Gives the features of any findings, all in one generation of the reader's space."""

    def __init__(self, user: User, judged: Sequence[int]) -> None:
        generation = current_generation(user.pk)
        placed = _load_placed(generation, judged) if generation else None
        if not (generation and placed) or _is_far_behind(generation, placed, judged):
            generation, placed = build_generation(user, judged)
        self._generation, self._placed = generation, placed
        _put_in_cache(generation, placed)

    @property
    def space(self) -> FindingSpace:
        return self._placed.space

    def features(self, ids: Sequence[int]) -> Features:
        placed = self.placed(ids)
        return placed.features[placed.rows_of(ids)]

    def placed(self, ids: Sequence[int]) -> PlacedFindings:
        """These findings among others."""
        lacking = self._placed.lacking(ids)
        if lacking and len(self._placed.ids) + len(lacking) > MOST_PLACED:
            self._placed = self._placed.first(self._generation.size)
            lacking = self._placed.lacking(ids)
        if lacking:
            self._placed = self._placed.extended(load_profiles(lacking))
            _put_in_cache(self._generation, self._placed)
        return self._placed


def build_generation(user: User, judged: Sequence[int]) -> tuple[SpaceGeneration, PlacedFindings]:
    """Learn a space from the reader's newest findings and those that were judged."""
    own = list(newest_own(user.pk))
    ids, last = sorted({*own, *judged}), max(own, default=0)
    arrays, key = _fit(ids), uuid.uuid4()
    with transaction.atomic():
        generation = SpaceGeneration.objects.create(
            user=user, key=key, size=len(ids), last_finding_id=last, arrays=arrays
        )
        SpaceGeneration.objects.filter(user=user, pk__lt=generation.pk).delete()
    # Read back, so that this process rounds its numbers as the others will.
    return generation, PlacedFindings.unpack(arrays)


def _fit(ids: list[int]) -> bytes:
    space, features = FindingSpace.fit(list(load_profiles(ids).values()))
    return PlacedFindings(space, np.array(ids, np.int64), features).pack()


def _is_far_behind(
    generation: SpaceGeneration, placed: PlacedFindings, judged: Sequence[int]
) -> bool:
    new, old = lag(generation.user_id, generation)
    # The first ids are those of the findings that the space was learned from.
    unlearned = np.count_nonzero(~np.isin(judged, placed.ids[: generation.size]))
    return bool(new > FAR_BEHIND * old or unlearned > FAR_BEHIND * generation.size)


def _load_placed(generation: SpaceGeneration, judged: Sequence[int]) -> PlacedFindings | None:
    """None if a newer generation has just replaced it."""
    cached = _cache.get(generation.user_id)
    if cached and cached[0] == generation.key:
        return cached[1]
    stored = SpaceGeneration.objects.filter(key=generation.key)
    arrays = stored.values_list("arrays", flat=True).first()
    if arrays is None:
        return None
    # If the storage budget dropped its arrays, they are learned again and only cached.
    return PlacedFindings.unpack(arrays or _fit(sorted({*newest_own(generation.user_id), *judged})))


def _put_in_cache(generation: SpaceGeneration, placed: PlacedFindings) -> None:
    with _lock:
        _cache[generation.user_id] = generation.key, placed
        _cache.move_to_end(generation.user_id)
        while len(_cache) > 1 and sum(kept.nbytes for _, kept in _cache.values()) > CACHE_BYTES:
            _cache.popitem(last=False)
