"""Small facts that every process shares, in locked files. The system frees a dead process's lock at once."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from filelock import FileLock, Timeout

from market.kis.errors import NotSent

LOCK_SECONDS = 45


class Note:
    def __init__(self, name: str) -> None:
        self._path = Path(settings.HOME) / "kis" / f"{name}.json"

    def read(self) -> dict[str, Any]:
        try:
            return json.loads(self._path.read_bytes())
        except (FileNotFoundError, ValueError):  # a power cut can leave it empty
            return {}

    def write(self, **facts: Any) -> None:
        draft = self._path.with_suffix(".new")
        draft.write_text(json.dumps(facts))
        draft.replace(self._path)

    @contextmanager
    def locked(self) -> Iterator[dict[str, Any]]:
        self._path.parent.mkdir(mode=0o700, exist_ok=True)
        try:
            with FileLock(self._path.with_suffix(".lock"), timeout=LOCK_SECONDS):
                yield self.read()
        except Timeout:
            raise NotSent("한국투자증권 호출이 밀려 있습니다") from None
