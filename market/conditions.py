"""What is known of the market at the moment of a decision."""

from collections.abc import Callable, Container
from datetime import datetime, timedelta

from django.utils.functional import cached_property  # on Python 3.11, functools' takes a lock
from msgspec import Struct, field

from installation.clock import KST
from market.calendar import Calendar, Session
from market.quotes import Quotes
from market.venues import Venue, venue_of


class Conditions(Struct, frozen=True, dict=True):
    now: datetime
    calendar: Calendar
    quotes: Quotes = field(default_factory=dict)
    last_bar_end: Callable[[str], datetime | None] = lambda ticker: None
    on_daily_bars: Container[str] = ()  # the tickers whose rule, and so whose `last_bar_end`, goes by days

    @cached_property
    def session(self) -> Session:
        return self.calendar.latest_session(self.now)

    @cached_property
    def _sessions(self) -> dict[Venue, Session]:
        return {}

    def calendar_of(self, ticker: str) -> Calendar:
        return venue_of(ticker).calendar(self.calendar)

    def session_of(self, ticker: str) -> Session:
        """The session under way on the ticker's venue, or else its last one."""
        venue, known = venue_of(ticker), self._sessions
        if venue not in known:
            known[venue] = venue.calendar(self.calendar).latest_session(self.now)
        return known[venue]

    def next_open(self, ticker: str) -> datetime:
        """In Korean time."""
        return self.calendar_of(ticker).next_session(self.now).opens.astimezone(KST)

    def is_trading(self, ticker: str) -> bool:
        """Whether the ticker's venue is in continuous trading."""
        return self.now < self.session_of(ticker).auction_starts

    def first_trading(self, ticker: str, since: datetime) -> datetime:
        """That moment if the ticker's venue is then in continuous trading, and otherwise its next open."""
        calendar = self.calendar_of(ticker)
        return since if calendar.is_continuous(since) else calendar.next_session(since).opens.astimezone(KST)

    def has_bar_within(self, ticker: str, minutes: int) -> bool:
        """Whether a bar ended in the last `minutes` of trading time. A daily bar lasts through the next session."""
        newest = self.last_bar_end(ticker)
        if newest and ticker in self.on_daily_bars:
            return newest >= self.calendar_of(ticker).session_before(self.session_of(ticker)).closes
        return newest is not None and (
            (self.now - newest).total_seconds() <= minutes * 60
            or self.calendar.trading_time(newest, self.now) <= timedelta(minutes=minutes)
        )
