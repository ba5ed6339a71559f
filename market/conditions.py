"""What is known of the market at the moment of a decision."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property

from market.bars import NO_BARS, Bars
from market.calendar import Calendar, Session
from market.codes import is_us
from market.quotes import Quotes

# US hours are read off the quote: one this young means its market is trading.
LIVE_US_QUOTE = timedelta(minutes=20)


@dataclass(frozen=True)
class Conditions:
    now: datetime
    calendar: Calendar
    quotes: Quotes = field(default_factory=dict)
    bars: Mapping[str, Bars] = field(default_factory=dict)
    _newest_bars: dict[str, datetime | None] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def session(self) -> Session:
        return self.calendar.latest_session(self.now)

    def is_trading(self, ticker: str) -> bool:
        """Whether the ticker's market is in continuous trading."""
        if is_us(ticker):
            return ticker in self.quotes and self.now - self.quotes[ticker].at < LIVE_US_QUOTE
        return self.now < self.session.auction_starts

    def has_bar_within(self, ticker: str, trading_time: timedelta) -> bool:
        if ticker not in self._newest_bars:
            bars = self.bars.get(ticker, NO_BARS)
            count = bars.count_completed(self.now)
            self._newest_bars[ticker] = bars.end_of(count - 1) if count else None
        if (newest := self._newest_bars[ticker]) is None:
            return False
        return (
            self.now - newest <= trading_time or self.calendar.trading_time(newest, self.now) <= trading_time
        )
