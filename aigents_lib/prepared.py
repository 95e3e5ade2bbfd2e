"""Small queries whose SQL is built once, for code that runs in every crawl or newsfeed.

Django takes ten times as long to build such a query as the database takes to answer it.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from functools import lru_cache, wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar, overload

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Manager, Model, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.query import FlatValuesListIterable, ModelIterable

Row = TypeVar("Row")
M = TypeVar("M", bound=Model)
P = ParamSpec("P")

_MOST_KEPT = 256
_LONGEST_LIST = 10


class _Slot(NamedTuple):
    """Stands for the nth value of a call."""

    nth: int


class _Statement(NamedTuple):
    sql: str
    parameters: tuple[Any, ...]
    read: Callable[[list[Any]], list[Any]]


@overload
def fetch(rows: Manager[M], /, **conditions: object) -> list[M]: ...
@overload
def fetch(rows: QuerySet[Any, Row], /, **conditions: object) -> list[Row]: ...
def fetch(rows: Any, /, **conditions: object) -> list[Any]:
    """As `list(rows.filter(**conditions))`, for a constant `rows` without `select_related`.

    It gives models or, after `values_list`, tuples or plain values. A condition compares with
    an id, a text, a time, a truth value or None, or is `__in` a collection. A long one
    is left to the ORM.
    """
    return _run(rows, conditions, exists=False)


def has_rows(rows: QuerySet[Any, Any] | Manager[Any], /, **conditions: object) -> bool:
    return bool(_run(rows, conditions, exists=True))


def update_rows(model: type[Model], where: Mapping[str, object], /, **values: object) -> int:
    """As `filter(**where).update(**values)`, with plain values of one table's own fields."""
    connection = connections[DEFAULT_DB_ALIAS]
    equal = {name: value for name, value in where.items() if value is not None}
    null = tuple(name for name in where if name not in equal)
    sql, fields = _update(connection.vendor, model, tuple(values), tuple(equal), null)
    given = zip(fields, (*values.values(), *equal.values()), strict=True)
    with connection.cursor() as cursor:
        cursor.execute(sql, [field.get_db_prep_save(value, connection) for field, value in given])
        return int(cursor.rowcount)


def save_fields(row: Model, *names: str) -> None:
    """As `save(update_fields=names)`, without signals."""
    update_rows(type(row), {"pk": row.pk}, **{name: getattr(row, name) for name in names})


def prepared(build: Callable[P, QuerySet[Any, Any]]) -> Callable[P, list[tuple[Any, ...]]]:
    """Decorates a function that returns a `values_list` query, to return that query's rows.

    For what `fetch` cannot say: slices, subqueries and alternatives.
    The query must depend on nothing but the arguments, and a model among them counts by its id.
    Rows are never kept. They come as the driver gives them, so a time may be naive, in UTC.
    """
    kept: dict[object, tuple[str, Any]] = {}

    @wraps(build)
    def rows(*args: P.args, **kwargs: P.kwargs) -> list[tuple[Any, ...]]:
        key = *(each.pk if isinstance(each, Model) else each for each in args), *kwargs.items()
        if (statement := kept.get(key)) is None:
            if len(kept) >= _MOST_KEPT:
                kept.clear()
            try:
                statement = kept[key] = build(*args, **kwargs).query.sql_with_params()
            except EmptyResultSet:
                return []
        with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            cursor.execute(*statement)
            return list(cursor.fetchall())

    return rows


def _run(rows: Any, conditions: Mapping[str, object], *, exists: bool) -> list[Any]:
    connection = connections[DEFAULT_DB_ALIAS]
    values: list[Any] = []
    shape: list[tuple[str, object]] = []

    def slot(value: object) -> _Slot:
        if isinstance(value, datetime):
            value = connection.ops.adapt_datetimefield_value(value)
        elif not isinstance(value, int | str):
            raise TypeError(f"A prepared query cannot compare with {type(value).__name__}.")
        values.append(value)
        return _Slot(len(values) - 1)

    for name, value in conditions.items():
        if name.endswith("__in") and isinstance(value, Collection):
            if not value:
                return []
            if len(value) > _LONGEST_LIST:
                found = rows.filter(**conditions)
                return list(found.values("pk")[:1] if exists else found)
            shape.append((name, frozenset(map(slot, value))))
        else:
            # Constants stay in the SQL, where a partial index can be matched to them.
            shape.append((name, value if value is None or isinstance(value, bool) else slot(value)))
    statement = _select(connection.vendor, rows, tuple(shape), exists)
    given = [values[p.nth] if isinstance(p, _Slot) else p for p in statement.parameters]
    with connection.cursor() as cursor:
        cursor.execute(statement.sql, given)
        found = cursor.fetchall()
    return statement.read(found) if found else []


@lru_cache(maxsize=1024)
def _select(
    _vendor: str, rows: Any, shape: tuple[tuple[str, object], ...], exists: bool
) -> _Statement:
    def operand(value: object) -> object:
        if isinstance(value, frozenset):
            return RawSQL(", ".join(["%s"] * len(value)), list(value))
        return RawSQL("%s", [value]) if isinstance(value, _Slot) else value

    found = rows.filter(**{name: operand(value) for name, value in shape})
    if exists:
        found = found.order_by().values_list("pk")[:1]
    # The compiler is not Django's public interface. The tests compare it with the ORM.
    compiler = found.query.get_compiler(DEFAULT_DB_ALIAS)
    sql, parameters = compiler.as_sql()
    columns = [column for column, _, _ in compiler.select]
    converters, kind = compiler.get_converters(columns), found._iterable_class
    names = [column.target.attname for column in columns] if kind is ModelIterable else []

    def read(raw: list[Any]) -> list[Any]:
        converted = compiler.apply_converters(raw, converters) if converters else raw
        if kind is ModelIterable:
            return [found.model.from_db(DEFAULT_DB_ALIAS, names, row) for row in converted]
        return [row[0] if kind is FlatValuesListIterable else tuple(row) for row in converted]

    return _Statement(sql, tuple(parameters), read)


@lru_cache(maxsize=256)
def _update(
    _vendor: str,
    model: type[Model],
    changed: tuple[str, ...],
    equal: tuple[str, ...],
    null: tuple[str, ...],
) -> tuple[str, list[Any]]:
    meta, quoted = model._meta, connections[DEFAULT_DB_ALIAS].ops.quote_name

    def field(name: str) -> Any:
        return meta.pk if name == "pk" else meta.get_field(name)

    def terms(names: tuple[str, ...], ending: str) -> list[str]:
        return [f"{quoted(field(name).column)} {ending}" for name in names]

    changes = ", ".join(terms(changed, "= %s"))
    conditions = " AND ".join(terms(equal, "= %s") + terms(null, "IS NULL"))
    sql = f"UPDATE {quoted(meta.db_table)} SET {changes} WHERE {conditions}"
    return sql, [field(name) for name in (*changed, *equal)]
