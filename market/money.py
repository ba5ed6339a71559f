"""Exact amounts of won and dollars, and exact numbers of shares."""

from decimal import ROUND_DOWN, Decimal
from enum import StrEnum

from msgspec import Struct


class Currency(StrEnum):
    KRW = "KRW"
    USD = "USD"


KRW, USD = Currency.KRW, Currency.USD
DOLLAR, CENT = 10_000, 100  # in units: a share under a dollar is quoted to four places
RATE_STEP = Decimal("0.0001")


class Money(Struct, frozen=True, gc=False):
    """Amounts of two currencies can be neither added nor compared. A `rate` is always won to the dollar."""

    units: int = 0  # won, or ten-thousandths of a dollar
    currency: Currency = KRW

    @classmethod
    def dollars(cls, amount: Decimal | int | str) -> "Money":
        return cls(round(Decimal(amount) * DOLLAR), USD)

    @classmethod
    def from_won(cls, won: int, rate: Decimal) -> "Money":
        """The dollars that the won are worth."""
        return cls.dollars(won / rate)

    @property
    def amount(self) -> Decimal:
        """In won or in dollars."""
        return Decimal(self.units) / DOLLAR if self.currency is USD else Decimal(self.units)

    def in_won(self, rate: Decimal | None) -> int:
        if self.currency is KRW or not self.units:
            return self.units
        if not rate:
            raise ValueError("dollars have no worth in won without a rate")
        return round(self.amount * rate)

    def rounded(self) -> "Money":
        """To what can be paid: the nearest cent."""
        return Money(round(self.units, -2), USD) if self.currency is USD else self

    def part(self, part: "Quantity", whole: "Quantity") -> "Money":
        """So many of so many, cut to the unit."""
        return Money(int(self.units * part // whole), self.currency)

    def signed(self) -> str:
        return f"+{self}" if self.units > 0 else str(self)

    def __str__(self) -> str:
        """Such as 154,350원, $110.25 or $0.4312."""
        if self.currency is KRW:
            return f"{self.units:,}원"
        places = 4 if abs(self.units) < DOLLAR and self.units % CENT else 2
        return f"{'-' if self.units < 0 else ''}${abs(self.amount):,.{places}f}"

    def __bool__(self) -> bool:
        return bool(self.units)

    def __neg__(self) -> "Money":
        return Money(-self.units, self.currency)

    def __abs__(self) -> "Money":
        return Money(abs(self.units), self.currency)

    def __add__(self, other: "Money") -> "Money":
        return Money(self.units + self._units_of(other), self.currency)

    def __sub__(self, other: "Money") -> "Money":
        return Money(self.units - self._units_of(other), self.currency)

    def __mul__(self, quantity: "Quantity") -> "Money":
        return Money(round(self.units * quantity), self.currency)

    def __lt__(self, other: "Money") -> bool:
        return self.units < self._units_of(other)

    def __le__(self, other: "Money") -> bool:
        return self.units <= self._units_of(other)

    def _units_of(self, other: "Money") -> int:
        if other.currency is not self.currency:
            raise ValueError(f"{self.currency} and {other.currency} do not mix")
        return other.units


NO_DOLLARS = Money(0, USD)


def beside(own: Money, won: float | None = None) -> str:
    """How every price is worded: 154,350원, or $110.25 (154,350원)."""
    return str(own) if own.currency is KRW or won is None else f"{own} ({round(won):,}원)"


def rate_between(won: int, dollars: Money) -> Decimal:
    return abs(won / dollars.amount).quantize(RATE_STEP)


Quantity = int | Decimal  # of shares: an int whenever it is whole
SHARE = 1_000_000  # millionths
_MILLIONTH = Decimal(1) / SHARE


def unsigned(quantity: Quantity) -> Quantity:
    """`abs`, which loses the type of a union."""
    return -quantity if quantity < 0 else quantity


def exact_shares(quantity: Quantity) -> Quantity:
    """Cut to six places, and an int if that leaves it whole."""
    if isinstance(quantity, int):
        return quantity
    quantity = quantity.quantize(_MILLIONTH, ROUND_DOWN)
    return int(quantity) if quantity == int(quantity) else quantity.normalize()
