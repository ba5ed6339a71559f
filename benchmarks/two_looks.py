"""What ten trading days cost an owner of 18 holdings who looks at Telegram at 12:30 and 21:00, and approves all.

    python -m benchmarks.two_looks BARS.csv [-v]

The file's first day warms the rules up and buys the holdings: its 18 tickers with the most won traded that day. The
room runs every routine that the demo runs, on a paper account and without a model. Telegram's outbox and buttons are
the real ones, with no network between. `-v` prints each message.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.figures import scratch_installation, show

if TYPE_CHECKING:
    from approvals.telegram.models import Outgoing

HOLDINGS, DAYS, ANCHOR, CASH = 18, 10, Decimal("4.5"), 100_000_000
LOOKS = ("12:30", "21:00")


class Phone:
    def __init__(self) -> None:
        from approvals.telegram.models import Pairing

        self.owner = Pairing.objects.create(bot_id=1, user_id=1, name="owner")
        self.buttons: dict[int, tuple[tuple[str, str], ...]] = {}
        self.received: Counter[str] = Counter()
        self._ids = count(1)

    def receive(self) -> None:
        from approvals.telegram import outbox

        while letters := outbox.due(self.owner) or outbox.attachments_due():
            for letter in letters:
                if not letter.row.telegram_id:
                    self.received[_sort_of(letter.row)] += 1
                outbox.sent(letter, number := letter.row.telegram_id or next(self._ids))
                self.buttons[number] = letter.buttons

    def tap(self, message: int, data: str) -> None:
        from django.utils import timezone

        from approvals.telegram import inbox
        from approvals.telegram.models import Incoming

        key = str(next(self._ids))
        inbox.answer(
            Incoming.objects.create(key=key, text=data, query_id=key, telegram_id=message, at=timezone.now())
        )
        self.receive()

    def look(self) -> None:
        """Confirm the newest list, unticking from the bottom what cannot go along, and then any card outside it."""
        from approvals.core import joint
        from approvals.loading import load_desk
        from approvals.telegram import checklist
        from approvals.telegram.models import Outgoing

        if load_desk().open_cards():
            row = Outgoing.objects.filter(ticks__isnull=False, state=Outgoing.State.LIVE).last()
            while row and row.telegram_id and (found := checklist.of(row)).ticked:
                if not joint.clash_of(load_desk(), found.ticked):
                    self._confirm(row.telegram_id, f"together:{found.digest}")
                    break
                self.tap(row.telegram_id, f"untick:{found.ticked[-1].number}:1")
                row.refresh_from_db()
        for message in list(self.buttons):
            if data := dict(self.buttons[message]).get("승인"):
                self._confirm(message, data)

    def _confirm(self, message: int, data: str) -> None:
        self.tap(message, data)
        self.tap(message, data)


def _sort_of(row: "Outgoing") -> str:
    from approvals.chat import waiting
    from approvals.models import Message

    message = Message.objects.get(pk=row.message)
    if row.ticks and not row.text:
        return "list"
    if message.proposal and message.proposal.card.is_stop:
        return "stop"
    if "-v" in sys.argv:
        print(f"{message.at:%m-%d %H:%M} {message.kind} {row.chart_of} {message.text[:130]!r}", flush=True)
    return "briefing" if waiting.is_briefing(message) else message.kind


def _open_room(path: Path) -> list[date]:
    from approvals import door, intake
    from approvals.execution.opening import open_account
    from approvals.preferences import CardPreferences
    from installation import clock
    from ledger.sizing import By, Intent
    from ledger.terms import DEFAULT_STOP_PCT, Plan, Side
    from market import store
    from market.files.intraday import read_bars
    from market.models import DailyBar, Instrument
    from trading_room.demo.stage import daily_bar

    bars = read_bars(path)
    first = {ticker: next(iter(run.by_day()))[1] for ticker, run in bars.items()}
    held = sorted(bars, key=lambda ticker: -int((first[ticker].close * first[ticker].volume).sum()))[
        :HOLDINGS
    ]
    Instrument.objects.bulk_create(Instrument(ticker, ticker) for ticker in held)
    store.save_bars({ticker: bars[ticker] for ticker in held})
    daily = [daily_bar(ticker, day, run) for ticker in held for day, run in bars[ticker].by_day()]
    days = sorted({bar.day for bar in DailyBar.objects.bulk_create(daily)})[: DAYS + 1]
    clock.simulate(clock.at(days[0], 15))
    open_account(cash=CASH, plans=[Plan(ticker, ANCHOR, stop_loss_pct=DEFAULT_STOP_PCT) for ticker in held])
    intents = tuple(Intent(ticker, Side.BUY, By.WEIGHT, ANCHOR) for ticker in held)
    intake.submit(intake.Draft(intake.Kind.TRADE, intake.Author.OWNER, "", intents=intents))
    with door.deciding([1]) as desk:
        door.approve(desk, {1: 1}, "web")
    intake.BriefingPreferences(times=",".join(LOOKS)).save()
    CardPreferences(paper_waits_for_open=True).save()
    return days[1:]


def _ticks(days: list[date]) -> Iterator[datetime]:
    """Every five minutes of a session, and every hour and look outside one."""
    from installation import clock

    now = clock.at(days[0])
    while now < clock.at(days[-1], 22):
        now += timedelta(minutes=5)
        in_session = now.date() in days and "09:00" <= f"{now:%H:%M}" <= "15:55"
        if in_session or not now.minute or f"{now:%H:%M}" in LOOKS:
            yield now


def main(path: Path) -> bool:
    scratch_installation()
    from approvals.models import Press, Proposal
    from installation import clock
    from ledger.records import load_plans
    from market.feed import current_feed
    from trading_room.work.registry import routines, run_pending

    days = _open_room(path)
    phone, before, confirmations = Phone(), clock.now(), Counter[date]()
    for now in _ticks(days):
        clock.simulate(now)
        if is_look := f"{now:%H:%M}" in LOOKS:
            current_feed().quotes(load_plans())
        for work in routines():
            seconds = 60 * work.minutes
            if work.demo and seconds and before.timestamp() // seconds != now.timestamp() // seconds:
                work.run()
        while run_pending():
            pass
        phone.receive()
        if is_look:
            phone.look()
            confirmations[now.date()] += Press.objects.filter(confirms=True).count() - confirmations.total()
            if "-v" in sys.argv:
                print(now, confirmations[now.date()], dict(phone.received), flush=True)
        before = now
    weeks = len(days) / 5
    weekly = sum(number for sort, number in phone.received.items() if sort not in ("fill", "stop")) / weeks
    cards = sum(not row.card.predecessor for row in Proposal.objects.filter(number__gt=1))
    show(f"{days[0]} to {days[-1]}", f"{cards} cards; messages: {dict(phone.received)}")
    most = max(confirmations.values())
    figure = f"{confirmations.total() / len(days):.1f} on average, {most} at most"
    return all(
        [
            show("Confirmations a day (2)", figure, most <= 2),
            show("Messages a week besides fills and stops (25)", f"{weekly:.1f}", weekly <= 25),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1])))
