"""Replay on daily bars: signals after each venue's close, and the owner's approval at its next open."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date, datetime
from decimal import Decimal

import numpy as np
from msgspec.structs import replace

from agents.rules import lookahead, timing
from agents.scan.cycle import Staff
from agents.scan.rule import Signal
from approvals.core import release
from installation.problems import Problem
from ledger.book import Entry, EntryKind
from ledger.terms import Side
from market.bars import BAR
from market.calendar import Session
from market.conditions import Conditions
from market.daily import DailyBars, after_withholding, date_of, unexplained_jumps
from market.indicators import daily_table, reading_of
from market.quotes import Quote
from market.venues import KRX, Venue, venue_of
from trading_room.replay.engine import INSTANT, Room, Step
from trading_room.replay.panel import calendar_of
from trading_room.replay.setup import Setup


class DailyReplay(Room):
    """A step is one session of one venue. Korea's and New York's never overlap."""

    def __init__(
        self,
        bars: Mapping[str, DailyBars],
        setup: Setup,
        staff: Staff | None = None,
        names: Mapping[str, str] | None = None,
    ) -> None:
        if setup.looks_at or setup.standing_stops:
            raise Problem("looks_at과 standing_stops는 장중 가격이 있어야 하니 분봉으로 돌려 주세요.")
        self.bars = {ticker: bars[ticker].between(setup.first, date.max) for ticker in setup.plans}
        calendar = calendar_of(self.bars)
        # For each session, the tickers that traded in it and which of their bars it is.
        traded: dict[tuple[Venue, int], dict[str, int]] = defaultdict(dict)
        for ticker, run in self.bars.items():
            venue = venue_of(ticker)
            for index, day in enumerate(run.day.tolist()):
                traded[venue, day][ticker] = index
        sessions = (
            (session, venue, indexes)
            for (venue, day), indexes in traded.items()
            if (session := venue.calendar(calendar).session(date_of(day)))
        )
        self.sessions = sorted(sessions, key=lambda each: each[0].opens)
        if not self.sessions:
            raise Problem("거래일의 일봉이 없습니다.")
        waiting = setup.cards.model_copy(update={"paper_waits_for_open": True})
        super().__init__(
            replace(setup, cards=waiting), Conditions(self.sessions[0][0].opens, calendar), staff, names
        )
        self.dividends = 0
        self._paid = {
            ticker: [(run.date_of(index), index) for index in np.flatnonzero(run.dividend).tolist() if index]
            for ticker, run in self.bars.items()
        }
        self._rules = {t: timing.rule_of(plan) for t, plan in setup.plans.items() if plan.strategy.is_daily}
        for rule, values in {rule.name: (rule, values) for rule, values in self._rules.values()}.values():
            lookahead.refuse_peeking(rule, values, {ticker: bars[ticker] for ticker in self.bars})
        played = {ticker: slice(-len(run), None) for ticker, run in self.bars.items()}
        self._sides = {
            t: rule.signals(bars[t], values)[played[t]].tolist() for t, (rule, values) in self._rules.items()
        }
        self._tables = {ticker: daily_table(bars[ticker])[played[ticker]] for ticker in self._rules}
        self._latest: dict[str, Quote] = {}

    def day_ends(self) -> dict[int, date]:
        last_steps = {session.day: index for index, (session, _, _) in enumerate(self.sessions)}
        return {index: day for day, index in last_steps.items()}

    def first_quotes(self) -> list[Quote]:
        at = self.desk.now
        return [self._quote(ticker, run.open[0], 0, at, at) for ticker, run in self.bars.items()]

    def income(self, ticker: str, shares: int, day: date) -> int:
        return sum([self._net(ticker, shares, index) for on, index in self._paid[ticker] if on <= day])

    def warnings(self) -> list[str]:
        found = unexplained_jumps(self.bars)
        if idle := [
            self.desk.name(t)
            for t, plan in self.setup.plans.items()
            if plan.anchor and plan.rule == "vwap_ema"
        ]:
            found.insert(0, f"5분봉 규칙은 일봉으로 돌릴 수 없어 현금으로 남습니다: {', '.join(idle)}")
        return found

    def steps(self) -> Iterator[Step]:
        desk = self.desk
        for session, venue, indexes in self.sessions:
            owed = [
                (ticker, self._net(ticker, int(held.quantity), indexes[ticker]))
                for ticker, held in desk.book.positions.items()
                if ticker in indexes and self.bars[ticker].dividend[indexes[ticker]]
            ]
            if desk.cards:
                self._open(session, indexes)
            now = session.closes + venue.close_delay
            for ticker, index in indexes.items():
                self._latest[ticker] = self._quote(
                    ticker, self.bars[ticker].close.item(index), index, session.closes, now
                )
            self._move(now, self._latest, {ticker: quote.price for ticker, quote in self._latest.items()})
            self._take_rate(indexes)
            for ticker, net in owed:
                desk.book = desk.book.after(Entry(EntryKind.DIVIDEND, now, ticker, cash=net))
                self.dividends += net
            yield self._scan(now, self._signals(session, indexes))

    def _open(self, session: Session, indexes: Mapping[str, int]) -> None:
        desk = self.desk
        # Twice, so that a card asked again for the overnight gap is answered at the same open.
        for now in (session.opens + INSTANT, session.opens + INSTANT + BAR):
            carded = {ticker for card in desk.cards.values() for ticker in card.draft.tickers}
            opens = {t: replace(quote, fetched_at=now) for t in carded if (quote := self._latest.get(t))}
            for ticker in carded & set(indexes):
                opens[ticker] = self._quote(
                    ticker, self.bars[ticker].open[indexes[ticker]], indexes[ticker], now, now
                )
            self._opens, self._quotes = opens, dict(opens)
            self._move(now, self._quotes, desk.prices)
            if desk.orders:
                self._fetch({order.ticker for order in desk.active_orders()})
                release.advance(desk)
            self.owner.attend(self, now, indexes.__contains__)

    def _signals(self, session: Session, indexes: Mapping[str, int]) -> list[Signal]:
        portfolio = self.desk.portfolio()
        found: list[Signal] = []
        for ticker, index in indexes.items():
            if ticker not in self._rules:
                continue
            rule, values = self._rules[ticker]
            side: Side | None = timing.SIDES.get(self._sides[ticker][index])
            if side := side or timing.drifted(rule, values, ticker, portfolio):
                reading = reading_of(self._tables[ticker][index].tolist())
                found.append(
                    Signal(
                        ticker, side, session.closes, reading, self._signal_count + len(found) + 1, rule.name
                    )
                )
        return found

    def _move(self, now: datetime, quotes: Mapping[str, Quote], prices: Mapping[str, int]) -> None:
        # Played bars are never late.
        self.desk.move_to(Conditions(now, self.desk.market.calendar, quotes, lambda ticker: now), prices)

    def _take_rate(self, indexes: Mapping[str, int]) -> None:
        self.desk.rate = self._latest[next(iter(indexes))].rate or self.desk.rate

    def _quote(self, ticker: str, price: float, index: int, at: datetime, now: datetime) -> Quote:
        if venue_of(ticker) is KRX:
            return Quote(ticker, round(price), at, now, is_etf=ticker in self.setup.etfs)
        # A day's rate is known at its close, so its open goes by the day before's.
        rate = self.bars[ticker].rate.item(max(0, index - (at == now)))
        return Quote(
            ticker,
            round(price * rate),
            at,
            now,
            usd_price=Decimal(f"{price:.4f}"),
            usd_krw=Decimal(f"{rate:.2f}"),
        )

    def _net(self, ticker: str, shares: int, index: int) -> int:
        run = self.bars[ticker]
        return after_withholding(ticker, int(shares * run.dividend[index] * run.rate[index]))
