"""Stored market data as it was known at one moment. Only a view of the present sees later quotes. None uses the network."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any

from django.db.models import FloatField, OuterRef, Q, QuerySet, Subquery, TextField
from django.db.models.functions import Cast, Coalesce
from msgspec import Struct

from installation import clock
from installation.clock import day_of
from installation.queries import prepared
from market.bars import NO_BARS, Bars, unpack
from market.calendar import LONGEST_CLOSURE, Calendar, load_calendar
from market.models import (
    US_INDICES,
    BarDay,
    DailyBar,
    Flow,
    Instrument,
    Level,
    NewsItem,
    Ratio,
    Statement,
    StoredQuote,
)
from market.money import Money
from market.quotes import Price, Quote
from market.venues import US, venue_of

# Ten years of dates are read several times faster as text than through Django's converters.
ISO_DAY = Cast("day", TextField())
OWN_CLOSE = Coalesce("usd_close", "close", output_field=FloatField())  # of a daily bar, in its own currency
QUOTE_FIELDS = Quote.__struct_fields__
OLD_AFTER = timedelta(minutes=20)  # of trading; every followed ticker is quoted more often
PRESENT = timedelta(minutes=5)


class Close(Struct, frozen=True):
    ticker: str
    day: date
    won: int
    volume: int
    dollars: float | None


class MarketView:
    def __init__(self, at: datetime) -> None:
        self.at = at
        # Only a ticker's last quote is stored. A view of the present follows it, or a refresh during the
        # view's life would leave it with yesterday's close.
        is_present = not clock.is_simulated() and abs(clock.now() - at) <= PRESENT
        self.quoted_by = at + timedelta(hours=1) if is_present else at

    @cached_property
    def calendar(self) -> Calendar:
        return load_calendar()

    @cached_property
    def last_closed_day(self) -> date:
        """The newest date whose daily figures can be known."""
        today = day_of(self.at)
        session = self.calendar.session(today)
        return today if session and session.closes <= self.at else today - timedelta(days=1)

    @cached_property
    def last_closed_us_day(self) -> date:
        """Likewise in New York, whose close comes on the next Korean morning."""
        return US.calendar(self.calendar).last_closed_day(self.at)

    def bars_of(self, tickers: Collection[str], days: int = 21) -> dict[str, Bars]:
        """Completed 5-minute bars of the last `days` calendar days, for the tickers that have any."""
        today = day_of(self.at)
        stored = stored_bars(tickers, today - timedelta(days=days), today)
        return {ticker: known for ticker, bars in stored.items() if len(known := bars.completed_by(self.at))}

    def bars(self, ticker: str, days: int = 21) -> Bars:
        return self.bars_of([ticker], days).get(ticker, NO_BARS)

    def daily_rows(self) -> QuerySet[DailyBar]:
        """Every daily bar known by now, to filter further."""
        return _daily_rows(self.last_closed_day, self.last_closed_us_day)

    def daily(self, ticker: str, count: int = 250) -> list[DailyBar]:
        """Oldest first."""
        return list(self.daily_rows().filter(ticker=ticker).order_by("-day")[:count])[::-1]

    def closes(self, tickers: Collection[str], first: date, last: date) -> list[Close]:
        """By ticker, oldest first. A halted day is among them, with no volume."""
        last_days = min(last, self.last_closed_day), self.last_closed_us_day
        rows = _closes(frozenset(tickers), first, *last_days)
        return [Close(ticker, date.fromisoformat(day), *figures) for ticker, day, *figures in rows]

    def quotes(self, tickers: Collection[str]) -> dict[str, Quote]:
        """Without those outside the day's limits, so that nothing is valued or reported at one."""
        return {
            each: quote for each, quote in self.raw_quotes(tickers).items() if not quote.is_outside_limits
        }

    def raw_quotes(self, tickers: Collection[str]) -> dict[str, Quote]:
        """As the source gave them, for the guard to refuse with its cause."""
        return {row[0]: Quote(*row) for row in _quotes(frozenset(tickers), self.quoted_by)}

    def quoted_after(self, last_days: Mapping[str, date]) -> dict[str, float]:
        """Each one's own price, if it has traded since that day: daily closes alone leave out today's move."""
        return {
            ticker: float(quote.own.amount)
            for ticker, quote in self.quotes(last_days).items()
            if venue_of(ticker).calendar(self.calendar).day_of(quote.at) > last_days[ticker]
        }

    def prices(self, tickers: Collection[str]) -> dict[str, int]:
        return {ticker: price.won for ticker, price in self.dated_prices(tickers).items()}

    def dated_prices(self, tickers: Collection[str]) -> dict[str, Price]:
        """The best price known for valuing each ticker: its last quote, unless a later close has arrived."""
        prices = {
            ticker: Price(ticker, quote.price, quote.at, quote)
            for ticker, quote in self.quotes(tickers).items()
        }
        if behind := [each for each in tickers if each not in prices or self._may_be_behind(prices[each])]:
            closes = _last_closes(frozenset(behind), self.last_closed_day, self.last_closed_us_day)
            for ticker, day, close, dollars in closes:
                at = venue_of(ticker).calendar(self.calendar).close_of(day)
                if ticker not in prices or prices[ticker].at < at <= self.at:
                    prices[ticker] = Price(ticker, close, at, usd_close=Money.dollars(f"{dollars or 0:.4f}"))
        return prices

    def _may_be_behind(self, price: Price) -> bool:
        """Today's quote stands, whatever the close: it may follow the after-market."""
        return venue_of(price.ticker).calendar(self.calendar).day_of(price.at) < day_of(self.at)

    def is_old(self, price: Price) -> bool:
        """Whether its venue has traded for a while since it was last heard of. A night or a weekend ages nothing."""
        heard = price.quote.fetched_at if price.quote else price.at
        calendar = venue_of(price.ticker).calendar(self.calendar)
        return self.at - heard > LONGEST_CLOSURE or calendar.trading_time(heard, self.at) > OLD_AFTER

    def old_price_note(self, tickers: Collection[str]) -> str:
        """Words to follow a total that is built on an old price, such as " (3월 4일 종가 포함)"."""
        old = [price for price in self.dated_prices(tickers).values() if self.is_old(price)]
        return f" ({min(old, key=lambda price: price.at).dated(self.at)} 포함)" if old else ""

    def levels(self, symbol: str, since: date = date.min, until: date = date.max) -> list[tuple[date, float]]:
        """Oldest first."""
        rows = _levels(symbol, since, min(until, self._last_level_day(symbol)))
        return [(date.fromisoformat(day), value) for day, value in rows]

    def level(self, symbol: str) -> Level | None:
        return next(iter(_level(symbol, self._last_level_day(symbol))), None)

    def _last_level_day(self, symbol: str) -> date:
        return self.last_closed_us_day if symbol in US_INDICES else self.last_closed_day

    def ratio(self, ticker: str) -> Ratio | None:
        return Ratio.objects.filter(ticker=ticker, day__lte=day_of(self.at)).order_by("day").last()

    def statements(self, ticker: str, count: int = 8) -> list[Statement]:
        """Newest first."""
        return list(Statement.objects.filter(ticker=ticker, seen_at__lte=self.at).order_by("-period")[:count])

    def flows(self, ticker: str, count: int = 5) -> list[Flow]:
        """Newest first."""
        return list(
            Flow.objects.filter(ticker=ticker, day__lte=self.last_closed_day).order_by("-day")[:count]
        )

    def news(self, ticker: str, count: int = 10) -> list[NewsItem]:
        """Newest first."""
        return list(
            NewsItem.objects.filter(ticker=ticker, seen_at__lte=self.at).order_by("-published_at")[:count]
        )


def stored_bars(tickers: Collection[str], first: date, last: date) -> dict[str, Bars]:
    """Whole stored days, whatever the time. Decisions read bars through `MarketView` instead."""
    packs = defaultdict(list)
    for ticker, packed in _packs(frozenset(tickers), first, last):
        packs[ticker].append(packed)
    return {ticker: unpack(b"".join(days)) for ticker, days in packs.items()}


def _daily_rows(last_day: date, last_us_day: date) -> QuerySet[DailyBar]:
    return DailyBar.objects.filter(Q(usd_close=None) | Q(day__lte=last_us_day), day__lte=last_day)


@prepared
def _closes(
    tickers: frozenset[str], first: date, last_day: date, last_us_day: date
) -> QuerySet[DailyBar, Any]:
    rows = _daily_rows(last_day, last_us_day).filter(ticker__in=tickers, day__gte=first)
    return rows.order_by("ticker", "day").values_list("ticker", ISO_DAY, "close", "volume", "usd_close")


@prepared
def _last_closes(tickers: frozenset[str], last_day: date, last_us_day: date) -> QuerySet[DailyBar, Any]:
    # A halted day only repeats a close, which may be from before a split.
    traded = _daily_rows(last_day, last_us_day).filter(ticker=OuterRef("code"), volume__gt=0).order_by("-day")
    newest = Instrument.objects.filter(code__in=tickers).values(bar=Subquery(traded.values("pk")[:1]))
    closes = DailyBar.objects.filter(pk__in=newest, close__gt=0)
    return closes.values_list("ticker", "day", "close", "usd_close")


@prepared
def _quotes(tickers: frozenset[str], at: datetime) -> QuerySet[StoredQuote, Any]:
    return StoredQuote.objects.filter(ticker__in=tickers, fetched_at__lte=at).values_list(*QUOTE_FIELDS)


@prepared
def _level(symbol: str, last_day: date) -> QuerySet[Level]:
    return Level.objects.filter(symbol=symbol, day__lte=last_day).order_by("-day")[:1]


@prepared
def _levels(symbol: str, first: date, last: date) -> QuerySet[Level, Any]:
    return (
        Level.objects.filter(symbol=symbol, day__range=(first, last))
        .order_by("day")
        .values_list(ISO_DAY, "value")
    )


@prepared
def _packs(tickers: frozenset[str], first: date, last: date) -> QuerySet[BarDay, Any]:
    rows = BarDay.objects.filter(ticker__in=tickers, day__range=(first, last))
    return rows.order_by("ticker", "day").values_list("ticker", "packed")
