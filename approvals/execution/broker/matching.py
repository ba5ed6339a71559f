"""Finding our order in the broker's list. It keeps no id of ours, so a lost reply leaves only its looks."""

from collections.abc import Mapping
from datetime import date, datetime, time, timedelta

from django.db.models import QuerySet

from approvals.core.desk import Desk
from approvals.core.orders import Order
from approvals.models import EarlierOrder, OrderRow
from ledger.brokers.protocol import BrokerOrder, LimitOrder
from ledger.brokers.registry import connected_id
from market.calendar import load_calendar
from market.venues import KRX, Venue, venue_of

Listed = Mapping[str, BrokerOrder]

LEEWAY = timedelta(minutes=5)  # for the time in transit, and two clocks that disagree


def own_rows() -> QuerySet[OrderRow]:
    """The orders of the account that has a broker to send them to."""
    return OrderRow.objects.filter(account=connected_id())


def reference(branch: str, number: str) -> str:
    return f"{branch}/{number}"


def branch_and_number(order: Order | OrderRow) -> tuple[str, str]:
    branch, _, number = order.broker_ref.partition("/")
    return branch, number


def sent_at(order: Order) -> datetime:
    assert order.sent_at, "only a sent order is looked for"
    return order.sent_at


def list_of(order: Order) -> tuple[date, Venue]:
    """Which of the broker's lists has it. A New York day runs past Korean midnight."""
    venue = venue_of(order.ticker)
    return venue.calendar(load_calendar()).day_of(sent_at(order)), venue


def unfilled(order: Order) -> LimitOrder:
    return LimitOrder(
        order.ticker, order.side, order.quantity - order.filled, order.own_price, order.is_etf, order.evening
    )


def is_alike(order: Order, listed: BrokerOrder) -> bool:
    ours = (order.ticker, order.side, order.quantity, order.own_price)
    return not listed.routed_elsewhere and ours == (
        listed.ticker,
        listed.side,
        listed.quantity,
        listed.own_price,
    )


def remember_earlier(desk: Desk, order: Order, listed: Listed) -> None:
    """Note the identical orders that were there before ours left, so that none is taken for it."""
    row = OrderRow.of(order).get()
    alike = [number for number, each in listed.items() if is_alike(order, each)]
    EarlierOrder.objects.bulk_create(EarlierOrder(order=row, broker_number=number) for number in alike)


def ours_on(day: date, venue: Venue = KRX) -> dict[str, OrderRow]:
    starts = datetime.combine(day, time(), venue.calendar(load_calendar()).zone)
    rows = OrderRow.objects.filter(sent_at__range=(starts, starts + timedelta(days=1))).exclude(broker_ref="")
    return {branch_and_number(row)[1]: row for row in rows if venue_of(row.ticker) is venue}


def candidates(order: Order, listed: Listed) -> list[BrokerOrder]:
    """The listed orders that could be this one."""
    if order.broker_ref:
        known = listed.get(branch_and_number(order)[1])
        ours = (order.ticker, order.side, order.quantity)
        return [known] if known and (known.ticker, known.side, known.quantity) == ours else []
    earlier = EarlierOrder.objects.filter(order__in=OrderRow.of(order)).values_list(
        "broker_number", flat=True
    )
    taken = {*ours_on(*list_of(order)), *earlier}
    return [each for number, each in listed.items() if number not in taken and is_alike(order, each)]


def certain(order: Order, found: list[BrokerOrder]) -> BrokerOrder | None:
    timely = [each for each in found if order.broker_ref or abs(each.placed_at - sent_at(order)) <= LEEWAY]
    return timely[0] if len(timely) == 1 else None
