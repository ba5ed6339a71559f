from datetime import date, datetime
from decimal import Decimal

import pytest

from installation.clock import KST
from market.calendar import Calendar
from market.conditions import Conditions
from market.quotes import Quote
from market.venues import KRX, US, Currency, is_ticker, venue_of

HOME = Calendar()


def korean(text):
    return datetime.fromisoformat(text).replace(tzinfo=KST)


@pytest.mark.parametrize(
    ("day", "opens", "closes"),
    [
        ("2026-03-06", "2026-03-06 23:30", "2026-03-07 06:00"),
        ("2026-03-09", "2026-03-09 22:30", "2026-03-10 05:00"),  # summer time begins
        ("2026-10-30", "2026-10-30 22:30", "2026-10-31 05:00"),
        ("2026-11-02", "2026-11-02 23:30", "2026-11-03 06:00"),  # and ends
        ("2026-11-27", "2026-11-27 23:30", "2026-11-28 03:00"),  # half days
        ("2025-07-03", "2025-07-03 22:30", "2025-07-04 02:00"),
        ("2026-09-25", "2026-09-25 22:30", "2026-09-26 05:00"),  # a Korean holiday
    ],
)
def test_new_yorks_hours_in_korean_time(day, opens, closes):
    session = US.calendar(HOME).session(date.fromisoformat(day))
    assert (session.opens, session.closes) == (korean(opens), korean(closes))
    assert session.day.isoformat() == day


@pytest.mark.parametrize(
    ("now", "trading", "next_open"),
    [
        ("2026-11-25 14:00", False, "2026-11-25 23:30"),
        ("2026-11-26 05:59", True, "2026-11-27 23:30"),  # no closing auction; then Thanksgiving
        ("2026-11-27 02:00", False, "2026-11-27 23:30"),
        ("2026-11-28 02:59", True, "2026-11-30 23:30"),
        ("2026-11-28 03:00", False, "2026-11-30 23:30"),
    ],
)
def test_hours_come_from_the_calendar_whatever_the_quotes_age(now, trading, next_open):
    now = korean(now)
    for quotes in ({}, {"NVDA": Quote("NVDA", 280_000, now, now)}):
        market = Conditions(now, HOME, quotes)
        assert (market.is_trading("NVDA"), market.next_open("NVDA")) == (trading, korean(next_open))


def test_the_owners_closed_day_is_koreas_alone():
    day = date(2026, 12, 22)
    home = Calendar({day: None})
    assert KRX.calendar(home).session(day) is None and US.calendar(home).session(day)


def test_settlement_and_the_last_known_close():
    assert KRX.settlement_day(date(2026, 12, 29), HOME) == date(2027, 1, 4)
    assert US.settlement_day(date(2026, 12, 24), HOME) == date(2026, 12, 28)
    assert US.last_closed(korean("2026-11-28 03:29"), HOME).day == date(2026, 11, 25)
    assert US.last_closed(korean("2026-11-28 03:30"), HOME).day == date(2026, 11, 27)


def test_currency_ticks_limits_and_tax():
    now = korean("2026-12-22 10:00")
    assert [venue_of(each).currency for each in ("0126Z0", "BRK.B")] == [Currency.KRW, Currency.USD]
    assert not is_ticker("KOSDAQ") and not is_ticker("5930")
    share, etf = (Quote("069500", 50_000, now, now, is_etf=each) for each in (False, True))
    assert (KRX.tick_above(share), KRX.tick_below(share), KRX.tick_above(etf)) == (50_100, 49_950, 50_005)
    assert US.tick_above(Quote("NVDA", 280_000, now, now, usd_krw=Decimal(1400))) == 280_014
    assert (KRX.day_limits(239_000), US.day_limits(239_000)) == ((167_500, 310_500), (None, None))
    assert (KRX.taxes_sale(), KRX.taxes_sale(etf=True), US.taxes_sale()) == (True, False, False)
