"""The clock's steps. This loop stands in for beat and the workers; all that it runs is the product's own."""

import asyncio
import logging
import os
import random
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

import time_machine
from django.db import connection

from agents.scan import stops
from agents.scout import channels
from agents.scout.steps import polling
from approvals.core.orders import ACTIVE
from approvals.execution.broker import driver, reconciling
from approvals.execution.opening import open_account
from approvals.models import OrderRow
from approvals.preferences import CardPreferences
from drills.crash import audit as books
from drills.soak import audit, gauges
from drills.soak.market import CHANNEL, STOCKS, Broker, Market
from drills.soak.mishaps import Mishaps
from drills.soak.model import Model
from drills.soak.new_york import CALENDAR as NEW_YORK
from drills.soak.new_york import SHARES, NewYork, Yahoo
from drills.soak.owner import Owner, Phone
from installation import clock, jobs
from installation.models import Job
from ledger.plans import add_to_universe
from ledger.terms import Mode, Plan, Strategy
from market.kis.preferences import KisPreferences
from market.sources.preferences import DataPreferences
from tests.fakes import dart
from tests.fakes.bot_api import FakeBotApi
from tests.fakes.channel_preview import FakePreview
from tests.fakes.naver import FakeNaver
from trading_room.preferences import FEWEST_SESSIONS, Retention
from trading_room.upkeep.database import migrate
from trading_room.work import runner
from trading_room.work.registry import routines

FIRST_DAY = date(2026, 10, 15)  # 60 sessions from here hold two late openings and the new year
ANCHORS = (20, 15, 15, 0)  # the last is watched, and one more stock is only in the universe
OFF_HOURS = (1, 19, 21)
MOST_CALM_DAYS = 3
MORNING_CHECK, AFTER_THE_CLOSE = timedelta(minutes=10), timedelta(minutes=30)
WHILE_ORDERING = timedelta(minutes=6)
CHAT_KEPT = 500  # messages whose text the fake Telegram remembers
LONGEST_CHAIN = 50  # of jobs that ask for more jobs


def run(days: int, seed: int, step: int) -> dict[str, Any]:
    connection.cursor().execute("PRAGMA synchronous=OFF")  # nothing crashes here
    logging.getLogger("requests_hardened").setLevel(logging.ERROR)  # the fake's news links are not public
    migrate()
    with ExitStack() as stack:
        drill = Drill(stack, seed, timedelta(minutes=step))
        calendar, day, daily = drill.market.calendar, FIRST_DAY, []
        for number in range(1, days + 1):
            drill.live_until(clock.at(day, 20))
            drill.forget_requests()
            daily.append(gauges.read())
            print(f"day {number} {day} {daily[-1]} cpu {time.process_time():.0f} s", file=sys.stderr)
            day = calendar.next_day(day)
        drill.calm_down(calendar.session(day).opens + timedelta(minutes=20))
        faults = [*audit.stuck(), *sorted(drill.triggers.faults), *audit.outside_hours(drill.market.kis)]
        drill.settle_up()
        faults += [
            *drill.errors.seen,
            *books.faults(drill.market.kis, Counter()),
            *drill.owner.elsewhere.faults(),
        ]
        faults += [f"{work.kind} never ran" for work in routines() if not drill.ran[work.kind]]
        counts = audit.activity() | {"trigger checks": drill.triggers.checked}
        return {
            "days": days,
            "steps": drill.steps,
            "jobs": drill.ran.total(),
            "injected": dict(drill.mishaps.struck),
            "activity": counts,
            "order_outcomes": dict(Counter(OrderRow.objects.values_list("state", flat=True))),
            "after_warm_up": daily[: gauges.WARM_UP_DAYS][-1]._asdict(),
            "at_the_end": daily[-1]._asdict(),
            "cpu_seconds": round(time.process_time()),
            "faults": [*faults, *gauges.faults(daily), *audit.idle(counts, days)],
        }


class Errors(logging.Handler):
    """A failed job's row goes at its next success, so failures are taken from the log."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.seen: Counter[str] = Counter()

    def emit(self, record: logging.LogRecord) -> None:
        self.seen[f"{record.getMessage()}: {record.exc_info[1] if record.exc_info else ''!r}"] += 1


class Drill:
    def __init__(self, stack: ExitStack, seed: int, step: timedelta) -> None:
        def chance(of: str) -> random.Random:
            return random.Random(f"{seed} {of}")

        enter = stack.enter_context
        self.traveller = enter(time_machine.travel(clock.at(FIRST_DAY, 8, 50).timestamp()))
        naver, kis = enter(FakeNaver(now=clock.now)), enter(Broker("kis_live", now=clock.now))
        preview, self.api = enter(FakePreview()), enter(closing(FakeBotApi()))
        os.environ.update(naver.env | kis.env, DART_API_KEY=dart.KEY, TRADING_ROOM_LIVE="1")
        os.environ.update(TRADING_ROOM_TME_URL=preview.url, TRADING_ROOM_TELEGRAM_BOT_URL=self.api.url)
        self.market = Market(naver, kis, preview, chance("market"))
        self.new_york = NewYork(kis, Yahoo(), chance("new york"))
        self.new_york.yahoo.stand_in(stack)
        self.triggers = audit.Triggers(self.market.price_of)
        _set_up(kis.cash)
        self.owner = Owner(Phone(self.api, enter(asyncio.Runner())), self.market, chance("owner"), step)
        self.mishaps = Mishaps(self.market, Model(chance("model")), self.api, chance("mishaps"), step)
        self.step, self.errors, self.calm = step, Errors(), False
        logging.getLogger().addHandler(self.errors)
        self.ran: Counter[str] = Counter()
        self.steps = 0
        self._periods: dict[str, int] = {}

    def live_until(self, end: datetime) -> None:
        while clock.now() < end:
            self.market.catch_up()
            self.new_york.catch_up()
            if not self.calm and clock.now() >= self.mishaps.asleep_until:  # or sleep would follow sleep
                self.mishaps.strike_sometimes()
            if clock.now() >= self.mishaps.asleep_until:
                self.steps += 1
                self._beat()
                self._work()
                if self.mishaps.are_over:
                    self.triggers.check()
                self.owner.phone.sync()
                self.owner.look_in(idle=self.calm)
                self._work()
            self.traveller.move_to(self._next_step().timestamp() + 1)

    def calm_down(self, until: datetime) -> None:
        """No more faults or decisions, into the next session, where waiting orders can end."""
        self.calm = True
        self.mishaps.end()
        self.mishaps.asleep_until = clock.now()
        self.live_until(until)
        for _ in range(MOST_CALM_DAYS):  # a US buy may have waited for this morning's sale
            if OrderRow.objects.filter(state__in=ACTIVE).exists():
                self.live_until(self.market.calendar.next_session(clock.now()).opens + timedelta(minutes=20))
        self.market.catch_up()
        reconciling.request()
        self._beat()
        self._work()
        self.owner.phone.sync()

    def settle_up(self) -> None:
        """Fee differences and exchanges are booked only while no card is open."""
        self.owner.decline_everything()
        self.market.kis.us.settle()
        reconciling.request()
        driver.run()

    def forget_requests(self) -> None:
        """The fakes share this process, and their logs are not the product's memory."""
        market = self.market
        logs = (
            market.naver.requests,
            market.kis.requests,
            market.preview.requests,
            self.new_york.yahoo.asked,
        )
        for log in (*logs, self.api.photos, self.api.documents, self.api.pop_ups, self.api.actions):
            log.clear()
        for number in list(self.api.chat)[:-CHAT_KEPT]:
            self.api.chat[number] = {"text": "", "keys": ()}

    def _next_step(self) -> datetime:
        now = clock.now()
        moments = [clock.at(now.date(), hour) for hour in OFF_HOURS]
        moments.append(clock.at(now.date() + timedelta(days=1), OFF_HOURS[0]))
        if session := self.market.calendar.session(now.date()):
            count = (session.closes + AFTER_THE_CLOSE - session.opens) // self.step
            moments += [
                session.opens - MORNING_CHECK,
                *(session.opens + self.step * n for n in range(count + 1)),
            ]
        for night in (NEW_YORK.latest_session(now), NEW_YORK.next_session(now)):
            count = (night.closes + AFTER_THE_CLOSE - night.opens) // self.step
            moments += [night.opens + self.step * n for n in range(count + 1)]
        if driver.needs_watching():
            moments.append(now + min(self.step, WHILE_ORDERING))
        return min(moment for moment in moments if moment > now)

    def _beat(self) -> None:
        """Like beat after a sleep, it asks once for a routine however many of its periods have passed."""
        stops.check_open_venues()
        for work in routines():
            period = int(time.time()) // 60 // work.minutes
            if self._periods.get(work.kind) != period:
                self._periods[work.kind] = period
                jobs.enqueue(work.kind)

    def _work(self) -> None:
        for _ in range(LONGEST_CHAIN):
            pending = Job.objects.filter(state=Job.State.PENDING).order_by("pk").values_list("pk", "kind")
            if not pending:
                return
            self.ran.update(kind for job_id, kind in pending if runner.run(job_id))
        self.errors.seen[f"jobs never stop asking for more: {sorted(kind for _, kind in pending)}"] += 1


def _set_up(cash: int) -> None:
    """The usual settings, but with pauses between requests and retention as short as they go."""
    polling.PAUSE_SECONDS = 0
    KisPreferences(live_per_second=200, timeout_seconds=1).save()
    DataPreferences(requests_per_second=100).save()
    Retention(raw_html_days=7, prompt_days=7, bar_sessions=FEWEST_SESSIONS).save()
    CardPreferences(evening_market=True).save()
    abroad = [Plan(symbol, Decimal(5), Strategy.THESIS) for symbol in SHARES]
    open_account(Mode.KIS_LIVE, cash, [*map(Plan, STOCKS, map(Decimal, ANCHORS)), *abroad])
    add_to_universe(dict.fromkeys(STOCKS, ""))
    channels.add(CHANNEL)
    reconciling.request()
