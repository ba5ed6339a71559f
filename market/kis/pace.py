"""Spaces one key's calls evenly, across threads and processes."""

import time

from market.kis.errors import NotSent
from market.kis.notes import Note

MARGIN = 1.1  # requests do not arrive as evenly as they leave
LONGEST_QUEUE_SECONDS = 15


def wait_turn(mode: str, per_second: float) -> None:
    note = Note(f"{mode}-pace")
    with note.locked() as last:
        now = time.time()
        # After the clock was set back, the booked turns mean nothing.
        wait = max(0, last["free_at"] - now) if last and last["booked_at"] <= now else 0
        if wait > LONGEST_QUEUE_SECONDS:
            raise NotSent("한국투자증권 호출이 밀려 있습니다")
        note.write(booked_at=now, free_at=now + wait + MARGIN / per_second)
    time.sleep(wait)
