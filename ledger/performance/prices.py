"""The stored prices that a run of valuations needs, read at once and put on one scale."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date, datetime

from installation.clock import day_of
from ledger.performance.benchmark import LONGEST_HOLIDAY
from ledger.performance.scales import Scales
from market.bars import unpack
from market.models import BarDay
from market.view import MarketView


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
        self.view, self.scales = view, scales
        self.closes: dict[str, dict[date, float]] = defaultdict(dict)
        self.known_to: dict[str, date] = {}
        span = (days[0] - LONGEST_HOLIDAY, days[1] + LONGEST_HOLIDAY)
        rows = view.daily_rows().filter(ticker__in=tickers, day__range=span).order_by("ticker", "day")
        for ticker, day, close, volume in rows.values_list("ticker", "day", "close", "volume"):
            self.known_to[ticker] = day
            if volume and close:  # a halted day repeats a close that may be on either scale
                self.closes[ticker][day] = scales.steady(ticker, day, close)
        self.quotes = {ticker: quote for ticker, quote in view.quotes(tickers).items() if not quote.halted}
        packs = BarDay.objects.filter(ticker__in=tickers, day__in=[date.min, *intraday])
        self.packs = {
            (ticker, day): pack for ticker, day, pack in packs.values_list("ticker", "day", "packed")
        }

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

    def is_awaited(self, ticker: str, day: date) -> bool:
        return self.known_to.get(ticker, date.min) < day or self.scales.is_unsettled(ticker)
