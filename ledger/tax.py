"""An estimate of the year's tax on overseas gains, and of dividends against the threshold for a tax return."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import date, datetime
from decimal import Decimal
from itertools import count

from msgspec import Struct

from ledger.book import NO_POSITION, Entry, EntryKind, Position
from market.calendar import DAY, Calendar
from market.money import Money, Quantity
from market.venues import venue_of

ALLOWANCE = 2_500_000
RATE_PCT = 22  # local tax included
INCOME_THRESHOLD = 20_000_000

RateOn = Callable[[date], Decimal | None]


class Sale(Struct, frozen=True):
    """In won, each side at the rate of its own settlement day, after costs."""

    ticker: str
    account: int
    sold_at: datetime
    settles: date
    quantity: Quantity
    dollars: Money  # received; nothing if the book has this sale in won only
    rate: Decimal | None
    proceeds: int
    cost: int
    provisional: bool  # the settlement day's rate is not known, so the trade's stands in

    @property
    def gain(self) -> int:
        return self.proceeds - self.cost


class TaxYear(Struct, frozen=True):
    year: int
    sales: tuple[Sale, ...] = ()
    income: int = 0  # dividends and interest, before what was withheld
    withheld: int = 0

    @property
    def gain(self) -> int:
        return sum(sale.gain for sale in self.sales)

    @property
    def allowance_left(self) -> int:
        return min(ALLOWANCE, max(0, ALLOWANCE - self.gain))

    @property
    def taxable(self) -> int:
        return max(0, self.gain - ALLOWANCE)

    @property
    def tax(self) -> int:
        return self.taxable * RATE_PCT // 100


def is_overseas(ticker: str) -> bool:
    return bool(ticker) and venue_of(ticker).gains_are_taxed


def settlement_day(ticker: str, at: datetime, home: Calendar) -> date:
    """In Korea: the banking day after its own venue settles. Banks work on the exchange's closed last day of the year."""
    venue = venue_of(ticker)
    abroad = venue.settlement_day(venue.calendar(home).latest_session(at).day, home)
    later = (abroad + DAY * days for days in count(1))
    return next(
        day for day in later if home.session(day) or (day.weekday() < 5 and (day.month, day.day) >= (12, 29))
    )


def overseas_sales(entries: Iterable[Entry], rate_on: RateOn, home: Calendar) -> list[Sale]:
    """`entries` are those that stand, oldest first. Cost is a moving average within each account."""
    lots: dict[tuple[int, str], Position] = defaultdict(lambda: NO_POSITION)
    sales = []
    for entry in entries:
        if not (entry.quantity and is_overseas(entry.ticker)):
            continue
        held = lots[entry.account, entry.ticker]
        cost = entry.cost
        if entry.kind is EntryKind.SPLIT and held.quantity + entry.quantity:
            cost = 0
        elif entry.quantity < 0:
            cost = -held.cost_of(-entry.quantity)
        if entry.kind in (EntryKind.BUY, EntryKind.SELL):
            settles = settlement_day(entry.ticker, entry.at, home)
            settled = rate_on(settles) if entry.usd_cash else None
            won = entry.usd_cash.in_won(settled) if settled else entry.cash
            if entry.kind is EntryKind.BUY:
                cost = -won
            else:
                what = (entry.ticker, entry.account, entry.at, settles, -entry.quantity, entry.usd_cash)
                sales.append(Sale(*what, settled or entry.rate, won, -cost, provisional=not settled))
        lots[entry.account, entry.ticker] = held.after(Position(entry.quantity, cost))
    return sales


def tax_year(year: int, sales: Iterable[Sale], income: int = 0, withheld: int = 0) -> TaxYear:
    return TaxYear(year, tuple(sale for sale in sales if sale.settles.year == year), income, withheld)
