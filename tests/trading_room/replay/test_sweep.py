import json
import os
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest
from django.core.management import call_command

from agents.rules.builtin import BAND, BREAKOUT, TREND
from installation.problems import Problem
from ledger.terms import Plan, Principles
from market.daily import date_of
from market.files.daily import read_daily
from trading_room.replay import arrays, panel, result, sweep, walks
from trading_room.replay.daily import DailyReplay
from trading_room.replay.setup import Setup

GRID = sweep.settings_of(TREND, {"fast": "5,20", "slow": "40,80"})
CASES = [(TREND, {"fast": 2, "slow": 5}), (BREAKOUT, {"entry": 10, "exit": 5}), (BAND, {"width": 3})]


def csv_of(bars):
    rows = [
        ",".join([ticker, str(date_of(day)), *(f"{each:.0f}" for each in values)])
        for ticker, run in bars.items()
        for day, *values in zip(run.day, run.open, run.high, run.low, run.close, run.volume, strict=True)
    ]
    return "\n".join(["ticker,date,open,high,low,close,volume", *rows]).encode()


def assert_same_fills(bars, rule, values):
    laid = panel.lay_out(bars)
    accounts = arrays.Accounts(laid, rule, [(0, [rule.values(), values])], keep_fills=True)
    for account, ticker in enumerate(bars, len(bars)):
        plan = Plan(ticker, Decimal(accounts.anchor), stop_loss_pct=None).timed_by(rule.name, values)
        real = result.run(
            DailyReplay(bars, Setup({ticker: plan}, arrays.CASH, Principles(Decimal(0), Decimal(100))))
        )
        assert len(real.fills) > 5
        assert [(str(date_of(laid.days[f.day])), *f[2:]) for f in accounts.fills if f.account == account] == [
            (
                f["time"][:10],
                f["quantity"] * (1 if f["side"] == "BUY" else -1),
                f["price"],
                f["fee"],
                f["tax"],
            )
            for f in real.fills
        ]
        assert (accounts.equity[-1, account], accounts.cards[account]) == (real.equity, real.cards)


@pytest.mark.parametrize(("rule", "values"), CASES)
def test_the_sweeps_engine_fills_as_the_replay_does_through_halts_and_dividends(rule, values):
    bars, random = walks.daily(3, 300), np.random.default_rng(1)
    first, second, _ = bars
    bars[first] = bars[first][random.random(300) > 0.3]
    bars[second] = replace(bars[second], dividend=np.where(np.arange(300) % 20 == 7, 333.0, 0))
    assert_same_fills(bars, rule, values)


def test_and_on_real_bars(shared):
    real = read_daily(shared / "data/daily.csv.gz")
    for rule, values in CASES:
        assert_same_fills({ticker: real[ticker] for ticker in ("005930", "086520", "009410")}, rule, values)


def verdict_on(bars, rule=TREND, settings=GRID):
    return sweep.Sweep.of(panel.lay_out(bars), rule, settings).run(1)


def test_random_walks_show_no_edge_and_a_planted_trend_is_found():
    verdicts = [verdict_on(walks.daily(8, 600, seed))["out_of_sample"]["verdict"] for seed in range(20)]
    assert verdicts.count("better") <= 1
    assert set(verdicts) <= {"better", "same", "worse"}
    for seed in range(3):
        assert verdict_on(walks.daily(100, 750, seed, trend=0.003))["out_of_sample"]["verdict"] == "better"


def test_trading_against_one_random_walk_shows_no_edge_either():
    swept = (
        sweep.Sweep.of(panel.lay_out(walks.daily(1, 500, seed)), BAND, [{"width": 3}]) for seed in range(40)
    )
    assert [each.run(1)["out_of_sample"]["verdict"] for each in swept].count("better") <= 2


def test_a_choice_is_made_without_the_days_it_is_tested_on():
    bars, other = walks.daily(4, 520), walks.daily(4, 520, seed=9)
    later = np.arange(520) > sweep.YEAR
    changed = {
        ticker: replace(
            run, **{k: np.where(later, getattr(other[ticker], k), getattr(run, k)) for k in ("open", "close")}
        )
        for ticker, run in bars.items()
    }
    one, two = (
        np.array(sweep.Sweep.of(panel.lay_out(each), TREND, GRID).score(0)) for each in (bars, changed)
    )
    assert (one[:, 0] == two[:, 0]).all() and (one[:, 1] != two[:, 1]).all()


@pytest.mark.processes
def test_a_killed_worker_process_loses_nothing(home):
    (home / "rules").mkdir()
    (home / "rules/fatal.py").write_text(
        "import os, pathlib\nfrom agents.rules.builtin import trend\n"
        "def signals(bars, slow=20):\n"
        "    died = pathlib.Path(__file__).with_name('died')\n"
        f"    if os.getppid() != {os.getpid()} and not died.exists():\n"
        "        died.touch()\n        os.kill(os.getppid(), 9)  # the sweep's worker that asked\n"
        "    return trend(bars, 5, slow)\n"
    )
    rule = sweep.catalogue.find("fatal")
    swept = sweep.Sweep.of(
        panel.lay_out(walks.daily(2, 300)), rule, sweep.settings_of(rule, {"slow": "10:70:10"})
    )
    assert swept.run(2) == swept.run(1)
    assert (home / "rules/died").exists()


@pytest.mark.parametrize(
    "ranges",
    [
        {"fast": "9:1"},
        {"fast": "1:5"},
        {"fast": "a:b"},
        {"x": "1"},
        {"fast": "90"},
        {"fast": "2:9:0"},
        {"fast": "2:1e9999999"},
        {"fast": ","},
        {"fast": "2:200", "slow": "3:400"},
    ],
)
def test_bad_ranges_are_refused(ranges):
    with pytest.raises(Problem):
        sweep.settings_of(TREND, ranges)


@pytest.mark.parametrize("typed", ["10,11,12,", "10 11 12", "10~12"])
def test_a_range_is_read_as_people_type_it(typed):
    assert [each["fast"] for each in sweep.settings_of(TREND, {"fast": typed})] == [10, 11, 12]


def test_the_commands_read_daily_bars_and_plans_that_name_rules(tmp_path, capsys):
    bars, plans = tmp_path / "bars.csv", tmp_path / "plans.json"
    bars.write_bytes(csv_of(walks.daily(3, 300)))
    named = [{"strategy": "band"}, {"strategy": "breakout", "params": {"entry": 10, "exit": 5}}, {}]
    plans.write_text(
        json.dumps([{"ticker": f"0000{n}0", "anchor": 20} | more for n, more in enumerate(named, 1)])
    )
    call_command("replay", "--bars", bars, "--plans", plans, "--set", "fast=5", "--json")
    assert len({fill["ticker"] for fill in json.loads(capsys.readouterr().out)["fills"]}) == 3
    for command in (["replay"], ["sweep", "--set", "fast=5,10"]):
        call_command(*command, "--bars", bars)
        assert "95% 구간" in capsys.readouterr().out
