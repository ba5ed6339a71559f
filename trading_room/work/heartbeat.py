"""Proof that beat and the time-critical workers are alive."""

from datetime import datetime, timedelta

from django.utils import timezone

from approvals import intake
from installation import state
from installation.wording import span
from trading_room.work.registry import Queue

WATCHED: tuple[Queue, ...] = ("orders", "market")
SILENT_AFTER = timedelta(minutes=3)
DRIFT = timedelta(minutes=2)


def record_heartbeat(queue: Queue) -> None:
    last, now = state.get(f"heartbeat.{queue}"), timezone.now()
    state.put(f"heartbeat.{queue}", now.isoformat())
    if last and queue == WATCHED[0] and (back := datetime.fromisoformat(last) - now) > DRIFT:
        state.put("clock_set_back", {"from": last, "seconds": back.total_seconds()})
        intake.fault(set_back_text(back), key=f"clock:{last}", link="/status/")


def set_back_text(back: timedelta) -> str:
    return (
        f"컴퓨터 시계가 {span(back + timedelta(seconds=30))}쯤 뒤로 돌아갔습니다. "
        "장 시간과 안건의 기한은 이 시계를 따르니, 시각이 맞는지 확인해 주세요."
    )


def set_back() -> timedelta | None:
    """How far the clock was set back, until it has caught up."""
    mark = state.get("clock_set_back")
    behind = mark and timezone.now() < datetime.fromisoformat(mark["from"])
    return timedelta(seconds=mark["seconds"]) if behind else None


def last_heartbeat() -> datetime | None:
    """When the slowest watched worker last took a routine from beat; None if one never has."""
    stamps = [state.get(f"heartbeat.{queue}") for queue in WATCHED]
    return min(map(datetime.fromisoformat, stamps)) if all(stamps) else None


def is_beating() -> bool:
    last = last_heartbeat()
    return last is not None and abs(timezone.now() - last) < SILENT_AFTER
