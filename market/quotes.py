from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal

from msgspec import Struct

from installation.wording import moment
from market.money import NO_DOLLARS, Money, rate_between


class Quote(Struct, frozen=True, gc=False):
    ticker: str
    price: int  # won, for US shares too
    at: datetime  # when it traded
    fetched_at: datetime
    base_price: int | None = None  # what the day's change is measured from: normally the last official close
    lower: int | None = None  # the day's limits
    upper: int | None = None
    halted: bool = False
    is_etf: bool = False
    usd_price: Decimal | None = None
    usd_krw: Decimal | None = None

    @property
    def rate(self) -> Decimal | None:
        """Won to the dollar, if it is quoted in dollars."""
        return self.usd_krw if self.usd_price else None

    @property
    def dollars(self) -> Money:
        return Money.dollars(self.usd_price) if self.usd_price and self.usd_krw else NO_DOLLARS

    @property
    def own(self) -> Money:
        """The price in the share's own currency."""
        return self.dollars or Money(self.price)

    @property
    def is_outside_limits(self) -> bool:
        """Then it cannot have traded, and the source is wrong."""
        return not (self.lower or 0) <= self.price <= (self.upper or self.price)

    @property
    def change_pct(self) -> float | None:
        return (self.price - self.base_price) * 100 / self.base_price if self.base_price else None


Quotes = Mapping[str, Quote]


class Price(Struct, frozen=True):
    """What a ticker is valued at, and since when."""

    ticker: str
    won: int
    at: datetime  # a close is in its exchange's zone
    quote: Quote | None = None  # None: it is a day's close
    usd_close: Money = NO_DOLLARS

    @property
    def dollars(self) -> Money:
        return self.quote.dollars if self.quote else self.usd_close

    @property
    def own(self) -> Money:
        return self.dollars or Money(self.won)

    @property
    def rate(self) -> Decimal | None:
        if self.quote:
            return self.quote.rate
        return rate_between(self.won, self.usd_close) if self.usd_close else None

    def dated(self, now: datetime) -> str:
        """Such as "12월 21일 10:05 시세" or "2022년 3월 4일 종가"."""
        when = f"{moment(self.at)} 시세" if self.quote else f"{self.at.month}월 {self.at.day}일 종가"
        return when if self.at.year == now.year else f"{self.at.year}년 {when}"
