"""Files uploaded for replays. Each is kept while a run uses it, so that it need not be sent again."""

import hashlib
from pathlib import Path

from django.conf import settings
from django.utils.text import get_valid_filename

from installation.problems import Problem

LONGEST_NAME = 60


def _folder() -> Path:
    return Path(settings.HOME) / "replays"


def keep(name: str, content: bytes) -> str:
    kept = f"{hashlib.sha256(content).hexdigest()[:12]}_{get_valid_filename(f'_{name}')[1:][-LONGEST_NAME:]}"
    _folder().mkdir(exist_ok=True)
    (_folder() / kept).write_bytes(content)
    return kept


def shown_name(kept: str) -> str:
    return kept.partition("_")[2]


def exists(kept: str) -> bool:
    return (_folder() / kept).is_file()


def choices(names: set[str]) -> list[tuple[str, str]]:
    """For a form: those that are still kept."""
    return [(name, shown_name(name)) for name in sorted(filter(None, names)) if exists(name)]


def path(kept: str) -> Path:
    if not exists(kept):
        raise Problem(f"{shown_name(kept)} 파일이 남아 있지 않습니다. 다시 올려 주세요.")
    return _folder() / kept


def discard(names: set[str]) -> None:
    for kept in names:
        (_folder() / kept).unlink(missing_ok=True)
