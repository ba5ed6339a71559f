"""How a to-do is put to the owner. It says what to enter, and never that an order was placed."""

from approvals.chat import messages
from approvals.chat.describe import Names
from approvals.core.orders import ANSWER_GRACE, Order, OrderKey, State
from approvals.models import Message
from approvals.reasons import Why
from installation.wording import moment
from ledger.records import load_accounts
from market.calendar import load_calendar
from market.conditions import Conditions


def what_to_enter(order: Order, name: str) -> str:
    return f"{name}({order.ticker}) {order.quantity:,}주 {order.side.label} · 지정가 {order.own_price}"


def announce(order: Order, names: Names) -> None:
    """Each of the asking, the reminder and the lapse is said once."""
    if order.state is State.UNANSWERED:
        step = "closed"
    elif order.state is State.TODO and order.note_code == Why.TODO_WAITING:
        step = "reminded"
    elif order.state is State.TODO and not order.filled:
        step = "asked"
    else:
        return
    account = load_accounts()[order.account]
    lines = [order.note, what_to_enter(order, names.get(order.ticker, order.ticker))]
    if step == "asked":
        lines[:0] = [f"증권사 앱에서 직접 주문해 주세요.{f' ({account.name})' if account.name else ''}"]
        lines.append(when(order))
    number, example = order.number, f"{order.quantity}주 {order.own_price}"
    lines.append(
        f"체결되면 '{number}번 체결', 수량이나 가격이 다르면 '{number}번 체결 {example}'처럼 보내 주세요."
    )
    key = ":".join(map(str, ("todo", step, *order.key)))
    kind = Message.Kind.NOTE if step == "closed" else Message.Kind.TODO
    text = "\n".join(filter(None, lines))
    messages.post(Message.Role.SYSTEM, kind, text, key, proposal_id=number, revision=order.revision)


def order_key(message: Message) -> OrderKey | None:
    if not (message.key and message.key.startswith("todo:")):
        return None
    number, revision, leg = map(int, message.key.split(":")[2:])
    return number, revision, leg


def when(order: Order) -> str:
    if order.evening:
        return f"애프터마켓 주문으로 내세요. {moment(order.send_by - ANSWER_GRACE)}까지의 할 일입니다."
    said = f"{moment(order.send_by - ANSWER_GRACE)} 장 마감까지의 할 일입니다."
    if order.sent_at and not Conditions(order.sent_at, load_calendar()).is_trading(order.ticker):
        said += " 장이 열리기 전이면 예약 주문으로 내세요."
    return said
