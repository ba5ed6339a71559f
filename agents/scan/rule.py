"""The `vwap_ema` rule: buy when the fast EMA crosses above the slow one over the VWAP, sell when it crosses below."""

import numpy as np

from agents.rules import builtin
from agents.rules.protocol import Sides
from agents.rules.timing import SIDES as SIDES
from agents.ticker.rules import Signal
from ledger.terms import Side
from market.indicators import Chart

crosses = builtin.crosses


def signals(chart: Chart) -> Sides:
    return builtin.counted_crosses(chart)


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
