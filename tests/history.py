"""An account's past, written straight into the book, with closes that a test sets or reads from the real samples."""

import csv
import gzip
from datetime import date
from functools import cache

import pytest

from approvals.execution.opening import open_account
from installation import clock
from ledger import records, writers
from ledger.book import EntryKind
from ledger.models import BookEntry
from ledger.performance.period import load_period
from ledger.postings import Posting, entry_for, reversal_of
from market import store
from market.calendar import Calendar
from market.models import DailyBar, Instrument, Level

DAYS = [session.day for session in Calendar().sessions(date(2026, 3, 9), date(2026, 6, 30))]
STOCK = "005930"


def save_closes(ticker, closes, days=DAYS):
    """None is a halted day."""
    rows, last = [], 0
    for day, close in zip(days, closes, strict=False):
        last = close or last
        prices = dict.fromkeys(("open", "high", "low", "close"), last)
        rows.append(DailyBar(ticker=ticker, day=day, volume=100 if close else 0, **prices))
    store.upsert(rows, "ticker", "day")


def save_levels(symbol, values, days=DAYS):
    rows = [Level(symbol=symbol, day=day, value=value) for day, value in zip(days, values, strict=False)]
    store.upsert(rows, "symbol", "day")


@cache
def real_closes(path, tickers):
    closes = {ticker: {} for ticker in tickers}
    with gzip.open(path, "rt") as file:
        for row in csv.reader(line for line in file if line.startswith(tickers)):
            closes[row[0]][date.fromisoformat(row[1])] = float(row[5])
    return closes


def save_real_market(shared, names, since):
    """Returns the closes by ticker and day, KOSPI's among them."""
    Instrument.objects.bulk_create([Instrument(*each) for each in names.items()], ignore_conflicts=True)
    every = real_closes(shared / "data/daily.csv.gz", tuple(names))
    every = every | real_closes(shared / "data/index_daily.csv.gz", ("KOSPI",))
    closes = {
        key: {day: value for day, value in series.items() if day >= since} for key, series in every.items()
    }
    for ticker in names:
        save_closes(ticker, map(int, closes[ticker].values()), closes[ticker])
    save_levels("KOSPI", closes["KOSPI"].values(), closes["KOSPI"])
    return closes


class History:
    def __init__(self):
        self.go(0, 8)
        open_account(cash=0)

    def go(self, day, hour=18, minute=0):
        """To a date, or to that many trading days after the first."""
        clock.simulate(clock.at(DAYS[day] if isinstance(day, int) else day, hour, minute))
        return self

    def post(self, kind, ticker="", **details):
        return self.book(Posting(EntryKind(kind), ticker, **details))

    def book(self, posting):
        book = records.load_book()
        entry = entry_for(posting, book, clock.now())
        writers.append(entry, book.after(entry).version, None)
        return book.version + 1

    def trade(self, shares, price, ticker=STOCK, **costs):
        kind = "buy" if shares > 0 else "sell"
        return self.post(kind, ticker, quantity=abs(shares), amount=abs(shares) * price, **costs)

    def invest(self, shares, price, ticker=STOCK):
        self.post("deposit", amount=shares * price)
        self.trade(shares, price, ticker)

    def reverse(self, version):
        self.book(reversal_of(BookEntry.objects.get(version=version).entry, version))

    @property
    def returns(self):
        return [round(point.return_pct, 6) for point in load_period().points]


@pytest.fixture
def history(db):
    yield History()
    clock.simulate(None)
