"""Copying a shared source's pages for a subscriber who leaves it, to compare later reads with."""

from typing import Any

from django.db import connection, models
from django.db.models import F, OuterRef, Q, Subquery, Value

from search.index.writer import drop_pages
from search.models import Page, PageQuerySet, Source, Subscription

# Without these a page is fetched and translated again, even if it is unchanged.
_AFRESH = {"etag": "", "last_modified": "", "body_hash": 0}


def copy_pages(subscription: Subscription, own: Source) -> None:
    """Those that it covers and may see. Each is indexed when it is next read.

    One statement in the caller's transaction, since the next crawl of the others changes them.
    """
    pages = Page.objects.filter(source=subscription.source_id)
    pages = pages.open_to(Subscription.objects.filter(pk=subscription.pk))
    if subscription.depth is not None:
        pages = pages.filter(depth__lte=subscription.depth)
    if not subscription.whole_site:
        pages = pages.filter(Q(listed=True) | Q(outside=False))
    given = {"source_id": own.pk, **_AFRESH}
    columns = [field.attname for field in Page._meta.concrete_fields if not field.primary_key]
    values = (Value(given[name]) if name in given else F(name) for name in columns)
    select, params = pages.order_by("pk").values_list(*values).query.sql_with_params()
    names = ", ".join(map(connection.ops.quote_name, columns))
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {Page._meta.db_table} ({names}) {select}", params)
    _move_dependants(subscription, own)


def forget_copies(pages: PageQuerySet) -> None:
    """They become addresses that are still to be read, so what they then say is no news."""
    drop_pages(list(pages.values_list("pk", flat=True)))
    pages.update(content=b"", links=b"", text_hash=0, checked_at=None, **_AFRESH)


def _move_dependants(subscription: Subscription, own: Source) -> None:
    """What it has noted about each page. Findings stay, since other users may see them."""
    url = Page.objects.filter(pk=OuterRef(OuterRef("page"))).values("url")
    copy = Page.objects.filter(source=own, url=Subquery(url)).values("pk")
    relations: list[Any] = list(Page._meta.get_fields(include_hidden=True))
    for relation in relations:
        if getattr(relation, "on_delete", None) is not models.CASCADE:
            continue
        for field in relation.related_model._meta.concrete_fields:
            if field.related_model is Subscription:
                rows = relation.related_model._base_manager.filter(
                    **{field.name: subscription.pk}, page__isnull=False
                )
                rows.exclude(models.Exists(copy)).delete()
                rows.update(page=Subquery(copy))
