import re
from datetime import date, timedelta
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd
import pytest
from django.core.management import call_command
from msgspec.structs import replace

from agents.models import SignalRow
from agents.rules import builtin, catalogue, isolated, lookahead
from agents.scan import daily, judging
from approvals import door, intake
from approvals.core.cards import Status
from approvals.execution.opening import open_account
from approvals.execution.sweep import sweep
from approvals.models import Message
from installation import clock
from installation.problems import Problem, codes_of
from ledger.models import BookEntry
from ledger.reasons import Barred
from ledger.terms import Plan
from market import store
from market.bars import Bars
from market.calendar import Calendar
from market.daily import DailyBars, number_of
from market.feed import current_feed
from market.files.daily import read_daily
from market.models import DailyBar
from tests.isolation import ROOT
from trading_room.replay import result, setup, walks
from trading_room.replay.daily import DailyReplay

CODE = "000010"
DAYS = [session.day for session in Calendar().sessions(date(2026, 3, 9), date(2026, 3, 31))]
# Each day's open and close. The tick is 10 won, the commission 0.015% and the tax 0.2%.
CANDLES = [
    (10_000, 10_000),
    (10_000, 9_900),
    (9_900, 9_800),
    (
        9_800,
        10_200,
    ),  # 3: the 2-day mean 10,000 passes the 3-day 9,967, and the close passes the high of 10,000
    (10_300, 11_000),
    (11_000, 13_000),
    (13_000, 12_000),
    (
        12_000,
        10_900,
    ),  # 7: the 2-day mean 11,450 is under the 3-day 11,967, and the close under the low of 11,000
    (10_800, 10_700),
    (10_700, 10_700),
]
# 30% of 10,000,000 at 10,200 is 294 shares, which the largest weight of 30% cuts to 291 at the open of 10,300.
ROUND_TRIP = [(4, "BUY", 291, 10_310, 450, 0), (8, "SELL", 291, 10_790, 470, 6_279)]
WORKED = {
    "trend": ({"fast": 2, "slow": 3}, ROUND_TRIP),
    "breakout": ({"entry": 3, "exit": 2}, ROUND_TRIP),
    # 300 shares at 13,000 are 35.8% of 10,896,550, whose 30% is 251 shares. At 10,900 those are 26.4% of
    # 10,367,592, whose 30% is 285 shares.
    "band": (
        {"width": 10},
        [(1, "BUY", 300, 10_010, 450, 0), (6, "SELL", 49, 12_990, 95, 1_273), (8, "BUY", 34, 10_810, 55, 0)],
    ),
}
PEEKING = "import numpy as np\ndef signals(bars):\n    return np.sign(np.append(np.diff(bars.close), 0))\n"


def candles():
    opening, close = np.array(CANDLES).T
    prices = (opening, np.maximum(opening, close), np.minimum(opening, close), close)
    return DailyBars.of([number_of(day) for day in DAYS[: len(CANDLES)]], prices, 100)


def plan_of(rule):
    return Plan(CODE, Decimal(30), stop_loss_pct=None).timed_by(rule, WORKED.get(rule, [{}])[0])


def write_rule(home, name, text):
    (home / "rules").mkdir(exist_ok=True)
    (home / "rules" / f"{name}.py").write_text(text)


@pytest.fixture
def start(db, request):
    request.addfinalizer(partial(clock.simulate, None))

    def opened(rule):
        clock.simulate(clock.at(DAYS[0], 8))
        open_account(cash=10_000_000, plans=[plan_of(rule)])
        for day, (opening, close) in zip(DAYS, CANDLES, strict=False):
            high, low = max(opening, close), min(opening, close)
            DailyBar.objects.create(
                ticker=CODE, day=day, open=opening, high=high, low=low, close=close, volume=100
            )
            ends = ((clock.at(day, 9), opening), (clock.at(day, 15, 25), close))
            store.save_bars({CODE: Bars(np.array([[int(at.timestamp()), *[p] * 4, 50] for at, p in ends]))})

    return opened


def evening(index):
    clock.simulate(clock.at(DAYS[index], 15, 45))
    daily.scan()
    judging.judge_waiting()
    return intake.cards(statuses=[Status.OPEN])


def approve(card):
    with door.deciding({card.number: card.revision}) as desk:
        return door.approve(desk, {card.number: card.revision}, "web")[0]


@pytest.mark.parametrize("rule", WORKED)
def test_replay_gives_the_fills_worked_out_from_the_candles(rule):
    fills = result.run(DailyReplay({CODE: candles()}, setup.Setup({CODE: plan_of(rule)}, 10_000_000))).fills
    days = [DAYS.index(date.fromisoformat(fill["time"][:10])) for fill in fills]
    assert [(day, *list(fill.values())[3:8]) for day, fill in zip(days, fills, strict=True)] == WORKED[rule][
        1
    ]


@pytest.mark.parametrize("rule", WORKED)
def test_live_an_evening_approval_fills_the_same_at_the_next_open(start, rule):
    start(rule)
    for index in range(len(CANDLES)):
        clock.simulate(clock.at(DAYS[index], 9) + timedelta(seconds=1))
        current_feed().quotes([CODE])
        sweep()
        evening(index)
        for card in evening(index):  # a second scan adds nothing
            assert approve(card).done
    rows = BookEntry.objects.exclude(order=None).order_by("version")
    assert [
        (DAYS.index(clock.day_of(row.at)), row.kind.upper(), abs(row.quantity), row.price, row.fee, row.tax)
        for row in rows
    ] == WORKED[rule][1]


def test_a_replay_from_a_later_day_reads_the_days_before_it_as_the_live_scan_does():
    bars = setup.with_past({CODE: candles()}, DAYS[3], DAYS[8])
    late = result.run(DailyReplay(bars, setup.Setup({CODE: plan_of("trend")}, 10_000_000, first=DAYS[3])))
    assert [day for day, *_ in late.curve] == DAYS[3:9]
    assert [(fill["quantity"], fill["price"]) for fill in late.fills] == [each[2:4] for each in ROUND_TRIP]


def test_a_watched_stocks_card_names_its_rule_and_a_replay_has_no_holding_to_beat():
    watched = setup.Setup({CODE: replace(plan_of("breakout"), anchor=Decimal(0))}, 10_000_000)
    replay = DailyReplay({CODE: candles()}, watched)
    draft = next(card.draft for _ in replay.steps() for card in replay.cards().values())
    assert "3일의 최고가" in draft.reason and "2일 최저가" in draft.disproof
    outcome = result.run(DailyReplay({CODE: candles()}, watched))
    assert outcome.assess()["verdict"] == "unmatched" and len(outcome.warnings) == 1


def test_a_signal_of_a_day_the_machine_was_off_is_raised_and_late_bars_block_its_sale(start):
    start("trend")
    assert not evening(1)
    (buy,) = evening(4)
    clock.simulate(clock.at(DAYS[5], 9, 1))
    assert approve(buy).done
    (sale,) = evening(7)
    DailyBar.objects.filter(day__gte=DAYS[8]).delete()
    clock.simulate(clock.at(DAYS[9], 9, 1))
    assert Barred.STALE_DAYS in codes_of(approve(sale).text)


def test_a_drift_that_the_owner_let_go_is_not_raised_again_that_week(start):
    start("band")
    assert len(evening(0)) == 1
    evening(4)
    assert SignalRow.objects.count() == 1
    evening(6)
    assert SignalRow.objects.count() == 2


@pytest.mark.parametrize(
    "text", ["def signals(", "import sys; sys.exit()", "def signals(bars): return [5]", "x = 1"]
)
def test_a_broken_rule_file_is_reported_once_and_signals_nothing(start, home, text):
    write_rule(home, "mine", text)
    start("mine")
    assert not evening(3) + evening(3)
    assert Message.objects.filter(text__contains="rules/mine.py").count() == 1
    write_rule(home, "mine", "def signals(bars): return bars.close > 10_100")
    assert len(evening(3)) == 1


@pytest.mark.parametrize("fault", ["while True: pass", "import os; os._exit(1)"])
def test_a_rule_that_never_returns_or_crashes_is_broken_and_holds_up_no_other(home, monkeypatch, fault):
    write_rule(home, "stuck", f"def signals(bars):\n    {fault}")
    write_rule(home, "sound", "def signals(bars): return bars.close > 12_500")
    stuck = catalogue.find("stuck")
    with monkeypatch.context() as patch, pytest.raises(Problem, match="rules/stuck"):
        patch.setattr(isolated, "LIMIT_SECONDS", 0.05)
        stuck.signals(candles(), {})
    assert np.flatnonzero(catalogue.find("sound").signals(candles(), {})).tolist() == [5]


def test_the_documented_rule_passes_and_one_that_peeks_is_caught(home):
    write_rule(home, "dip", re.search(r"```python\n(.*?)```", (ROOT / "docs/rules.md").read_text(), re.S)[1])
    write_rule(home, "peek", PEEKING)
    write_rule(
        home, "mean", "import numpy as np\ndef signals(bars): return np.sign(bars.close.mean() - bars.close)"
    )
    for honest in ("dip", *builtin.BUILT_IN):
        call_command("check_rule", honest)
    bars = walks.daily(1, 300)
    assert lookahead.check(builtin.TREND, builtin.TREND.values(), bars, seconds=-1).cuts == 1
    for name in ("peek", "mean"):
        assert lookahead.check(catalogue.find(name), {}, bars).peek
        with pytest.raises(Problem, match="엿봅니다"):
            call_command("check_rule", name)
        with pytest.raises(Problem, match="check_rule"):
            DailyReplay(bars, setup.build(bars, strategy=name))


def test_a_us_share_goes_by_its_dollars_and_new_yorks_open():
    run = candles()
    dollars = [each / 100 for each in (run.open, run.high, run.low, run.close)]
    # The won rises so fast that the price in won never turns down.
    bars = {"NVDA": DailyBars.of(run.day, dollars, 100, rate=[1_000] * 6 + [1_200, 1_400, 1_400, 1_400])}
    plans = {"NVDA": replace(plan_of("trend"), ticker="NVDA")}
    fills = result.run(DailyReplay(bars, setup.Setup(plans, 10_000_000))).fills
    assert [(fill["time"][:16], fill["side"], fill["price"]) for fill in fills] == [
        (f"{DAYS[4]}T09:30", "BUY", 103_010),
        (f"{DAYS[8]}T09:30", "SELL", 151_186),
    ]


def test_a_file_gives_halts_splits_and_dividends():
    rows = [
        (20_000, 100, "", ""),
        (20_000, 100, 200, ""),
        (0, 0, "", 2),
        (10_100, 200, "", ""),
        (10_100, 200, "", 5),
    ]
    lines = [
        f"{CODE},{day},{p},{p},{p},{p or 20_000},{v},{d},{s}"
        for day, (p, v, d, s) in zip(DAYS, rows, strict=False)
    ]
    run = read_daily("\n".join(["ticker,date,open,high,low,close,volume,dividend,split", *lines]).encode())[
        CODE
    ]
    assert run.close.tolist() == [10_000, 10_000, 10_100, 10_100]  # the last split is in the prices already
    assert run.dividend.tolist() == [0, 100, 0, 0]


def test_on_real_bars_trend_is_the_crossing_of_two_means_and_ten_stocks_ask_little(shared):
    bars = read_daily(shared / "data/daily.csv.gz")
    for run in bars.values():
        close = pd.Series(run.close)
        side = np.sign(3 * close.rolling(20).sum() - close.rolling(60).sum()).replace(0, np.nan).ffill()
        assert (builtin.trend(run, 20, 60)[61:] == (side.diff().fillna(0) / 2)[61:]).all()
    ten = dict(list(bars.items())[:10])
    for rule in WORKED:
        plans = {t: Plan(t, Decimal(8)).timed_by(rule, {}) for t in ten}
        assert 0 < result.run(DailyReplay(ten, setup.Setup(plans, 10**8))).assess()["cards_a_week"] <= 5
