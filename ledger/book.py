"""The book's arithmetic. Every entry is a set of signed changes, so a balance is a sum and a reversal a negation."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from enum import StrEnum

from msgspec import Struct, field
from msgspec.structs import replace

from installation.problems import Problem
from ledger.reasons import Unbookable
from ledger.terms import FIRST_ACCOUNT
from market.money import NO_DOLLARS, USD, Money, Quantity, exact_shares, rate_between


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
    EXCHANGE = "exchange"  # won one way and dollars the other
    TRANSFER = "transfer"  # cash between two accounts: an entry out, and the next one in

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
            "환전",
            "계좌 간 이체",
        ),
        strict=True,
    )
)
# The owner's own money moving in or out, which is no profit or loss.
CAPITAL = frozenset({EntryKind.DEPOSIT, EntryKind.WITHDRAWAL, EntryKind.HOLDING})
NO_PROFIT = CAPITAL | {EntryKind.TRANSFER}
# A broker charges these in dollars that the account lacks, and exchanges won for them days later (통합증거금).
_ON_CREDIT = frozenset({EntryKind.BUY, EntryKind.FEE, EntryKind.TAX, EntryKind.ADJUSTMENT})


class Entry(Struct, frozen=True, omit_defaults=True, gc=False):
    """Its amounts are won, at `rate` where they were dollars. The `usd_` ones stand beside them."""

    kind: EntryKind
    at: datetime
    ticker: str = ""
    quantity: Quantity = 0  # change in shares
    cash: int = 0  # change in cash of both currencies, after fee and tax
    cost: int = 0  # change in what the shares held cost, before fees
    price: int = 0  # per share; for a holding, its market price that day
    fee: int = 0
    tax: int = 0
    memo: str = ""
    reverses: int | None = None  # the version of the entry this one undoes
    account: int = FIRST_ACCOUNT
    rate: Decimal | None = None
    converted: int = 0  # the part of `cash` that moved as `usd_cash`
    usd_cash: Money = NO_DOLLARS
    usd_cost: Money = NO_DOLLARS
    usd_price: Money = NO_DOLLARS
    usd_fee: Money = NO_DOLLARS
    usd_tax: Money = NO_DOLLARS

    @property
    def realised(self) -> int:
        return 0 if self.kind in NO_PROFIT else self.cash + self.cost

    @property
    def won_cash(self) -> int:
        """The change in the won that the account holds."""
        return self.cash - self.converted

    @property
    def own_price(self) -> Money:
        return self.usd_price or Money(self.price)

    @property
    def own_cash(self) -> Money:
        """The cash as it moved. An exchange also has its `won_cash`."""
        return self.usd_cash or Money(self.cash)

    @property
    def may_owe_dollars(self) -> bool:
        return self.kind in _ON_CREDIT or (self.kind is EntryKind.EXCHANGE and bool(self.reverses))

    def undoing(self, version: int, memo: str = "") -> "Entry":
        negated = {name: -getattr(self, name) for name in _SIGNED}
        return replace(self, **negated, memo=memo, reverses=version)


_SIGNED = (
    "quantity",
    "cash",
    "cost",
    "fee",
    "tax",
    "converted",
    "usd_cash",
    "usd_cost",
    "usd_fee",
    "usd_tax",
)


class Gain(Struct, frozen=True):
    """A holding's worth and unrealised profit, in won, before the costs of selling."""

    value: int
    profit: int
    from_price: int  # the move in its own currency, at the rate it was bought at
    own: Money  # that move itself

    @property
    def from_rate(self) -> int:
        return self.profit - self.from_price


class Position(Struct, frozen=True, gc=False):
    quantity: Quantity = 0
    cost: int = 0
    usd_cost: Money = NO_DOLLARS

    @property
    def average_cost(self) -> float:
        return self.cost / float(self.quantity) if self.quantity else 0

    @property
    def own_cost(self) -> Money:
        return self.usd_cost or Money(self.cost)

    @property
    def own_average(self) -> Money:
        cost = self.own_cost
        return Money(round(cost.units / self.quantity), cost.currency) if self.quantity else cost

    @property
    def rate(self) -> Decimal | None:
        """The average rate that it was bought at."""
        return rate_between(self.cost, self.usd_cost) if self.usd_cost else None

    def cost_of(self, quantity: Quantity) -> int:
        return int(self.cost * quantity // self.quantity) if self.quantity else 0

    def usd_cost_of(self, quantity: Quantity) -> Money:
        return self.usd_cost.part(quantity, self.quantity) if self.usd_cost.units else NO_DOLLARS

    def value(self, price: int) -> int:
        return round(self.quantity * price)

    def gain(self, price: Money, rate: Decimal | None = None) -> Gain:
        """At a price in the share's own currency. One in won leaves nothing to the rate."""
        value = self.value(price.in_won(rate))
        profit = value - self.cost
        if price.currency is not USD or not self.usd_cost:
            return Gain(value, profit, profit, Money(profit))
        own = price * self.quantity - self.usd_cost
        return Gain(value, profit, profit if rate == self.rate else own.in_won(self.rate), own)

    def after(self, entry: "Entry | Position") -> "Position":
        usd_cost = self.usd_cost + entry.usd_cost if entry.usd_cost.units else self.usd_cost
        return Position(exact_shares(self.quantity + entry.quantity), self.cost + entry.cost, usd_cost)


NO_POSITION = Position()


class Book(Struct, frozen=True, gc=False):
    """Its figures are the totals of its accounts, and `of` gives one account's."""

    cash: int = 0  # the won; `Portfolio.cash` adds the dollars' worth
    positions: Mapping[str, Position] = field(default_factory=dict)
    realised: int = 0
    version: int = 0
    undone: frozenset[int] = frozenset()
    dollars: Money = NO_DOLLARS  # below zero while a broker has yet to exchange won for a buy
    rate: Decimal | None = None  # of the last entry that had one
    accounts: Mapping[int, "Book"] = field(default_factory=dict)  # empty while the first is all there is
    apart: frozenset[int] = frozenset()  # closed paper accounts, which no total includes

    def position(self, ticker: str) -> Position:
        return self.positions.get(ticker, NO_POSITION)

    def of(self, account: int) -> "Book":
        """One account's cash, dollars, positions and realised profit."""
        if not self.accounts and account == FIRST_ACCOUNT:
            return self
        return self.accounts.get(account) or Book()

    def after(self, entry: Entry) -> "Book":
        """The book with one more entry. One that would leave it impossible is refused."""
        own = self.of(entry.account)._plus(entry)
        own._check(entry)
        if entry.reverses in self.undone:
            raise Problem(Unbookable.REVERSED_TWICE())
        total, accounts = own, self.accounts
        if accounts or self.apart or entry.account != FIRST_ACCOUNT:
            first = Book(self.cash, self.positions, self.realised, dollars=self.dollars)
            accounts = {**(accounts or {FIRST_ACCOUNT: first}), entry.account: own}
            total = self if entry.account in self.apart else self._plus(entry)
        undone = self.undone | {entry.reverses} if entry.reverses else self.undone
        return Book(
            total.cash,
            total.positions,
            total.realised,
            self.version + 1,
            undone,
            total.dollars,
            entry.rate or self.rate,
            accounts,
            self.apart,
        )

    def _plus(self, entry: Entry) -> "Book":
        position = self.position(entry.ticker).after(entry)
        positions = dict(self.positions)
        if position == NO_POSITION:
            positions.pop(entry.ticker, None)
        else:
            positions[entry.ticker] = position
        dollars = self.dollars + entry.usd_cash if entry.usd_cash.units else self.dollars
        return Book(self.cash + entry.won_cash, positions, self.realised + entry.realised, dollars=dollars)

    def _check(self, entry: Entry) -> None:
        position = self.position(entry.ticker)
        if self.cash < 0:
            raise Problem(Unbookable.NO_CASH())
        if self.dollars.units < 0 and entry.usd_cash.units < 0:
            if not entry.may_owe_dollars:
                raise Problem(Unbookable.NO_DOLLARS())
            if self.cash + self.dollars.in_won(entry.rate) < 0:
                raise Problem(Unbookable.NO_CASH())
        if position.quantity < 0:
            raise Problem(Unbookable.NO_SHARES())
        won, dollars = position.cost, position.usd_cost.units
        if won < 0 or dollars < 0 or ((won or dollars) and not position.quantity):
            raise Problem(Unbookable.COST_LEFT())

    def trade(
        self,
        at: datetime,
        ticker: str,
        shares: Quantity,
        amount: int,
        fee: int,
        tax: int,
        memo: str = "",
        account: int = FIRST_ACCOUNT,
        rate: Decimal | None = None,
    ) -> Entry:
        """The entry for buying (`shares` > 0) or selling shares for `amount` won before costs.

        `rate` gives a US share that was paid for in won its dollar figures.
        """
        kind, paid = (EntryKind.BUY, amount) if shares > 0 else (EntryKind.SELL, -amount)
        price = abs(round(amount / shares))
        entry = Entry(
            kind, at, ticker, shares, -paid - fee - tax, amount, price, fee, tax, memo, None, account, rate
        )
        return self.costed(entry)

    def dollar_trade(
        self,
        at: datetime,
        ticker: str,
        shares: Quantity,
        amount: Money,
        fee: Money,
        tax: Money,
        rate: Decimal,
        memo: str = "",
        account: int = FIRST_ACCOUNT,
    ) -> Entry:
        """As `trade`, paid for in dollars."""
        won = amount.in_won(rate), fee.in_won(rate), tax.in_won(rate)
        entry = self.trade(at, ticker, shares, *won, memo, account)
        entry = replace(
            entry,
            rate=rate,
            converted=entry.cash,
            usd_cash=(-amount if shares > 0 else amount) - fee - tax,
            usd_cost=amount,
            usd_price=Money(abs(round(amount.units / shares)), USD),
            usd_fee=fee,
            usd_tax=tax,
        )
        return self.costed(entry)

    def costed(self, entry: Entry) -> Entry:
        """Shares that leave take their part of their account's cost. A holding has all its cost in dollars, or none."""
        held, rate = self.of(entry.account).position(entry.ticker), entry.rate
        if rate and not entry.usd_price:
            entry = replace(entry, usd_price=Money.from_won(entry.price, rate))
        if (leaving := -entry.quantity) > 0:
            return replace(entry, cost=-held.cost_of(leaving), usd_cost=-held.usd_cost_of(leaving))
        if not (rate := rate or held.rate):
            return entry
        usd_cost = entry.usd_cost or Money.from_won(entry.cost, rate)
        if not held.usd_cost:
            usd_cost += Money.from_won(held.cost, rate)
        return replace(entry, usd_cost=usd_cost)


def exchange(
    at: datetime,
    dollars: Money,
    won: int,
    rate: Decimal | None = None,
    memo: str = "",
    account: int = FIRST_ACCOUNT,
) -> Entry:
    """The entry for buying `dollars` with `won`, or selling them (below zero) for it.

    With the market's `rate`, what the exchange cost beyond that is its fee.
    """
    won = -won if dollars.units > 0 else won
    worth = dollars.in_won(rate) if rate else -won
    return Entry(
        EntryKind.EXCHANGE,
        at,
        cash=won + worth,
        fee=max(0, -won - worth),
        memo=memo,
        account=account,
        rate=rate or rate_between(won, dollars),
        converted=worth,
        usd_cash=dollars,
    )
