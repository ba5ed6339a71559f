"""Brings the database up to this version's schema, so that no command needs a set-up step."""

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from trading_room.running.locks import lock


def migrate() -> None:
    if not _is_behind():
        return
    with lock("migration", wait=True):
        back_up_before_migrating()
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def back_up_before_migrating() -> None:
    pass


def _is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
