import csv
import gzip
from datetime import date, time, timedelta

import pytest

from installation.clock import at
from market.calendar import Calendar, load_calendar
from market.models import CalendarOverride


def test_it_agrees_with_every_real_trading_day(shared):
    with gzip.open(shared / "data" / "index_daily.csv.gz", "rt") as file:
        real = sorted({date.fromisoformat(row["date"]) for row in csv.DictReader(file)})
    assert [session.day for session in Calendar().sessions(real[0], real[-1])] == real


@pytest.mark.parametrize(
    ("day", "hours"),
    [
        ("2026-12-24", "09:00-15:30"),
        ("2027-01-04", "10:00-15:30"),
        ("2026-11-19", "10:00-16:30"),
        ("2026-07-17", None),
        ("2026-12-31", None),
    ],
)
def test_hours(day, hours):
    session = Calendar().session(date.fromisoformat(day))
    assert (session and f"{session.opens:%H:%M}-{session.closes:%H:%M}") == hours


def test_settlement_skips_closures():
    assert Calendar().settlement_day(date(2026, 12, 29)) == date(2027, 1, 4)


def test_trading_time_leaves_out_nights_and_the_closing_auction():
    assert Calendar().trading_time(at(date(2026, 12, 24), 15, 10), at(date(2026, 12, 28), 9, 5)) == timedelta(
        minutes=15
    )


def test_the_owner_can_close_or_shift_a_day(db):
    CalendarOverride.objects.bulk_create(
        [CalendarOverride(date(2026, 3, 9)), CalendarOverride(date(2026, 3, 10), time(11), time(14))]
    )
    assert load_calendar().next_session(at(date(2026, 3, 7))).opens == at(date(2026, 3, 10), 11)
