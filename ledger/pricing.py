"""What an order should cost: the paper fill, and a broker order's limit."""

from decimal import Decimal

from ledger.terms import BUY, Side, rate_of
from market import ticks
from market.quotes import Quote
from market.venues import venue_of

# How far through the quote a limit goes, so that it fills at once unless the price runs away.
LIMIT_REACH_TICKS = 2


def moved_beyond(reference: int, price: int, band_pct: Decimal) -> bool:
    part, whole = rate_of(band_pct)
    return abs(price - reference) * whole > reference * part


def paper_price(quote: Quote, side: Side) -> int:
    """One tick against the owner, inside the day's limits."""
    venue = venue_of(quote.ticker)
    if side is BUY:
        price = venue.tick_above(quote)
        return min(price, quote.upper or price)
    return max(venue.tick_below(quote), quote.lower or 1)


def limit_price(quote: Quote, side: Side, reference: int, band_pct: Decimal | None) -> int:
    """A marketable limit, on tick, inside the day's limits and the band.

    A sale with no band goes at the lower limit, or just through the quote when that limit is not known.
    """
    etf, price = quote.is_etf, quote.price
    for _ in range(LIMIT_REACH_TICKS):
        price = ticks.next_above(price, etf) if side is BUY else ticks.next_below(price, etf)
    if band_pct is None:
        lower = quote.lower or (quote.base_price and ticks.day_limits(quote.base_price, etf)[0])
        # A price under the limit shows that there is none today, as in the last days before a delisting.
        return lower if lower and lower <= quote.price else price
    reach = int(reference * band_pct / 100)
    if side is BUY:
        return min(price, ticks.round_down(reference + reach, etf), quote.upper or price)
    return max(price, ticks.round_up(reference - reach, etf), quote.lower or price)
