"""Two finished replays to compare: daily rules, on the year of daily bars."""

from agents.rules import catalogue
from trading_room.demo.world import Demo
from trading_room.lab import runs
from trading_room.lab.request import Request


def seed(demo: Demo) -> None:
    if not demo.invented:
        return
    values = {"approval_delay_minutes": 0, "daily_card_limit": 10}
    for rule in map(catalogue.find, ("breakout", "trend")):
        usual = rule.values({})
        request = Request(
            values=values, daily=True, rule=rule.name, parameters=usual, rule_label=rule.describe(usual)
        )
        runs.play(runs.start(request).pk)
