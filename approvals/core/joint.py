"""Several cards as one decision: what they come to together, before the owner confirms it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from approvals.core import approving, raising, stops
from approvals.core.cards import Card
from approvals.core.checks import price_moved
from approvals.core.desk import Desk
from approvals.core.preview import with_terms
from approvals.reasons import Why
from installation.problems import Problem
from ledger.terms import BUY


class Weight(NamedTuple):
    name: str
    before: float
    after: float


class Joint(NamedTuple):
    cash_before: int  # free of orders and standing buys
    cash_after: int
    cash_after_pct: float
    set_aside: int  # for standing buys, and already out of `cash_after`
    weights: list[Weight]
    clash: str | None  # why they cannot go together


def versions(cards: Sequence[Card]) -> dict[int, int]:
    return {card.number: card.revision for card in cards}


def spelled(seen: Mapping[int, int]) -> str:
    """Such as "3.1-4.2": exactly which cards, at which revisions."""
    return "-".join(f"{number}.{revision}" for number, revision in sorted(seen.items()))


def effect(desk: Desk, cards: Sequence[Card]) -> Joint:
    """Cash is the sum of what the cards state, and weights are at the desk's prices."""
    before = after = desk.portfolio()
    clash = clash_of(desk, cards)
    try:
        for card in sorted(cards, key=lambda each: (not each.draft.principles, bool(each.legs))):
            after, _ = with_terms(desk, card.draft, card.preview.anchors, after)
    except Problem as problem:
        clash = clash or problem.reason
    traded = {each.ticker: 0 for card in cards for each in card.preview.entries if each.quantity}
    for leg in [leg for card in cards for leg in card.legs]:
        worth = leg.quantity * (desk.prices.get(leg.ticker) or leg.price)
        traded[leg.ticker] = traded.get(leg.ticker, 0) + (worth if leg.side is BUY else -worth)
    cash = before.free_cash + sum(card.preview.cash_after - card.preview.cash_before for card in cards)
    return Joint(
        before.free_cash,
        cash,
        after.share_of_equity(cash),
        sum(watch.cash * watch.shares for card in cards for watch in card.preview.watches),
        [
            Weight(desk.name(ticker), before.weight(ticker), after.share_of_equity(after.value(ticker) + won))
            for ticker, won in traded.items()
        ],
        clash,
    )


def clash_of(desk: Desk, cards: Sequence[Card]) -> str | None:
    """A card with no price is left to the approval, which fetches one."""
    priced = [card for card in cards if all(leg.ticker in desk.market.quotes for leg in card.legs)]
    if len(priced) < 2:
        return None
    legs = {card.number: dict(enumerate(card.legs)) for card in priced}
    return approving.check_together(desk, legs, desk.portfolio())


def reprice_moved(desk: Desk) -> None:
    """Before the list is shown: one card whose price has left its band would fail the whole confirmation."""
    for card in desk.open_cards():
        if card.number not in desk.cards:  # an earlier one has withdrawn it
            continue
        moves = (
            price_moved(desk, card, leg.ticker, leg.price, leg.usd_price)
            for leg in card.legs
            if (quote := desk.market.quotes.get(leg.ticker)) and quote.price > 0 and quote.at >= leg.price_at
        )
        if not (moved := next(filter(None, moves), None)):
            continue
        if card.is_stop:
            stops.revise(desk, card, [leg.ticker for leg in card.legs], Why.REPRICED(cause=moved))
        else:
            raising.reprice(desk, card, moved)
