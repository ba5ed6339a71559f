"""Whether the broker has been answering."""

from datetime import datetime
from typing import NamedTuple

from installation import changes, clock, state

KEY = "broker.trouble"


class Trouble(NamedTuple):
    since: datetime
    cause: str


def current() -> Trouble | None:
    stored = state.get(KEY)
    return Trouble(datetime.fromisoformat(stored[0]), stored[1]) if stored else None


def record(cause: str) -> Trouble:
    earlier = current()
    trouble = Trouble(earlier.since if earlier else clock.now(), cause)
    if trouble != earlier:
        state.put(KEY, [trouble.since.isoformat(), cause])
        changes.announce("broker", "status")
    return trouble


def clear() -> None:
    if current():
        state.put(KEY, [])
        changes.announce("broker", "status")
