"""Sent orders: booking their fills, ending them as the broker says, and cancelling what is overdue."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from approvals.chat import messages
from approvals.core import evening, release
from approvals.core.desk import Desk
from approvals.core.orders import SENT, Order, State
from approvals.execution.broker import matching, reconciling, rests
from approvals.execution.broker.sending import UNKNOWN
from approvals.execution.lock import locked_desk
from approvals.loading import load_desk
from approvals.reasons import Why
from installation import clock
from ledger.brokers import placing
from ledger.brokers.protocol import BrokerOrder, Receipt
from ledger.brokers.registry import BrokerLike, as_broker
from ledger.terms import Side
from market.money import Money
from market.outages import Outage
from market.venues import US, venue_of

PAGE = "/settings/broker/"
ASKS_OWNER_AFTER = timedelta(seconds=60)
LAST_FILL = timedelta(minutes=15)  # after the close: a volatility pause delays the closing auction
US_ORDERS_END = 7  # o'clock in Korea: a US order can rest through the after-market


def sent_orders() -> list[Order]:
    return [row.order for row in matching.own_rows().filter(state__in=SENT).order_by("pk")]


def poll(client: BrokerLike) -> None:
    # Only a list asked for after the day's end can say that nothing more will fill.
    broker, asked_at, orders = as_broker(client), clock.now(), sent_orders()
    lists = {}
    failure: Outage | None = None
    for wanted in set(map(matching.list_of, orders)):
        try:
            lists[wanted] = broker.orders(*wanted)
        except Outage as outage:  # one market's list does not hold up the other's
            failure = outage
    with locked_desk() as desk:
        for key in [order.key for order in orders if matching.list_of(order) in lists]:
            if (order := desk.orders.get(key)) and order.state in SENT:
                found = matching.candidates(order, lists[matching.list_of(order)])
                is_over = asked_at > _end_of(desk, order) + LAST_FILL
                if listed := matching.certain(order, found):
                    take_in(desk, order, listed, is_over)
                elif is_over and not found and not order.broker_ref:
                    end(desk, order, State.DROPPED, note=Why.NEVER_LISTED())
                else:
                    _doubt(desk, order)
    if failure:
        raise failure


def take_in(desk: Desk, order: Order, listed: BrokerOrder, is_over: bool = False) -> None:
    if listed.filled < order.filled:
        return  # an older answer than the one already booked
    facts = {"broker_ref": matching.reference(listed.branch, listed.number)}
    facts["note"] = "" if order.note_code == Why.UNKNOWN else order.note
    left = order.quantity - listed.filled
    if left and listed.remaining and not is_over:
        release.report(desk, order, State.WORKING, listed.filled, listed.own_amount, **facts)
        return
    state = State.CANCELLED if left else State.FILLED
    # What the close leaves unfilled is listed as rejected too.
    has_expired = is_over or (listed.rejected > 0 and desk.now >= _close_of(desk, order))
    if left and listed.rejected and not has_expired:
        state, facts["note"] = State.REFUSED, Why.EXCHANGE_REFUSED(shares=left)
    elif left and order.cancel_wanted:
        facts["note"] = Why.CANCELLED_AS_ASKED(shares=left)
    elif left and listed.rejected:
        facts["note"] = Why.UNFILLED_AT_CLOSE(shares=left)
        rests.remember(order)
    elif left and (is_over or _has_waited(desk, order)):
        facts["note"] = Why.CANCELLED_UNFILLED(shares=left)
        rests.remember(order)
    elif left:
        facts["note"] = Why.CHANGED_AT_BROKER(shares=left)
    end(desk, order, state, listed.filled, listed.own_amount, **facts)


def end(
    desk: Desk, order: Order, state: State, filled: int = 0, amount: Money | int = 0, **facts: str
) -> None:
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
        and desk.now < _end_of(desk, order)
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
    if tonight := evening.sent_in(order, desk.market.calendar):
        return tonight.closes
    return (
        venue_of(order.ticker).calendar(desk.market.calendar).latest_session(matching.sent_at(order)).closes
    )


def _end_of(desk: Desk, order: Order) -> datetime:
    """Until when it can fill, and be cancelled."""
    closes = _close_of(desk, order)
    return clock.at(clock.day_of(closes), US_ORDERS_END) if venue_of(order.ticker) is US else closes


def _has_waited(desk: Desk, order: Order) -> bool:
    return desk.now - matching.sent_at(order) >= timedelta(minutes=desk.rules.cancel_after_minutes)


def _is_limit_down_sale(desk: Desk, order: Order) -> bool:
    """It can go no lower, and cancelling would only lose its place in the queue."""
    quote = desk.market.quotes.get(order.ticker)
    return order.side is Side.SELL and quote is not None and order.price <= (quote.lower or 0)


def _describe(desk: Desk, order: Order) -> str:
    return f"{order.number}번 {desk.name(order.ticker)} {order.quantity:,}주 {order.side.label} 주문"
