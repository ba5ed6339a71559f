"""Everything that is not killed: the clock, the market, the broker's moods, and the owner between crashes."""

import random
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal

from time_machine import Traveller

from approvals import door, intake
from approvals.core.cards import UNDECIDED, Author, Draft, Kind, Status
from approvals.core.conditions import Condition, Trigger
from approvals.core.orders import State
from approvals.execution.broker import settling
from approvals.execution.opening import open_account
from approvals.execution.sweep import sweep
from approvals.models import OrderRow
from drills.crash.victims import Approval
from installation import clock
from installation.problems import Problem
from ledger.sizing import By, Intent
from ledger.terms import Mode, Plan, Side
from market import ticks
from market.calendar import load_calendar
from market.feed import current_feed
from market.kis.preferences import KisPreferences
from market.models import Instrument, Level
from market.venues import KRX, US
from tests.fakes.kis import TOO_FAST, FakeKis
from tests.fakes.kis_account import Refusal

PRICES = {"005930": 71_000, "000660": 200_000, "0126Z0": 49_950, "035420": 23_200, "042700": 4_995}
US_PRICES = {"NVDA": ("NAS", "NASD", 100), "TSM": ("NYS", "NYSE", 180)}
MISHAPS = (
    *(("order-cash", how) for how in ("drop", "lost", "gateway", "late", "blank", TOO_FAST)),
    ("order-cash", Refusal("APBK0400", "주문 가능한 수량을 초과했습니다.", rt_cd="7")),
    ("order-rvsecncl", "drop"),
    ("inquire-daily-ccld", "drop"),
    ("inquire-balance", "html"),
)
US_PATHS = {"order-cash": "us/order", "inquire-daily-ccld": "us/inquire-ccnl"}
TURNS_A_MARKET = 10
MOST_STANDING = 2
SLACKS_PCT = (Decimal(3), Decimal("0.1"))
DOWNTIME_SECONDS = (50, 200)


def settle_unknown(kis: FakeKis) -> None:
    """The owner looks in the broker's app, and speaks only of an order that is not there."""
    for row in OrderRow.objects.filter(state=State.UNKNOWN):
        sent = row.sent_at.replace(microsecond=0)
        if not any(order.code == row.ticker and order.at >= sent for order in [*kis.orders, *kis.us.orders]):
            with suppress(Problem):
                settling.as_never_placed(Mode(kis.mode), row.order)


class World:
    def __init__(self, kis: FakeKis, traveller: Traveller, chance: random.Random) -> None:
        self.kis, self.traveller, self.chance = kis, traveller, chance
        kis.per_second = 400
        KisPreferences(mock_per_second=200).save()
        for ticker, price in PRICES.items():
            kis.add(ticker, ticker, price)
        for ticker, (listed, exchange, price) in US_PRICES.items():
            kis.us.add(ticker, ticker, price, exchange=exchange)
            Instrument.objects.create(code=ticker, name=ticker, market=US.market, exchange=listed)
        open_account(Mode.KIS_MOCK, kis.cash, [Plan(ticker, Decimal(10)) for ticker in PRICES | US_PRICES])
        self.venue, self.turns_left = KRX, 3  # so that a short drill reaches New York

    def turn(self) -> list[Approval]:
        """Time passes and the market moves. Returns what the owner is about to approve."""
        self.wait(self.chance.uniform(*DOWNTIME_SECONDS))
        with self.kis.lock:
            self.kis.recover()
            self.kis.repeat_rows = self.chance.random() < 0.2
            for ticker, base in PRICES.items():
                price = ticks.round_down(round(base * self.chance.uniform(0.997, 1.003)))
                self.kis.trade(ticker, price, depth=self.chance.choice([None, None, 1, 3, 0]))
            for ticker, (*_, dollars) in US_PRICES.items():
                cents = f"{dollars * self.chance.uniform(0.997, 1.003):.2f}"
                self.kis.us.trade(ticker, cents, depth=self.chance.choice([None, None, 1, 3, 0]))
        settle_unknown(self.kis)
        if not self._tradable_now():
            self._propose()
        if len(self._standing_here()) < MOST_STANDING:
            self._stand()
        if self.chance.random() < 0.3:
            path, how = self.chance.choice(MISHAPS)
            self.kis.fail(US_PATHS.get(path, f"us/{path}") if self.venue is US else path, how)
        return [(card.number, card.revision, self.chance.random() < 0.5) for card in self._tradable_now()[:2]]

    def wait(self, seconds: float) -> None:
        self.traveller.shift(timedelta(seconds=seconds))
        self.turns_left -= 1
        if not (
            self.turns_left
            and self.venue.calendar(load_calendar()).is_continuous(clock.now() + timedelta(minutes=5))
        ):
            self.venue, self.turns_left = US if self.venue is KRX else KRX, TURNS_A_MARKET
            self.traveller.move_to(self._next_start().timestamp())
        Level.objects.get_or_create(symbol="USDKRW", day=clock.today(), defaults={"value": self.kis.us.rate})
        sweep()

    def _next_start(self) -> datetime:
        """New York's turns begin shortly before Korean midnight."""
        opens = self.venue.calendar(load_calendar()).next_session(clock.now()).opens
        return opens + timedelta(minutes=22 if self.venue is US else 1)

    def decline_everything(self) -> None:
        for card in self.tradable():
            door.reject(card.number, "", "web")
        for number in {card.number for card, _ in intake.standing_orders()}:
            door.withdraw(number, "web")

    def tradable(self) -> list[intake.Card]:
        """Never a correction card: the book has to come out right without one."""
        cards = [card for card in intake.cards(statuses=UNDECIDED) if card.legs or card.preview.watches]
        return sorted(cards, key=lambda card: card.status is Status.VOID)

    def _tradable_now(self) -> list[intake.Card]:
        return [card for card in self.tradable() if self.venue.among(card.draft.tickers)]

    def _standing_here(self) -> list[str]:
        return self.venue.among(watch.ticker for _, watch in intake.standing_orders())

    def _stand(self) -> None:
        """An approved order a hair from the price, so that the market soon reaches it."""
        ticker = self.chance.choice(sorted(US_PRICES if self.venue is US else PRICES))
        held = (self.kis.held | self.kis.us.held).get(ticker, 0)
        trigger = self.chance.choice([Trigger.STOP, Trigger.TAKE_PROFIT]) if held else Trigger.BUY_BELOW
        intent = Intent(ticker, Side.SELL if held else Side.BUY, By.SHARES, Decimal(min(held, 3) or 3))
        if quote := current_feed().quotes([ticker]).get(ticker):
            level = quote.own.part(10_001 if trigger is Trigger.TAKE_PROFIT else 9_999, 10_000)
            # Terms so tight that the market's small moves pass some worst prices, and some days run out.
            slack, days = self.chance.choice(SLACKS_PCT), self.chance.choice([1, 30])
            with suppress(Problem):
                condition = Condition(intent, trigger, level, slack_pct=slack, days=days)
                draft = Draft(Kind.STANDING, Author.OWNER, "훈련", conditions=(condition,))
                number = intake.submit(draft).number
                with door.deciding([number]) as desk:
                    door.approve(desk, {number: 1}, "web")

    def _propose(self) -> None:
        intents = []
        for ticker in self.chance.sample(
            sorted(US_PRICES if self.venue is US else PRICES), self.chance.choice([1, 1, 2])
        ):
            held = (self.kis.held | self.kis.us.held).get(ticker, 0)
            side = Side.SELL if held > self.chance.randint(0, 12) else Side.BUY
            shares = self.chance.randint(1, held if side is Side.SELL else 8)
            intents.append(Intent(ticker, side, By.SHARES, Decimal(shares)))
        with suppress(Problem):  # an order for that stock is still under way
            intake.submit(Draft(Kind.TRADE, Author.OWNER, "훈련", intents=tuple(intents)))
