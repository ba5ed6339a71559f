"""KRX's price grid (as of 2023-01-25) and daily limits."""

from bisect import bisect_right
from functools import lru_cache

BAND_ENDS = (2_000, 5_000, 20_000, 50_000, 200_000, 500_000)
TICKS = (1, 5, 10, 50, 100, 500, 1_000)
ETF_TICK = 5
# A share moves at most 30% a day. More is a split that its prices were not adjusted for.
BEYOND_LIMIT = 0.305


def tick_size(price: int, etf: bool = False) -> int:
    tick = TICKS[bisect_right(BAND_ENDS, price)]
    return min(tick, ETF_TICK) if etf else tick


def round_down(price: int, etf: bool = False) -> int:
    return price - price % tick_size(price, etf)


def round_up(price: int, etf: bool = False) -> int:
    return price + -price % tick_size(price, etf)


@lru_cache(1024)  # one card asks several times
def next_above(price: int, etf: bool = False) -> int:
    return round_up(price + 1, etf)


@lru_cache(1024)
def next_below(price: int, etf: bool = False) -> int:
    return max(1, round_down(price - 1, etf))


def day_limits(base_price: int, etf: bool = False) -> tuple[int, int]:
    """The lowest and highest prices allowed on a day with this base price."""
    width = base_price * 3 // 10
    width -= width % tick_size(base_price, etf)
    return base_price - width, round_down(base_price + width, etf)
