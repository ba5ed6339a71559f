"""Refresh, check, commit `sending`, send once, and record which of four things happened."""

from datetime import timedelta

from msgspec.structs import replace

from approvals.core import release
from approvals.core.desk import Desk
from approvals.core.orders import Order, State
from approvals.execution.broker import corrections, matching
from approvals.execution.lock import locked_desk
from approvals.loading import load_desk
from approvals.reasons import Why
from installation import clock
from ledger.brokers import placing, snapshot
from ledger.brokers.protocol import Balance, Broker
from ledger.brokers.registry import BrokerLike, as_broker, connected_id
from ledger.terms import Side
from market.calendar import load_calendar
from market.feed import current_feed
from market.money import KRW, Money
from market.outages import CannotTrade, NoAnswer, NotSent, Rejected
from market.venues import venue_of

CHECKS_HOLD_FOR = timedelta(seconds=60)
DELAYED = Why.DELAYED()
UNKNOWN = Why.UNKNOWN()


def due() -> list[Order]:
    """Waiting orders whose turn has come, sales first."""
    if not matching.own_rows().filter(state=State.WAITING).exists():
        return []
    desk, account = load_desk(), connected_id()
    orders = [each for each in desk.active_orders() if each.account == account and release.is_due(desk, each)]
    return sorted(orders, key=lambda order: order.side is Side.BUY)


def send(client: BrokerLike, waiting: Order) -> None:
    """An `Outage` escapes only while the order is still waiting, and safe to try again."""
    broker, expires = as_broker(client), clock.now() + CHECKS_HOLD_FOR
    venue = venue_of(waiting.ticker)
    try:
        balance = broker.balance(venue)
        earlier = broker.orders(venue.calendar(load_calendar()).day_of(clock.now()), venue)
        buyable = broker.buyable(waiting.ticker, waiting.own_price) if waiting.side is Side.BUY else None
    except CannotTrade as refusal:
        _note(waiting, Why.NOT_SENT(cause=str(refusal)), State.DROPPED)
        return
    snapshot.refreshed(broker.mode, balance, clock.now(), broker.masked_account()).save()
    corrections.name_unlisted(balance)
    fresh = current_feed().quotes([waiting.ticker])
    if clock.now() > expires:
        raise NotSent("증권사의 응답이 너무 느립니다")
    with locked_desk(fresh=fresh) as desk:
        if buyable is not None:
            desk.standing = replace(
                desk.standing, buyable_cash=_in_won(buyable, balance, desk, waiting.ticker)
            )
        order = release.advance(desk, to_broker=True, only=waiting.key)
        if order is None:
            return
        matching.remember_earlier(desk, order, earlier)
    state, facts = _place(broker, order)
    with locked_desk() as desk:
        stored = desk.orders.get(order.key)
        if stored and stored.state in (State.SENDING, State.UNKNOWN):
            release.report(desk, stored, state, **facts)


def _in_won(buyable: Money, balance: Balance, desk: Desk, ticker: str) -> int:
    if buyable.currency is KRW:
        return min(buyable.units, balance.cash)
    quote = desk.market.quotes.get(ticker)
    return buyable.in_won(quote.rate) if quote and quote.rate else 0


def _place(broker: Broker, order: Order) -> tuple[State, dict]:
    deadline = matching.sent_at(order) + CHECKS_HOLD_FOR
    try:
        receipt = placing.trader_for(broker).place(matching.unfilled(order), deadline)
    except NotSent as error:
        return State.DROPPED, {"note": Why.NOT_SENT(cause=str(error))}
    except Rejected as error:
        return State.REFUSED, {"note": Why.BROKER_REFUSED(cause=str(error))}
    except NoAnswer:
        return State.UNKNOWN, {"note": UNKNOWN}
    return State.WORKING, {"broker_ref": matching.reference(receipt.branch, receipt.number)}


def explain_delay(waiting: Order) -> None:
    if waiting.note_code != Why.DELAYED:
        _note(waiting, DELAYED, State.WAITING)


def _note(waiting: Order, note: str, state: State) -> None:
    with locked_desk() as desk:
        if (order := desk.orders.get(waiting.key)) and order.state is State.WAITING:
            desk.change_order(order, state=state, note=note)
            release.advance(desk)
