"""The valuations, scores and reports of the weeks already lived."""

from datetime import timedelta

from agents.reports import marking, schedule, writing
from installation import clock
from ledger.performance import valuations
from trading_room.demo.world import Demo


def seed(demo: Demo) -> None:
    valuations.refresh(demo.now)
    marking.refresh(demo.now)
    for kind, first, last in schedule.due(demo.now):
        if last >= clock.day_of(demo.opened_at):
            writing.write(kind, first, last, clock.at(last + timedelta(days=1), 9))
