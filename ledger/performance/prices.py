"""The stored prices that a run of valuations needs, read at once and put on one scale."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date, datetime
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import QuerySet
from msgspec.structs import astuple

from installation.clock import day_of
from installation.queries import prepared
from ledger.performance.benchmark import LONGEST_HOLIDAY, Benchmark, load_series
from ledger.performance.scales import Scales
from ledger.records import latest_rate
from market.bars import unpack
from market.calendar import DAY
from market.models import USD_KRW, BarDay
from market.quotes import Price
from market.venues import venue_of
from market.view import MarketView


class Converted(NamedTuple):
    """A dollar price, as won at some rate."""

    at: datetime
    won: float
    rate: float | None


@prepared
def _packs(tickers: frozenset[str], days: frozenset[date]) -> QuerySet[BarDay, Any]:
    return BarDay.objects.filter(ticker__in=tickers, day__in=days).values_list("ticker", "day", "packed")


class Prices:
    """Every price is steady: see `Scales`."""

    def __init__(
        self,
        view: MarketView,
        scales: Scales,
        tickers: Collection[str],
        days: tuple[date, date],
        intraday: Collection[date] = (),
    ) -> None:
        self.view, self.scales, self.tickers = view, scales, tickers
        self.closes: dict[str, dict[date, float]] = defaultdict(dict)
        self.known_to: dict[str, date] = {}
        self.close_rates: dict[tuple[str, date], float] = {}
        self.span = span = (days[0] - LONGEST_HOLIDAY, days[1] + LONGEST_HOLIDAY)
        for ticker, day, close, volume, dollars in map(astuple, view.closes(tickers, *span)):
            self.known_to[ticker] = day
            if volume and close:  # a halted day repeats a close that may be on either scale
                self.closes[ticker][day] = scales.steady(ticker, day, close)
                if dollars:
                    self.close_rates[ticker, day] = close / dollars
        self.quotes = {ticker: quote for ticker, quote in view.quotes(tickers).items() if not quote.halted}
        unheard = set(tickers) - self.known_to.keys() - self.quotes.keys() - {""}
        self.unpriced = unheard - view.dated_prices(unheard).keys() if unheard else unheard
        packs = _packs(frozenset(tickers), frozenset((date.min, *intraday)))
        self.packs = {(ticker, day): pack for ticker, day, pack in packs}

    def closing(self, ticker: str, day: date) -> float | None:
        """The day's close, or failing that its last quote. Today's quote comes first, as on every other page."""
        close, quote = self.closes[ticker].get(day), self.quotes.get(ticker)
        if quote and day_of(quote.at) == day and (close is None or day == day_of(self.view.at)):
            return self.scales.steady(ticker, day, quote.price)
        return close

    def during(self, ticker: str, at: datetime) -> float | None:
        """The price at a moment, if that day has one by then."""
        day = day_of(at)
        session = self.view.calendar.session(day)
        if session and at >= session.closes and (close := self.closing(ticker, day)):
            return close
        bars = unpack(bytes(self.packs.get((ticker, day), b""))).completed_by(at)
        return self.scales.steady(ticker, day, int(bars.close[-1])) if len(bars) else None

    def recent(self, ticker: str, at: datetime) -> float | None:
        """The price at a moment, or a close of the few days before."""
        day = day_of(at)
        before = [close for on, close in self.closes[ticker].items() if day - LONGEST_HOLIDAY <= on < day]
        return self.during(ticker, at) or (before[-1] if before else None)

    @cached_property
    def last_heard(self) -> dict[str, Price]:
        """The newest price of each, as stored."""
        return self.view.dated_prices(self.tickers)

    @cached_property
    def _rates(self) -> Benchmark:
        return load_series(self.view, USD_KRW, *self.span)

    def rate(self, day: date) -> float | None:
        """USD/KRW. Today's is the one that every other page values dollars at."""
        if day == day_of(self.view.at) and (latest := latest_rate(self.view)):
            return float(latest)
        return self._rates.close(day)

    def close_rate(self, ticker: str, day: date) -> float | None:
        return self.close_rates.get((ticker, day)) or self._rates.close(day)

    def abroad(self, ticker: str, at: datetime) -> Converted | None:
        """A US share's newest price by that moment. New York's close comes on the next Korean day."""
        calendar, known = venue_of(ticker).calendar(self.view.calendar), []
        for back in range(LONGEST_HOLIDAY.days):
            day = day_of(at) - back * DAY
            if (close := self.closes[ticker].get(day)) and calendar.close_of(day) <= at:
                known.append(Converted(calendar.close_of(day), close, self.close_rate(ticker, day)))
                break
        if (quote := self.quotes.get(ticker)) and quote.at <= at:
            won = self.scales.steady(ticker, calendar.day_of(quote.at), quote.price)
            known.insert(0, Converted(quote.at, won, float(quote.rate) if quote.rate else None))
        return max(known, key=lambda price: price.at, default=None)

    def is_awaited(self, ticker: str, day: date) -> bool:
        return self.known_to.get(ticker, date.min) < day or self.scales.is_unsettled(ticker)
