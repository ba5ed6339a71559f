from datetime import date

import pytest

from installation.problems import Problem
from market.bars import Bars
from trading_room.demo.invented import invent
from trading_room.replay import result, setup
from trading_room.replay.engine import Replay

LOOKS = {"ema_fast": 5, "ema_slow": 12, "looks_at": "12:30,21:00"}


@pytest.fixture(scope="module")
def bars():
    """Three days of five invented companies, which lose a fifth on the third morning, a little every bar."""
    invented = invent(date(2026, 3, 9)).bars
    bars = {ticker: Bars(invented[ticker].rows[:231].copy()) for ticker in sorted(invented)[:5]}
    for run in bars.values():
        for start in range(158, 180):
            run.rows[start:, 1:5] = run.rows[start:, 1:5] * 99 // 100
    return bars


def played(bars, **values):
    return result.run(Replay(bars, setup.build(bars, values=LOOKS | values))).as_json()


def times(played, side):
    return {fill["time"][11:16] for fill in played["fills"] if fill["side"] == side}


def test_an_owner_who_looks_twice_trades_at_lunch_and_at_the_open(bars):
    waiting = played(bars)
    assert times(waiting, "BUY") | times(waiting, "SELL") == {"09:00", "12:30"}
    assert 0 < waiting["confirmations"] <= 5 < len(waiting["fills"])


def test_standing_stops_sell_between_looks(bars):
    standing = played(bars, standing_stops="on")
    assert times(standing, "BUY") <= {"09:00", "12:30"}
    assert any("09:00" < each < "12:30" for each in times(standing, "SELL"))
    assert standing["confirmations"] <= 5


@pytest.mark.parametrize(
    "values", [{"looks_at": "25:00"}, {"standing_stops": "x"}, {"approval_delay_minutes": 5}]
)
def test_what_cannot_be_meant_is_refused(bars, values):
    with pytest.raises(Problem):
        played(bars, **values)
