"""Daily bars of one ticker, as columns: what a daily rule reads."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from datetime import date
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from market.bars import EPOCH_DAY, Ints
from market.ticks import BEYOND_LIMIT
from market.venues import KRX, venue_of

if TYPE_CHECKING:
    from market.view import MarketView

Floats = NDArray[np.float64]

EPOCH_ORDINAL = EPOCH_DAY.toordinal()
WITHHELD_PER_MILLE = {"KRX": 154, "US": 150}  # of a dividend


@dataclass(frozen=True, slots=True)
class DailyBars:
    """The days on which it traded, oldest first. Prices are in its own currency, and adjusted for known splits."""

    day: Ints  # the exchange's date, in days since 1970
    open: Floats
    high: Floats
    low: Floats
    close: Floats
    volume: Floats
    dividend: Floats  # for each share held the night before
    rate: Floats  # won to one unit of its currency

    def __post_init__(self) -> None:
        for each in fields(self):
            getattr(self, each.name).setflags(write=False)  # rules share them

    @classmethod
    def of(cls, day: Any, prices: Any, volume: Any, dividend: Any = 0, rate: Any = 1) -> "DailyBars":
        """`prices` is the four columns from open to close."""
        columns = (
            np.array(np.broadcast_to(each, len(day)), float) for each in (*prices, volume, dividend, rate)
        )
        return cls(np.array(day, np.int64), *columns)

    def __len__(self) -> int:
        return len(self.day)

    def __getitem__(self, which: slice | NDArray[np.bool_]) -> "DailyBars":
        return DailyBars(*(getattr(self, each.name)[which] for each in fields(self)))

    def date_of(self, index: int) -> date:
        return date_of(self.day[index])

    def between(self, first: date, last: date) -> "DailyBars":
        return self[(self.day >= number_of(first)) & (self.day <= number_of(last))]


def is_daily(bars: Mapping[str, object]) -> bool:
    return any(isinstance(run, DailyBars) for run in bars.values())


def date_of(number: Any) -> date:
    return date.fromordinal(EPOCH_ORDINAL + int(number))


def number_of(day: date) -> int:
    return (day - EPOCH_DAY).days


def after_withholding(ticker: str, gross: Any) -> Any:
    return gross - gross * WITHHELD_PER_MILLE[venue_of(ticker).key] // 1000


def unexplained_jumps(bars: dict[str, DailyBars]) -> list[str]:
    """A warning for each Korean share that moved past its daily limit."""
    return [
        f"{ticker}: {run.date_of(jumps[0] + 1)}에 가격이 30% 넘게 달라졌습니다. "
        "분할이면 결과가 틀립니다. 분할 비율은 일봉 파일의 split 열에 적을 수 있습니다."
        for ticker, run in bars.items()
        if venue_of(ticker) is KRX
        and len(
            jumps := np.flatnonzero(
                (abs([run.open[1:], run.close[1:]] / run.close[:-1] - 1) > BEYOND_LIMIT).any(axis=0)
            )
        )
    ]


def stored_daily(
    view: "MarketView", tickers: Collection[str] | None = None, first: date = date.min, last: date = date.max
) -> dict[str, DailyBars]:
    """Of the tickers that have any. A US day that was stored without its dollars is left out."""
    from market.models import PRICES, USD_PRICES
    from market.view import ISO_DAY

    rows = view.daily_rows().filter(day__range=(first, last), volume__gt=0, open__gt=0, close__gt=0)
    rows = rows if tickers is None else rows.filter(ticker__in=tickers)
    values = rows.order_by("ticker", "day").values_list("ticker", ISO_DAY, "volume", *PRICES, *USD_PRICES)
    found = {}
    for ticker, group in groupby(values.iterator(), key=lambda row: row[0]):
        _, days, volume, *prices = zip(*group, strict=True)
        won, own = (
            np.array(prices[:4], float),
            np.array(prices[:4] if venue_of(ticker) is KRX else prices[4:], float),
        )
        run = DailyBars.of(
            np.array(days, "datetime64[D]").astype(np.int64), own, volume, rate=won[3] / own[3]
        )
        if len(known := run[run.open > 0]):
            found[ticker] = known
    return found
