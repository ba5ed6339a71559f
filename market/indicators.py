"""Chart indicators. Each value depends only on its own bar and earlier ones; NaN is "too few bars"."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from market.bars import Bars
from market.daily import DailyBars

Floats = NDArray[np.float64]

VOLUME_WINDOW = 20
TREND_WINDOW = 12
DAILY_SPANS = 20, 60


def ema(bars: Bars, span: int) -> Floats:
    import talib

    return talib.EMA(bars.close.astype(float), span)


def vwap(bars: Bars) -> Floats:
    """The session's volume-weighted typical price, starting afresh each day."""
    opening_bars = np.flatnonzero(np.diff(bars.day_numbers, prepend=-1))
    lengths = np.diff(opening_bars, append=len(bars))

    def since_open(values: NDArray[np.int64]) -> NDArray[np.int64]:
        # Integer sums, so that the result does not depend on how much history came before.
        total = np.cumsum(values)
        return total - (total[opening_bars] - values[opening_bars]).repeat(lengths)

    with np.errstate(invalid="ignore", divide="ignore"):
        return since_open((bars.high + bars.low + bars.close) * bars.volume) / (3 * since_open(bars.volume))


class Reading(Struct, frozen=True, gc=False):
    """The ticker agent's five indicators at one bar."""

    close: int
    vwap_gap_pct: float  # close against the session VWAP
    ema_gap_pct: float  # fast EMA against slow
    ema_slope_pct: float  # the slow EMA's change over the last hour of bars
    rsi: float
    macd_histogram: float
    relative_volume: float  # against the mean of the 20 bars before


class Chart:
    """Every indicator over a run of bars, computed once."""

    def __init__(self, bars: Bars, fast_span: int, slow_span: int) -> None:
        self.bars = bars
        self.fast = ema(bars, fast_span)
        self.slow = ema(bars, slow_span)
        self.vwap = vwap(bars)

    def table(self) -> Floats:
        """One row a bar, in the order of `Reading`'s fields."""
        return _table(
            self.bars.close.astype(float), self.bars.volume.astype(float), self.fast, self.slow, self.vwap
        )

    def reading(self, index: int = -1) -> Reading:
        return reading_of(self.table()[index].tolist())


def daily_table(bars: DailyBars) -> Floats:
    """As `Chart.table`, on days. A day's bar has no VWAP, and only the close is in won."""
    import talib

    fast, slow = (talib.EMA(bars.close, span) for span in DAILY_SPANS)
    table = _table(bars.close, bars.volume, fast, slow, np.full(len(bars), np.nan))
    table[:, 0] = np.rint(bars.close * bars.rate)
    return table


def _table(close: Floats, volume: Floats, fast: Floats, slow: Floats, vwap: Floats) -> Floats:
    import talib

    with np.errstate(invalid="ignore", divide="ignore"):
        usual_volume = _shifted(talib.SMA(volume, VOLUME_WINDOW), 1)
        columns = (
            close,
            (close / vwap - 1) * 100,
            (fast / slow - 1) * 100,
            (slow / _shifted(slow, TREND_WINDOW) - 1) * 100,
            talib.RSI(close, 14),
            talib.MACD(close)[2],
            np.where(usual_volume > 0, volume / usual_volume, np.nan),
        )
    return np.array(columns).T


def reading_of(row: list[float]) -> Reading:
    close, vwap_gap, ema_gap, ema_slope, rsi, macd, volume = row
    return Reading(int(close), vwap_gap, ema_gap, ema_slope, rsi, macd, volume)


def _shifted(values: Floats, bars: int) -> Floats:
    return np.concatenate([np.full(bars, np.nan), values])[: len(values)]
