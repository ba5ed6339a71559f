"""What can run in the background: all that `schedule` lists, and what another program adds by decorator."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from threading import Event
from typing import Any, Literal, TypeVar

Queue = Literal["orders", "market", "data", "models"]
QUEUES: tuple[Queue, ...] = ("orders", "market", "data", "models")

Function = TypeVar("Function", bound=Callable[..., Any])
Service = Callable[[Event], None]


@dataclass(frozen=True)
class Work:
    kind: str
    run: Callable[..., Any]
    queue: Queue
    minutes: int = 0  # 0: only on request
    demo: bool = True
    demo_minutes: int = 0  # in place of `minutes`: some of a demo's data changes seldom

    def is_due_in_demo(self, before: datetime, now: datetime) -> bool:
        seconds = 60 * (self.demo_minutes or self.minutes)
        return self.demo and seconds > 0 and before.timestamp() // seconds != now.timestamp() // seconds


_work: dict[str, Work] = {}
_services: dict[str, Service] = {}


def job(kind: str, *, queue: Queue) -> Callable[[Function], Function]:
    """Run the function, with the payload as keywords, for each `jobs.enqueue(kind, ...)`."""
    return _registering(kind, queue, 0, demo=True)


def routine(kind: str, *, minutes: int, queue: Queue, demo: bool = False) -> Callable[[Function], Function]:
    """A job that is also enqueued at start-up and on every multiple of `minutes`."""
    return _registering(kind, queue, minutes, demo=demo)


def service(name: str) -> Callable[[Service], Service]:
    """Keep the function running in its own thread, outside the demo, until its event is set."""

    def register(run: Service) -> Service:
        _services[name] = run
        return run

    return register


def _registering(kind: str, queue: Queue, minutes: int, demo: bool) -> Callable[[Function], Function]:
    def register(run: Function) -> Function:
        _add(Work(kind, run, queue, minutes, demo))
        return run

    return register


def _add(work: Work) -> None:
    # Two threads may load the schedule at once, so the very same row may come twice.
    if work.queue not in QUEUES or _work.setdefault(work.kind, work) is not work:
        raise ValueError(f"{work.kind} is registered twice, or on an unknown queue")


@cache
def _load() -> None:
    from trading_room.work import schedule

    for work in schedule.WORK:
        _add(work)
    _services.update(schedule.SERVICES)


def known_work() -> dict[str, Work]:
    _load()
    return _work


def queue_of(kind: str) -> Queue:
    """An unknown kind, left by another version, still needs a worker to record its failure."""
    work = known_work().get(kind)
    return work.queue if work else "data"


def routines() -> list[Work]:
    return [work for work in known_work().values() if work.minutes]


def services() -> dict[str, Service]:
    _load()
    return _services


def run_pending(queues: Iterable[Queue] | None = None) -> int:
    """Run waiting jobs, and those they enqueue, in this thread. Returns how many ran."""
    from trading_room.work.runner import drain

    return drain(queues or QUEUES)
