"""What an order should cost: the paper fill, and a broker order's limit."""

from decimal import Decimal

from ledger.terms import BUY, Side, rate_of
from market.money import Money
from market.quotes import Quote
from market.venues import venue_of

# How far through the quote a limit goes, so that it fills at once unless the price runs away.
LIMIT_REACH_TICKS = 2


def moved_beyond(reference: int, price: int, band_pct: Decimal) -> bool:
    part, whole = rate_of(band_pct)
    return abs(price - reference) * whole > reference * part


def own_paper_price(quote: Quote, side: Side) -> Money:
    """One tick against the owner, inside the day's limits, in the share's own currency."""
    if not quote.rate:
        return Money(paper_price(quote, side))
    return Money(_ticks_through(quote, side, 1), quote.own.currency)


def paper_price(quote: Quote, side: Side) -> int:
    """The same in won."""
    if quote.usd_price and quote.usd_krw:
        return own_paper_price(quote, side).in_won(quote.usd_krw)
    venue = venue_of(quote.ticker)
    if side is BUY:
        price = venue.tick_above(quote)
        return min(price, quote.upper) if quote.upper else price
    price, lowest = venue.tick_below(quote), quote.lower or 1
    return price if price > lowest else lowest


def limit_price(quote: Quote, side: Side, reference: int, band_pct: Decimal | None) -> int:
    """`own_limit_price` in won."""
    return own_limit_price(quote, side, Money(reference), band_pct).in_won(quote.rate)


def own_limit_price(quote: Quote, side: Side, reference: Money, band_pct: Decimal | None) -> Money:
    """A marketable limit, on tick, inside the day's limits and the band, in the share's own currency.

    A sale with no band goes at the lower limit, or just through the quote when that limit is not known.
    """
    venue, etf, currency = venue_of(quote.ticker), quote.is_etf, quote.own.currency
    if currency is not venue.currency:  # quoted only in won, so off the venue's ticks
        return Money(paper_price(quote, side))
    if quote.rate and reference.currency is not currency:
        reference = Money.from_won(reference.units, quote.rate)
    price = _ticks_through(quote, side, LIMIT_REACH_TICKS)
    if band_pct is None:
        lower = quote.lower or (quote.base_price and venue.day_limits(quote.base_price, etf)[0])
        # A price under the limit shows that there is none today, as in the last days before a delisting.
        return Money(lower if lower and lower <= quote.price else price, currency)
    reach = int(reference.units * band_pct / 100)
    if side is BUY:
        return Money(
            min(price, venue.round_down(reference.units + reach, etf), quote.upper or price), currency
        )
    return Money(max(price, venue.round_up(reference.units - reach, etf), quote.lower or price), currency)


def _ticks_through(quote: Quote, side: Side, count: int) -> int:
    venue, etf, units = venue_of(quote.ticker), quote.is_etf, quote.own.units
    for _ in range(count):
        units = venue.round_up(units + 1, etf) if side is BUY else venue.round_down(units - 1, etf)
    return units
