"""Keys and tokens: from the environment, or from a file only the owner can read. Never in the database."""

import json
import os
import re
from pathlib import Path

import msgspec
from django.conf import settings
from filelock import FileLock

from installation.checks import Check

SECRET_NAME = re.compile(
    r"^(KIS|DART|TELEGRAM|ANTHROPIC|OPENAI|GEMINI|CODEX|CLAUDE)_.*(KEY|SECRET|TOKEN|ACCOUNT)$|^HEARTBEAT_URL$"
)
SHORTEST_SECRET = 8

_last_read: dict[Path, dict[str, str]] = {}


def _path() -> Path:
    return Path(settings.HOME) / "secrets.json"


def _set_aside() -> Path:
    return _path().with_suffix(".damaged")


def _read() -> dict[str, str] | None:
    """None if the file is damaged."""
    try:
        return msgspec.json.decode(_path().read_bytes(), type=dict[str, str])
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, msgspec.DecodeError):
        return None


def _stored() -> dict[str, str]:
    """A damaged file stops nothing: the process goes on with what it last read, if anything."""
    if (stored := _read()) is not None:
        _last_read[_path()] = stored
    return _last_read.get(_path(), {})


def damage() -> Check | None:
    if _read() is None:
        return Check(
            "비밀 파일",
            "failed",
            f"키를 담은 {_path()} 파일을 읽을 수 없습니다.",
            "설정에서 증권사, 텔레그램, 모델의 키를 다시 넣어 주세요.",
        )
    if _set_aside().exists():
        return Check(
            "비밀 파일",
            "warning",
            f"읽을 수 없던 키 파일을 {_set_aside()}에 옮겨 두었습니다.",
            "설정에 빠진 키가 없는지 확인한 뒤 그 파일을 지워 주세요.",
        )
    return None


def get(name: str) -> str:
    return os.environ.get(name) or _stored().get(name, "")


def put(name: str, value: str) -> None:
    """Store a secret; an empty value forgets it."""
    with FileLock(_path().with_suffix(".lock")):
        kept = {key: text for key, text in (_stored() | {name: value}).items() if text}
        draft = _path().with_suffix(".new")
        draft.touch(mode=0o600)
        with draft.open("w", encoding="utf-8") as file:
            json.dump(kept, file)
            file.flush()
            os.fsync(file.fileno())  # or a power cut can leave the new name on an empty file
        if _read() is None:
            _path().replace(_set_aside())
        draft.replace(_path())


def redact(text: str) -> str:
    known = [*_stored().values(), *(value for name, value in os.environ.items() if SECRET_NAME.match(name))]
    for secret in sorted(known, key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, "[secret]")
    return text
