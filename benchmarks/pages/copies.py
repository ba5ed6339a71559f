"""Inserting many variations of one row, several times faster than `bulk_create`."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db import connections
from django.db.models import DateTimeField, Max, Model

Row = dict[str, Any]


def insert(template: Model, rows: Iterable[Row]) -> list[Any]:
    """Each row is the template with those columns changed; `when` sets all its times. Returns the keys."""
    connection, meta = connections["default"], template._meta
    fields = {field.attname: field for field in meta.concrete_fields}
    usual = {name: f.get_db_prep_save(getattr(template, name), connection) for name, f in fields.items()}
    times = [name for name, field in fields.items() if isinstance(field, DateTimeField) and usual[name]]
    key = meta.pk.attname
    first = next_number(type(template)) if isinstance(template.pk, int) else 0
    filled = []
    for number, row in enumerate(rows, first):
        values = usual | {key: number}
        for name, value in row.items():
            if name == "when" and isinstance(value, datetime):
                values |= dict.fromkeys(times, connection.ops.adapt_datetimefield_value(value))
            else:
                values[name] = (
                    value if type(value) in (int, str) else fields[name].get_db_prep_save(value, connection)
                )
        filled.append(tuple(values.values()))
    columns = ", ".join(connection.ops.quote_name(str(field.column)) for field in fields.values())
    places = ", ".join(["%s"] * len(fields))
    with connection.cursor() as cursor:
        cursor.executemany(f"INSERT INTO {meta.db_table} ({columns}) VALUES ({places})", filled)
    position = list(fields).index(key)
    return [values[position] for values in filled]


def next_number(model: type[Model]) -> int:
    return model._default_manager.aggregate(last=Max("pk", default=0))["last"] + 1
