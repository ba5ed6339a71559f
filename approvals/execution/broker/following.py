"""Sent orders: booking their fills, ending them as the broker says, and cancelling what is overdue."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from approvals.chat import messages
from approvals.core import release
from approvals.core.desk import Desk
from approvals.core.orders import SENT, Order, State
from approvals.execution.broker import matching, reconciling, rests
from approvals.execution.broker.sending import UNKNOWN
from approvals.execution.lock import locked_desk
from approvals.loading import load_desk
from approvals.models import OrderRow
from approvals.reasons import Why
from installation import clock
from ledger.brokers import placing
from ledger.brokers.protocol import BrokerOrder, Receipt
from ledger.brokers.registry import BrokerLike, as_broker
from ledger.terms import Side

PAGE = "/settings/broker/"
ASKS_OWNER_AFTER = timedelta(seconds=60)
LAST_FILL = timedelta(minutes=15)  # after the close: a volatility pause delays the closing auction


def sent_orders() -> list[Order]:
    return [row.order for row in OrderRow.objects.filter(state__in=SENT).order_by("pk")]


def poll(client: BrokerLike) -> None:
    # Only a list asked for after the day's end can say that nothing more will fill.
    broker, asked_at, orders = as_broker(client), clock.now(), sent_orders()
    lists = {day: broker.orders(day) for day in {clock.day_of(matching.sent_at(o)) for o in orders}}
    with locked_desk() as desk:
        for key in [order.key for order in orders]:
            if (order := desk.orders.get(key)) and order.state in SENT:
                sent_at = matching.sent_at(order)
                found = matching.candidates(order, lists[clock.day_of(sent_at)])
                is_over = asked_at > _close_of(desk, order) + LAST_FILL
                if listed := matching.certain(order, found):
                    take_in(desk, order, listed, is_over)
                elif is_over and not found and not order.broker_ref:
                    end(desk, order, State.DROPPED, note="장이 끝날 때까지 증권사 주문 내역에 없었습니다.")
                else:
                    _doubt(desk, order)


def take_in(desk: Desk, order: Order, listed: BrokerOrder, is_over: bool = False) -> None:
    if listed.filled < order.filled:
        return  # an older answer than the one already booked
    facts = {"broker_ref": matching.reference(listed.branch, listed.number)}
    facts["note"] = "" if order.note_code == Why.UNKNOWN else order.note
    left = order.quantity - listed.filled
    if left and listed.remaining and not is_over:
        release.report(desk, order, State.WORKING, listed.filled, listed.amount, **facts)
        return
    state = State.CANCELLED if left else State.FILLED
    # What the close leaves unfilled is listed as rejected too.
    has_expired = is_over or (listed.rejected > 0 and desk.now >= _close_of(desk, order))
    if left and listed.rejected and not has_expired:
        state, facts["note"] = State.REFUSED, f"거래소가 {left:,}주를 거부했습니다."
    elif left and order.cancel_wanted:
        facts["note"] = f"요청대로 남은 {left:,}주를 취소했습니다."
    elif left and listed.rejected:
        facts["note"] = f"{left:,}주는 장이 끝날 때까지 체결되지 않았습니다."
        rests.remember(order)
    elif left and (is_over or _has_waited(desk, order)):
        facts["note"] = f"{left:,}주는 체결되지 않아 취소했습니다."
        rests.remember(order)
    elif left:
        facts["note"] = f"남은 {left:,}주가 증권사에서 취소되거나 정정됐습니다."
    end(desk, order, state, listed.filled, listed.amount, **facts)


def end(desk: Desk, order: Order, state: State, filled: int = 0, amount: int = 0, **facts: str) -> None:
    release.report(desk, order, state, filled, amount, **facts)
    reconciling.request()


def doubt_unanswered() -> None:
    """With no list to look in, an order that a crash left in `sending` is unknown."""
    with locked_desk() as desk:
        for order in desk.active_orders():
            if order.state in (State.SENDING, State.UNKNOWN):
                _doubt(desk, order)


def _doubt(desk: Desk, order: Order) -> None:
    is_late = desk.now - matching.sent_at(order) >= ASKS_OWNER_AFTER
    if order.state is State.SENDING or (order.state is State.WORKING and is_late):
        release.report(desk, order, State.UNKNOWN, note=UNKNOWN)
    if is_late:
        text = (
            f"{_describe(desk, order)}의 결과를 증권사에서 찾지 못했습니다. "
            "증권사 앱의 주문 내역을 보고 알려 주세요. 그때까지 이 종목의 새 주문은 막힙니다."
        )
        messages.fault(text, key=f"unknown:{order.key}", link=PAGE)


def overdue() -> list[Order]:
    desk = load_desk()
    return [
        order
        for order in desk.active_orders()
        # Order numbers start again each day: yesterday's would name someone else's order.
        if order.broker_ref
        and clock.day_of(matching.sent_at(order)) == desk.today.day
        and desk.now < desk.market.session.closes
        and (order.cancel_wanted or (_has_waited(desk, order) and not _is_limit_down_sale(desk, order)))
    ]


def cancel(client: BrokerLike, order: Order) -> None:
    branch, number = matching.branch_and_number(order)
    placing.trader_for(as_broker(client)).cancel(matching.unfilled(order), Receipt(number, branch))


def warn_if_still_working(orders: Iterable[Order]) -> None:
    desk = load_desk()
    for order in orders:
        if order.key in desk.orders and desk.orders[order.key].state in SENT:
            text = (
                f"{_describe(desk, order)}을 아직 취소하지 못했습니다. "
                "계속 시도하지만, 급하면 증권사 앱에서 직접 취소해 주세요."
            )
            messages.fault(text, key=f"uncancelled:{order.key}", link=PAGE)


def _close_of(desk: Desk, order: Order) -> datetime:
    return desk.market.calendar.latest_session(matching.sent_at(order)).closes


def _has_waited(desk: Desk, order: Order) -> bool:
    return desk.now - matching.sent_at(order) >= timedelta(minutes=desk.rules.cancel_after_minutes)


def _is_limit_down_sale(desk: Desk, order: Order) -> bool:
    """It can go no lower, and cancelling would only lose its place in the queue."""
    quote = desk.market.quotes.get(order.ticker)
    return order.side is Side.SELL and quote is not None and order.price <= (quote.lower or 0)


def _describe(desk: Desk, order: Order) -> str:
    return f"{order.number}번 {desk.name(order.ticker)} {order.quantity:,}주 {order.side.label} 주문"
