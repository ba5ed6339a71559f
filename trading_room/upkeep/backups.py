"""The backups folder: making a backup, listing them, and letting old automatic ones go."""

import os
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from django.conf import settings
from django.utils import timezone

from installation import clock
from installation.problems import Problem
from trading_room.upkeep import archive
from trading_room.upkeep.locks import lock

Reason = Literal["manual", "daily", "upgrade", "restore"]
REASONS = {"manual": "직접", "daily": "매일 자동", "upgrade": "업데이트 전", "restore": "복원 전"}
AUTOMATIC_KEPT = 7  # of each reason
STAMP = "%Y%m%d-%H%M%S-%f"
NAME = re.compile(rf"trading-room-(\d{{8}}-\d{{6}}-\d{{6}})-({'|'.join(REASONS)})\.zip")


@dataclass(frozen=True)
class Backup:
    path: Path
    reason: str
    made_at: datetime
    size: int

    @property
    def reason_label(self) -> str:
        return REASONS[self.reason]


def folder() -> Path:
    path = settings.HOME / "backups"
    path.mkdir(mode=0o700, exist_ok=True)
    return path


def stored() -> list[Backup]:
    """Newest first, by the time in the name: copying a folder changes its files' own."""
    found = [
        Backup(
            path, name[2], datetime.strptime(name[1], STAMP).replace(tzinfo=clock.KST), path.stat().st_size
        )
        for path in folder().iterdir()
        if (name := NAME.fullmatch(path.name))
    ]
    return sorted(found, key=lambda backup: backup.made_at, reverse=True)


def back_up(reason: Reason, destination: Path | None = None) -> Path:
    """Write a backup into `destination` (a folder or a new file), by default the backups folder."""
    path = destination or folder()
    if path.is_dir():
        path /= f"trading-room-{timezone.localtime():{STAMP}}-{reason}.zip"
    if path.exists():
        raise Problem(f"{path} 파일이 이미 있습니다. 다른 이름을 골라 주세요.")
    if not path.parent.is_dir():
        raise Problem(f"{path.parent} 폴더가 없습니다.")
    # It gets its name only when whole, so a full disk or a crash leaves nothing that looks like a backup.
    draft = path.with_name(".unfinished-backup")
    with lock("backup", wait=True):
        try:
            draft.touch(mode=0o600)
            archive.write(draft)
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    if reason != "manual":
        for old in [backup for backup in stored() if backup.reason == reason][AUTOMATIC_KEPT:]:
            old.path.unlink()
    return path


def back_up_once_a_day() -> None:
    if not any(
        backup.reason == "daily" and backup.made_at.date() == timezone.localdate() for backup in stored()
    ):
        back_up("daily")
