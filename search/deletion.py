"""Deleting topics, subscriptions and sources without a long transaction.

One with little stored goes at once. A larger one loses its settings and is marked as deleted, which
hides it and its findings. `finish_deletions` then removes the rest in batches.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from django.db import models
from django.db.models import QuerySet
from django.db.models.deletion import Collector

from aigents_lib.transactions import Transactions
from search.index.models import IndexEntry, Space, Vector, WordForm
from search.models import (
    Fact,
    Finding,
    Page,
    PageVersion,
    Source,
    Subscription,
    Topic,
    lock_sources,
)
from search.news.models import Draft, Flip, Mention

BATCH = 1000
_PAGE_WEIGHT = 10  # a page takes its links and its other traces with it

Rows = QuerySet[Any]
Step = Callable[[], bool]  # one transaction; returns whether more is to be done

# What each can have very many of, in the order of deleting.
_BULK: dict[type[models.Model], list[tuple[type[models.Model], str]]] = {
    Topic: [(Finding, "topic"), (Finding, "former_topic"), (Mention, "topic")],
    Subscription: [(model, "subscription") for model in (Finding, Mention, Fact, Draft, Flip)],
    Source: [
        (Vector, "space__source"),
        (Space, "source"),
        (WordForm, "source"),
        (IndexEntry, "source"),
        (PageVersion, "page__source"),
        (Page, "source"),
        (Subscription, "source"),
    ],
}


def bulk_of(owners: Rows) -> list[Rows]:
    """The large tables' rows of these topics, subscriptions or sources."""
    own = [
        model._base_manager.filter(**{f"{path}__in": owners})
        for model, path in _BULK[owners.model]
        if model is not Subscription
    ]
    if owners.model is Source:
        return [*bulk_of(Subscription.with_deleted.filter(source__in=owners)), *own]
    return own


def is_little(bulk: Iterable[Rows]) -> bool:
    """Whether one short transaction can delete it all."""
    room = BATCH
    for rows in bulk:
        room -= rows.values("pk")[: room + 1].count() * _weight(rows)
        if room < 0:
            return False
    return True


def next_batch(bulk: Iterable[Rows]) -> Rows | None:
    for rows in bulk:
        if rows.model is PageVersion:
            rows = rows.order_by("pk")  # each is stored as a delta from a later one
        if ids := list(rows.values_list("pk", flat=True)[: math.ceil(BATCH / _weight(rows))]):
            batch: Rows = rows.model._base_manager.filter(pk__in=ids).only("pk")
            return batch
    return None


def discard(row: Rows, **changes: object) -> None:
    """Delete these rows, or hide them with these changes. The caller holds the transaction."""
    relations: list[Any] = [
        relation
        for relation in row.model._meta.get_fields(include_hidden=True)
        if getattr(relation, "on_delete", None) is models.CASCADE
    ]

    def dependants(relation: Any) -> Rows:
        own: Rows = relation.related_model._base_manager.all()
        return own.filter(**{f"{relation.field.name}__in": row})

    # Subclasses first, or Django reads the parent of each with a query of its own.
    for relation in (each for each in relations if each.parent_link):
        children = Collector(row.db)
        children.collect(list(dependants(relation)), keep_parents=True)
        children.delete()
    if is_little(bulk_of(row)):
        row.delete()
        return
    bulky = {model for model, _ in _BULK[row.model]}
    for relation in relations:
        if relation.related_model not in bulky and not relation.parent_link:
            dependants(relation).delete()
    row.update(deleted=True, **changes)


def discard_sources(source_ids: Iterable[int], user_id: int) -> None:
    """With an owner, each no longer stands in the way of a new source for its address."""
    discard(Source.with_deleted.filter(pk__in=list(source_ids)), owner=user_id)


def has_deletions() -> bool:
    return any(rows.exists() for rows in _deleted())


def finish_deletions(seconds: float = math.inf) -> None:
    """Work for about that long. What is left stays marked."""
    rows = (each.filter(pk=pk) for each in _deleted() for pk in each.values_list("pk", flat=True))
    run_steps((partial(_advance, row) for row in rows), seconds)


def run_steps(steps: Iterable[Step], seconds: float) -> bool:
    """Repeat each until it is done, letting other writers in. False if the time ran out."""
    started, transactions = time.monotonic(), Transactions("deletion")
    for step in steps:
        more = True
        while more:
            with transactions.next():
                more = step()
            if time.monotonic() - started > seconds:
                return False
    return True


def delete_in_batches(*bulk: Rows, before: Callable[[Rows], None] | None = None) -> None:
    """For rows that no mark can hide. Call it outside a transaction: it returns when all are gone.

    `before` may take rows of each batch out of the bulk.
    """

    def step(rows: Rows) -> bool:
        if (batch := next_batch([rows])) is None:
            return False
        if before:
            before(batch)
        batch.filter(models.Exists(rows.filter(pk=models.OuterRef("pk")))).delete()
        return True

    run_steps((partial(step, rows) for rows in bulk), math.inf)


def _deleted() -> Iterator[Rows]:
    for model in _BULK:
        yield model._base_manager.filter(deleted=True)


def _advance(row: Rows) -> bool:
    if row.model is not Topic:
        lock_sources(row.values_list("pk" if row.model is Source else "source", flat=True))
    batch = next_batch(bulk_of(row))
    (row if batch is None else batch).delete()
    return batch is not None


def _weight(rows: Rows) -> int:
    return _PAGE_WEIGHT if rows.model is Page else 1
