from datetime import date
from decimal import Decimal

import pytest

from installation.clock import at
from ledger.book import Book, Position
from ledger.costs import Costs
from ledger.portfolio import Portfolio, Reservation
from ledger.preferences import TradingPreferences
from ledger.sizing import By, Intent, Purse, size
from ledger.terms import Plan, Side
from market.calendar import Calendar
from market.quotes import Quote

NOW = at(date(2026, 3, 9), 10)
OURS, OTHER = "000010", "000020"


def costs_on(day):
    return Costs.on(day, Calendar(), TradingPreferences())


def shares(side, by, amount, cash=20_000_000, held=0, other=0, price=10_000, reservations=()):
    positions = {OURS: Position(held, held * price), OTHER: Position(other, other * price)}
    prices = dict.fromkeys(positions, price)
    portfolio = Portfolio(
        Book(cash, positions), {OURS: Plan(OURS, Decimal(30))}, prices=prices, reservations=reservations
    )
    legs = size(
        [Intent(OURS, side, by, Decimal(amount))],
        Purse(portfolio, costs_on(NOW.date())),
        {OURS: Quote(OURS, price, NOW, NOW)},
    )
    return legs[0].quantity if legs else None


@pytest.mark.parametrize(
    ("strength", "book", "expected"),
    [
        ("1", {}, 600),
        ("0.5", {}, 300),
        ("1", {"cash": 15_000_000, "held": 500}, 100),  # never past the anchor
        ("1", {"reservations": (Reservation(OURS, Side.BUY, 550, 5_500_000),)}, 50),
        ("1", {"cash": 4_001_000, "other": 1_600}, 99),  # the cash floor, after a tick and commission
        ("0.25", {"price": 1_600_000}, None),
    ],
)
def test_a_buy(strength, book, expected):
    assert shares(Side.BUY, By.STRENGTH, strength, **book) == expected


@pytest.mark.parametrize(
    ("by", "amount", "expected"),
    [(By.RATIO, "0.5", 10), (By.RATIO, "1", 21), (By.RATIO, "0.01", None), (By.WEIGHT, "0", 21)],
)
def test_a_sale_is_never_refused_by_a_principle(by, amount, expected):
    assert shares(Side.SELL, by, amount, cash=0, held=21) == expected


@pytest.mark.parametrize(
    ("day", "tax"), [(date(2025, 12, 26), 1_500), (date(2025, 12, 29), 2_000), (date(2020, 3, 2), 2_500)]
)
def test_the_settlement_date_picks_the_tax(day, tax):
    assert costs_on(day).tax(OURS, 1_000_000) == tax


def test_etfs_and_us_shares():
    costs = costs_on(NOW.date())
    assert (
        costs.tax(OURS, 10**6, etf=True),
        costs.tax("NVDA", 10**6),
        costs.fee("NVDA", 10**6),
        costs.fee(OURS, 6_666),
    ) == (0, 0, 2_500, 0)


@pytest.mark.parametrize("pct", ["0.01", "7", "12.5", "50"])
def test_the_sieve_for_stops_parts_at_the_stop_itself(pct):
    book, plans = (
        Book(0, {"005930": Position(7, 700_003)}),
        {"005930": Plan("005930", stop_loss_pct=Decimal(pct))},
    )
    stop = Portfolio(book, plans).stop_price("005930")
    near = [Portfolio(book, plans, prices={"005930": price}).near_stops() for price in (stop, stop + 1)]
    assert near == [["005930"], []]
