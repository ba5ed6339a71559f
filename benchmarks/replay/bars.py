"""Seeded random-walk bars, the same for every engine."""

import sys
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from market import ticks
from market.calendar import Calendar

BARS_A_DAY = 78


def write(path: Path, tickers: int, days: int) -> list[str]:
    sessions = [
        each for each in Calendar().sessions(date(2025, 1, 3), date(2026, 12, 31)) if each.opens.hour == 9
    ][:days]
    starts = np.array(
        [int(each.opens.timestamp()) + 300 * bar for each in sessions for bar in range(BARS_A_DAY)]
    )
    random, frames = np.random.default_rng(1), []
    codes = [f"{number:05}0" for number in range(1, tickers + 1)]
    for code in codes:
        walk = random.uniform(10_000, 150_000) * np.exp(np.cumsum(random.normal(0, 0.002, len(starts) + 1)))
        tick = np.array(ticks.TICKS)[np.searchsorted(ticks.BAND_ENDS, walk, side="right")]
        prices = (np.round(walk / tick) * tick).astype(np.int64)
        opens, closes = prices[:-1], prices[1:]
        columns = {
            "ticker": code,
            "time": pd.to_datetime(starts, unit="s", utc=True).tz_convert("Asia/Seoul"),
            "open": opens,
            "high": np.maximum(opens, closes) + tick[1:],
            "low": np.minimum(opens, closes) - tick[1:],
            "close": closes,
            "volume": random.integers(100, 50_000, len(starts)),
        }
        frames.append(pd.DataFrame(columns))
    pd.concat(frames).to_parquet(path, index=False)
    return codes


if __name__ == "__main__":
    print(*write(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])))
