"""The book's arithmetic. Every entry is a set of signed changes, so a balance is a sum and a reversal a negation."""

from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum

from msgspec import Struct, field

from installation.problems import Problem
from ledger.reasons import Unbookable


class EntryKind(StrEnum):
    BUY = "buy"
    SELL = "sell"
    DEPOSIT = "deposit"
    WITHDRAWAL = "withdrawal"
    DIVIDEND = "dividend"
    SPLIT = "split"
    HOLDING = "holding"  # shares brought in or taken out without cash
    ADJUSTMENT = "adjustment"  # cash gained or lost otherwise, such as a fee difference
    INTEREST = "interest"
    FEE = "fee"
    TAX = "tax"
    WRITE_OFF = "write_off"  # shares that became worthless: a loss, where taking them out is none

    @property
    def label(self) -> str:
        return KIND_LABELS[self]


KIND_LABELS = dict(
    zip(
        EntryKind,
        (
            "매수",
            "매도",
            "입금",
            "출금",
            "배당",
            "분할·병합",
            "입고·출고",
            "현금 조정",
            "이자",
            "수수료",
            "세금",
            "상각",
        ),
        strict=True,
    )
)
# The owner's own money moving in or out, which is no profit or loss.
CAPITAL = frozenset({EntryKind.DEPOSIT, EntryKind.WITHDRAWAL, EntryKind.HOLDING})


class Entry(Struct, frozen=True):
    kind: EntryKind
    at: datetime
    ticker: str = ""
    quantity: int = 0  # change in shares
    cash: int = 0  # change in cash, after fee and tax
    cost: int = 0  # change in what the shares held cost, before fees
    price: int = 0  # per share; for a holding, its market price that day
    fee: int = 0
    tax: int = 0
    memo: str = ""
    reverses: int | None = None  # the version of the entry this one undoes

    @property
    def realised(self) -> int:
        return 0 if self.kind in CAPITAL else self.cash + self.cost


class Position(Struct, frozen=True):
    quantity: int = 0
    cost: int = 0

    @property
    def average_cost(self) -> float:
        return self.cost / self.quantity if self.quantity else 0

    def cost_of(self, quantity: int) -> int:
        return self.cost * quantity // self.quantity if self.quantity else 0

    def after(self, entry: Entry) -> "Position":
        return Position(self.quantity + entry.quantity, self.cost + entry.cost)


NO_POSITION = Position()


class Book(Struct, frozen=True):
    cash: int = 0
    positions: Mapping[str, Position] = field(default_factory=dict)
    realised: int = 0
    version: int = 0
    undone: frozenset[int] = frozenset()

    def position(self, ticker: str) -> Position:
        return self.positions.get(ticker, NO_POSITION)

    def after(self, entry: Entry) -> "Book":
        """The book with one more entry. One that would leave it impossible is refused."""
        position = self.position(entry.ticker).after(entry)
        if self.cash + entry.cash < 0:
            raise Problem(Unbookable.NO_CASH())
        if position.quantity < 0:
            raise Problem(Unbookable.NO_SHARES())
        if position.cost < 0 or (position.cost and not position.quantity):
            raise Problem(Unbookable.COST_LEFT())
        if entry.reverses in self.undone:
            raise Problem(Unbookable.REVERSED_TWICE())
        positions = {**self.positions, entry.ticker: position}
        if not position.quantity:
            del positions[entry.ticker]
        undone = self.undone | {entry.reverses} if entry.reverses else self.undone
        return Book(
            self.cash + entry.cash, positions, self.realised + entry.realised, self.version + 1, undone
        )

    def trade(
        self, at: datetime, ticker: str, shares: int, amount: int, fee: int, tax: int, memo: str = ""
    ) -> Entry:
        """The entry for buying (`shares` > 0) or selling shares for `amount` before costs."""
        price = round(amount / abs(shares))
        if shares > 0:
            return Entry(
                EntryKind.BUY, at, ticker, shares, -amount - fee - tax, amount, price, fee, tax, memo
            )
        cost = self.position(ticker).cost_of(-shares)
        return Entry(EntryKind.SELL, at, ticker, shares, amount - fee - tax, -cost, price, fee, tax, memo)
