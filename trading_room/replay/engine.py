"""One desk, driven bar by bar: the owner answers at a bar's open, and the scan runs at its close."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from datetime import date, datetime, timedelta
from functools import partial
from typing import NamedTuple

import numpy as np

from agents.rules import timing
from agents.scan import cycle
from agents.scan.cycle import Outcome, Staff
from agents.scan.rule import Signal
from approvals.core import approving, joint, raising, release, stops, triggers, upkeep
from approvals.core.cards import Card, Draft
from approvals.core.desk import Desk
from approvals.core.events import Event
from installation.clock import day_of
from ledger.book import Book
from ledger.portfolio import Portfolio
from ledger.terms import Side, Strategy
from market.bars import BAR_SECONDS, Bars, moment_of
from market.conditions import Conditions
from market.quotes import Quote, Quotes
from market.ticks import BEYOND_LIMIT
from trading_room.replay import looks
from trading_room.replay.owner import SimulatedOwner
from trading_room.replay.setup import Setup
from trading_room.replay.timeline import Timeline, in_session

# Just enough after a bar's start for its opening trade to be known.
INSTANT = timedelta(microseconds=1)


class Step(NamedTuple):
    at: datetime
    events: list[Event]
    signals: list[Signal]
    outcomes: list[Outcome]


class Room(ABC):
    """It is the agents' office and the owner's inbox, as the database is for the live scan."""

    _opens: Quotes  # what an approval would be quoted
    _quotes: dict[str, Quote]

    def __init__(
        self, setup: Setup, start: Conditions, staff: Staff | None, names: Mapping[str, str] | None
    ) -> None:
        self.setup = setup
        self.staff = staff or Staff(setup.agents)
        self.owner = SimulatedOwner(timedelta(minutes=setup.approval_delay_minutes))
        self.desk = Desk(
            start,
            Book(cash=setup.cash, version=1),
            plans=dict(setup.plans),
            principles=setup.principles,
            universe=set(setup.plans),
            names=names or {},
            rules=setup.cards.model_copy(update={"paper_waits_for_open": True})
            if setup.looks_at
            else setup.cards,
            trading=setup.trading,
        )
        self.confirmations = 0
        self._signal_count = 0

    @abstractmethod
    def steps(self) -> Iterator[Step]: ...

    @abstractmethod
    def day_ends(self) -> dict[int, date]:
        """The steps that end a day."""

    @abstractmethod
    def first_quotes(self) -> list[Quote]:
        """Each ticker's first open."""

    @abstractmethod
    def warnings(self) -> list[str]: ...

    def income(self, ticker: str, shares: int, day: date) -> int:
        """The dividends, after tax, on shares held from the first open through that day."""
        return 0

    def _scan(self, now: datetime, signals: list[Signal]) -> Step:
        desk = self.desk
        upkeep.tidy(desk)
        if self.setup.standing_stops:
            triggers.check(desk)
        stops.check(desk)
        self._signal_count += len(signals)
        if self.setup.watched:
            signals = list(filter(self._is_watched, signals))
        for signal in signals if desk.cards else ():
            raising.withdraw_opposite(desk, signal.ticker, signal.side)
        outcomes = cycle.decide(signals, self, self.staff) if signals else []
        return Step(now, desk.take_events(), signals, outcomes)

    def _is_watched(self, signal: Signal) -> bool:
        ticker = signal.ticker
        if (
            ticker not in self.setup.watched
            or self.desk.plans[ticker].anchor
            or ticker in self.desk.book.positions
        ):
            return True
        return any(start <= signal.at < end for start, end in self.setup.watched[ticker])

    def _fetch(self, tickers: set[str]) -> None:
        self.desk.prices = prices = dict(self.desk.prices)
        for ticker in tickers:
            if quote := self._opens.get(ticker):
                self._quotes[ticker], prices[ticker] = quote, quote.price

    def portfolio(self) -> Portfolio:
        return self.desk.portfolio()

    def screen(self, ticker: str, side: Side, rule_timed: bool = True) -> str | None:
        return raising.screen(self.desk, ticker, side, rule_timed)

    def submit(self, draft: Draft) -> Card:
        return raising.submit(
            self.desk, looks.with_stops(self.desk, draft) if self.setup.standing_stops else draft
        )

    def cards(self) -> Mapping[int, Card]:
        return self.desk.cards

    def approve(self, cards: list[Card]) -> None:
        self._fetch({intent.ticker for card in cards for intent in card.draft.intents})
        self._confirm(cards)

    def _confirm(self, cards: list[Card]) -> list[approving.Outcome]:
        self.confirmations += 1
        return approving.approve(self.desk, {card.number: card.revision for card in cards}, "replay")


class Replay(Room):
    """On 5-minute bars."""

    def __init__(
        self,
        bars: Mapping[str, Bars],
        setup: Setup,
        staff: Staff | None = None,
        names: Mapping[str, str] | None = None,
    ) -> None:
        bars = in_session({ticker: bars[ticker] for ticker in setup.plans})
        timed = [ticker for ticker in bars if setup.plans[ticker].strategy is Strategy.VWAP_EMA]
        own_spans = {ticker: timing.spans_of(setup.plans[ticker], setup.rule) for ticker in timed}
        self.timeline = Timeline(bars, timed, setup.rule, setup.etfs, own_spans)
        super().__init__(
            setup, Conditions(moment_of(self.timeline.starts[0]), self.timeline.calendar), staff, names
        )

    def day_ends(self) -> dict[int, date]:
        last_steps = {day_of(moment_of(start)): index for index, start in enumerate(self.timeline.starts)}
        return {index: day for day, index in last_steps.items()}

    def first_quotes(self) -> list[Quote]:
        at = self.desk.now
        return [
            Quote(ticker, int(bars.open[0]), at, at, is_etf=ticker in self.setup.etfs)
            for ticker, bars in self.timeline.traded.items()
            if len(bars)
        ]

    def warnings(self) -> list[str]:
        found = [
            f"{ticker}: {day_of(moment_of(bars.start[jumps[0] + 1]))}에 가격이 30% 넘게 달라졌습니다. "
            "분할이거나 빠진 날이 있으면 결과가 틀립니다."
            for ticker, bars in self.timeline.traded.items()
            if len(jumps := np.flatnonzero(abs(bars.open[1:] / bars.close[:-1] - 1) > BEYOND_LIMIT))
        ]
        if all(len(bars) <= self.setup.rule.ema_slow for bars in self.timeline.bars.values()):
            found.append(f"신호가 나오려면 종목마다 5분봉이 {self.setup.rule.ema_slow}개보다 많아야 합니다.")
        if idle := [
            self.desk.name(t)
            for t, plan in self.setup.plans.items()
            if plan.anchor and plan.strategy.is_daily
        ]:
            found.append(f"일봉 규칙은 분봉으로 돌릴 수 없어 현금으로 남습니다: {', '.join(idle)}")
        return found

    def steps(self) -> Iterator[Step]:
        for step, start in enumerate(self.timeline.starts):
            if self.setup.looks_at or self.setup.standing_stops:
                self._open_bar_in_full(step, moment_of(start))
            elif self.desk.cards:
                self._open_bar(step, moment_of(start) + INSTANT)
            yield self._close_bar(step, moment_of(start + BAR_SECONDS))

    def _open_bar(self, step: int, now: datetime) -> None:
        # Like the live path: fresh quotes for the cards being approved, the last scan's for a stop card.
        self._opens, scanned = self.timeline.tape(step, now), self.desk.market.quotes
        self._quotes = {
            leg.ticker: scanned[leg.ticker]
            for card in self.desk.cards.values()
            if card.is_stop
            for leg in card.legs
        }
        self._move(step - 1, now, self._quotes, self.desk.prices)
        if self.desk.orders:
            self._fetch({order.ticker for order in self.desk.active_orders()})
            release.advance(self.desk)
        self.owner.attend(self, now, partial(self.timeline.trades, step))

    def _open_bar_in_full(self, step: int, start: datetime) -> None:
        """With every quote, for standing orders and for an owner who looks at set times."""
        desk, now = self.desk, start + INSTANT
        began = moment_of(self.timeline.starts[step - 1]) if step else start
        due = looks.moments(self.setup.looks_at, began + INSTANT, start)
        for look in [each for each in due if desk.now <= each < start]:  # while nothing trades
            quotes = self.timeline.tape(step - 1, look)
            # A file that ends before the close is not a feed that has fallen behind.
            desk.move_to(
                Conditions(look, self.timeline.calendar, quotes, dict.fromkeys(self.setup.plans, look).get),
                desk.prices,
            )
            due.remove(look)
            self._look()
        self._opens, self._quotes = self.timeline.tape(step, now), {}
        self._move(step - 1, now, self._quotes, desk.prices)
        self._fetch({*desk.book.positions}.union(*(card.draft.tickers for card in desk.cards.values())))
        release.advance(desk)
        triggers.check(desk)
        if due:
            self._look()
        elif not self.setup.looks_at:
            if day_of(began) != day_of(start):
                looks.protect(desk)
            self.owner.attend(self, now, partial(self.timeline.trades, step))

    def _look(self) -> None:
        upkeep.tidy(self.desk)
        joint.reprice_moved(self.desk)
        if self.setup.standing_stops:
            looks.protect(self.desk)
        looks.decide(self.desk, self._confirm)

    def _close_bar(self, step: int, now: datetime) -> Step:
        self._move(step, now, self.timeline.tape(step, now), self.timeline.closes(step))
        return self._scan(now, self.timeline.signals(step, self._signal_count + 1))

    def _move(self, last_complete: int, now: datetime, quotes: Quotes, prices: Mapping[str, int]) -> None:
        last_bar_end = partial(self.timeline.last_bar_end, last_complete)
        self.desk.move_to(Conditions(now, self.timeline.calendar, quotes, last_bar_end), prices)
