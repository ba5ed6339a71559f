import json
from datetime import date, timedelta
from functools import partial

import numpy as np
import pytest
from django.core.management import call_command

from agents.preferences import RulePreferences
from agents.scan import judging, live
from approvals import door
from approvals.core.cards import LIVE
from approvals.execution.opening import open_account
from approvals.models import Proposal
from installation import clock
from installation.problems import Problem
from ledger.models import BookEntry
from market import store
from market.bars import BAR, Bars, moment_of
from market.files.intraday import read_bars
from market.models import Instrument
from trading_room.demo.invented import invent
from trading_room.replay import result, setup
from trading_room.replay.engine import INSTANT, Replay
from trading_room.replay.owner import SimulatedOwner

QUICK = {"ema_fast": 5, "ema_slow": 12}


@pytest.fixture(scope="module")
def bars():
    """Two days of seven invented companies, which all open the second day through their stops."""
    invented = invent(date(2026, 3, 9)).bars
    bars = {ticker: Bars(invented[ticker].rows[:125].copy()) for ticker in sorted(invented)[:7]}
    for run in bars.values():
        run.rows[77:, 1:5] = run.rows[77:, 1:5] * 9 // 10
    return bars


def replay_of(bars, **values):
    return Replay(bars, setup.build(bars, values=QUICK | values))


class StoredInbox:
    def cards(self):
        return {row.number: row.card for row in Proposal.objects.filter(status__in=LIVE).order_by("number")}

    def approve(self, cards):
        seen = {card.number: card.revision for card in cards}
        with door.deciding(seen) as desk:
            door.approve(desk, seen, "web")


@pytest.mark.django_db
def test_the_database_path_gives_the_same_fills(bars, request):
    request.addfinalizer(partial(clock.simulate, None))
    replay = replay_of(bars, approval_delay_minutes=10)
    expected = result.run(replay).fills
    clock.simulate(moment_of(replay.timeline.starts[0]))
    open_account(plans=replay.setup.plans.values())
    RulePreferences(**QUICK).save()
    store.save_bars(bars)
    owner = SimulatedOwner(timedelta(minutes=10))
    for step, start in enumerate(replay.timeline.starts):
        clock.simulate(moment_of(start) + INSTANT)
        owner.attend(StoredInbox(), clock.now(), partial(replay.timeline.trades, step))
        clock.simulate(moment_of(start) + BAR)
        live.scan()
        judging.judge_waiting()
    stored = [
        [
            row.proposal,
            row.at.astimezone(clock.KST).isoformat(timespec="seconds"),
            row.ticker,
            row.kind.upper(),
            abs(row.quantity),
            row.price,
            row.fee,
            row.tax,
        ]
        for row in BookEntry.objects.exclude(order=None).order_by("version")
    ]
    assert stored == [list(fill.values()) for fill in expected]
    assert len(stored) > 8
    assert {"stop", "trade"} <= set(Proposal.objects.values_list("kind", flat=True))
    assert Proposal.objects.filter(status="replaced").exists()


@pytest.mark.parametrize("cut", [40, 77, 120])
@pytest.mark.parametrize("future", ["cut", "changed"])
def test_nothing_after_a_moment_changes_a_decision_before_it(bars, cut, future):
    random = np.random.default_rng(cut)
    altered = {
        ticker: Bars(run.rows[: cut if future == "cut" else None].copy()) for ticker, run in bars.items()
    }
    for run in altered.values():
        run.rows[cut:, 1:] = run.rows[cut:, 1:] * random.uniform(0.5, 2, (len(run) - cut, 1))
    whole, other = (repr(list(replay_of(each).steps())[:cut]) for each in (bars, altered))
    assert whole == other
    assert "EntryEvent" in whole


@pytest.mark.parametrize(
    ("delay", "time", "price"), [(0, "10:45", 10_120), (7, "10:55", 10_140), (200, None, None)]
)
def test_a_fill_is_one_tick_over_the_first_open_after_the_delay(delay, time, price):
    closes = [10_000 + 20 * (index % 2) - index for index in range(20)] + list(range(10_100, 10_200, 10))
    start = int(clock.at(date(2026, 3, 9), 9).timestamp())
    rows = np.array([[start + 300 * index, *[close] * 4, 100] for index, close in enumerate(closes)])
    fills = result.run(replay_of({"000010": Bars(rows)}, approval_delay_minutes=delay)).fills
    assert [(fill["time"][11:16], fill["price"]) for fill in fills] == ([(time, price)] if time else [])


def test_the_daily_limit_holds(bars):
    fills = result.run(replay_of(bars, daily_card_limit=1)).fills
    days = [fill["time"][:10] for fill in fills if fill["side"] == "BUY"]
    assert len(days) == len(set(days)) > 0


def test_default_plans():
    plans = setup.build([f"00000{number}" for number in range(7, 0, -1)]).plans
    assert [plan.anchor for plan in plans.values()] == [17] * 5 + [0] * 2
    assert [plan.anchor for plan in setup.build(["000001", "000002"]).plans.values()] == [30, 30]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"ema": 3}, "'ema' 설정은 없습니다"),
        ({"ema_fast": "x"}, "ema_fast=x"),
        ({"ema_fast": 90}, "짧아야"),
        ({"approval_delay_minutes": -1}, "-1"),
    ],
)
def test_a_bad_setting_is_named(values, cause):
    with pytest.raises(Problem, match=cause):
        setup.build(["000001"], values=values)


@pytest.mark.parametrize("name", ["minute_1m_2025_panel.csv.gz", "minute_5m_2020.csv.gz"])
def test_real_bars_run_through_and_every_won_adds_up(shared, db, capsys, name):
    call_command("replay", "--bars", shared / "data" / name, "--json")
    printed = json.loads(capsys.readouterr().out)
    signs = {"BUY": -1, "SELL": 1}
    flows = (signs[f["side"]] * f["quantity"] * f["price"] - f["fee"] - f["tax"] for f in printed["fills"])
    assert printed["cash"] == printed["start_cash"] + sum(flows) >= 0
    assert len(printed["fills"]) > 20
    sale = next(fill for fill in printed["fills"] if fill["side"] == "SELL")
    assert sale["tax"] == sale["quantity"] * sale["price"] * (25 if "2020" in name else 15) // 10_000


@pytest.mark.parametrize("known_by", ["listing", "flag"])
def test_an_etfs_sales_are_not_taxed(bars, db, home, tmp_path, capsys, known_by):
    etf = min(bars)
    rows = (
        f"{ticker},{moment_of(start):%Y-%m-%d %H:%M},{','.join(map(str, rest))}"
        for ticker, run in bars.items()
        for start, *rest in run.rows.tolist()
    )
    (path := tmp_path / "bars.csv").write_text("\n".join(["ticker,time,open,high,low,close,volume", *rows]))
    if known_by == "listing":
        (home / "trading-room.sqlite3").touch()
        Instrument.objects.create(code=etf, name="어느 ETF", is_etf=True)
    flag = [f"--etf={etf}"] * (known_by == "flag")
    call_command("replay", "--bars", path, "--set=ema_fast=5", "--set=ema_slow=12", "--json", *flag)
    sales = [fill for fill in json.loads(capsys.readouterr().out)["fills"] if fill["side"] == "SELL"]
    assert {(fill["ticker"] == etf, fill["tax"] > 0) for fill in sales} == {(True, False), (False, True)}


def test_no_fill_on_a_bar_without_volume(shared):
    real = read_bars(shared / "data" / "minute_5m_2020.csv.gz")
    idle = {
        (ticker, moment_of(start).isoformat())
        for ticker, run in real.items()
        for start in run.start[run.volume == 0]
    }
    fills = result.run(Replay(real, setup.build(real))).fills
    assert len(idle) > 500
    assert not idle & {(fill["ticker"], fill["time"]) for fill in fills}
