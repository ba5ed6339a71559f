"""An upload waits on disk between its preview and its confirmation."""

import time
from contextlib import suppress
from pathlib import Path
from uuid import UUID, uuid4

from django.conf import settings

from installation.models import Job
from installation.problems import Problem

KEPT_SECONDS = 3600
GONE = "이미 가져왔거나 한 시간이 지난 파일입니다. 필요하면 다시 올려 주세요."


def keep(content: bytes) -> UUID:
    _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    sweep()
    token = uuid4()
    (_folder() / token.hex).write_bytes(content)
    return token


def exists(token: UUID) -> bool:
    return (_folder() / token.hex).exists()


def read(token: UUID) -> bytes:
    try:
        return (_folder() / token.hex).read_bytes()
    except FileNotFoundError:
        raise Problem(GONE) from None


def discard(token: UUID) -> bool:
    """True for one caller only, so a double click imports once."""
    try:
        (_folder() / token.hex).unlink()
    except FileNotFoundError:
        return False
    return True


def sweep() -> None:
    """A confirmed upload stays until its job has ended, however long the program was off."""
    unfinished = Job.objects.filter(kind="import_history").exclude(state=Job.State.FAILED)
    needed = {job.payload["token"] for job in unfinished}
    for file in _folder().glob("*"):
        with suppress(FileNotFoundError):
            if file.name not in needed and file.stat().st_mtime < time.time() - KEPT_SECONDS:
                file.unlink()


def _folder() -> Path:
    return settings.HOME / "uploads"
