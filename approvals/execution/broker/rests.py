"""What an order left unfilled goes back to the owner as a new card."""

from decimal import Decimal

from msgspec.structs import replace

from approvals.chat import messages
from approvals.core import raising, stops, upkeep
from approvals.core.cards import EXECUTING, Card, Draft, Kind
from approvals.core.orders import Order
from approvals.execution.lock import locked_desk
from approvals.models import OrderRow, Proposal
from installation.problems import Problem
from ledger.sizing import By, Intent
from ledger.terms import BUY
from market.feed import current_feed


def remember(order: Order) -> None:
    """Call in the transaction that ends the order, so that a crash cannot lose the offer."""
    OrderRow.of(order).update(remainder_due=True)


def offer() -> None:
    """Each card's rest waits for its other orders, whose fills would void the offer."""
    numbers = OrderRow.objects.filter(remainder_due=True).values("number")
    for row in Proposal.objects.filter(number__in=numbers).exclude(status__in=EXECUTING):
        _offer(row.card)


def _offer(card: Card) -> None:
    fresh = current_feed().quotes({intent.ticker for intent in card.draft.all_intents})
    with locked_desk(card.draft.tickers, fresh) as desk:
        due = OrderRow.objects.filter(number=card.number, remainder_due=True)
        left = [row.order for row in due.order_by("leg")]
        due.update(remainder_due=False)
        upkeep.tidy(desk)
        try:
            if card.is_stop:
                stops.check(desk)
            elif left:
                raising.submit(desk, _draft(card, left))
        except Problem as problem:
            messages.note(f"{card.number}번의 남은 수량은 다시 올리지 않았습니다. {problem}")


def _draft(card: Card, orders: list[Order]) -> Draft:
    bought = {order.ticker for order in orders if order.side is BUY}
    return replace(
        card.draft,
        kind=Kind.TRADE,
        title="",
        reason=f"{card.number}번에서 체결되지 않고 남은 수량입니다.\n{card.draft.reason}",
        intents=tuple(
            Intent(o.ticker, o.side, By.SHARES, Decimal(o.quantity - o.filled), account=o.account)
            for o in orders
        ),
        anchors={},
        plans=(),
        principles=None,
        postings=(),
        conditions=tuple(
            each for each in card.draft.conditions if each.guards_buy and each.intent.ticker in bought
        ),
        parent=card.number,
    )
