"""The owner's word on an order whose outcome the broker could not settle."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from approvals.chat import messages
from approvals.core.desk import Desk
from approvals.core.orders import Order, State
from approvals.execution.broker import following, matching
from approvals.execution.lock import locked_desk
from approvals.reasons import Why
from installation import tasks
from installation.problems import Problem
from ledger.brokers.protocol import order_number
from ledger.brokers.registry import broker_for
from ledger.terms import Mode, Side
from market.money import Money
from market.outages import Outage

# No fill is this far on the good side of its limit: such a figure is a slip of the finger.
WIDEST_GAIN = 1.9


def as_never_placed(mode: Mode, order: Order) -> None:
    found = []
    with suppress(Outage):  # when the broker cannot be asked, the owner's word stands
        found = matching.candidates(order, _listed(mode, order))
    if matching.certain(order, found):
        tasks.ORDERS.enqueue()
        raise Problem("방금 증권사 주문 내역에서 이 주문을 찾았습니다. 곧 반영됩니다.")
    with _unknown(order, "접수되지 않은 주문") as (desk, stored):
        if stored.broker_ref:
            raise Problem("증권사가 접수한 주문입니다. 체결된 수량을 적어 주세요(없으면 0).")
        following.end(desk, stored, State.DROPPED, note=Why.OWNER_FOUND_NONE())


def as_listed(mode: Mode, order: Order, number: str) -> None:
    try:
        found = matching.candidates(order, _listed(mode, order))
    except Outage as outage:
        raise Problem(f"증권사 주문 내역을 읽지 못했습니다. {outage}") from None
    listed = next((each for each in found if each.number == order_number(number)), None)
    if listed is None:
        raise Problem("그 번호에는 종목, 수량, 가격이 같은 새 주문이 없습니다.")
    with _unknown(order, f"증권사 주문 {listed.number}") as (desk, stored):
        following.take_in(desk, stored, listed)


def as_ended(order: Order, filled: int, amount: Money | int) -> None:
    """`filled` and `amount` are the order's totals, and nothing of it is still working."""
    total = amount if isinstance(amount, Money) else Money(amount)
    if total.currency is not order.own_price.currency:
        raise Problem("체결 금액은 그 종목의 통화로 적어 주세요.")
    with _unknown(order, f"{filled:,}주 체결, {total}") as (desk, stored):
        if not stored.filled <= filled <= stored.quantity:
            raise Problem(f"체결 수량은 {stored.filled:,}주에서 {stored.quantity:,}주 사이여야 합니다.")
        at_limit = (filled - stored.filled) * stored.own_price.units
        low, high = (1 / WIDEST_GAIN, 1) if stored.side is Side.BUY else (1, WIDEST_GAIN)
        if not at_limit * low <= (total - stored.own_amount).units <= at_limit * high:
            raise Problem(
                f"지정가 {stored.own_price}에서 나올 수 없는 금액입니다. 총 체결 금액을 적어 주세요."
            )
        state = State.FILLED if filled == stored.quantity else State.CANCELLED
        following.end(desk, stored, state, filled, total, note=Why.OWNER_SETTLED())


def _listed(mode: Mode, order: Order) -> matching.Listed:
    return broker_for(mode).orders(*matching.list_of(order))


@contextmanager
def _unknown(order: Order, verdict: str) -> Iterator[tuple[Desk, Order]]:
    with locked_desk() as desk:
        stored = desk.orders.get(order.key)
        if stored is None or stored.state is not State.UNKNOWN:
            raise Problem("그사이 결과가 확인된 주문입니다.")
        if desk.now - matching.sent_at(stored) < following.ASKS_OWNER_AFTER:
            raise Problem("주문이 아직 전달되는 중일 수 있습니다. 보낸 지 1분이 지난 뒤에 알려 주세요.")
        yield desk, stored
        messages.note(f"{order.number}번 {desk.name(order.ticker)} 주문을 직접 확인했습니다: {verdict}")
        tasks.ORDERS.enqueue()
