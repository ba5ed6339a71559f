"""The checks that an approval makes, and that its orders repeat just before they are sent."""

from decimal import Decimal

from approvals.core.cards import Card
from approvals.core.desk import Desk
from approvals.reasons import Why
from installation.wording import signed_percent
from ledger.pricing import moved_beyond


def band_of(desk: Desk, card: Card) -> Decimal | None:
    """None when the owner lets a stop's approval hold at any lower price."""
    return None if card.is_stop and desk.rules.stop_holds_to_lower_limit else desk.rules.price_band_pct


def price_moved(desk: Desk, card: Card, ticker: str, reference: int) -> str | None:
    price = desk.market.quotes[ticker].price
    if not moved_beyond(reference, price, desk.rules.price_band_pct):
        return None
    if price < reference and band_of(desk, card) is None:
        return None
    change = signed_percent((price - reference) * 100 / reference)
    return Why.PRICE_MOVED(name=desk.name(ticker), before=reference, after=price, change=change)
