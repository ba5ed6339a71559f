"""The owner's answer to a to-do, from a button, a form or words."""

from msgspec.structs import replace

from approvals import own_trades
from approvals.chat import messages
from approvals.chat.todos import answer_words
from approvals.commands import Command, read_price
from approvals.core import raising, todos
from approvals.core.approving import Outcome
from approvals.core.cards import LIVE, Kind, Status
from approvals.core.desk import Desk
from approvals.core.orders import ASKED, Order, OrderKey
from approvals.core.todos import Report
from approvals.execution.lock import locked_desk
from approvals.models import OrderRow, Proposal
from installation import tasks
from installation.problems import Problem, codes_of
from ledger.terms import BUY
from market import listing
from market.money import Money
from market.names import key as spelling


def press(
    key: OrderKey, channel: str, shares: int | None = None, price: str = "", is_sure: bool = False
) -> Outcome:
    """Of one leg. With no `shares` it all filled, and with 0 no more will."""
    with locked_desk() as desk:
        orders = [order for order in _recall(desk, key[0]) if order.key == key]
        return _answer(desk, orders, Command("fill", key[:1], "", shares, price, is_sure=is_sure), channel)


def hear(desk: Desk, command: Command, channel: str) -> Outcome:
    """Without figures it answers each of the card's open to-dos; with them it must mean one."""
    (number,) = command.numbers
    orders = _recall(desk, number)
    if not (command.shares or command.price or command.subject):
        return _answer(desk, [each for each in orders if each.state in ASKED] or orders, command, channel)
    meant = [
        each for each in orders if not command.subject or spelling(command.subject) in _called(desk, each)
    ]
    if len(meant) == 1 or not orders:
        return _answer(desk, meant, command, channel)
    examples = ", ".join(f"'{_words(desk, each, each.quantity, str(each.own_price))}'" for each in orders[:3])
    return _reply(Outcome(number, False, f"아무것도 적지 않았습니다. {examples}처럼 하나씩 보내 주세요."))


def _recall(desk: Desk, number: int) -> list[Order]:
    """The card's to-dos, sales first, since they may pay for its buys."""
    orders = [row.order for row in OrderRow.objects.filter(number=number).order_by("pk")]
    asked = [each for each in orders if each.sent_at and desk.broker_of(each.account).by_hand]
    if asked:
        todos.recall(desk, Proposal.objects.get(number=number).card, orders)
        desk.names = {**desk.names, **listing.names(each.ticker for each in orders)}
    return sorted(asked, key=lambda each: each.side is BUY)


def _called(desk: Desk, order: Order) -> set[str]:
    stock, account = (desk.name(order.ticker), order.ticker), desk.accounts[order.account].label
    return set(map(spelling, [*stock, account, *(account + each for each in stock)]))


def _words(desk: Desk, order: Order, shares: int, price: str) -> str:
    """What the owner would type for it."""
    tickers = [each.ticker for each in desk.orders.values() if each.number == order.number]
    words = answer_words(order, tickers, desk.name(order.ticker), desk.accounts[order.account].label)
    return f"{words} {shares}주 {price}".strip()


def _answer(desk: Desk, orders: list[Order], command: Command, channel: str) -> Outcome:
    (number,) = command.numbers
    if not orders:
        text = "아무것도 적지 않았습니다. 체결은 직접 주문하는 계좌의 안건을 승인한 뒤에 알려 주세요."
        return _reply(Outcome(number, False, text))
    lines, done, larger = [], False, None
    for order in orders:
        try:
            price = read_price(command.price, order.own_price.currency) if command.price else None
            report = Report(command.shares, price, command.is_sure)
            is_larger = (command.shares or 0) > order.quantity
            if not (is_larger and order.filled == order.quantity):
                lines.append(f"{desk.name(order.ticker)}: {todos.answer(desk, order, report)}")
            done = True
            if is_larger:
                larger = order, (command.shares or 0) - order.quantity, todos.price_of(order, report)
        except Problem as problem:
            lines.append(f"{desk.name(order.ticker)}: {problem}")
            if any(doubt in codes_of(problem.reason) for doubt in todos.DOUBTS):
                words = _words(desk, order, command.shares or order.quantity, command.price)
                lines.append(f"그대로 적으려면 '{words} 확인'이라고 보내 주세요.")
    if done:
        todos.settle(desk, number, channel)
        if desk.standing.mode.broker.has_api:  # a buy there may have been waiting for this sale
            tasks.ORDERS.enqueue()
        for account in sorted({each.account for each in orders if each.rate and each.side is BUY}):
            if (dollars := desk.book.of(account).dollars).units < 0:
                lines.append(todos.Heard.DOLLARS_OWED(dollars=-dollars))
    if larger:
        lines.append(_ask_about_excess(desk, *larger))
    return _reply(Outcome(number, done, "\n".join(lines)))


def _ask_about_excess(desk: Desk, order: Order, shares: int, price: Money) -> str:
    """The approval did not cover these shares, so they get a card of their own, once."""
    rows = Proposal.objects.filter(
        number__gt=order.number,
        kind=Kind.ENTRY,
        content__draft__parent=order.number,
        status__in=[*LIVE, Status.APPLIED],
    )
    asked = {
        row.number: each.quantity
        for row in rows
        for each in row.card.draft.postings
        if (each.ticker, each.account) == (order.ticker, order.account)
    }
    if (rest := shares - sum(asked.values())) <= 0:
        return f"승인한 수량을 넘는 몫은 이미 {max(asked)}번 안건으로 올렸습니다."
    trade = own_trades.OwnTrade(order.ticker, order.side, rest, price * rest, order.account)
    reason = f"{order.number}번에서 승인한 {order.quantity:,}주보다 더 체결된 수량입니다. 1주 {price}."
    try:
        card = raising.submit(
            desk, replace(own_trades.draft_of(desk, trade), reason=reason, parent=order.number)
        )
    except Problem as problem:
        return f"승인한 수량을 넘는 {rest:,}주는 적지 못했습니다. {problem}"
    return f"승인한 수량을 넘는 {rest:,}주는 {card.number}번 안건을 승인해야 적습니다."


def _reply(outcome: Outcome) -> Outcome:
    messages.note(f"{outcome.number}번 {outcome.text}")
    return outcome
