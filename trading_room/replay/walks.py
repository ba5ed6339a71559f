"""Seeded random prices, on which no rule has an edge unless one is planted."""

from datetime import date
from itertools import islice

import numpy as np

from market.bars import BAR_SECONDS, Bars
from market.calendar import Calendar
from market.daily import DailyBars, number_of

FIRST_DAY = date(2021, 1, 4)
VOLATILITY = 0.02
REGIME_DAYS = 120


def daily(stocks: int, days: int, seed: int = 0, trend: float = 0) -> dict[str, DailyBars]:
    """With `trend`, each stock drifts by that much a day, up or down, for months at a time."""
    random = np.random.default_rng(seed)
    numbers = [number_of(session.day) for session in islice(Calendar().sessions(FIRST_DAY, date.max), days)]
    found = {}
    for index in range(stocks):
        regime = (-1) ** np.cumsum(random.random(days) < 1 / REGIME_DAYS) * random.choice([-1, 1])
        # Overnight, then the session. The last term leaves the expected price where it is.
        moves = (
            random.normal(0, VOLATILITY / 2**0.5, (days, 2))
            + (regime[:, None] * trend - VOLATILITY**2 / 2) / 2
        )
        opening, close = np.rint(50_000 * np.exp(moves.cumsum())).reshape(days, 2).T
        high, low = np.maximum(opening, close), np.minimum(opening, close)
        wick = np.rint(low * random.random(days) * VOLATILITY / 2)
        volume = random.integers(1_000, 100_000, days)
        found[f"{index + 1:05}0"] = DailyBars.of(numbers, (opening, high + wick, low - wick, close), volume)
    return found


def minutes(stocks: int, count: int, seed: int = 0) -> dict[str, Bars]:
    sessions = Calendar().sessions(FIRST_DAY, date.max)
    every = (
        at
        for each in sessions
        for at in range(int(each.opens.timestamp()), int(each.closes.timestamp()), BAR_SECONDS)
    )
    starts = list(islice(every, count))
    return {
        ticker: Bars(
            np.column_stack([starts, run.open, run.high, run.low, run.close, run.volume]).astype(np.int64)
        )
        for ticker, run in daily(stocks, count, seed).items()
    }
