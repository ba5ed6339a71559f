"""Two finished replays to compare."""

from datetime import timedelta

from trading_room.demo.world import Demo
from trading_room.lab import runs
from trading_room.lab.request import Request


def seed(demo: Demo) -> None:
    if not demo.invented:
        return
    for fast, slow in ((9, 21), (20, 60)):
        values = {"ema_fast": fast, "ema_slow": slow, "approval_delay_minutes": 0, "daily_card_limit": 10}
        runs.play(runs.start(Request(first=demo.now.date() - timedelta(days=21), values=values)).pk)
