"""Where an instrument trades, and all that follows from it: currency, sessions, ticks, limits, settlement, tax.

Other code asks `venue_of(ticker)` what it needs to know, and never what the ticker looks like.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Protocol, TypeVar

from market import codes, ticks
from market.calendar import Calendar, Hours, NewYorkCalendar, Session
from market.money import CENT, DOLLAR, Currency
from market.quotes import Quote

Rate = TypeVar("Rate", covariant=True)

# An ETF of Korean shares only is exempt. The listing does not say which those are, but these names do.
PLAIN_KOREAN_INDEX = re.compile(r"\S+ (200|코스피(50|100|200)?|코스닥150|KRX(100|300))")

# Percent of a sale's proceeds on KOSPI (rural tax included) and KOSDAQ, by settlement date, newest first.
SALE_TAX = (
    (date(2026, 1, 1), Decimal("0.20")),
    (date(2025, 1, 1), Decimal("0.15")),
    (date(2024, 1, 1), Decimal("0.18")),
    (date(2023, 1, 1), Decimal("0.20")),
    (date(2021, 1, 1), Decimal("0.23")),
    (date(2019, 6, 3), Decimal("0.25")),
    (date.min, Decimal("0.30")),
)
EVENINGS_SINCE = date(2026, 9, 14)  # KRX's after-market
LAST_EVENING_ORDER = timedelta(minutes=1)  # before its end: a later one might not arrive in time


class Commissions(Protocol[Rate]):
    """A broker's price list."""

    @property
    def commission(self) -> Rate: ...

    @property
    def us_commission(self) -> Rate: ...


class Venue(ABC):
    key: str
    label: str  # as in "미국 주식"
    currency: Currency
    market: str  # `Instrument.market` of a ticker that no listing has placed
    close_delay: timedelta  # from the bell until the official close is known
    has_price_limits: bool
    has_full_listing: bool  # so a ticker that the listing lacks does not exist
    has_minute_bars: bool
    has_company_data: bool  # ratios, results, investor flows and news
    has_bulk_quotes: bool  # one request quotes many tickers
    gains_are_taxed = False  # for a small Korean holder
    symbol_marks: tuple[str, ...] = ()  # how a post shows that a word is a ticker, if its tickers are words
    quotes_after_hours: bool  # its quotes go on moving after the close
    evening_hours: Hours | None = None  # of a second continuous market, which takes limit orders only

    def __repr__(self) -> str:
        return self.key

    @abstractmethod
    def is_code(self, text: str) -> bool:
        """Whether the text has the form of this venue's tickers."""

    @abstractmethod
    def calendar(self, home: Calendar) -> Calendar:
        """Its sessions. `home` is the Korean calendar, which carries the owner's overrides."""

    @abstractmethod
    def tick_above(self, quote: Quote) -> int:
        """The next price up, in won."""

    @abstractmethod
    def tick_below(self, quote: Quote) -> int:
        """The next price down, in won."""

    @abstractmethod
    def tick_size(self, units: int, etf: bool = False) -> int:
        """At a price in the venue's own currency. Both are in the units of `Money`."""

    def round_down(self, units: int, etf: bool = False) -> int:
        return max(1, units - units % self.tick_size(units, etf))

    def round_up(self, units: int, etf: bool = False) -> int:
        return units + -units % self.tick_size(units, etf)

    @abstractmethod
    def commission(self, rates: Commissions[Rate]) -> Rate:
        """The rate that applies here."""

    def day_limits(self, base_price: int, etf: bool = False) -> tuple[int, int] | tuple[None, None]:
        return ticks.day_limits(base_price, etf) if self.has_price_limits else (None, None)

    def evening_after(self, session: Session) -> Session | None:
        return None

    def trades_in_the_evening(self, etf: bool = False) -> bool:
        return False

    def taxes_sale(self, etf: bool = False) -> bool:
        return False

    def sale_tax_pct(self, day: date, home: Calendar) -> Decimal:
        """Of the proceeds of a taxed sale made on that day."""
        return Decimal(0)

    def settlement_day(self, day: date, home: Calendar) -> date:
        return self.calendar(home).settlement_day(day)

    def last_closed(self, moment: datetime, home: Calendar) -> Session:
        """The newest session whose official close is known at that moment."""
        calendar = self.calendar(home)
        session = calendar.latest_session(moment)
        return session if moment >= session.closes + self.close_delay else calendar.session_before(session)

    def close_known_at(self, moment: datetime, home: Calendar) -> datetime:
        """The last time, up to `moment`, that an official close became known."""
        return self.last_closed(moment, home).closes + self.close_delay

    def among(self, tickers: Iterable[str]) -> list[str]:
        """Those that trade here, in the order given."""
        return list(filter(self.is_code, tickers))

    def may_withhold_on(self, etf_name: str) -> bool:
        """Whether tax may be withheld on the gain from selling that ETF."""
        return False


class _Krx(Venue):
    key, label, currency, market = "KRX", "국내", Currency.KRW, ""
    # A volatility pause can delay the closing auction; from 15:40 on, trades are after-hours.
    close_delay = timedelta(minutes=10)
    has_price_limits = has_full_listing = has_minute_bars = has_company_data = has_bulk_quotes = True
    quotes_after_hours = True
    evening_hours: Hours = (time(16), time(20))

    def is_code(self, text: str) -> bool:
        return codes.is_krx(text)

    def may_withhold_on(self, etf_name: str) -> bool:
        return not PLAIN_KOREAN_INDEX.fullmatch(etf_name)

    def calendar(self, home: Calendar) -> Calendar:
        return home

    def tick_above(self, quote: Quote) -> int:
        return ticks.next_above(quote.price, quote.is_etf)

    def tick_below(self, quote: Quote) -> int:
        return ticks.next_below(quote.price, quote.is_etf)

    def tick_size(self, units: int, etf: bool = False) -> int:
        return ticks.tick_size(units, etf)

    def commission(self, rates: Commissions[Rate]) -> Rate:
        return rates.commission

    def evening_after(self, session: Session) -> Session | None:
        """None after a late close, as on the day of the college entrance exam: its hours are then not known."""
        opens, closes = (datetime.combine(session.day, at, session.opens.tzinfo) for at in self.evening_hours)
        is_held = session.day >= EVENINGS_SINCE and session.closes < opens
        return Session(opens, closes, LAST_EVENING_ORDER) if is_held else None

    def trades_in_the_evening(self, etf: bool = False) -> bool:
        return not etf

    def taxes_sale(self, etf: bool = False) -> bool:
        return not etf

    def sale_tax_pct(self, day: date, home: Calendar) -> Decimal:
        settles = self.settlement_day(day, home)
        return next(rate for since, rate in SALE_TAX if settles >= since)


class _UnitedStates(Venue):
    """NYSE, Nasdaq and NYSE American, which keep the same hours and rules."""

    key, label, currency, market = "US", "미국", Currency.USD, "US"
    close_delay = timedelta(minutes=30)
    has_price_limits = has_full_listing = has_minute_bars = has_company_data = has_bulk_quotes = False
    quotes_after_hours = False
    gains_are_taxed = True
    symbol_marks = ("${}", "{}.us", "{} us")
    _calendar = NewYorkCalendar()

    def is_code(self, text: str) -> bool:
        return codes.is_us(text)

    def calendar(self, home: Calendar) -> Calendar:
        return self._calendar

    def tick_above(self, quote: Quote) -> int:
        return quote.price + self._cent(quote)

    def tick_below(self, quote: Quote) -> int:
        return max(1, quote.price - self._cent(quote))

    def tick_size(self, units: int, etf: bool = False) -> int:
        return CENT if units >= DOLLAR else 1

    def commission(self, rates: Commissions[Rate]) -> Rate:
        return rates.us_commission

    @staticmethod
    def _cent(quote: Quote) -> int:
        """In won. Where the quote has no rate, a cent is too little to guess at."""
        return round((quote.usd_krw or 0) / 100)


KRX: Venue = _Krx()
US: Venue = _UnitedStates()
VENUES = (KRX, US)


@lru_cache(maxsize=8192)
def venue_of(ticker: str) -> Venue:
    return next((venue for venue in VENUES if venue.is_code(ticker)), KRX)


def is_ticker(text: str) -> bool:
    """Whether the text has the form of a ticker on any venue."""
    return any(venue.is_code(text) for venue in VENUES)
