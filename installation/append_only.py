"""Database triggers that refuse UPDATE and DELETE on every model with `append_only = True`.

They are installed after each migrate, because SQLite drops a table's triggers when it rebuilds the table.
"""

from typing import Any

from django.apps import apps
from django.db import DEFAULT_DB_ALIAS, connections

REFUSE = """
CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE EXCEPTION 'this table is append-only' USING ERRCODE = '23000'; END $$
"""


def _tables(using: str) -> list[str]:
    present = connections[using].introspection.table_names()
    marked = (model._meta.db_table for model in apps.get_models() if getattr(model, "append_only", False))
    return [table for table in marked if table in present]


def install(using: str = DEFAULT_DB_ALIAS, **_: Any) -> None:
    connection = connections[using]
    with connection.cursor() as cursor:
        for table in _tables(using):
            if connection.vendor == "postgresql":
                cursor.execute(REFUSE)
                cursor.execute(
                    f"CREATE OR REPLACE TRIGGER {table}_fixed BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} "
                    "FOR EACH STATEMENT EXECUTE FUNCTION refuse_change()"
                )
                continue
            for verb in ("update", "delete"):
                cursor.execute(
                    f"CREATE TRIGGER IF NOT EXISTS {table}_no_{verb} BEFORE {verb} ON {table} "
                    "BEGIN SELECT RAISE(ABORT, 'this table is append-only'); END"
                )


def remove(using: str = DEFAULT_DB_ALIAS) -> None:
    """For emptying a whole database: a restore, or a test."""
    connection = connections[using]
    with connection.cursor() as cursor:
        for table in _tables(using):
            if connection.vendor == "postgresql":
                cursor.execute(f"DROP TRIGGER IF EXISTS {table}_fixed ON {table}")
                continue
            for verb in ("update", "delete"):
                cursor.execute(f"DROP TRIGGER IF EXISTS {table}_no_{verb}")
