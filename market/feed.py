"""Where fresh prices come from: outside sources, or stored bars played on the simulated clock."""

from collections.abc import Collection
from typing import Protocol

from msgspec.structs import replace

from installation import clock
from market import listing, store
from market.calendar import LONGEST_CLOSURE
from market.quotes import Quote
from market.tape import Tape, traded
from market.view import stored_bars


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
        store.save_quotes(quotes.values())
        return quotes

    def refresh_bars(self, tickers: Collection[str]) -> None:
        """They are all stored already; the market view hides those still to come."""


def current_feed() -> Feed:
    if clock.is_simulated():
        return SimulatedFeed()
    from market.sources.live import LiveFeed

    return LiveFeed()
