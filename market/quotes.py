from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal

from msgspec import Struct


class Quote(Struct, frozen=True):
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
    def change_pct(self) -> float | None:
        return (self.price - self.base_price) * 100 / self.base_price if self.base_price else None


Quotes = Mapping[str, Quote]
