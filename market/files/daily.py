"""Bars from a file for a replay or a sweep: years of days, with what it says of splits and dividends."""

from dataclasses import replace

import numpy as np

from installation.problems import Problem
from market.bars import KST_OFFSET, Bars, from_rows
from market.daily import DailyBars
from market.files.candles import COLUMNS, DAY, HIGHEST_PRICE, HIGHEST_VOLUME, Candles, midnight, read_candles
from market.files.history import refuse_coarser_than_daily
from market.files.intraday import is_daily, minute_rows
from market.files.table import arrays
from market.files.table.header import TICKER, Column
from market.files.table.reader import Source, read_table
from market.files.table.sheets import REPLAY_LIMIT
from market.venues import KRX, venue_of

ACTIONS = (
    Column("dividend", "배당금 dividend dividends 배당 주당배당금").optional(),
    Column("split", "분할비율 split splits stocksplits splitratio 분할").optional(),
    Column("shares", "상장주식수 shares sharesoutstanding 주식수").optional(),
)
LEAST_SPLIT = 1.4  # a smaller change in the share count is as likely an issue of new shares
DAYS_MOVE = 1.35


def read_any_bars(source: Source) -> dict[str, Bars] | dict[str, DailyBars]:
    """Daily bars from a file with a row a day, otherwise 5-minute bars."""
    candles = read_candles(read_table(source, (TICKER, *COLUMNS[1:], *ACTIONS), REPLAY_LIMIT))
    if is_daily(candles):
        return _daily(candles)
    return {ticker: from_rows(rows) for ticker, rows in minute_rows(candles)}


def read_daily(source: Source) -> dict[str, DailyBars]:
    candles = read_candles(read_table(source, (TICKER, *COLUMNS[1:], *ACTIONS), REPLAY_LIMIT))
    if not is_daily(candles):
        raise Problem("분봉 파일입니다. 하루에 한 행인 일봉 파일이 필요합니다.")
    return _daily(candles)


def _daily(candles: Candles) -> dict[str, DailyBars]:
    if foreign := [ticker for ticker in candles.tickers if venue_of(ticker) is not KRX]:
        raise Problem(
            f"{foreign[0]}: 파일에는 환율이 없어 국내 종목만 읽습니다. 미국 종목은 저장된 일봉으로 돌려 주세요."
        )
    table, traded = candles.table, (candles.volume > 0) & (candles.blank_prices() == 0)
    candles.check_ranges(traded)
    actions = [
        np.maximum(arrays.amounts(table, key, most, whole=False), 0) if key in table else np.zeros(len(table))
        for key, most in (("dividend", HIGHEST_PRICE), ("split", 10_000), ("shares", HIGHEST_VOLUME))
    ]
    # Halted days are read too: a split or a dividend may be written on one.
    days = replace(candles, seconds=midnight(candles.seconds), prices=[*candles.prices, *actions, traded])
    blocks = dict(days.by_ticker(np.ones(len(table), bool)))
    refuse_coarser_than_daily(blocks)
    if not (found := {ticker: _adjusted(rows) for ticker, rows in blocks.items() if rows[:, 8].any()}):
        raise Problem("가격과 거래량이 있는 행이 하나도 없습니다.")
    return found


def _adjusted(rows: np.ndarray) -> DailyBars:
    """What happened during a halt counts on the day that trading resumes."""
    kept = np.flatnonzero(rows[:, 8])
    rows, firsts = rows[: kept[-1] + 1].astype(float), np.append(0, kept[:-1] + 1)
    dividend = np.add.reduceat(rows[:, 5], firsts)
    stated = np.multiply.reduceat(np.where(rows[:, 6] > 0, rows[:, 6], 1), firsts)
    seconds, *prices, _, _, shares, _, volume = rows[kept].T
    fall = np.append(1, prices[3][:-1] / prices[0][1:])
    with np.errstate(invalid="ignore", divide="ignore"):
        grown = np.append(1, shares[1:] / shares[:-1])
        counted = (abs(np.log(grown)) > np.log(LEAST_SPLIT)) & (abs(np.log(fall / grown)) < np.log(DAYS_MOVE))
    ratio = np.where((stated == 1) & counted, grown, stated)
    # Vendors list a split beside prices that they have adjusted already.
    ratio[abs(np.log(fall / ratio)) >= abs(np.log(fall))] = 1
    later = np.append(np.cumprod(ratio[:0:-1])[::-1], 1)
    adjusted = np.maximum(1, np.rint(np.array(prices) / later))
    return DailyBars.of((seconds + KST_OFFSET) // DAY, adjusted, volume * later, dividend / later)
