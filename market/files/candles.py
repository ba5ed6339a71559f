"""What every price file shares: its columns, and the checks that make its rows believable."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from installation.problems import Problem
from market.bars import KST_OFFSET
from market.files.table import arrays
from market.files.table.arrays import BLANK
from market.files.table.header import TICKER, Column, missing_columns
from market.files.table.reader import Table

DAY = 86_400
PRICES = ("open", "high", "low", "close")
HIGHEST_PRICE = 2_000_000_000
HIGHEST_VOLUME = 10**13
# Adjusted histories round each price on its own, so a close can lie just outside its high and low.
ROUNDING_SLACK = 1.002

DATE = Column(
    "date", "날짜 date 일자 거래일 거래일자 기준일 기준일자 영업일자 년월일 연월일 tradedate day"
).optional()
TIME = Column(
    "time", "시각 time datetime timestamp 일시 시간 체결시간 체결시각 일자시간 날짜시간 ts"
).optional()
COLUMNS = (
    TICKER.optional(),
    DATE,
    TIME,
    Column("open", "시가 open openprice 시작가 o"),
    Column("high", "고가 high highprice 최고가 h"),
    Column("low", "저가 low lowprice 최저가 l"),
    Column("close", "종가 close closeprice closelast 현재가 last price c"),
    Column("volume", "거래량 volume vol 거래수량 v"),
)


@dataclass(frozen=True)
class Candles:
    """A file's rows in file order. Prices and volume are whole numbers, or BLANK."""

    table: Table
    tickers: list[str]
    ticker_of_row: np.ndarray
    seconds: np.ndarray
    prices: list[np.ndarray]
    volume: np.ndarray

    @property
    def time_key(self) -> str:
        return "time" if "time" in self.table else "date"

    def by_ticker(self, keep: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        """Each ticker's kept rows as [seconds, open, high, low, close, volume], in time order, once each."""
        order = np.argsort(self.ticker_of_row, kind="stable").astype(np.int32)
        ends = np.cumsum(np.bincount(self.ticker_of_row))
        for ticker, rows in zip(self.tickers, np.split(order, ends[:-1]), strict=True):
            rows = rows[keep[rows]]
            if not len(rows):
                continue
            rows = rows[np.argsort(self.seconds[rows], kind="stable")]
            # Each column stays together in memory, which is how checks and indicators read them.
            block = np.array([column.take(rows) for column in (self.seconds, *self.prices, self.volume)]).T
            repeats = np.flatnonzero(np.diff(block[:, 0]) == 0) + 1
            for at in repeats[(block[repeats] != block[repeats - 1]).any(axis=1)][:1]:
                reason = (
                    f"{self.table.lines[rows[at - 1]]}행과 같은 때인데 값이 다릅니다. 맞는 행만 남겨 주세요."
                )
                raise self.table.problem(rows[at], self.time_key, reason)
            yield ticker, np.delete(block, repeats, axis=0) if len(repeats) else block

    def check_ranges(self, traded: np.ndarray) -> None:
        opening, high, low, close = self.prices
        for key, price in zip(PRICES, self.prices, strict=True):
            arrays.refuse(
                self.table, key, traded & (price == 0), "거래가 있는데 가격이 0입니다. 값을 확인해 주세요."
            )
        arrays.refuse(
            self.table, "high", traded & (high < low), "저가보다 낮습니다. 열 순서와 값을 확인해 주세요."
        )
        for key, price in (("open", opening), ("close", close)):
            outside = traded & ((price > high) | (price < low))
            rows = np.flatnonzero(outside)
            above, below = price[rows] - 1, price[rows] + 1
            outside[rows] = (above > high[rows] * ROUNDING_SLACK) | (below * ROUNDING_SLACK < low[rows])
            arrays.refuse(
                self.table, key, outside, "저가와 고가 사이를 벗어납니다. 열 순서와 값을 확인해 주세요."
            )

    def blank_prices(self) -> np.ndarray:
        """How many of each row's four prices are missing."""
        return sum((price == BLANK for price in self.prices), np.zeros(len(self.table), np.int8))

    def halted(self) -> np.ndarray:
        """Rows that an exchange writes for a halt: no volume, and zeros for prices."""
        return (self.volume <= 0) & np.logical_or.reduce([price == 0 for price in self.prices])


def read_candles(table: Table, ticker: str = "") -> Candles:
    """`ticker` names the stock of a file that has no code column."""
    seconds = _seconds(table)
    if "ticker" in table:
        tickers, ticker_of_row = arrays.codes(table, "ticker")
    else:
        tickers, ticker_of_row = [ticker], np.zeros(len(table), np.uint8)
    prices = [_rounded(arrays.amounts(table, key, HIGHEST_PRICE), np.int32) for key in PRICES]
    volume = _rounded(arrays.amounts(table, "volume", HIGHEST_VOLUME), np.int64)
    pa.default_memory_pool().release_unused()
    return Candles(table, tickers, ticker_of_row, seconds, prices, volume)


def _rounded(numbers: np.ndarray, kind: type) -> np.ndarray:
    return (np.rint(numbers) if numbers.dtype.kind == "f" else numbers).astype(kind, copy=False)


def _seconds(table: Table) -> np.ndarray:
    if "time" not in table:
        if "date" not in table:
            raise missing_columns(table.header, [DATE])
        return arrays.seconds(table, "date")
    times = arrays.seconds(table, "time")
    if times[0] > DAY:
        return times
    if "date" not in table:
        raise Problem(
            "시각만 있고 날짜(date) 열이 없습니다. 날짜 열을 넣거나 2025-09-01 09:05처럼 적어 주세요."
        )
    return midnight(arrays.seconds(table, "date")) + times


def midnight(seconds: np.ndarray) -> np.ndarray:
    """The start of each moment's Korean date."""
    return seconds - (seconds + KST_OFFSET) % DAY
