"""What every broker offers, and the values it speaks in. A call that fails raises an `Outage`."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Protocol

from ledger.terms import Mode, Side
from market.money import NO_DOLLARS, Money
from market.venues import KRX, Venue


@dataclass(frozen=True)
class Holding:
    ticker: str
    name: str
    quantity: int
    sellable: int
    cost: int  # a US share's won figures are at today's rate
    price: int
    usd_cost: Money = NO_DOLLARS
    usd_price: Money = NO_DOLLARS
    exchange: str = ""  # as `Instrument.exchange`


@dataclass(frozen=True)
class Balance:
    cash: int  # once everything traded so far has settled (D+2)
    holdings: dict[str, Holding]
    has_us: bool = False  # its US side was read; if not, it says nothing of US shares or dollars
    us_failure: str = ""  # why it could not be
    dollars: Money | None = None  # None: the broker does not say. Below zero: it will exchange won for them
    usd_krw: Decimal | None = None
    cash_final_at: datetime | None = None  # until then the cash may leave out the night's US trades


@dataclass(frozen=True)
class BrokerOrder:
    """An order as the broker lists it, whoever placed it. `filled` and `amount` are running totals.

    A US order has its price and amount in dollars only.
    """

    number: str  # without leading zeros; unique within a venue's day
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
    usd_price: Money = NO_DOLLARS
    usd_amount: Money = NO_DOLLARS

    @property
    def own_price(self) -> Money:
        return self.usd_price or Money(self.price)

    @property
    def own_amount(self) -> Money:
        return self.usd_amount if self.usd_price or self.usd_amount else Money(self.amount)


def order_number(text: str) -> str:
    return text.strip().lstrip("0")


@dataclass(frozen=True)
class LimitOrder:
    ticker: str
    side: Side
    quantity: int
    price: Money
    is_etf: bool = False
    evening: bool = False  # for the venue's evening market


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

    def balance(self, venue: Venue | None = None) -> Balance:
        """All that can be read, or else what an order at that venue depends on."""

    def orders(self, day: date, venue: Venue = KRX) -> dict[str, BrokerOrder]:
        """All of the venue's own day, by number, whoever placed them."""

    def buyable(self, ticker: str, price: Money) -> Money:
        """The cash that a buy can use without borrowing."""


class Trader(Protocol):
    """The part of a broker that can trade. Only execution can get one, from `placing.trader_for`."""

    def place(self, order: LimitOrder, by: datetime) -> Receipt:
        """Send it once, and not after `by`. Raises NotSent, Rejected, or NoAnswer if it may exist."""

    def cancel(self, unfilled: LimitOrder, receipt: Receipt) -> None:
        """Safe to repeat. Only the order list says what came of it."""
