"""Brings the database up to this version's schema, so that no command needs a set-up step."""

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from trading_room.upkeep import archive, backups
from trading_room.upkeep.locks import lock


def migrate() -> None:
    with lock("migration", wait=True):
        if _is_behind():
            back_up_before_migrating()
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def back_up_before_migrating() -> None:
    if not settings.DEMO and archive.applied_migrations() and _is_behind():
        backups.back_up("upgrade")


def _is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
