"""A database that cannot be read: telling that it is so, and moving it out of a restore's way."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.exceptions import ValidationError
from django.db import DatabaseError, OperationalError, connection
from django.utils import timezone

from installation.problems import Problem
from trading_room.upkeep import backups

UNREADABLE = (DatabaseError, ValidationError, KeyError, TypeError, ValueError)
PASSING = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL", "SQLITE_READONLY", "SQLITE_CANTOPEN")


class Damaged(Problem):
    def __init__(self, cause: object) -> None:
        newest = next((str(backup.path) for backup in backups.stored()), "백업파일")
        detail = " ".join(str(cause).split())[:120]
        super().__init__(
            f"데이터베이스가 손상됐습니다({detail}). `restore {newest} --replace`로 백업에서 복원해 주세요."
        )


@contextmanager
def noticed() -> Iterator[None]:
    """Turns a failure to read what is stored into `Damaged`. A busy or absent server is no damage."""
    try:
        yield
    except Problem:
        raise
    except UNREADABLE as error:
        passing = getattr(error.__cause__, "sqlite_errorname", "").startswith(PASSING)
        if passing or (connection.vendor != "sqlite" and isinstance(error, OperationalError)):
            raise
        raise Damaged(error) from error


def check_pages() -> None:
    """Reads the whole file, since a bad page may lie where no query of the caller's goes."""
    if connection.vendor == "sqlite":
        with noticed(), connection.cursor() as cursor:
            verdict = cursor.execute("PRAGMA integrity_check(1)").fetchone()[0]
        if verdict != "ok":
            raise Damaged(verdict)


@contextmanager
def set_aside() -> Iterator[Path]:
    """Renames the SQLite file and its log, leaving room for a new one. They come back if the block fails."""
    path = Path(connection.settings_dict["NAME"])
    kept = path.with_name(f"damaged-{timezone.localtime():{backups.STAMP}}.sqlite3")
    pairs = [(Path(f"{path}{ending}"), Path(f"{kept}{ending}")) for ending in ("", "-wal", "-shm")]
    connection.close()
    for present, aside in pairs:
        if present.exists():
            present.replace(aside)
    try:
        yield kept
    except BaseException:
        connection.close()
        for present, aside in pairs:
            present.unlink(missing_ok=True)
            if aside.exists():
                aside.replace(present)
        raise
