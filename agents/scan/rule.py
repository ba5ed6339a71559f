"""The `vwap_ema` rule: buy when the fast EMA crosses above the slow one over the VWAP, sell when it crosses below."""

import numpy as np
from numpy.typing import NDArray

from agents.ticker.rules import Signal
from ledger.terms import Side
from market.indicators import Chart

SIDES = {1: Side.BUY, -1: Side.SELL}


def crosses(chart: Chart) -> NDArray[np.int8]:
    """For each bar: 1 where the fast EMA crosses above, -1 below, otherwise 0."""
    gap = chart.fast - chart.slow
    # Rounding noise on a flat price is no cross.
    noise = chart.slow * 1e-9
    above, below, known = gap > noise, gap < -noise, ~np.isnan(gap)
    found = np.zeros(len(gap), np.int8)
    found[1:] = (above[1:] & ~above[:-1]).astype(np.int8) - (below[1:] & ~below[:-1])
    found[1:] *= known[:-1]
    return found


def signals(chart: Chart) -> NDArray[np.int8]:
    """The crosses that count: on a bar that traded, and for a buy, above the VWAP."""
    found = crosses(chart)
    return found * ((chart.bars.volume > 0) & ((found < 0) | (chart.bars.close > chart.vwap)))


def latest_signal(ticker: str, chart: Chart, unseen: int = 1) -> Signal | None:
    """Among the last `unseen` bars, the latest cross, if it signalled and still holds."""
    first = max(0, len(chart.bars) - unseen)
    recent = np.flatnonzero(crosses(chart)[first:])
    if not len(recent):
        return None
    index = first + int(recent[-1])
    side = SIDES.get(int(signals(chart)[index]))
    if side is None or (side is Side.BUY and not chart.bars.close[-1] > chart.vwap[-1]):
        return None
    return Signal(ticker, side, chart.bars.end_of(index), chart.reading())
