import re

import pyarrow as pa
import pytest

from installation.problems import Problem
from market.files.intraday import read_bars
from tests.market.files.savings import as_parquet

HEADER = "ticker,time,open,high,low,close,volume\n"
NINE = 1_756_684_800  # 2025-09-01 09:00 in Seoul
GOOD = "005930,2025-09-01 09:00,100,110,90,105,7\n"


def rows_of(content):
    bars = read_bars(content.encode() if isinstance(content, str) else content)
    return {ticker: each.rows.tolist() for ticker, each in bars.items()}


def test_minutes_are_sorted_and_merged_and_halts_and_repeats_dropped():
    content = (
        f"{HEADER}0126Z0,2025-09-01T00:05:00Z,5,5,5,5,1\n5930,2025-09-01 09:01,105,120,100,115,3\n{GOOD}{GOOD}"
        "005930,2025-09-01 09:05,0,0,0,115,0\n005930,2025-09-01 09:10,,,,,\n"
    )
    assert rows_of(content) == {
        "005930": [[NINE, 100, 120, 90, 115, 10]],
        "0126Z0": [[NINE + 300, 5, 5, 5, 5, 1]],
    }


def test_date_and_time_in_two_columns():
    content = "종목코드,일자,시간,시가,고가,저가,종가,거래량\n005930,20250901,90500,1,2,1,2,3\n"
    assert rows_of(content) == {"005930": [[NINE + 300, 1, 2, 1, 2, 3]]}


@pytest.mark.parametrize(
    "time",
    [
        pa.array([NINE * 1000], pa.timestamp("ms", "UTC")),
        pa.array([NINE + 9 * 3600], pa.timestamp("s")),
        [NINE],
    ],
)
def test_typed_parquet(time):
    prices = {"open": [100.0], "high": [110.4], "low": [90], "close": [105], "volume": [7]}
    content = as_parquet({"ticker": pa.array(["005930"]).dictionary_encode(), "time": time, **prices})
    assert rows_of(content) == {"005930": [[NINE, 100, 110, 90, 105, 7]]}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("005930,2025-09-01 09:00,100,110,90,106,7", "2행과 같은 때인데 값이 다릅니다"),
        ("005930,2025-09-01 09:05,-100,110,90,105,7", "3행 시가 '-100': 음수"),
        ("005930,2025-09-01 09:05,100,abc,90,105,7", "3행 고가 'abc': 숫자가 아닙니다"),
        ("005930,2025-09-01 09:05,100,110", "3행 저가 빈칸"),
        ("005930,2025-09-01 09:05,100,90,110,105,7", "저가보다 낮습니다"),
        ("005930,2025-09-01 09:05,100,110,90,150,7", "3행 종가 '150'"),
        ("005930,2025-09-01 09:05,100,110,0,105,7", "가격이 0"),
        ("005930,2025-09-31 09:05,100,110,90,105,7", "3행 시각 '2025-09-31 09:05'"),
        ("005930,2025-09-02 09:00,100,110,90,105,7", "일봉"),
        ("005930,2025-09-01 09:30,100,110,90,105,7", "30분 간격"),
        ("005930,2025-09-02 00:00,1,1,1,1,1\n005930,2025-09-02 00:05,1,1,1,1,1", "시간대"),
    ],
)
def test_refusals(row, cause):
    with pytest.raises(Problem, match=re.escape(cause)):
        rows_of(HEADER + GOOD + row)


def test_a_long_plain_file_reads_like_an_untidy_one():
    rows = "".join(
        f"{code:06},2025-09-01 09:{at:02},100,110,90,105,{at}\n" for code in range(500) for at in range(55)
    )
    plain = rows_of("title\n\n" + HEADER + rows)
    assert plain["000499"][-1] == [NINE + 3000, 100, 110, 90, 105, 260]
    assert rows_of(HEADER + rows + "\n합계,,,,,,1\n") == plain
    with pytest.raises(Problem, match="27504행 거래량 'x'"):
        rows_of("title\n\n" + HEADER + rows + GOOD.replace(",7", ",x"))


def test_real_five_minute_bars(shared):
    bars = read_bars(shared / "data/minute_5m_2020.csv.gz")
    assert (len(bars), sum(map(len, bars.values()))) == (21, 62_796)
    assert bars["000100"].rows[1, 1:].tolist() == [219_000, 219_500, 219_000, 219_000, 757]
