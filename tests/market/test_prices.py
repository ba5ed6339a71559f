from datetime import date, timedelta

import numpy as np
import pytest

from installation import clock
from installation.clock import at
from market import bars, indicators, store, ticks
from market.models import DailyBar, Instrument
from market.quotes import Quote
from market.tape import Tape
from market.view import MarketView

MONDAY = date(2026, 3, 9)


def row(hour, minute, *values, day=MONDAY):
    return [int(at(day, hour, minute).timestamp()), *values]


@pytest.mark.parametrize(
    ("edge", "below", "above"),
    [
        (2_000, 1, 5),
        (5_000, 5, 10),
        (20_000, 10, 50),
        (50_000, 50, 100),
        (200_000, 100, 500),
        (500_000, 500, 1_000),
    ],
)
def test_every_band_edge(edge, below, above):
    assert (ticks.next_below(edge), ticks.next_above(edge)) == (edge - below, edge + above)
    assert (ticks.next_above(edge - below), ticks.round_up(edge + 1), ticks.round_down(edge + 1)) == (
        edge,
        edge + above,
        edge,
    )


def test_rounding_and_limits():
    assert (ticks.round_down(23_205), ticks.round_up(23_205), ticks.round_up(23_205, etf=True)) == (
        23_200,
        23_250,
        23_205,
    )
    assert ticks.day_limits(239_000) == (167_500, 310_500)


def test_minutes_become_five_minute_bars():
    minutes = [
        row(9, 4, 12, 13, 11, 11, 2),
        row(9, 2, 10, 15, 9, 12, 1),
        row(9, 5, 0, 0, 0, 11, 0),
        row(15, 32, 14, 14, 14, 14, 7),
    ]
    assert bars.from_rows(np.array(minutes)).rows.tolist() == [
        row(9, 0, 10, 15, 9, 11, 3),
        row(15, 30, 14, 14, 14, 14, 7),
    ]


def test_vwap_starts_afresh_each_session():
    rows = [
        row(9, 0, 10, 10, 10, 10, 1),
        row(9, 5, 20, 23, 17, 20, 3),
        row(9, 0, 50, 50, 50, 50, 2, day=date(2026, 3, 10)),
    ]
    assert indicators.vwap(bars.Bars(np.array(rows))).tolist() == [10, 17.5, 50]


def test_the_tape_never_shows_a_close_before_its_time():
    run = {"000010": bars.Bars(np.array([row(9, 0, 10, 15, 9, 11, 3), row(9, 5, 12, 20, 12, 19, 3)]))}
    quotes = [
        Tape(run, at(MONDAY, 9) + timedelta(seconds=seconds)).get("000010")
        for seconds in (0, 299, 300, 300.001, 600)
    ]
    assert [quote and quote.price for quote in quotes] == [None, 10, 11, 12, 19]


def test_the_view_shows_only_what_was_known(db):
    store.save_bars(
        {"000010": bars.from_rows(np.array([row(9, 0, 1, 1, 1, 1, 1), row(9, 5, 2, 2, 2, 2, 1)]))}
    )
    store.save_bars({"000010": bars.from_rows(np.array([row(9, 5, 3, 3, 3, 3, 1)]))})
    DailyBar.objects.create(ticker="000010", day=MONDAY, open=1, high=3, low=1, close=3, volume=2)
    views = [MarketView(at(MONDAY, *time)) for time in ((9, 9), (15, 29), (15, 30))]
    assert [(view.bars("000010").close.tolist(), len(view.daily("000010"))) for view in views] == [
        ([1], 0),
        ([1, 3], 0),
        ([1, 3], 1),
    ]


def test_a_close_replaces_a_quote_from_an_earlier_day(db):
    tuesday = MONDAY + timedelta(days=1)
    volumes = {"000010": 1, "000020": 0}
    for ticker, volume in volumes.items():
        Instrument.objects.create(code=ticker)
        store.save_quotes([Quote(ticker, 100, at(MONDAY, 11), at(MONDAY, 11))])
        DailyBar.objects.create(ticker=ticker, day=tuesday, open=9, high=9, low=9, close=9, volume=volume)
    assert MarketView(at(tuesday, 15, 29)).prices(volumes) == {"000010": 100, "000020": 100}
    assert MarketView(at(tuesday, 15, 30)).prices(volumes) == {"000010": 9, "000020": 100}


def test_a_view_of_the_present_keeps_a_price_through_a_refresh_and_an_earlier_one_sees_none(db):
    clock.simulate(None)
    now = clock.now()
    present, earlier = MarketView(now), MarketView(now - timedelta(hours=1))
    later = now + timedelta(minutes=1)
    store.save_quotes([Quote("005930", 71_000, later, later)])
    assert (present.prices(["005930"]), earlier.prices(["005930"])) == ({"005930": 71_000}, {})
    clock.simulate(now)
    assert MarketView(now).prices(["005930"]) == {}
