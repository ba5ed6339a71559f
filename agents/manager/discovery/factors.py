"""What the screen measures of one company. A factor it has no data for gives None."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.manager.research.results import Results
from installation.wording import percent, short_won, signed_percent
from market.models import Ratio
from market.money import NO_DOLLARS, Money

MOMENTUM_DAYS, TREND_DAYS, RECENT_DAYS, DAYS_A_YEAR = 120, 60, 20, 250


@dataclass(frozen=True)
class Company:
    ticker: str
    closes: NDArray[np.float64]  # in its own currency, oldest first, at least TREND_DAYS of them
    volumes: NDArray[np.float64]
    ratio: Ratio | None
    results: Results | None
    net_buying: Sequence[int]  # by foreigners and institutions, in shares, for each recent day known
    last_day: date | None = None  # of the last close
    rate: float = 1  # won to one unit of its currency, on that day

    @property
    def price(self) -> int:
        """The last close, in won."""
        return round(self.closes[-1] * self.rate)

    @property
    def dollars(self) -> Money:
        """The last close, if it was in dollars."""
        return NO_DOLLARS if self.rate == 1 else Money.dollars(f"{self.closes[-1]:.4f}")

    @property
    def above_trend_pct(self) -> float:
        return float(self.closes[-1] / self.closes[-TREND_DAYS:].mean() * 100 - 100)

    @property
    def turnover(self) -> float:
        return float(np.median(self.closes[-RECENT_DAYS:] * self.volumes[-RECENT_DAYS:])) * self.rate

    @property
    def loses_money(self) -> bool:
        return bool(
            (self.ratio and (self.ratio.eps or 0) < 0) or (self.results and self.results.losing_quarters)
        )


class Measure(NamedTuple):
    value: float  # higher is better
    figure: str


class Factor(NamedTuple):
    label: str
    weight: int
    measure: Callable[[Company], Measure | None]


def _momentum(company: Company) -> Measure | None:
    if len(company.closes) <= MOMENTUM_DAYS:
        return None
    gain = float(company.closes[-1] / company.closes[-1 - MOMENTUM_DAYS] * 100 - 100)
    return Measure(gain, f"6개월 {signed_percent(gain, 1)}")


def _trend(company: Company) -> Measure:
    return Measure(company.above_trend_pct, f"60일선 {signed_percent(company.above_trend_pct, 1)}")


def _growth(company: Company) -> Measure | None:
    growth = company.results.growth("revenue") if company.results else None
    return None if growth is None else Measure(growth, f"매출 {signed_percent(growth, 1)}")


def _value(company: Company) -> Measure | None:
    if company.ratio and company.ratio.per and company.ratio.per > 0:
        return Measure(1 / company.ratio.per, f"PER {company.ratio.per:,.1f}배")
    return Measure(-1, "적자") if company.loses_money else None


def _flows(company: Company) -> Measure | None:
    if not company.net_buying:
        return None
    share = float(np.mean(company.net_buying) * 100 / company.volumes[-RECENT_DAYS:].mean())
    return Measure(share, f"순매수 {signed_percent(share, 1)}")


def _steadiness(company: Company) -> Measure:
    swing = float(np.diff(np.log(company.closes[-TREND_DAYS:])).std() * DAYS_A_YEAR**0.5 * 100)
    return Measure(-swing, f"변동성 {percent(swing, 0)}")


def _liquidity(company: Company) -> Measure:
    return Measure(company.turnover, f"하루 {short_won(round(company.turnover, -8))}")


FACTORS = (
    Factor("성장", 20, _growth),
    Factor("가치", 20, _value),
    Factor("모멘텀", 20, _momentum),
    Factor("추세", 10, _trend),
    Factor("수급", 10, _flows),
    Factor("안정성", 10, _steadiness),
    Factor("유동성", 10, _liquidity),
)
