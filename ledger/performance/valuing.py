"""Walking the book through its days. The account is valued at each close, and just before money moves in or out."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import NamedTuple

from installation.clock import KST, day_of
from ledger.book import CAPITAL, NO_PROFIT, Entry, EntryKind
from ledger.performance.models import DayEnd, Valuation
from ledger.performance.prices import Prices
from ledger.performance.scales import earning_shares
from market.calendar import DAY
from market.models import USD_KRW
from market.money import USD
from market.venues import US, venue_of

TRADES = (EntryKind.BUY, EntryKind.SELL)


class Flow(NamedTuple):
    """Value that came or went without being earned by what was in the account. It ends a link of the return."""

    kind: str
    ticker: str
    before: int  # the account's value just before
    amount: int

    @property
    def is_capital(self) -> bool:
        return self.kind in NO_PROFIT


@dataclass
class Basket:
    cash: int = 0
    shares: dict[str, float] = field(default_factory=dict)  # on the newest scale
    base: int = 0  # its value when the present link began
    growth: float = 1  # over the day's finished links
    dollars: float = 0  # beside `cash`, which is won

    def all_cash(self, marks: dict[str, float]) -> int:
        return self.cash + round(self.dollars * marks.get(USD_KRW, 0))

    def worth(self, marks: dict[str, float]) -> int:
        return self.all_cash(marks) + sum(
            [round(shares * marks[ticker]) for ticker, shares in self.shares.items()]
        )

    def end_link(self, marks: dict[str, float]) -> int:
        worth = self.worth(marks)
        if self.base > 0 and worth >= 0:  # an empty account earns nothing and loses nothing
            self.growth *= worth / self.base
        self.base = worth
        return worth


class Walk:
    def __init__(self, prices: Prices, start: DayEnd | None, account: int | None = None) -> None:
        """With `account`, the entries are that account's alone, and a transfer is money in or out."""
        self.prices, self.scales, self.only = prices, prices.scales, account
        self.flow_kinds = NO_PROFIT if account else CAPITAL
        self.marks: dict[str, float] = {}  # each ticker's latest steady price in won, and the USD/KRW in them
        self.marked_at: dict[str, datetime] = {}  # of US shares, whose fills can be newer than their close
        self.account = Basket()
        self.untouched: Basket | None = None
        self.held: dict[str, float] = {}  # as the book counts them
        if start:
            if rate := start.rate or (US.among(tickers_of(start)) and prices.rate(start.day)):
                self.marks[USD_KRW] = rate
            self.account = self._resume(start.day, start.cash, start.holdings, start.dollars)
            self.untouched = self._resume(start.day, **start.untouched) if start.untouched else None
            self.held = {
                ticker: shares if _is_abroad(ticker) else round(shares)
                for ticker, (shares, _) in start.holdings.items()
            }

    def value(self, day: date, entries: Iterable[Entry], version: int) -> Valuation:
        """The next day's valuation. `entries` are those since the last one, in order of time."""
        flows: list[Flow] = []
        traded = set()
        for entry in entries:
            if entry.kind in TRADES:
                traded.add(entry.ticker)
            if entry.rate or _is_abroad(entry.ticker):
                self._set_rate(float(entry.rate) if entry.rate else self.prices.rate(day_of(entry.at)))
            brought_in = any(flow.kind == EntryKind.HOLDING for flow in flows)
            if entry.kind in TRADES and brought_in and not self.untouched:
                self._set_aside()
            if self._is_flow(entry):
                flows.append(self._book_flow(entry))
            else:
                self._book(entry)
        if self.held and not self.untouched:
            self._set_aside()
        for ticker in traded:
            self._keep_to_the_market(ticker)
        return self._close(day, flows, version)

    def _keep_to_the_market(self, ticker: str) -> None:
        """While a source is down, other pages value a share at its last price, whatever it was traded at since."""
        last = self.prices.last_heard.get(ticker)
        if last and last.at < self.marked_at[ticker]:
            self.marks[ticker] = self.scales.steady(ticker, day_of(last.at), last.won)
            self.marked_at[ticker] = last.at

    def _is_flow(self, entry: Entry) -> bool:
        # A dividend that reaches an account emptied meanwhile is profit, but no return on the coins left there.
        late_income = entry.kind in (EntryKind.DIVIDEND, EntryKind.INTEREST, EntryKind.ADJUSTMENT)
        return entry.kind in self.flow_kinds or (late_income and entry.cash > self.account.worth(self.marks))

    def _book_flow(self, entry: Entry) -> Flow:
        for ticker in self.held:
            if _is_abroad(ticker):
                self._mark_abroad(ticker, entry.at)
            else:
                self.marks[ticker] = self.prices.during(ticker, entry.at) or self.marks[ticker]
        if entry.quantity and entry.ticker not in self.held:
            # The entry's own price can be days old, or only what the shares once cost.
            self.marks[entry.ticker] = self._price_of(entry)
            if _is_abroad(entry.ticker):
                self._mark_abroad(entry.ticker, entry.at)
            elif recent := self.prices.recent(entry.ticker, entry.at):
                self.marks[entry.ticker] = recent
        before = self.account.end_link(self.marks)
        self._book(entry)
        self.account.base = self.account.worth(self.marks)
        return Flow(entry.kind.value, entry.ticker, before, self.account.base - before)

    def _book(self, entry: Entry) -> None:
        ticker = entry.ticker
        self.account.cash += entry.won_cash
        if entry.usd_cash:
            self.account.dollars = round(self.account.dollars + float(entry.usd_cash.amount), 4)
        if entry.kind is EntryKind.DIVIDEND and self.untouched and ticker in self.untouched.shares:
            earning = earning_shares(ticker, entry.at, self.scales, self.only)
            self.untouched.cash += (
                round(entry.cash * self.untouched.shares[ticker] / earning) if earning else 0
            )
        if not entry.quantity:
            return
        worth = self.account.shares.get(ticker, 0) * self.marks.get(ticker, 0)
        if entry.kind in TRADES or ticker not in self.marks:
            self.marks[ticker] = self._price_of(entry)
        if entry.kind in TRADES:
            self.marked_at[ticker] = entry.at
        self.held[ticker] = round(self.held.get(ticker, 0) + float(entry.quantity), 6)
        self.account.shares[ticker] = self.held[ticker] * self.scales.shares(ticker, entry.at)
        if not self.held[ticker]:
            del self.held[ticker], self.account.shares[ticker]
        elif ticker in self.prices.unpriced:  # it counts at its cost, as on every other page
            self.marks[ticker] = (worth + entry.cost) / self.account.shares[ticker]

    def _set_rate(self, rate: float | None) -> None:
        if rate and (before := self.marks.get(USD_KRW, rate)) != rate:
            for ticker in filter(_is_abroad, self.marks.keys() - self.prices.unpriced):
                self.marks[ticker] *= rate / before
        if rate:
            self.marks[USD_KRW] = rate

    def _mark_abroad(self, ticker: str, at: datetime, is_today: bool = False) -> None:
        """Today's quote stands as it is, as on every other page."""
        if not (price := self.prices.abroad(ticker, at)):
            return
        quote = self.prices.quotes.get(ticker)
        if is_today and quote and quote.at == price.at:
            self.marks[ticker] = price.won
        elif price.at >= self.marked_at.get(ticker, price.at):
            self.marks[ticker] = price.won * (
                self.marks.get(USD_KRW, price.rate) / price.rate if price.rate else 1
            )

    def _awaits(self, ticker: str, day: date) -> bool:
        due = US.calendar(self.prices.view.calendar).previous_day(day) if _is_abroad(ticker) else day
        return self.prices.is_awaited(ticker, due)

    def _price_of(self, entry: Entry) -> float:
        return (entry.price or abs(entry.cost / float(entry.quantity))) / self.scales.shares(
            entry.ticker, entry.at
        )

    def _set_aside(self) -> None:
        """The opening portfolio: the first day's holdings, or those brought in before any was traded."""
        account = self.account
        self.untouched = Basket(
            account.cash, dict(account.shares), account.base, account.growth, account.dollars
        )

    def _close(self, day: date, flows: list[Flow], version: int) -> Valuation:
        account, untouched = self.account, self.untouched or self.account
        tickers = {*account.shares, *untouched.shares}
        if account.dollars or untouched.dollars or US.among(tickers):
            self._set_rate(self.prices.rate(day))
        for ticker in tickers:
            if _is_abroad(ticker):
                self._mark_abroad(ticker, end_of(day), is_today=day == day_of(self.prices.view.at))
            else:
                self.marks[ticker] = self.prices.closing(ticker, day) or self.marks[ticker]
        untouched.end_link(self.marks)
        valuation = Valuation(
            day=day,
            equity=account.end_link(self.marks),
            cash=account.all_cash(self.marks),
            dollars=account.dollars,
            rate=self.marks.get(USD_KRW),
            holdings=self._listed(account, day),
            flows=[list(flow) for flow in flows] or None,
            growth=account.growth,
            untouched_growth=untouched.growth,
            awaiting=any(self._awaits(ticker, day) for ticker in tickers),
            version=version,
        )
        if self.untouched:
            valuation.untouched = {
                "cash": untouched.all_cash(self.marks),
                "holdings": self._listed(untouched, day),
            }
            if untouched.dollars:
                valuation.untouched["dollars"] = untouched.dollars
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

    def _resume(self, day: date, cash: int, holdings: dict[str, list[float]], dollars: float = 0) -> Basket:
        basket = Basket(cash - round(dollars * self.marks.get(USD_KRW, 0)), dollars=dollars)
        for ticker, (shares, price) in holdings.items():
            scale = self.scales.shares(ticker, end_of(day))
            basket.shares[ticker], self.marks[ticker] = shares * scale, price / scale
            self.marked_at[ticker] = end_of(day - DAY)
        basket.base = basket.worth(self.marks)
        return basket


def _is_abroad(ticker: str) -> bool:
    return venue_of(ticker).currency is USD


def tickers_of(valuation: DayEnd | None) -> set[str]:
    if valuation is None:
        return set()
    return {*valuation.holdings, *(valuation.untouched["holdings"] if valuation.untouched else ())}


def end_of(day: date) -> datetime:
    return datetime.combine(day, time.max, KST)
