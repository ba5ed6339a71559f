"""Minute bars from a file, for replays and the demo."""

from collections.abc import Iterator

import numpy as np

from installation.problems import Problem
from market.bars import Bars, from_rows
from market.files.candles import COLUMNS, DAY, PRICES, Candles, midnight, read_candles
from market.files.table.arrays import BLANK, refuse
from market.files.table.header import TICKER
from market.files.table.reader import Source, read_table
from market.files.table.sheets import REPLAY_LIMIT

EARLIEST, LATEST = 8 * 3600, 20 * 3600


def read_bars(source: Source) -> dict[str, Bars]:
    """Five-minute bars by ticker, in code order, from a file of 1- or 5-minute bars."""
    candles = read_candles(read_table(source, (TICKER, *COLUMNS[1:]), REPLAY_LIMIT))
    return {ticker: from_rows(rows) for ticker, rows in minute_rows(candles)}


def is_daily(candles: Candles) -> bool:
    """True if every row has the same time of day, on more than one day or at midnight."""
    moments = np.unique(candles.seconds[:100_000])
    clock = moments - midnight(moments)
    return bool(len(np.unique(midnight(moments))) == len(moments) and (len(moments) > 1 or clock[0] == 0))


def minute_rows(candles: Candles) -> Iterator[tuple[str, np.ndarray]]:
    """Each ticker's checked rows. Halted and wholly blank minutes are not bars."""
    if is_daily(candles):
        raise Problem("하루에 한 행뿐인 일봉 파일입니다. 1분봉이나 5분봉 파일이 필요합니다.")
    table = candles.table
    traded = (candles.blank_prices() < len(PRICES)) & ~candles.halted()
    for key, values in zip((*PRICES, "volume"), (*candles.prices, candles.volume), strict=True):
        refuse(table, key, traded & (values == BLANK), "숫자가 없습니다. 값을 채우거나 그 행을 지워 주세요.")
    if not traded.any():
        raise Problem("가격이 있는 행이 하나도 없습니다.")
    candles.check_ranges(traded)

    shortest, in_hours, count = DAY, 0, 0
    for ticker, rows in candles.by_ticker(traded):
        shortest = np.diff(rows[:, 0]).min(initial=shortest)
        clock = rows[:, 0] - midnight(rows[:, 0])
        in_hours += int(np.count_nonzero((clock >= EARLIEST) & (clock <= LATEST)))
        count += len(rows)
        yield ticker, rows
    if 300 < shortest < DAY or shortest < 60:
        step = f"{shortest // 60}분" if shortest >= 60 else f"{shortest}초"
        raise Problem(f"{step} 간격의 파일입니다. 1분봉이나 5분봉 파일이 필요합니다.")
    if in_hours * 2 < count:
        raise Problem("시각이 대부분 한국 장 시간 밖입니다. UTC라면 00:05:00+00:00처럼 시간대를 붙여 주세요.")
