"""An approved leg on its way to the market."""

from collections.abc import Collection
from datetime import datetime, timedelta
from decimal import Decimal
from enum import StrEnum
from operator import attrgetter

from msgspec import Struct

from approvals.core.cards import Card, Status
from ledger.portfolio import Reservation
from ledger.terms import BUY, FIRST_ACCOUNT, Side
from market.money import NO_DOLLARS, Money


class State(StrEnum):
    WAITING = "waiting"  # approved, not sent
    SENDING = "sending"  # committed before the call to the broker
    WORKING = "working"
    UNKNOWN = "unknown"
    FILLED = "filled"
    CANCELLED = "cancelled"  # ended at the broker with shares unfilled
    REFUSED = "refused"  # by the broker
    DROPPED = "dropped"  # by us; it never reached the broker
    TODO = "todo"  # for the owner to place in the broker's app
    UNANSWERED = "unanswered"  # a to-do that lapsed: nobody knows what filled
    UNFILLED = "unfilled"  # a to-do whose rest, the owner says, did not fill

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = dict(
    zip(
        State,
        (
            "대기",
            "전송 중",
            "접수",
            "결과 확인 중",
            "체결",
            "취소",
            "거부",
            "주문 안 함",
            "할 일",
            "체결 여부 모름",
            "미체결",
        ),
        strict=True,
    )
)

SENT = frozenset({State.SENDING, State.WORKING, State.UNKNOWN})
ACTIVE = SENT | {State.WAITING, State.TODO}
STILL_ASKED = timedelta(days=7)  # how long a lapsed to-do is kept in the owner's sight
ASKED = frozenset({State.TODO, State.UNANSWERED})
ANSWERABLE = ASKED | {State.UNFILLED}
_ENDED = frozenset({State.FILLED, State.CANCELLED, State.REFUSED})

# Nothing leads back to WAITING or SENDING: an order is sent once.
TRANSITIONS: dict[State, frozenset[State]] = {
    State.WAITING: frozenset({State.WAITING, State.SENDING, State.TODO, State.DROPPED}),
    State.TODO: ANSWERABLE | {State.FILLED},
    State.UNANSWERED: frozenset({State.UNANSWERED, State.UNFILLED, State.FILLED}),
    State.UNFILLED: frozenset({State.UNFILLED, State.FILLED}),
    State.SENDING: _ENDED | {State.WORKING, State.UNKNOWN, State.DROPPED},
    State.UNKNOWN: _ENDED | {State.WORKING, State.UNKNOWN, State.DROPPED},
    State.WORKING: _ENDED | {State.WORKING, State.UNKNOWN},
}

_STATE = attrgetter("state")
_ALL_FILLED = frozenset({State.FILLED})
ANSWER_GRACE = timedelta(hours=1)  # from the close until a to-do lapses

OrderKey = tuple[int, int, int]


class Order(Struct, frozen=True, gc=False):
    number: int  # of its card
    revision: int
    leg: int
    ticker: str
    side: Side
    approved: int  # the card's quantity
    quantity: int  # what is sent: never more
    reference: int
    price: int  # the limit once sent; before that, the price its cash is set aside at
    send_by: datetime
    is_etf: bool = False
    state: State = State.WAITING
    filled: int = 0
    amount: int = 0  # of the fills so far, before costs
    sent_at: datetime | None = None
    broker_ref: str = ""
    cancel_wanted: bool = False
    out_of_hours: bool = False
    note: str = ""
    note_code: str = ""  # of the reason that `note` words
    batch: str = ""  # shared by the orders that one command approved
    account: int = FIRST_ACCOUNT
    rate: Decimal | None = None  # that `price` was converted at
    usd_reference: Money = NO_DOLLARS
    usd_price: Money = NO_DOLLARS
    usd_amount: Money = NO_DOLLARS
    evening: bool = False  # it went to the evening market; before it is sent, that it may

    @property
    def own_reference(self) -> Money:
        return self.usd_reference or Money(self.reference)

    @property
    def own_price(self) -> Money:
        return self.usd_price or Money(self.price)

    @property
    def own_amount(self) -> Money:
        return self.usd_amount if self.usd_price else Money(self.amount)

    @property
    def key(self) -> OrderKey:
        return self.number, self.revision, self.leg

    @property
    def committed(self) -> int:
        """What it has traded, and may still trade at the broker, before costs."""
        return self.amount + ((self.quantity - self.filled) * self.price if self.state in SENT else 0)

    def reservation(self, fee: int, usd_fee: Money = NO_DOLLARS) -> Reservation:
        rest = self.quantity - self.filled
        cash = rest * self.price + fee if self.side is BUY else 0
        dollars = self.usd_price * rest + usd_fee if self.usd_price.units and cash else NO_DOLLARS
        return Reservation(
            self.ticker, self.side, rest, cash, self.state is State.UNKNOWN, self.account, dollars
        )


def filled_short(card: Card, orders: Collection[Order]) -> dict[str, int]:
    """The shares filled, for each leg that got fewer than the card says. Empty when nothing filled at all."""
    filled, short = {}, {}
    for order in orders:
        if order.filled and order.revision == card.revision:
            filled[order.leg] = order.filled
    for index, leg in enumerate(card.legs):
        if filled and (shares := filled.get(index, 0)) < leg.quantity:
            short[card.key_of(leg)] = shares
    return short


def card_status(orders: Collection[Order]) -> Status:
    states = set(map(_STATE, orders))
    if states == _ALL_FILLED:
        return Status.FILLED
    any_filled = any(order.filled for order in orders)
    if State.UNKNOWN in states:
        return Status.UNKNOWN
    if State.TODO in states and not states & SENT:
        return Status.TODO
    if states & ACTIVE:
        if any_filled:
            return Status.FILLING
        sent = any(order.sent_at and order.state not in ANSWERABLE for order in orders)
        return Status.WORKING if sent else Status.WAITING
    if State.UNANSWERED in states:
        return Status.UNANSWERED
    if any_filled:
        return Status.PARTIAL
    return Status.REFUSED if State.REFUSED in states else Status.UNFILLED
