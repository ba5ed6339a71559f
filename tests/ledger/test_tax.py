from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from installation import clock
from ledger import tax, writers
from ledger.book import Book, Entry, EntryKind
from ledger.models import Account
from ledger.performance.taxes import Taxes
from ledger.sizing import Leg
from ledger.terms import BUY, SELL
from market.calendar import Calendar
from market.models import Level
from market.money import NO_DOLLARS, Money
from market.view import MarketView
from tests.scene import scene  # noqa: F401

HOME = Calendar()
MARCH, JUNE = date(2026, 3, 2), date(2026, 6, 1)


def in_new_york(day):
    return datetime(day.year, day.month, day.day, 14, tzinfo=ZoneInfo("America/New_York"))


def trade(day, shares, dollars, rate=1000, fee=0, account=1):
    amounts = (Money.dollars(dollars), Money.dollars(fee), NO_DOLLARS)
    return Book().dollar_trade(in_new_york(day), "NVDA", shares, *amounts, Decimal(rate), account=account)


def year_of(entries, rates=None, year=2026):
    return tax.tax_year(year, tax.overseas_sales(entries, (rates or {}).get, HOME))


@pytest.mark.parametrize(
    ("sold_for", "owed", "left"),
    [(14_000, 330_000, 0), (12_500, 0, 0), (11_000, 0, 1_500_000), (9_000, 0, 2_500_000)],
)
def test_what_passes_the_allowance_is_taxed_at_22_percent(sold_for, owed, left):
    year = year_of([trade(MARCH, 100, 10_000), trade(JUNE, -100, sold_for)])
    assert (year.tax, year.allowance_left) == (owed, left)


def test_a_dollar_loss_that_is_a_won_gain_is_taxed_at_the_settlement_days_rates():
    settled = {date(2026, 3, 4): Decimal(1200), date(2026, 6, 4): Decimal(1500)}  # June 3 is an election day
    year = year_of(
        [trade(MARCH, 100, 20_000, 1300, fee=50), trade(JUNE, -100, 19_000, 1300, fee=40)], settled
    )
    assert year.gain == 18_960 * 1500 - 20_050 * 1200 == 4_380_000
    assert (year.tax, year.sales[0].provisional) == (413_600, False)


@pytest.mark.parametrize(("day", "year"), [(29, 2026), (30, 2027), (31, 2027)])
def test_a_sale_at_the_years_end_counts_by_its_settlement(day, year):
    [sale] = tax.overseas_sales([trade(MARCH, 1, 100), trade(date(2026, 12, day), -1, 200)], {}.get, HOME)
    assert (sale.settles.year, sale.provisional) == (year, True)


def test_cost_is_each_accounts_own_average_through_a_split_and_fractions():
    entries = [
        trade(MARCH, 10, 1_000),
        trade(MARCH, 10, 3_000),
        trade(MARCH, 10, 9_000, account=2),
        Entry(EntryKind.SPLIT, in_new_york(MARCH), "NVDA", 20),
        trade(JUNE, Decimal("-2.5"), 300),
        Entry(EntryKind.SELL, in_new_york(JUNE), "005930", -1, 70_000),
    ]
    assert [(sale.cost, sale.gain) for sale in year_of(entries).sales] == [(250_000, 50_000)]


def test_the_page_the_file_and_a_card_tell_the_same_bill(scene, owner_client):  # noqa: F811
    Account.objects.create(id=2, mode="tracked", kind="isa", opened_at=clock.now())
    Level.objects.create(symbol="USDKRW", day=date(2026, 3, 4), value=1000)
    entries = [
        trade(MARCH, 100, 10_000, 900),
        trade(date(2026, 3, 5), -50, 8_000),
        Entry(EntryKind.DIVIDEND, clock.now(), "005930", cash=84_600, tax=15_400),
        Entry(EntryKind.DIVIDEND, clock.now(), "005930", cash=500_000, account=2),
    ]
    for version, entry in enumerate(entries, 2):
        writers.append(entry, version, None)
    year = owner_client.get("/performance/taxes/").context["year"]
    assert (year.gain, year.tax, year.income, year.withheld) == (3_000_000, 110_000, 100_000, 15_400)
    assert ",8000000,5000000,3000000," in owner_client.get("/performance/taxes.csv").text
    taxes = Taxes(MarketView(clock.now()))
    # 2,000,000 less 0.25% commission, less a cost of 1,000,000.
    assert "218,900원 늘어" in taxes.added_by([Leg("NVDA", SELL, 10, 200_000, clock.now(), 0, 0)])
    assert "110,000원 줄어" in taxes.added_by([Leg("NVDA", SELL, 50, 50_000, clock.now(), 0, 0)])
    assert (
        taxes.added_by(
            [Leg("NVDA", BUY, 1, 1, clock.now(), 0, 0), Leg("005930", SELL, 1, 1, clock.now(), 0, 0)]
        )
        == ""
    )
