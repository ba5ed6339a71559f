"""Refresh, check, commit `sending`, send once, and record which of four things happened."""

from datetime import timedelta

from msgspec.structs import replace

from approvals.core import release
from approvals.core.orders import Order, State
from approvals.execution.broker import matching
from approvals.execution.lock import locked_desk
from approvals.loading import load_desk
from approvals.models import OrderRow
from approvals.reasons import Why
from installation import clock
from ledger.brokers import placing, snapshot
from ledger.brokers.protocol import Broker
from ledger.brokers.registry import BrokerLike, as_broker
from ledger.terms import Side
from market.feed import current_feed
from market.outages import NoAnswer, NotSent, Rejected

CHECKS_HOLD_FOR = timedelta(seconds=60)
DELAYED = Why.DELAYED()
UNKNOWN = Why.UNKNOWN()


def due() -> list[Order]:
    """Waiting orders whose turn has come, sales first."""
    if not OrderRow.objects.filter(state=State.WAITING).exists():
        return []
    desk = load_desk()
    orders = [order for order in desk.active_orders() if release.is_due(desk, order)]
    return sorted(orders, key=lambda order: order.side is Side.BUY)


def send(client: BrokerLike, waiting: Order) -> None:
    """An `Outage` escapes only while the order is still waiting, and safe to try again."""
    broker, expires = as_broker(client), clock.now() + CHECKS_HOLD_FOR
    earlier = broker.orders(clock.today())
    balance = broker.balance()
    snapshot.refreshed(broker.mode, balance, clock.now(), broker.masked_account()).save()
    buyable = broker.buyable(waiting.ticker, waiting.price) if waiting.side is Side.BUY else None
    fresh = current_feed().quotes([waiting.ticker])
    if clock.now() > expires:
        raise NotSent("증권사의 응답이 너무 느립니다")
    with locked_desk(fresh=fresh) as desk:
        if buyable is not None:
            desk.standing = replace(desk.standing, buyable_cash=min(buyable, balance.cash))
        order = release.advance(desk, to_broker=True, only=waiting.key)
        if order is None:
            return
        matching.remember_earlier(desk, order, earlier)
    state, facts = _place(broker, order)
    with locked_desk() as desk:
        stored = desk.orders.get(order.key)
        if stored and stored.state in (State.SENDING, State.UNKNOWN):
            release.report(desk, stored, state, **facts)


def _place(broker: Broker, order: Order) -> tuple[State, dict]:
    deadline = matching.sent_at(order) + CHECKS_HOLD_FOR
    try:
        receipt = placing.trader_for(broker).place(matching.unfilled(order), deadline)
    except NotSent as error:
        return State.DROPPED, {"note": f"주문을 보내지 못했습니다. {error}"}
    except Rejected as error:
        return State.REFUSED, {"note": f"증권사가 주문을 거부했습니다. {error}"}
    except NoAnswer:
        return State.UNKNOWN, {"note": UNKNOWN}
    return State.WORKING, {"broker_ref": matching.reference(receipt.branch, receipt.number)}


def explain_delay(waiting: Order) -> None:
    if waiting.note_code == Why.DELAYED:
        return
    with locked_desk() as desk:
        if (order := desk.orders.get(waiting.key)) and order.state is State.WAITING:
            desk.change_order(order, note=DELAYED)
            release.advance(desk)
