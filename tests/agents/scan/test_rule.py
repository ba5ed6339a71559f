from datetime import date

import numpy as np
import pytest

from agents.models import SignalRow
from agents.preferences import RulePreferences
from agents.scan import live, schedule
from agents.scan.rule import latest_signal, signals
from installation import clock, state
from ledger import plans
from ledger.terms import Side
from market import store
from market.bars import Bars
from market.calendar import Calendar
from market.feed import SimulatedFeed
from market.indicators import Chart
from tests.scene import EPIS, MONDAY, SAMSUNG, scene  # noqa: F401

DIP = [100, 99, 98, 97, 96, 95]


def bars_of(closes, volumes=None, hour=9):
    start = int(clock.at(MONDAY, hour).timestamp())
    volumes = volumes or [1] * len(closes)
    return Bars(np.array([[start + 300 * i, *[close] * 4, volumes[i]] for i, close in enumerate(closes)]))


def chart(closes, volumes=None):
    return Chart(bars_of(closes, volumes), 2, 4)


@pytest.mark.parametrize(
    ("closes", "volumes", "expected"),
    [
        ([*DIP, 105, 106, 90], None, {6: 1, 8: -1}),
        ([*DIP, 105], [1] * 6 + [0], {}),
        ([200, *DIP, *DIP, 110], [1000] + [1] * 13, {}),  # it crosses, under the VWAP
        ([100, 101, 102, 103, 104], None, {}),  # already above when the EMAs begin
        ([33_333] * 300, None, {}),
    ],
)
def test_signals(closes, volumes, expected):
    assert {index: side for index, side in enumerate(signals(chart(closes, volumes))) if side} == expected


@pytest.mark.parametrize(
    ("after", "unseen", "side"),
    [([106, 107], 1, None), ([106, 107], 3, Side.BUY), ([106, 90, 89], 4, Side.SELL)],
)
def test_after_a_gap_only_the_latest_cross_counts(after, unseen, side):
    signal = latest_signal("000010", chart([*DIP, 105, *after]), unseen)
    assert (signal and signal.side) == side


@pytest.mark.parametrize(
    ("day", "first", "last"), [(MONDAY, "09:05", "15:55"), (date(2026, 11, 19), "10:05", "16:55")]
)
def test_scan_times(day, first, last):
    slots = schedule.slots(Calendar().session(day))
    assert (f"{slots[0]:%H:%M}", f"{slots[-1]:%H:%M}") == (first, last)


def test_a_scan_after_sleep_reports_the_gap_and_signals_once(scene):  # noqa: F811
    RulePreferences(ema_fast=2, ema_slow=4).save()
    store.save_bars({SAMSUNG: bars_of([700 * close for close in (*DIP, 105, 106, 107, 108)], hour=10)})
    live.scan()
    for minute in (45, 45, 50):
        clock.simulate(clock.at(MONDAY, 10, minute))
        live.scan()
    assert list(SignalRow.objects.values_list("ticker", "side", "at")) == [
        (SAMSUNG, "BUY", clock.at(MONDAY, 10, 35))
    ]
    assert sum("8번 놓쳤습니다" in text for text in scene.said) == 1


def test_a_plan_dropped_during_a_scan_does_not_end_it(scene, monkeypatch):  # noqa: F811
    fetch = SimulatedFeed.quotes

    def dropping(feed, tickers):
        if EPIS in tickers:
            plans.drop(EPIS)
        return fetch(feed, tickers)

    monkeypatch.setattr(SimulatedFeed, "quotes", dropping)
    live.scan()
    assert state.get("last_scan")["plans"] == 2
