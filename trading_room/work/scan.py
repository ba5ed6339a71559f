import time
from threading import Event

from django.db import connection

from agents.scan import stops

STOP_SECONDS = 60


def watch_stops(stop: Event) -> None:
    """In a thread of its own, and timed without the wall clock: no queue, scan, beat or Redis can hold it."""
    while not stop.is_set():
        started = time.monotonic()
        stops.check_open_venues()
        connection.close()
        stop.wait(max(1, started + STOP_SECONDS - time.monotonic()))


def scan() -> None:
    from agents.scan import live

    live.scan()


def scan_days() -> None:
    from agents.scan import daily

    daily.scan()


def judge_signals() -> None:
    from agents.scan import judging

    judging.judge_waiting()
