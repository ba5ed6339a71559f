"""The sweep's engine: every stock in an account of its own, under many settings at once, a day at a time.

It gives the fills that a daily replay of one Korean stock gives, and a test holds it to that. It needs no Django.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agents.rules.protocol import Rule, Values
from market.bars import Ints
from market.daily import DailyBars, Floats, after_withholding
from trading_room.replay.verdict import Curve

CASH = 10**9  # of each account: so much that whole shares hardly matter
# All of the account, but for a rule that trades between the stock and cash.
TIMED_ANCHOR, DRIFTING_ANCHOR = 100, 50
PARTS = 10**8  # rates are so many of these
SMALLEST_TRIM = 0.9

Stage = tuple[int, Sequence[Values]]  # from this day on, each account's settings


@dataclass(frozen=True)
class Panel:
    """Tables of a row a day and a column a stock. Prices are won, or ten-thousandths of a dollar."""

    bars: Mapping[str, DailyBars]
    days: Ints
    traded: np.ndarray
    open: Ints
    close: Ints  # carried over days without trades; 0 before the first
    buy_at_open: Ints  # one tick against the owner
    sell_at_open: Ints
    buy_at_close: Ints
    dividend: Floats
    tax: Ints
    last_chance: Ints  # the last day at whose open a card raised at this close is still good
    commission: Ints  # a value a stock
    price_band: int

    def rows(self, run: DailyBars) -> Ints:
        return self.days.searchsorted(run.day)

    def holding(self, first: int, last: int) -> Curve:
        """Equal amounts bought at each stock's first open after day `first`, and held through day `last`."""
        days = slice(first + 1, last + 1)
        held = np.maximum.accumulate(self.traded[days])
        price = self.buy_at_open[days][held.argmax(axis=0), np.arange(held.shape[1])]
        shares = held / (price * (1 + self.commission / PARTS))
        stocks = shares * self.close[days]
        kept = np.array([after_withholding(ticker, PARTS) / PARTS for ticker in self.bars])
        income = np.zeros_like(stocks)
        income[1:] = np.cumsum(shares[:-1] * self.dividend[days][1:], axis=0) * kept
        return Curve((stocks + income + ~held).mean(axis=1), stocks.mean(axis=1))


class Fill(NamedTuple):
    day: int
    account: int
    shares: int  # below zero for a sale
    price: int
    fee: int
    tax: int


class Accounts:
    """Account `i` trades stock `i % stocks` under setting `i // stocks`."""

    def __init__(self, panel: Panel, rule: Rule, stages: Sequence[Stage], keep_fills: bool = False) -> None:
        self.panel, self.rule, self.stocks = panel, rule, len(panel.bars)
        self.anchor = DRIFTING_ANCHOR if rule.drift else TIMED_ANCHOR
        count = self.stocks * len(stages[0][1])
        self.column = np.arange(count) % self.stocks
        self.cash = np.full(count, CASH)
        self.shares, self.costs, self.cards, self.fill_count = np.zeros((4, count), np.int64)
        # The card that waits for the next open.
        self.side, self.quantity, self.reference, self.last_chance = np.zeros((4, count), np.int64)
        self.fills: list[Fill] | None = [] if keep_fills else None
        self.equity = np.full((len(panel.days), count), float(CASH))
        self.invested = np.zeros_like(self.equity)
        for (first, settings), end in zip(
            stages, [*(day for day, _ in stages[1:]), len(panel.days)], strict=True
        ):
            self._play(range(first, end), settings)

    def curve(self, setting: int, first: int, last: int) -> Curve:
        """Equal amounts in one setting's accounts, from the close of day `first` through day `last`."""
        own = slice(setting * self.stocks, (setting + 1) * self.stocks)
        weights = 1 / self.equity[first, own] / self.stocks
        days = slice(first + 1, last + 1)
        return Curve(*((table[days, own] * weights).sum(axis=1) for table in (self.equity, self.invested)))

    def _play(self, days: range, settings: Sequence[Values]) -> None:
        panel, drift = self.panel, self.rule.drift
        signals = np.zeros(self.equity.shape, np.int8)
        for column, run in enumerate(() if drift else panel.bars.values()):
            sides = [self.rule.signals(run, values) for values in settings]
            signals[panel.rows(run), column :: self.stocks] = np.transpose(sides)
        each_account = {
            name: np.repeat([each[name] for each in settings], self.stocks) for name in settings[0]
        }
        paying, tickers = set(np.flatnonzero(panel.dividend.any(axis=1))), list(panel.bars)
        for day in days:
            owed = self.shares * panel.dividend[day][self.column] if day in paying else np.empty(0)
            self._fill(day)
            for account in np.flatnonzero(owed):
                self.cash[account] += after_withholding(tickers[self.column[account]], int(owed[account]))
            self.invested[day] = invested = self.shares * panel.close[day][self.column]
            self.equity[day] = equity = self.cash + invested
            if drift:
                sides = drift(invested * 100 / equity, self.anchor, **each_account)
                signals[day] = sides * panel.traded[day][self.column]
            if len(fired := np.flatnonzero(signals[day])):
                self._raise_cards(day, fired, signals[day][fired])

    def _raise_cards(self, day: int, fired: Ints, side: Ints) -> None:
        new = (self.side[fired] != side) | (self.last_chance[fired] <= day)
        fired, side = fired[new], side[new]
        column = self.column[fired]
        price = self.panel.close[day][column]
        quantity = self._size(
            fired, side, price, self._affordable(fired, self.panel.buy_at_close[day][column])
        )
        self.side[fired] = side * (quantity > 0)
        self.quantity[fired], self.reference[fired] = quantity, price
        self.last_chance[fired] = self.panel.last_chance[day][column]
        self.cards[fired] += quantity > 0

    def _fill(self, day: int) -> None:
        panel, waiting = self.panel, np.flatnonzero(self.side)
        if not len(waiting):
            return
        expired = self.last_chance[waiting] < day
        self.side[waiting[expired]] = 0
        due = waiting[~expired & panel.traded[day][self.column[waiting]]]
        column, side, reference, quantity = (
            self.column[due],
            self.side[due],
            self.reference[due],
            self.quantity[due],
        )
        opening, buying = panel.open[day][column], side > 0
        price = np.where(buying, panel.buy_at_open[day][column], panel.sell_at_open[day][column])
        most = self._affordable(due, price)
        asked_again = abs(opening - reference) * PARTS > reference * panel.price_band
        asked_again |= buying & (most < quantity * SMALLEST_TRIM)
        quantity = np.where(asked_again, self._size(due, side, opening, most), quantity)
        quantity = np.maximum(0, np.where(buying, np.minimum(quantity, most), quantity))
        amount = quantity * price
        fee, tax = (
            amount * panel.commission[column] // PARTS,
            amount * panel.tax[day][column] // PARTS * ~buying,
        )
        self.cash[due] -= side * amount + fee + tax
        self.shares[due] += side * quantity
        self.costs[due] += fee + tax
        self.fill_count[due] += quantity > 0
        self.side[due] = 0
        if self.fills is not None:
            rows = np.column_stack([due, side * quantity, price, fee, tax])[quantity > 0]
            self.fills += [Fill(day, *row) for row in rows.tolist()]

    def _affordable(self, accounts: Ints, price: Ints) -> Ints:
        return self.cash[accounts] * PARTS // (price * (PARTS + self.panel.commission[self.column[accounts]]))

    def _size(self, accounts: Ints, side: Ints, price: Ints, affordable: Ints) -> Ints:
        shares = self.shares[accounts]
        at_anchor = (self.cash[accounts] + shares * price) * self.anchor // (100 * price)
        sale = shares - at_anchor if self.rule.drift else shares
        return np.where(side > 0, np.minimum(at_anchor - shares, affordable), sale)
