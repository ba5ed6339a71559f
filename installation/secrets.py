"""Keys and tokens: from the environment, or from a file only the owner can read. Never in the database."""

import json
import os
import re
from pathlib import Path

from django.conf import settings
from filelock import FileLock

SECRET_NAME = re.compile(
    r"^(KIS|DART|TELEGRAM|ANTHROPIC|OPENAI|GEMINI|CODEX|CLAUDE)_.*(KEY|SECRET|TOKEN|ACCOUNT)$"
)
SHORTEST_SECRET = 8


def _path() -> Path:
    return Path(settings.HOME) / "secrets.json"


def _stored() -> dict[str, str]:
    return json.loads(_path().read_text("utf-8")) if _path().exists() else {}


def get(name: str) -> str:
    return os.environ.get(name) or _stored().get(name, "")


def put(name: str, value: str) -> None:
    """Store a secret; an empty value forgets it."""
    with FileLock(_path().with_suffix(".lock")):
        kept = {key: text for key, text in (_stored() | {name: value}).items() if text}
        draft = _path().with_suffix(".new")
        draft.touch(mode=0o600)
        draft.write_text(json.dumps(kept), "utf-8")
        draft.replace(_path())


def redact(text: str) -> str:
    known = [*_stored().values(), *(value for name, value in os.environ.items() if SECRET_NAME.match(name))]
    for secret in sorted(known, key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, "[secret]")
    return text
