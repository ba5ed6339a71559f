"""What is known of the market at the moment of a decision."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cached_property

from msgspec import Struct, field

from market.calendar import Calendar, Session
from market.codes import is_us
from market.quotes import Quotes

# US hours are read off the quote: one this young means its market is trading.
LIVE_US_QUOTE = timedelta(minutes=20)


class Conditions(Struct, frozen=True, dict=True):
    now: datetime
    calendar: Calendar
    quotes: Quotes = field(default_factory=dict)
    last_bar_end: Callable[[str], datetime | None] = lambda ticker: None

    @cached_property
    def session(self) -> Session:
        return self.calendar.latest_session(self.now)

    def is_trading(self, ticker: str) -> bool:
        """Whether the ticker's market is in continuous trading."""
        if is_us(ticker):
            return ticker in self.quotes and self.now - self.quotes[ticker].at < LIVE_US_QUOTE
        return self.now < self.session.auction_starts

    def has_bar_within(self, ticker: str, minutes: int) -> bool:
        """Whether a bar ended in the last `minutes` of trading time."""
        newest = self.last_bar_end(ticker)
        return newest is not None and (
            (self.now - newest).total_seconds() <= minutes * 60
            or self.calendar.trading_time(newest, self.now) <= timedelta(minutes=minutes)
        )
