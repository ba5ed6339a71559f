import json
from datetime import date

import pytest
from django.core.management import CommandError, call_command

from installation import clock
from installation.problems import Problem
from market.models import BarDay, DailyBar
from market.sources.collect import marks


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("user_files/삼성전자220718.csv", (3040, "2010-03-24", "2022-07-18", 61_000, 0)),
        ("user_files/samsung.csv", (426, "2018-05-04", "2020-01-31", 56_400, 0)),
        ("more/user_files/아모레220718.csv", (3180, "2009-09-01", "2022-07-18", 134_500, 0)),
        ("more/user_files/hite.csv", (508, "2018-05-04", "2020-06-01", 38_750, 1)),
    ],
)
def test_a_dry_run_reads_real_files_with_no_database(shared, capsys, name, expected):
    call_command("import_bars", shared / "data" / name, "--dry-run", "--json")
    printed = json.loads(capsys.readouterr().out)
    assert printed == dict(zip(("rows", "first", "last", "last_close", "skipped"), expected, strict=True))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("SK하이닉스.csv", "월봉"), ("krx_market_cap_20250627.csv", r"날짜\(date\) 열이 없습니다")],
)
def test_real_files_that_are_no_daily_history_are_refused(shared, name, cause):
    with pytest.raises(Problem, match=cause):
        call_command("import_bars", shared / "data/user_files" / name, "--dry-run")


@pytest.fixture
def load(db, tmp_path):
    def load(rows, *options):
        (tmp_path / "bars.csv").write_text(f"date,open,high,low,close,volume\n{rows}")
        call_command("import_bars", tmp_path / "bars.csv", *options)
        return list(DailyBar.objects.order_by("day").values_list("ticker", "day", "close"))

    return load


def test_importing_again_corrects_a_day_unless_a_source_keeps_it(load):
    monday, tuesday = date(2025, 3, 10), date(2025, 3, 11)
    assert load("2025-03-10,9,9,9,9,1", "--ticker", "0126z0", "--dry-run") == []
    assert load("2025-03-10,9,9,9,9,1", "--ticker", "0126z0") == [("0126Z0", monday, 9)]
    assert load("2025-03-10,8,8,8,8,1", "--ticker", "0126Z0") == [("0126Z0", monday, 8)]
    marks.done(marks.HISTORY, "0126Z0", clock.now())
    stored = load("2025-03-10,7,7,7,7,1\n2025-03-11,7,7,7,7,1", "--ticker", "0126Z0")
    assert stored == [("0126Z0", monday, 8), ("0126Z0", tuesday, 7)]


def test_minutes_are_stored_as_five_minute_bars(load):
    assert load("2025-03-10 09:00,9,9,9,9,1\n2025-03-10 09:01,9,9,9,9,1", "--ticker", "5930") == []
    assert list(BarDay.objects.values_list("ticker", "day")) == [("005930", date(2025, 3, 10))]


def test_the_ticker_must_be_known(load):
    with pytest.raises(Problem, match="--ticker"):
        load("2025-03-10,9,9,9,9,1")
    with pytest.raises(CommandError, match="종목코드가 아닙니다"):
        load("2025-03-10,9,9,9,9,1", "--ticker", "삼성전자")
