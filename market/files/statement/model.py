"""What a broker's file says: a balance, or a history."""

from collections import Counter
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from installation.problems import Problem
from market.venues import Currency

KRW, USD = Currency.KRW, Currency.USD
ZERO = Decimal(0)
DollarRate = Callable[[], Decimal | None]


class Kind(StrEnum):
    HOLDING = "holding"  # a row of a balance
    BUY = "buy"
    SELL = "sell"
    DEPOSIT = "deposit"
    WITHDRAWAL = "withdrawal"
    DIVIDEND = "dividend"
    INTEREST = "interest"
    FEE = "fee"
    TAX = "tax"
    BUY_DOLLARS = "buy_dollars"
    SELL_DOLLARS = "sell_dollars"
    SHARES_IN = "shares_in"  # its amount is their cost, or 0 if the file does not say
    SHARES_OUT = "shares_out"
    BONUS = "bonus"  # shares that cost nothing
    SPLIT = "split"  # its quantity is the change, negative for a reverse split


TRADES = (Kind.BUY, Kind.SELL)
EXCHANGES = (Kind.BUY_DOLLARS, Kind.SELL_DOLLARS)
ACQUIRING = (Kind.HOLDING, Kind.BUY, Kind.SHARES_IN)
DISPOSING = (Kind.SELL, Kind.SHARES_OUT)
RECEIVING = (Kind.SELL, Kind.DEPOSIT, Kind.DIVIDEND, Kind.INTEREST, Kind.BUY_DOLLARS)
PAYING = (Kind.BUY, Kind.WITHDRAWAL, Kind.FEE, Kind.TAX, Kind.SELL_DOLLARS)
COUNTED = {
    "buys": Kind.BUY,
    "sells": Kind.SELL,
    "deposits": Kind.DEPOSIT,
    "withdrawals": Kind.WITHDRAWAL,
    "dividends": Kind.DIVIDEND,
}


class Event(Struct, frozen=True):
    """One thing that happened. `amount` is before `fee` and `tax`, and all three are in `currency`."""

    kind: Kind
    line: int
    day: date | None = None  # None only if the file has no dates
    ticker: str = ""
    name: str = ""
    quantity: Decimal = ZERO
    currency: str = KRW
    amount: Decimal = ZERO
    fee: Decimal = ZERO
    tax: Decimal = ZERO
    rate: Decimal | None = None  # won to the dollar: the row's own, else that of the day's exchange
    won: Decimal | None = None  # a dollar amount in won, where the file writes that too
    held: Decimal | None = None  # the shares that the file says were held afterwards
    id: str = ""  # the same in every file of one layout that has this event

    @property
    def shares(self) -> Decimal:
        """The change in the holding."""
        return -self.quantity if self.kind in DISPOSING else self.quantity

    @property
    def cash(self) -> dict[str, Decimal]:
        """The change in cash, by currency."""
        sign = (self.kind in RECEIVING) - (self.kind in PAYING)
        change = {self.currency: sign * self.amount - self.fee - self.tax}
        return change | {KRW: -sign * (self.won or ZERO)} if self.kind in EXCHANGES else change


class Position(NamedTuple):
    ticker: str
    name: str
    quantity: Decimal
    cost: int  # in won, before fees
    dollars: Decimal | None  # the same cost, if all of it is known in dollars


class Statement(Struct, frozen=True):
    """`events` are oldest first. They stand even where `positions` cannot, as in a file of one month."""

    is_history: bool
    events: list[Event]
    cash: dict[str, Decimal]  # at the end, by currency, where the file says
    notes: list[str]
    broker: str = ""
    dated_at_settlement: bool = False  # its trades carry the day they settled, not the day they were made

    @property
    def counts(self) -> dict[str, int]:
        kinds = Counter(event.kind for event in self.events)
        return {name: kinds[kind] for name, kind in COUNTED.items()}

    def positions(self, usd_krw: DollarRate = lambda: None) -> tuple[list[Position], list[str]]:
        """What is left at moving average cost, as the book keeps it, and notes on how that was found."""
        held: dict[str, Position] = {}
        notes: list[str] = []
        exchanged_at = None
        for event in self.events:
            if event.kind is Kind.BUY_DOLLARS:
                exchanged_at = event.rate
            if not event.quantity:
                continue
            before = held.get(event.ticker) or Position(event.ticker, event.name, ZERO, 0, ZERO)
            quantity, cost, dollars = before.quantity + event.shares, before.cost, before.dollars
            if quantity < 0 or (event.kind in (Kind.SPLIT, Kind.BONUS) and not before.quantity):
                what = "많이 팔았습니다" if event.kind is Kind.SELL else "많은 주식이 있던 내역입니다"
                raise _incomplete(event, f"그때까지 산 {shown(before.quantity)}주보다 {what}.")
            if event.kind in DISPOSING:
                cost -= int(cost * event.quantity // before.quantity)
                dollars = dollars * quantity / before.quantity if quantity and dollars else None
                dollars = dollars if quantity else ZERO
            elif event.kind in ACQUIRING:
                cost += round(_won_cost(event, exchanged_at, usd_krw, notes))
                dollars = dollars + event.amount if dollars is not None and event.currency == USD else None
            held[event.ticker] = Position(event.ticker, event.name, quantity, cost, dollars)
        notes += self._against_the_file(held)
        return [each for each in held.values() if each.quantity], list(dict.fromkeys(notes))

    def _against_the_file(self, held: dict[str, Position]) -> list[str]:
        """A history that starts after the first purchase adds up, but not to the balance written in it."""
        moves: dict[str, list[Event]] = {}
        for event in self.events:
            if event.quantity:
                moves.setdefault(event.ticker, []).append(event)
        notes = []
        for ticker, events in moves.items():
            first, last, counted = events[0], events[-1], held[ticker].quantity
            if not last.held or any(each.held == counted for each in events if each.day == last.day):
                continue
            differs = f"내역을 합치면 {shown(counted)}주인데 파일의 잔고는 {shown(last.held)}주입니다."
            first_day = sum(each.quantity for each in events if each.day == first.day)
            if last.held > counted and (first.held or 0) > first_day:
                raise _incomplete(last, differs)
            notes.append(f"{last.name}: {differs} 증권사 잔고와 맞는지 확인해 주세요.")
        return notes


def shown(number: Decimal) -> str:
    return f"{number.normalize():,f}"


def _incomplete(event: Event, why: str) -> Problem:
    advice = "처음 산 날부터 조회한 내역이나 잔고 파일을 올려 주세요."
    return Problem(f"{event.line}행 {event.name}: {why} {advice}")


def _won_cost(event: Event, exchanged_at: Decimal | None, usd_krw: DollarRate, notes: list[str]) -> Decimal:
    if not event.amount:
        raise Problem(
            f"{event.line}행 {event.name}: 입고된 주식을 산 가격이 없습니다. 단가를 적거나 잔고 파일을 올려 주세요."
        )
    if event.currency == KRW:
        return event.amount
    if event.won or event.rate:
        return event.won or event.amount * (event.rate or 0)
    if rate := exchanged_at or usd_krw():
        which = "그 전에 마지막으로 환전한" if exchanged_at else "오늘"
        notes.append(f"환율이 없는 달러 금액은 {which} 환율로 바꿨습니다.")
        return event.amount * rate
    raise Problem(
        f"{event.line}행 {event.name}: 달러를 원으로 바꿀 수 없습니다. '환율' 열에 1,400처럼 적어 주세요."
    )
