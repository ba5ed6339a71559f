"""Small queries that run very often. Django takes ten times longer to write one than the database to answer it.

The database is asked at every call, so nothing read through here can be stale.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, wraps
from typing import Any, TypeVar, TypeVarTuple

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import DateTimeField, Expression, Model, QuerySet

Arguments = TypeVarTuple("Arguments")
Row = TypeVar("Row")
Answer = TypeVar("Answer")

MOST_FORMS, MOST_ANSWERS = 128, 4  # of one query


def prepared(build: Callable[[*Arguments], QuerySet[Any, Row]]) -> Callable[[*Arguments], list[Row]]:
    """Turn a function that builds a query, of models or a plain `values_list`, into one that returns its rows.

    The query must follow from the arguments alone, which are hashable. It is written once for each set of them.
    Datetimes do not count, as they are filled in at each call, so `build` may only hand them to a filter.
    """
    return _asking(build, _converted)


def shaped(
    shape: Callable[[list[Any]], Answer],
) -> Callable[[Callable[[*Arguments], QuerySet[Any, Any]]], Callable[[*Arguments], Answer]]:
    """As `prepared`, for many rows that seldom change. The function returns `shape` of them.

    While the database gives the same rows, callers share one answer, and must not change it.
    """

    @lru_cache(MOST_ANSWERS)
    def answer(statement: _Statement | None, raw: tuple[Any, ...]) -> Answer:
        return shape(_converted(statement, list(raw)))

    return lambda build: _asking(build, lambda statement, raw: answer(statement, tuple(raw)))


def _asking(
    build: Callable[[*Arguments], QuerySet[Any, Any]],
    finish: "Callable[[_Statement | None, list[Any]], Answer]",
) -> Callable[[*Arguments], Answer]:
    @lru_cache(MOST_FORMS)
    def written(*form: Any) -> _Statement | None:
        arguments: Any = [_Moment(index) if each is datetime else each for index, each in enumerate(form)]
        return _write(build(*arguments))

    @wraps(build)
    def ask(*arguments: *Arguments) -> Answer:
        statement = written(*[datetime if isinstance(each, datetime) else each for each in arguments])
        return finish(statement, _read(statement, arguments) if statement else [])

    return ask


class _Moment(Expression):
    """Holds the place of a datetime argument."""

    def __init__(self, index: int) -> None:
        super().__init__(DateTimeField())
        self.index = index

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


@dataclass(frozen=True, eq=False)
class _Statement:
    sql: str
    parameters: tuple[Any, ...]
    converters: list[tuple[int, Callable[..., Any], Expression]]  # by column
    model: type[Model] | None


def _write(rows: QuerySet[Any, Any]) -> _Statement | None:
    compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)
    try:
        sql, parameters = compiler.as_sql()
    except EmptyResultSet:
        return None
    found = compiler.get_converters([column[0] for column in compiler.select])
    converters = [(index, each, column) for index, (chain, column) in found.items() for each in chain]
    return _Statement(sql, tuple(parameters), converters, rows.model if rows.query.default_cols else None)


def _read(statement: _Statement, arguments: tuple[Any, ...]) -> list[Any]:
    connection = connections[DEFAULT_DB_ALIAS]
    adapt = connection.ops.adapt_datetimefield_value
    filled = [
        adapt(arguments[each.index]) if type(each) is _Moment else each for each in statement.parameters
    ]
    with connection.cursor() as cursor:
        cursor.execute(statement.sql, filled)
        return cursor.fetchall()


def _converted(statement: _Statement | None, rows: list[Any]) -> list[Any]:
    if not (statement and rows):
        return rows
    connection, converters, model = connections[DEFAULT_DB_ALIAS], statement.converters, statement.model
    if converters:
        columns: list[Any] = list(zip(*rows, strict=True))
        for index, convert, column in converters:
            columns[index] = [convert(value, column, connection) for value in columns[index]]
        rows = list(zip(*columns, strict=True))
    return [model.from_db(DEFAULT_DB_ALIAS, (), row) for row in rows] if model else rows
