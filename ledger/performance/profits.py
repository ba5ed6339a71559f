"""Where a period's profit came from, and what trading cost. The holdings' profits add up to the account's."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Count, Sum

from ledger.book import CAPITAL, EntryKind
from ledger.performance.models import Valuation
from ledger.performance.period import Period
from ledger.performance.scales import standing_entries
from ledger.performance.valuing import TRADES, end_of
from market import listing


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

    entries = standing_entries().filter(at__lte=end_of(period.last), version__lte=period.closing.version)
    entries = entries.filter(at__gt=end_of(period.opening.day)) if period.opening else entries
    sums = entries.exclude(kind__in=CAPITAL).values_list("ticker", "kind")
    total = Profits([])
    for ticker, kind, cash, fee, tax, count in sums.annotate(
        Sum("cash"), Sum("fee"), Sum("tax"), Count("pk")
    ):
        line = lines[ticker]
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

    for ticker, name in listing.names(lines).items():
        lines[ticker].ticker, lines[ticker].name = ticker, name or "이자·현금 조정"
    total.lines = sorted(lines.values(), key=lambda line: (-line.profit, line.ticker))
    return total


def _values(valuation: Valuation | None) -> dict[str, int]:
    holdings = valuation.holdings if valuation else {}
    return {ticker: round(shares * price) for ticker, (shares, price) in holdings.items()}
