"""What every broker offers, and the values it speaks in. A call that fails raises an `Outage`."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Protocol

from ledger.terms import Mode, Side


@dataclass(frozen=True)
class Holding:
    ticker: str
    name: str
    quantity: int
    sellable: int
    cost: int
    price: int


@dataclass(frozen=True)
class Balance:
    cash: int  # once everything traded so far has settled (D+2)
    holdings: dict[str, Holding]


@dataclass(frozen=True)
class BrokerOrder:
    """An order as the broker lists it, whoever placed it. `filled` and `amount` are running totals."""

    number: str  # without leading zeros; unique within a day
    branch: str
    placed_at: datetime
    ticker: str
    side: Side
    quantity: int
    price: int
    filled: int
    amount: int
    remaining: int
    rejected: int  # by the exchange, or left over when the day ended
    routed_elsewhere: bool = False  # by a route that our orders never take


def order_number(text: str) -> str:
    return text.strip().lstrip("0")


@dataclass(frozen=True)
class LimitOrder:
    ticker: str
    side: Side
    quantity: int
    price: int
    is_etf: bool = False


@dataclass(frozen=True)
class Receipt:
    number: str
    branch: str


class Broker(Protocol):
    """One account at its broker. `mode.broker` says what it can do; the reads need `has_api`."""

    mode: Mode

    @property
    def about(self) -> str:
        """A sentence for the owner who is choosing."""

    def has_keys(self) -> bool: ...

    def masked_account(self) -> str: ...

    def balance(self) -> Balance: ...

    def orders(self, day: date) -> dict[str, BrokerOrder]:
        """All of that day's, by number, whoever placed them."""

    def buyable(self, ticker: str, price: int) -> int:
        """The cash that a buy can use without borrowing."""


class Trader(Protocol):
    """The part of a broker that can trade. Only execution can get one, from `placing.trader_for`."""

    def place(self, order: LimitOrder, by: datetime) -> Receipt:
        """Send it once, and not after `by`. Raises NotSent, Rejected, or NoAnswer if it may exist."""

    def cancel(self, unfilled: LimitOrder, receipt: Receipt) -> None:
        """Safe to repeat. Only the order list says what came of it."""
