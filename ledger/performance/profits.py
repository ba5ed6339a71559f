"""Where a period's profit came from, and what trading cost. The holdings' profits add up to the account's."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import Any, NamedTuple

from django.db.models import Count, QuerySet, Sum

from installation.clock import day_of
from ledger.book import NO_PROFIT, EntryKind
from ledger.models import BookEntry
from ledger.performance.benchmark import load_series
from ledger.performance.models import DayEnd
from ledger.performance.period import Period
from ledger.performance.scales import standing_entries
from ledger.performance.valuing import TRADES, end_of
from ledger.records import apart_accounts
from ledger.versions import per_version
from market import listing
from market.models import USD_KRW
from market.venues import US


@dataclass
class Line:
    ticker: str = ""  # blank: interest and other corrections of cash
    name: str = ""
    start: int = 0
    bought: int = 0  # with fees; shares brought in count at their value then
    sold: int = 0  # after fees and tax; likewise shares taken out
    income: int = 0  # dividends after tax, and cash for a fraction of a share
    end: int = 0
    costs: int = 0  # fees and tax, already inside the figures above
    from_rate: int = 0  # the exchange rate's part of the profit

    @property
    def from_price(self) -> int:
        return self.profit - self.from_rate

    @property
    def profit(self) -> int:
        return self.end + self.sold + self.income - self.start - self.bought


@dataclass
class Profits:
    lines: list[Line]  # the best first
    fills: int = 0
    traded: int = 0  # bought and sold, before costs
    fees: int = 0
    sale_tax: int = 0
    dividends: int = 0  # after tax
    dividend_tax: int = 0

    @property
    def costs(self) -> int:
        return self.fees + self.sale_tax + self.dividend_tax


class Stretch(NamedTuple):
    """All that decides which entries a period counts."""

    account: int | None
    apart: frozenset[int]
    after: date | None
    last: date
    version: int

    def entries(self) -> QuerySet[BookEntry]:
        rows = standing_entries(self.account).filter(at__lte=end_of(self.last), version__lte=self.version)
        return rows.filter(at__gt=end_of(self.after)) if self.after else rows


@per_version
def _sums(stretch: Stretch) -> tuple[list[Any], int]:
    """By ticker and kind; and the won that moved as dollars."""
    entries = stretch.entries()
    sums = entries.exclude(kind__in=NO_PROFIT).values_list("ticker", "kind")
    moved = entries.aggregate(won=Sum("converted", default=0))["won"]
    return list(sums.annotate(Sum("cash"), Sum("fee"), Sum("tax"), Count("pk"))), moved


@per_version
def _cash_moves(stretch: Stretch, tickers: frozenset[str]) -> list[Any]:
    return list(stretch.entries().filter(ticker__in=tickers).values_list("ticker", "cash", "rate", "at"))


def profits_of(period: Period) -> Profits:
    lines: dict[str, Line] = defaultdict(Line)
    for ticker, value in _values(period.opening).items():
        lines[ticker].start = value
    for ticker, value in _values(period.closing).items():
        lines[ticker].end = value
    for _, flow in period.flows:
        if flow.kind == EntryKind.HOLDING:
            lines[flow.ticker].bought += max(flow.amount, 0)
            lines[flow.ticker].sold += max(-flow.amount, 0)

    after = period.opening.day if period.opening else None
    stretch = Stretch(period.account, apart_accounts(), after, period.last, period.closing.version)
    sums, moved = _sums(stretch)
    total = Profits([])
    for ticker, kind, cash, fee, tax, count in sums:
        line = lines[USD_KRW if kind == EntryKind.EXCHANGE else ticker]
        line.costs += fee + tax
        total.fees += fee
        if kind in TRADES:
            line.bought -= cash if kind == EntryKind.BUY else 0
            line.sold += cash if kind == EntryKind.SELL else 0
            total.fills += count
            total.traded += abs(cash + fee + tax)
            total.sale_tax += tax
        else:
            line.income += cash
            total.dividends += cash if kind == EntryKind.DIVIDEND else 0
            total.dividend_tax += tax if kind == EntryKind.DIVIDEND else 0
            total.sale_tax += tax if kind == EntryKind.TAX else 0

    _split_off_the_rate(lines, period, stretch)
    dollars = lines.pop(USD_KRW, Line())
    dollars.name, dollars.start, dollars.end = (
        "달러 현금·환전",
        _dollars(period.opening),
        _dollars(period.closing),
    )
    dollars.bought, dollars.sold = max(moved, 0), max(-moved, 0)
    dollars.from_rate = dollars.profit - dollars.income
    for ticker, name in listing.names(lines).items():
        lines[ticker].ticker, lines[ticker].name = ticker, name or "이자·현금 조정"
    total.lines = sorted(
        [*lines.values(), *([dollars] if dollars.end or dollars.profit else [])],
        key=lambda line: (-line.profit, line.ticker),
    )
    return total


def _split_off_the_rate(lines: dict[str, Line], period: Period, stretch: Stretch) -> None:
    """The price's part is the profit in dollars at the rate they went in at. The rest is the rate's."""
    if not (abroad := US.among(lines)):
        return
    opening, rates = period.opening, cache(lambda: load_series(period.view, USD_KRW, period.base_day))
    moves = {
        ticker: [(lines[ticker].end, period.closing.rate or rates().close(period.last))] for ticker in abroad
    }
    for ticker in abroad if opening else ():
        moves[ticker].append(
            (-lines[ticker].start, (opening and opening.rate) or rates().close(period.base_day))
        )
    for day, flow in period.flows:
        if flow.kind == EntryKind.HOLDING and flow.ticker in moves:
            moves[flow.ticker].append((-flow.amount, rates().close(day)))
    for ticker, cash, rate, at in _cash_moves(stretch, frozenset(abroad)):
        moves[ticker].append((cash, float(rate) if rate else rates().close(day_of(at))))
    for ticker, amounts in moves.items():
        known = [(won, won / rate) for won, rate in amounts if won and rate]
        spent = [each for each in known if each[0] < 0]
        if spent and all(rate for won, rate in amounts if won):
            paid_at = sum(won for won, _ in spent) / sum(dollars for _, dollars in spent)
            lines[ticker].from_rate = lines[ticker].profit - round(
                sum(dollars for _, dollars in known) * paid_at
            )


def _dollars(valuation: DayEnd | None) -> int:
    return round(valuation.dollars * (valuation.rate or 0)) if valuation else 0


def _values(valuation: DayEnd | None) -> dict[str, int]:
    holdings = valuation.holdings if valuation else {}
    return {ticker: round(shares * price) for ticker, (shares, price) in holdings.items()}
