"""Walking the book through its days. The account is valued at each close, and just before money moves in or out."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import NamedTuple

from installation.clock import KST
from ledger.book import CAPITAL, Entry, EntryKind
from ledger.performance.models import Valuation
from ledger.performance.prices import Prices
from ledger.performance.scales import earning_shares

TRADES = (EntryKind.BUY, EntryKind.SELL)


class Flow(NamedTuple):
    """Value that came or went without being earned by what was in the account. It ends a link of the return."""

    kind: str
    ticker: str
    before: int  # the account's value just before
    amount: int

    @property
    def is_capital(self) -> bool:
        return self.kind in CAPITAL


@dataclass
class Basket:
    cash: int = 0
    shares: dict[str, float] = field(default_factory=dict)  # on the newest scale
    base: int = 0  # its value when the present link began
    growth: float = 1  # over the day's finished links

    def worth(self, marks: dict[str, float]) -> int:
        return self.cash + sum([round(shares * marks[ticker]) for ticker, shares in self.shares.items()])

    def end_link(self, marks: dict[str, float]) -> int:
        worth = self.worth(marks)
        if self.base > 0 and worth >= 0:  # an empty account earns nothing and loses nothing
            self.growth *= worth / self.base
        self.base = worth
        return worth


class Walk:
    def __init__(self, prices: Prices, start: Valuation | None) -> None:
        self.prices, self.scales = prices, prices.scales
        self.marks: dict[str, float] = {}  # each ticker's latest steady price
        self.account = Basket()
        self.untouched: Basket | None = None
        self.held: dict[str, int] = {}  # as the book counts them
        if start:
            self.account = self._resume(start.day, start.cash, start.holdings)
            self.untouched = self._resume(start.day, **start.untouched) if start.untouched else None
            self.held = {ticker: round(shares) for ticker, (shares, _) in start.holdings.items()}

    def value(self, day: date, entries: Iterable[Entry], version: int) -> Valuation:
        """The next day's valuation. `entries` are those since the last one, in order of time."""
        flows: list[Flow] = []
        for entry in entries:
            brought_in = any(flow.kind == EntryKind.HOLDING for flow in flows)
            if entry.kind in TRADES and brought_in and not self.untouched:
                self._set_aside()
            if self._is_flow(entry):
                flows.append(self._book_flow(entry))
            else:
                self._book(entry)
        if self.held and not self.untouched:
            self._set_aside()
        return self._close(day, flows, version)

    def _is_flow(self, entry: Entry) -> bool:
        # A dividend that reaches an account emptied meanwhile is profit, but no return on the coins left there.
        late_income = entry.kind in (EntryKind.DIVIDEND, EntryKind.INTEREST, EntryKind.ADJUSTMENT)
        return entry.kind in CAPITAL or (late_income and entry.cash > self.account.worth(self.marks))

    def _book_flow(self, entry: Entry) -> Flow:
        for ticker in self.held:
            self.marks[ticker] = self.prices.during(ticker, entry.at) or self.marks[ticker]
        if entry.quantity and entry.ticker not in self.held:
            # The entry's own price can be days old, or only what the shares once cost.
            self.marks[entry.ticker] = self.prices.recent(entry.ticker, entry.at) or self._price_of(entry)
        before = self.account.end_link(self.marks)
        self._book(entry)
        self.account.base = self.account.worth(self.marks)
        return Flow(entry.kind.value, entry.ticker, before, self.account.base - before)

    def _book(self, entry: Entry) -> None:
        ticker = entry.ticker
        self.account.cash += entry.cash
        if entry.kind is EntryKind.DIVIDEND and self.untouched and ticker in self.untouched.shares:
            earning = earning_shares(ticker, entry.at, self.scales)
            self.untouched.cash += (
                round(entry.cash * self.untouched.shares[ticker] / earning) if earning else 0
            )
        if not entry.quantity:
            return
        if entry.kind in TRADES or ticker not in self.marks:
            self.marks[ticker] = self._price_of(entry)
        self.held[ticker] = self.held.get(ticker, 0) + entry.quantity
        self.account.shares[ticker] = self.held[ticker] * self.scales.shares(ticker, entry.at)
        if not self.held[ticker]:
            del self.held[ticker], self.account.shares[ticker]

    def _price_of(self, entry: Entry) -> float:
        return (entry.price or abs(entry.cost / entry.quantity)) / self.scales.shares(entry.ticker, entry.at)

    def _set_aside(self) -> None:
        """The opening portfolio: the first day's holdings, or those brought in before any was traded."""
        account = self.account
        self.untouched = Basket(account.cash, dict(account.shares), account.base, account.growth)

    def _close(self, day: date, flows: list[Flow], version: int) -> Valuation:
        account, untouched = self.account, self.untouched or self.account
        tickers = {*account.shares, *untouched.shares}
        for ticker in tickers:
            self.marks[ticker] = self.prices.closing(ticker, day) or self.marks[ticker]
        untouched.end_link(self.marks)
        valuation = Valuation(
            day=day,
            equity=account.end_link(self.marks),
            cash=account.cash,
            holdings=self._listed(account, day),
            flows=[list(flow) for flow in flows] or None,
            growth=account.growth,
            untouched_growth=untouched.growth,
            awaiting=any(self.prices.is_awaited(ticker, day) for ticker in tickers),
            version=version,
        )
        if self.untouched:
            valuation.untouched = {"cash": untouched.cash, "holdings": self._listed(untouched, day)}
        account.growth = untouched.growth = 1
        return valuation

    def _listed(self, basket: Basket, day: date) -> dict[str, list[float]]:
        """Shares and prices as they were on that day."""
        end = end_of(day)
        scales = {ticker: self.scales.shares(ticker, end) for ticker in basket.shares}
        return {
            ticker: [round(shares / scales[ticker], 6), round(self.marks[ticker] * scales[ticker], 6)]
            for ticker, shares in basket.shares.items()
        }

    def _resume(self, day: date, cash: int, holdings: dict[str, list[float]]) -> Basket:
        basket = Basket(cash)
        for ticker, (shares, price) in holdings.items():
            scale = self.scales.shares(ticker, end_of(day))
            basket.shares[ticker], self.marks[ticker] = shares * scale, price / scale
        basket.base = basket.worth(self.marks)
        return basket


def end_of(day: date) -> datetime:
    return datetime.combine(day, time.max, KST)
