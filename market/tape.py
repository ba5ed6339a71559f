"""Quotes played from bars, for the demo and replay."""

import math
from collections.abc import Callable, Container, Iterator, Mapping
from datetime import datetime
from typing import Any

from market.bars import BAR_SECONDS, CLOSE, OPEN, START, Bars, moment_of
from market.quotes import Quote


class Tape(Mapping[str, Quote]):
    """What a quote at `at` would have said: the open of a bar under way, else the last close.

    At the very instant a bar starts it has not traded yet. Bars with no volume are no trades.
    `begun` gives how many of a ticker's bars have started, for a caller that knows without searching.
    `etfs` are the tickers that are quoted as ETFs.
    """

    def __init__(
        self,
        traded: Mapping[str, Bars],
        at: datetime,
        begun: Callable[[str], int] | None = None,
        etfs: Container[str] = (),
    ) -> None:
        self._traded = traded
        self._at = at
        self._seconds = at.timestamp()
        self._begun = begun
        self._etfs = etfs
        self._quotes: dict[str, Quote] = {}

    def __getitem__(self, ticker: str) -> Quote:
        if quote := self._quotes.get(ticker) or self._quote(ticker):
            return quote
        raise KeyError(ticker)

    def get(self, ticker: str, default: Any = None) -> Any:
        return self._quotes.get(ticker) or self._quote(ticker) or default

    def _quote(self, ticker: str) -> Quote | None:
        if ticker not in self._traded:
            return None
        rows = self._traded[ticker].rows
        count = self._begun(ticker) if self._begun else rows[:, START].searchsorted(math.ceil(self._seconds))
        if not count:
            return None
        column, traded_at = OPEN, rows.item(count - 1, START)
        if self._seconds >= traded_at + BAR_SECONDS:
            column, traded_at = CLOSE, traded_at + BAR_SECONDS
        quote = Quote(
            ticker, rows.item(count - 1, column), moment_of(traded_at), self._at, is_etf=ticker in self._etfs
        )
        self._quotes[ticker] = quote
        return quote

    def __iter__(self) -> Iterator[str]:
        return (ticker for ticker in self._traded if ticker in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def traded(bars: Mapping[str, Bars]) -> dict[str, Bars]:
    return {ticker: run if run.volume.all() else run[run.volume > 0] for ticker, run in bars.items()}
