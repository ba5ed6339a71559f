"""The checks that an approval makes, and that its orders repeat just before they are sent."""

from decimal import Decimal

from approvals.core.cards import Card
from approvals.core.desk import Desk
from approvals.reasons import Why
from installation.wording import signed_percent
from ledger.pricing import moved_beyond
from market.money import NO_DOLLARS, Money


def band_of(desk: Desk, card: Card) -> Decimal | None:
    """None when the owner lets a stop's approval hold at any lower price."""
    return None if card.is_stop and desk.rules.stop_holds_to_lower_limit else desk.rules.price_band_pct


def price_moved(
    desk: Desk, card: Card, ticker: str, reference: int, usd_reference: Money = NO_DOLLARS
) -> str | None:
    """In the share's own currency, so the exchange rate alone moves nothing."""
    quote = desk.market.quotes[ticker]
    in_dollars = usd_reference.units and quote.rate
    was, now = (usd_reference.units, quote.own.units) if in_dollars else (reference, quote.price)
    if not moved_beyond(was, now, desk.rules.price_band_pct):
        return None
    before, after = (usd_reference, quote.own) if in_dollars else (Money(was), Money(now))
    if after < before and band_of(desk, card) is None:
        return None
    change = signed_percent((after - before).units * 100 / before.units)
    to = "로" if in_dollars else "으로"
    return Why.PRICE_MOVED(name=desk.name(ticker), before=before, after=after, to=to, change=change)
