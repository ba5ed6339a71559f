"""How a to-do is put to the owner. It says what to enter, and never that an order was placed."""

from collections.abc import Sequence

from approvals.chat import messages
from approvals.chat.describe import Names
from approvals.core.orders import ANSWER_GRACE, Order, OrderKey, State
from approvals.models import Message, Proposal
from approvals.reasons import Why
from installation.wording import moment
from ledger.records import load_accounts
from market.calendar import load_calendar
from market.conditions import Conditions


def what_to_enter(order: Order, name: str) -> str:
    return f"{name}({order.ticker}) {order.quantity:,}주 {order.side.label} · 지정가 {order.own_price}"


def answer_words(order: Order, tickers: Sequence[str], name: str, account: str) -> str:
    """What begins an answer to this one leg of a card with legs in `tickers`. A bare 3번 체결 would book them all."""
    subject = [account] * (tickers.count(order.ticker) > 1) + [name] * (len(tickers) > 1)
    return " ".join([f"{order.number}번 체결", *subject])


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
    account, name = load_accounts()[order.account], names.get(order.ticker, order.ticker)
    lines = [order.note, what_to_enter(order, name)]
    if step == "asked":
        lines[:0] = [f"증권사 앱에서 직접 주문해 주세요.{f' ({account.name})' if account.name else ''}"]
        lines.append(when(order))
    elif account.name:
        lines[-1] += f" ({account.name})"
    number, example = order.number, f"{order.quantity}주 {order.own_price}"
    legs = Proposal.objects.get(number=number).card.legs
    words = answer_words(order, [leg.ticker for leg in legs], name, account.label)
    whole = f"{words} {order.quantity}주" if len(legs) > 1 else words
    lines.append(f"체결되면 '{whole}', 수량이나 가격이 다르면 '{words} {example}'처럼 보내 주세요.")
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
