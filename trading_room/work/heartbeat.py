"""Proof that beat and the time-critical workers are alive."""

from datetime import datetime, timedelta

from django.utils import timezone

from installation import state
from trading_room.work.registry import Queue

WATCHED: tuple[Queue, ...] = ("orders", "market")
SILENT_AFTER = timedelta(minutes=3)


def record_heartbeat(queue: Queue) -> None:
    state.put(f"heartbeat.{queue}", timezone.now().isoformat())


def last_heartbeat() -> datetime | None:
    """When the slowest watched worker last took a routine from beat; None if one never has."""
    stamps = [state.get(f"heartbeat.{queue}") for queue in WATCHED]
    return min(map(datetime.fromisoformat, stamps)) if all(stamps) else None


def is_beating() -> bool:
    last = last_heartbeat()
    return last is not None and timezone.now() - last < SILENT_AFTER
