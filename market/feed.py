"""Where fresh prices come from: outside sources, or stored bars played on the simulated clock."""

from collections.abc import Collection
from datetime import date, datetime
from decimal import Decimal
from typing import Protocol

from django.db.models import QuerySet
from msgspec.structs import replace

from installation import clock
from installation.queries import prepared
from market import listing, store
from market.calendar import LONGEST_CLOSURE
from market.models import USD_KRW, DailyBar
from market.money import Money
from market.quotes import Quote
from market.tape import Tape, traded
from market.venues import US
from market.view import MarketView, stored_bars


class Feed(Protocol):
    """Neither method raises for an outage: what could not be fetched is left out."""

    def quotes(self, tickers: Collection[str]) -> dict[str, Quote]:
        """Fetch quotes now, and store them."""

    def refresh_bars(self, tickers: Collection[str]) -> None:
        """Bring the stored 5-minute bars up to now."""


class SimulatedFeed:
    def quotes(self, tickers: Collection[str]) -> dict[str, Quote]:
        now = clock.now()
        bars = traded(stored_bars(tickers, now.date() - LONGEST_CLOSURE, now.date()))
        quotes = {}
        for ticker, quote in Tape(bars, now, etfs=listing.etfs(bars)).items():
            before = bars[ticker].completed_by(clock.at(quote.at.date()))
            quotes[ticker] = replace(quote, base_price=int(before.close[-1]) if len(before) else None)
        quotes |= _from_daily_bars(US.among(set(tickers) - set(quotes)), now)
        store.save_quotes(quotes.values())
        return quotes

    def refresh_bars(self, tickers: Collection[str]) -> None:
        """They are all stored already; the market view hides those still to come."""


def _from_daily_bars(tickers: list[str], now: datetime) -> dict[str, Quote]:
    """A US share has no finer bars, so through a session it moves evenly from the open to the close."""
    view = MarketView(now)
    if not (tickers and (level := view.level(USD_KRW))):
        return {}
    calendar, rate, etfs = US.calendar(view.calendar), Decimal(f"{level.value:.4f}"), listing.etfs(tickers)
    session = calendar.latest_session(now)
    at = min(now, session.closes).astimezone(clock.KST)
    gone = (at - session.opens) / (session.closes - session.opens)
    days = (calendar.previous_day(session.day), session.day)
    before, quotes = {}, {}
    for bar in _dollar_bars(frozenset(tickers), days):
        opening, _, _, close = bar.own_prices
        if bar.day < session.day:
            before[bar.ticker] = Money.dollars(str(close)).in_won(rate)
            continue
        price = Decimal(f"{opening + (close - opening) * gone:.2f}")
        won, base = Money.dollars(price).in_won(rate), before.get(bar.ticker)
        quotes[bar.ticker] = Quote(
            bar.ticker, won, at, now, base, is_etf=bar.ticker in etfs, usd_price=price, usd_krw=rate
        )
    return quotes


@prepared
def _dollar_bars(tickers: frozenset[str], days: tuple[date, date]) -> QuerySet[DailyBar]:
    return DailyBar.objects.filter(ticker__in=tickers, day__in=days, usd_close__gt=0).order_by("day")


def current_feed() -> Feed:
    if clock.is_simulated():
        return SimulatedFeed()
    from market.sources.live import LiveFeed

    return LiveFeed()
