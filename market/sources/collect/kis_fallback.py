"""KIS stands in for Naver, for a few tickers only: its rate limit is shared with orders."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from market.kis import prices
from market.sources import health
from market.sources.http import Outage

Reply = TypeVar("Reply")

MOST_TICKERS = 20
SECONDS = 30


def each(fetch: Callable[[str], Reply], tickers: Sequence[str]) -> Iterator[tuple[str, Reply]]:
    """The first tickers' replies, one by one. Nothing without keys, and no more after a failure."""
    if not (tickers and prices.available()):
        return
    deadline = time.monotonic() + SECONDS
    with suppress(Outage), health.watching(*health.KIS):
        for ticker in tickers[:MOST_TICKERS]:
            if time.monotonic() < deadline:
                yield ticker, fetch(ticker)
