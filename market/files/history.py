"""Price history from a file: daily bars, or minute bars."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np

from installation import clock
from installation.problems import Problem
from market.bars import moment_of
from market.files.candles import COLUMNS, DAY, Candles, midnight, read_candles
from market.files.intraday import is_daily, minute_rows
from market.files.table.arrays import BLANK, refuse
from market.files.table.reader import Source, read_table
from market.files.table.sheets import HISTORY_LIMIT
from market.ticks import BEYOND_LIMIT
from market.venues import Currency, venue_of

CLOSED_BY = timedelta(hours=16, minutes=40)  # the latest close of the year, on the college entrance exam day
NAMED = 5


@dataclass(frozen=True)
class History:
    """Rows of [seconds, open, high, low, close, volume] by ticker, which is "" if the file does not say."""

    rows: dict[str, np.ndarray]
    daily: bool
    skipped: int
    notes: list[str]

    @property
    def count(self) -> int:
        return sum(map(len, self.rows.values()))

    @property
    def first(self) -> date:
        return moment_of(min(rows[0, 0] for rows in self.rows.values())).date()

    @property
    def last(self) -> date:
        return moment_of(self._newest[0]).date()

    @property
    def last_close(self) -> int:
        return int(self._newest[4])

    @property
    def _newest(self) -> np.ndarray:
        return max((rows[-1] for rows in self.rows.values()), key=lambda row: row[0])


def read_history(source: Source, ticker: str = "") -> History:
    """`ticker` names the stock of a file without codes, or picks one from a file with them."""
    table = read_table(source, COLUMNS, HISTORY_LIMIT)
    candles, notes = read_candles(table, ticker), list(table.notes)
    if ticker and ticker not in candles.tickers:
        raise Problem(f"파일에 {ticker} 종목이 없습니다. (파일의 종목: {_some(candles.tickers)})")
    chosen = [ticker] if ticker else candles.tickers
    if foreign := [each for each in chosen if each and venue_of(each).currency is not Currency.KRW]:
        raise Problem(f"{_some(foreign)}: 시세 파일로는 원화로 거래되는 국내 종목만 가져올 수 있습니다.")
    future = candles.seconds >= clock.at(clock.today()).timestamp() + DAY
    refuse(table, candles.time_key, future, "아직 오지 않은 날짜입니다. 연도를 확인해 주세요.")

    daily = is_daily(candles)
    every = _daily_rows(candles, notes) if daily else dict(minute_rows(candles))
    rows = {each: every[each] for each in chosen if each in every}
    if not rows:
        raise Problem("시가, 고가, 저가, 종가, 거래량이 다 있는 지난 날짜의 행이 하나도 없습니다.")
    if daily:
        refuse_coarser_than_daily(rows)
        notes += _jumps(rows)
    return History(rows, daily, len(table) - sum(map(len, rows.values())), notes)


def _daily_rows(candles: Candles, notes: list[str]) -> dict[str, np.ndarray]:
    """A halted day is kept, the way the exchange writes it: zeros, and the close carried over."""
    opening, high, low, close = candles.prices
    priced = candles.blank_prices() == 0
    flat = (opening == close) & (high == close) & (low == close)
    halted = (close > 0) & (candles.volume <= 0) & (flat | (np.maximum.reduce([opening, high, low]) <= 0))
    traded = priced & (candles.volume != BLANK) & ~halted & ~candles.halted()
    candles.check_ranges(traded)
    days = replace(
        candles,
        seconds=midnight(candles.seconds),
        prices=[*(np.where(halted, 0, price) for price in (opening, high, low)), close],
        volume=np.where(halted, 0, candles.volume),
    )
    finished = days.seconds <= (clock.now() - CLOSED_BY).timestamp()
    for left_out, why in (
        (~traded & ~halted, "가격이나 거래량이 비어 있는"),
        (~finished, "종가가 확정되기 전인"),
    ):
        if lines := [f"{candles.table.lines[index]}행" for index in np.flatnonzero(left_out).tolist()]:
            notes.append(f"{why} 행은 건너뜁니다: {_some(lines)}")
    if halted.any():
        notes.append(f"거래가 없던 {np.count_nonzero(halted):,}일은 거래 정지일로 적습니다.")
    return dict(days.by_ticker((traded | halted) & finished))


def refuse_coarser_than_daily(rows: dict[str, np.ndarray]) -> None:
    gaps = np.concatenate([np.diff(block[:, 0]) // DAY for block in rows.values()])
    if len(gaps) > 1 and np.median(gaps) >= 7:
        kind = "한 달 이상 간격의 월봉" if np.median(gaps) >= 28 else "한 주 간격의 주봉"
        raise Problem(f"{kind} 파일입니다. 기간을 '일간'으로 골라 일봉으로 다시 내려받아 주세요.")


def _jumps(rows: dict[str, np.ndarray]) -> list[str]:
    found = [
        f"{ticker} {moment_of(block[at + 1, 0]).date()} ({block[at, 4]:,} → {block[at + 1, 4]:,})".strip()
        for ticker, block in rows.items()
        for at in np.flatnonzero(abs(block[1:, 4] / block[:-1, 4] - 1) > BEYOND_LIMIT)
    ]
    warning = (
        "종가가 가격 제한폭보다 크게 바뀐 날이 있습니다. 분할·병합 전 가격이어도 고치지 않고 그대로 적습니다"
    )
    return [f"{warning}: {_some(found)}"] if found else []


def _some(items: list[str]) -> str:
    return ", ".join(items[:NAMED]) + (f" 외 {len(items) - NAMED:,}개" if len(items) > NAMED else "")
