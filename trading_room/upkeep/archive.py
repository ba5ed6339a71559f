"""The backup file: a zip of one JSON-lines file per table, the same from SQLite and from PostgreSQL.

Tables are read and written through the models of the migrations named in the manifest, not through
today's, so a backup can be taken before an upgrade and restored after one.
"""

import base64
import json
import re
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.core.management.color import no_style
from django.db import connection, models
from django.db.migrations.loader import MigrationLoader

from market.money import Money
from trading_room.upkeep import rule_files
from trading_room.upkeep.snapshot import one_moment

MANIFEST = "manifest.json"
SIGN_IN_APPS = {"auth", "axes", "contenttypes", "sessions"}  # hold secrets, and stay with the machine
TRANSIENT_TABLES = {"installation_job", "installation_lease"}
BATCH = 1000
ESCAPED_NUL = re.compile(rb"(\\\\)|\\u0000")  # an escaped backslash is matched first, and kept

Migration = tuple[str, str]
Table = type[models.Model]


def applied_migrations() -> list[Migration]:
    loader = MigrationLoader(connection)
    applied = loader.applied_migrations.keys() & loader.graph.nodes.keys()
    return sorted(key for key in applied if key[0] not in SIGN_IN_APPS)


def tables_after(migrations: list[Migration]) -> dict[str, Table]:
    then = MigrationLoader(None).graph.make_state(migrations).apps
    return {
        model._meta.db_table: model
        for model in then.get_models(include_auto_created=True)
        if model._meta.app_label not in SIGN_IN_APPS and not model._meta.proxy
    }


def write(path: Path) -> None:
    migrations = applied_migrations()
    tables = {name: table for name, table in tables_after(migrations).items() if name not in TRANSIENT_TABLES}
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=3) as archive, one_moment():
        rows = {name: _write_table(archive, name, table) for name, table in tables.items()}
        rule_files.add_to(archive)
        archive.writestr(MANIFEST, json.dumps({"migrations": migrations, "rows": rows}, indent=1))


def migrations_of(archive: ZipFile) -> list[Migration]:
    return [(app, name) for app, name in json.loads(archive.read(MANIFEST))["migrations"]]


def empty(tables: dict[str, Table]) -> None:
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(tables), reset_sequences=True))


def fill(archive: ZipFile, tables: dict[str, Table]) -> None:
    """Call inside a transaction: rows may refer to tables that are read later."""
    for name in tables.keys() - TRANSIENT_TABLES:
        _read_table(archive, name, tables[name])
    connection.check_constraints()
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)


def _write_table(archive: ZipFile, name: str, table: Table) -> int:
    count = 0
    with archive.open(f"{name}.jsonl", "w", force_zip64=True) as file:
        for row in table._base_manager.order_by("pk").values().iterator(BATCH):
            file.write(json.dumps(row, default=_as_text, ensure_ascii=False).encode() + b"\n")
            count += 1
    return count


def _as_text(value: Any) -> str:
    """The spelling that each field's `to_python` reads back without loss."""
    if isinstance(value, Money):
        return str(value.amount)
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _parse(line: bytes) -> dict[str, Any]:
    """Without NUL characters, which SQLite stores and PostgreSQL refuses."""
    return json.loads(ESCAPED_NUL.sub(rb"\1", line))


def _read_table(archive: ZipFile, name: str, table: Table) -> None:
    fields: dict[str, Any] = {field.attname: field for field in table._meta.concrete_fields}
    for field in fields.values():
        field.auto_now = field.auto_now_add = False  # keep the saved times
    with archive.open(f"{name}.jsonl") as file:
        rows = (
            table(**{column: fields[column].to_python(value) for column, value in _parse(line).items()})
            for line in file
        )
        while batch := list(islice(rows, BATCH)):
            table._base_manager.bulk_create(batch)
