"""Booking what the owner says became of an order that they were to place by hand."""

from collections.abc import Sequence
from decimal import Decimal

from msgspec import Struct

from approvals.core import release, upkeep
from approvals.core.cards import APPROVED, Card
from approvals.core.desk import Desk
from approvals.core.orders import ASKED, Order, State
from approvals.core.preview import MOST_WON
from approvals.reasons import Why
from installation.clock import at, day_of
from installation.problems import Code, Problem
from ledger import journal
from ledger.book import EntryKind
from ledger.pricing import moved_beyond
from ledger.reasons import Unbookable
from ledger.terms import BUY
from market.money import USD, Money, unsigned

PLAUSIBLE_PCT = Decimal(10)  # from the limit. Further off is more often a slipped digit, or the total.


class Heard(Code):
    BOOKED = "fill_booked", "{shares:,}주를 1주 {price}에 적었습니다."
    AT_THE_LIMIT = "fill_at_the_limit", "{shares:,}주를 지정가 {price}에 적었습니다."
    IN_PART = (
        "fill_in_part",
        "{cause} 나머지 {rest:,}주는 체결되면 합계 수량과 평균 단가로, 아니면 미체결로 알려 주세요.",
    )
    NO_MORE = (
        "no_more_filled",
        "{rest:,}주는 체결되지 않은 것으로 적었습니다. 앱에 남은 주문이 있다면 취소해 주세요.",
    )
    ALREADY = (
        "fill_already_booked",
        "이미 {filled:,}주 체결로 적혀 있어 그대로 둡니다. 수량은 합계로 알려 주세요. "
        "잘못 적혔다면 장부에서 그 기록을 취소하고 직접 한 거래로 적어 주세요.",
    )
    CLOSED = "todo_closed", "이미 미체결로 적혀 있습니다. 체결됐다면 수량과 가격을 함께 알려 주세요."
    IN_WON = "fill_in_won", "국내 종목의 가격은 원화로 알려 주세요."
    ODD_PRICE = "odd_fill_price", "아직 적지 않았습니다. 1주 {price}, 지정가 {limit}과 많이 다릅니다."
    PERHAPS_BOOKED = (
        "fill_perhaps_booked",
        "아직 적지 않았습니다. 이 계좌에 같은 종목의 {side} 기록이 따로 있어, 같은 거래라면 두 번 적히게 됩니다.",
    )
    SPLIT_SINCE = (
        "split_since",
        "그 뒤에 분할·병합이 적혔습니다. 지금 기준의 수량과 가격으로 직접 한 거래에 적어 주세요.",
    )
    DOLLARS_OWED = (
        "dollars_owed",
        "장부의 달러가 {dollars} 모자랍니다. 증권사에서 환전되면 장부의 '환전'에 적거나 거래내역 파일을 올려 주세요.",
    )
    NO_CASH = "fill_no_cash", "{cause} 함께 낸 매도의 체결이나 빠진 입금부터 적어 주세요."


DOUBTS = (Heard.ODD_PRICE, Heard.PERHAPS_BOOKED)


class Report(Struct, frozen=True):
    """Of the whole order so far, so that the same report twice books once."""

    shares: int | None = None  # None: all of it. 0: no more will fill.
    price: Money | None = None  # the average; None is the limit
    is_sure: bool = False  # the owner has answered a doubt about it


def recall(desk: Desk, card: Card, orders: Sequence[Order]) -> None:
    """Put a card that has ended back on the desk, for a late answer."""
    if card.number not in desk.cards:
        desk.cards[card.number] = card
        desk.orders.update({order.key: order for order in orders})


def answer(desk: Desk, order: Order, report: Report) -> str:
    """Book it, up to the order's quantity, and give what to tell the owner. After a `Problem` nothing has changed."""
    if (account := desk.accounts.get(order.account)) and account.closed:
        raise Problem(Unbookable.NO_ACCOUNT())
    filled = min(order.quantity, order.quantity if report.shares is None else report.shares)
    if not filled and order.state in ASKED:
        desk.change_order(order, state=State.UNFILLED, note="")
        return Heard.NO_MORE(rest=order.quantity - order.filled)
    if order.state is State.UNFILLED and not report.shares:
        raise Problem(Heard.CLOSED())
    if filled <= order.filled:
        raise Problem(Heard.ALREADY(filled=order.filled))
    shares = filled - order.filled
    total = price_of(order, report) * filled if report.price else order.own_amount + order.own_price * shares
    price = (total - order.own_amount).part(1, shares)
    if total.in_won(order.rate) > MOST_WON:
        raise Problem(Why.TOO_LARGE())
    _check(desk, order, price, report.is_sure)
    state = State.FILLED if filled == order.quantity else order.state
    try:
        release.book_fill(desk, order, state, filled, total.rounded(), note="")
    except Problem as problem:
        if order.side is BUY:
            raise Problem(Heard.NO_CASH(cause=problem.reason)) from None
        raise
    said: str = (Heard.BOOKED if report.price else Heard.AT_THE_LIMIT)(shares=shares, price=price)
    return Heard.IN_PART(cause=said, rest=order.quantity - filled) if state in ASKED else said


def price_of(order: Order, report: Report) -> Money:
    """In the order's currency. Some apps show a US share's fill in won."""
    price = report.price or order.own_price
    if price.currency is order.own_price.currency:
        return price
    if price.currency is USD or not order.rate:
        raise Problem(Heard.IN_WON())
    return Money.from_won(price.units, order.rate)


def settle(desk: Desk, number: int, channel: str) -> None:
    """Once its orders have been answered."""
    card = desk.cards[number]
    if card.status in APPROVED:
        release.follow_orders(desk, card, channel)
    upkeep.tidy(desk)
    release.advance(desk)


def _check(desk: Desk, order: Order, price: Money, is_sure: bool) -> None:
    limit, since = order.own_price, at(day_of(order.sent_at or desk.now))
    if price.units <= 0:
        raise Problem(Heard.ALREADY(filled=order.filled))
    if not is_sure and moved_beyond(limit.units, price.units, PLAUSIBLE_PCT):
        raise Problem(Heard.ODD_PRICE(price=price, limit=limit))
    if order.state is State.TODO:  # nothing else of the stock can have been booked meanwhile
        return
    entries = [
        each
        for each in journal.standing(desk.journal(since)).values()
        if (each.ticker, each.account) == (order.ticker, order.account) and each.at >= since
    ]
    if any(each.kind is EntryKind.SPLIT and each.at > (order.sent_at or since) for each in entries):
        raise Problem(Heard.SPLIT_SINCE())
    kind = EntryKind.BUY if order.side is BUY else EntryKind.SELL
    if not is_sure and sum(unsigned(each.quantity) for each in entries if each.kind is kind) > order.filled:
        raise Problem(Heard.PERHAPS_BOOKED(side=order.side.label))
