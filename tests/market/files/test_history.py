from datetime import date

import pytest
import time_machine

from installation import clock
from installation.problems import Problem
from market.files.history import read_history
from tests.market.files.savings import SAVINGS, sample

HEADER = "date,open,high,low,close,volume\n"


@pytest.mark.parametrize("saving", SAVINGS)
def test_the_sample_reads_the_same_however_it_is_saved(saving):
    rows = sample("history")
    expected = [[clock.at(date.fromisoformat(day)).timestamp(), *map(int, rest)] for day, *rest in rows[1:]]
    history = read_history(SAVINGS[saving](rows), "005930")
    assert (history.rows["005930"].tolist(), history.skipped) == (expected, 0)


def test_a_day_that_has_not_closed_is_skipped_and_a_future_one_refused():
    content = f"{HEADER}2026-03-06,1,1,1,1,1\n2026-03-09,1,1,1,1,1\n"
    with time_machine.travel(clock.at(date(2026, 3, 9), 11).timestamp()):
        history = read_history(content.encode())
        assert (history.last, history.skipped) == (date(2026, 3, 6), 1)
        with pytest.raises(Problem, match="4행 날짜 '2026-03-10': 아직 오지 않은"):
            read_history(f"{content}2026-03-10,1,1,1,1,1\n".encode())


def test_a_ticker_picks_its_rows_from_a_file_of_several():
    content = f"ticker,{HEADER}005930,2025-03-10,1,1,1,1,1\n0126Z0,2025-03-10,2,2,2,2,1\n".encode()
    history = read_history(content, "0126Z0")
    assert (list(history.rows), history.last_close, history.skipped) == (["0126Z0"], 2, 1)
    with pytest.raises(Problem, match="000660 종목이 없습니다"):
        read_history(content, "000660")


def test_weekly_rows_and_dollar_prices_are_refused():
    with pytest.raises(Problem, match="주봉"):
        read_history((HEADER + "".join(f"2025-03-{day},1,1,1,1,1\n" for day in (10, 17, 24))).encode())
    with pytest.raises(Problem, match="국내 종목만"):
        read_history(f"{HEADER}2025-03-10,1,1,1,1,1\n".encode(), "NVDA")


def test_real_halts_and_splits_are_recognised(shared):
    history = read_history(shared / "data/user_files/삼성전자220718.csv", "005930")
    assert [row[1:] for row in history.rows["005930"].tolist() if not row[5]] == [[0, 0, 0, 2_650_000, 0]] * 3
    assert "2018-05-04 (2,650,000 → 51,900)" in history.notes[-1]
