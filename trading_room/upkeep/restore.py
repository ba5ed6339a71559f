"""Puts a backup in place of the present data. The account comes back paused."""

import zlib
from contextlib import ExitStack
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from approvals import door, intake
from approvals.core.conditions import Said
from installation import append_only
from installation.problems import Problem
from ledger.models import Account
from trading_room.upkeep import archive, backups, damage, database, rule_files

DAMAGE = (BadZipFile, zlib.error, KeyError, TypeError, ValueError, ValidationError, DataError, IntegrityError)


def restore(path: Path, *, replace: bool = False) -> Path | None:
    """Returns where what was replaced is kept, if there was anything: a backup, or a damaged database."""
    if not path.is_file():
        raise Problem(f"{path} 파일이 없습니다.")
    try:
        with ZipFile(path) as saved, ExitStack() as undo:
            targets, rules = _schema_of(saved), rule_files.saved_in(saved)
            try:
                replaced = _save_present_account(replace)
            except damage.Damaged:
                if not replace:
                    raise
                if connection.vendor != "sqlite":
                    raise Problem(
                        "데이터베이스가 손상됐습니다. 빈 데이터베이스를 만들어 거기에 복원해 주세요."
                    ) from None
                replaced = undo.enter_context(damage.set_aside())
                database.migrate()
            _load(saved, targets)
    except DAMAGE as error:
        raise Problem(
            f"{path.name}: 백업 파일이 아니거나 손상됐습니다. 아무것도 바꾸지 않았습니다. ({error})"
        ) from error
    if Account.objects.exists():
        door.end_standing_orders(Said.RESTORED())  # they may have traded since the backup
        door.pause()  # also takes back approvals that were waiting for the open
        intake.fault(
            "백업에서 복원했습니다. 백업 뒤의 거래는 장부에 없으니 확인한 다음 거래를 재개해 주세요."
        )
    if said := rule_files.put_back(rules):
        intake.note("\n".join(said))
    return replaced


def _schema_of(saved: ZipFile) -> dict[str, str | None]:
    """Each app's last migration when the backup was made."""
    graph = MigrationLoader(None).graph
    migrations = archive.migrations_of(saved)
    if any(migration not in graph.nodes for migration in migrations):
        raise Problem("더 새 버전에서 만든 백업입니다. Trading Room을 업데이트한 뒤 복원해 주세요.")
    apps = {app for app, _ in graph.nodes} - archive.SIGN_IN_APPS
    return dict.fromkeys(apps) | dict(sorted(migrations))


@damage.noticed()
def _save_present_account(replace: bool) -> Path | None:
    damage.check_pages()
    database.migrate()
    if not Account.objects.exists():
        return None
    if not replace:
        raise Problem(
            "이미 계좌가 있습니다. 백업으로 바꾸려면 --replace를 붙여 주세요. 지금 데이터는 따로 백업해 둡니다."
        )
    return backups.back_up("restore")


def _load(saved: ZipFile, schema: dict[str, str | None]) -> None:
    """One transaction, from going back to the backup's schema to coming forward again: a failure changes nothing."""
    # SQLite can alter tables inside a transaction only if foreign key checks were turned off before it.
    with connection.constraint_checks_disabled(), transaction.atomic():
        append_only.remove()
        archive.empty(archive.tables_after(archive.applied_migrations()))
        if archive.migrations_of(saved) != archive.applied_migrations():
            for target in schema.items():
                MigrationExecutor(connection).migrate([target])
        archive.fill(saved, archive.tables_after(archive.migrations_of(saved)))
        call_command("migrate", verbosity=0, skip_checks=True)  # puts the triggers back too
        Account.objects.update(paused=True)
