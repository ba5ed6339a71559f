"""Quarterly results in words, and against the same quarter a year before."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from installation.wording import signed_percent
from market.dossier import loading, text
from market.financials import Period, growth_pct, year_before
from market.models import Statement
from market.view import MarketView


def quarter_name(period: str) -> str:
    return f"{period[:4]}년 {int(period[4:])}월 분기"


def results_of(tickers: Collection[str], view: MarketView) -> dict[str, "Results"]:
    """From their dossiers, for the tickers that have any quarters."""
    return {
        ticker: Results(quarters[::-1]) for ticker, quarters in loading.quarters_of(tickers, view).items()
    }


@dataclass(frozen=True)
class Results:
    quarters: Sequence[Period | Statement]  # newest first, at least one

    @property
    def latest(self) -> Period | Statement:
        return self.quarters[0]

    def growth(self, figure: str) -> float | None:
        """Percent over the year. There is none from a loss or from a missing figure."""
        latest, year_ago = self.latest, str(int(self.latest.period) - 100)
        before = (
            year_before(latest, (each for each in self.quarters if isinstance(each, Period)))
            if isinstance(latest, Period)
            else next((each for each in self.quarters if each.period == year_ago), None)
        )
        return growth_pct(getattr(latest, figure), getattr(before, figure, None))

    @property
    def losing_quarters(self) -> int:
        """How many quarters in a row have ended in an operating loss."""
        losses = [(each.operating_profit or 0) < 0 for each in self.quarters]
        return [*losses, False].index(False)

    @property
    def strong(self) -> bool:
        return (self.growth("revenue") or 0) >= 10 and (self.growth("operating_profit") or 0) >= 20

    @property
    def weak(self) -> bool:
        return (self.growth("revenue") or 0) < 0 and (
            self.losing_quarters > 0 or (self.growth("operating_profit") or 0) <= -30
        )

    @property
    def headline(self) -> str:
        parts = []
        for label, figure in (("매출", "revenue"), ("영업이익", "operating_profit")):
            growth = self.growth(figure)
            change = "" if growth is None else f"(전년 대비 {signed_percent(growth, 1)})"
            parts.append(f"{label} {_amount(self.latest, figure)}{change}")
        return f"{quarter_name(self.latest.period)} {', '.join(parts)}"

    @property
    def table(self) -> str:
        return "; ".join(
            text.period(each)
            if isinstance(each, Period)
            else f"{quarter_name(each.period)} 매출 {_amount(each, 'revenue')}, "
            f"영업이익 {_amount(each, 'operating_profit')}, 순이익 {_amount(each, 'net_profit')}"
            for each in self.quarters
        )


def _amount(quarter: Period | Statement, figure: str) -> str:
    value = getattr(quarter, figure)
    if isinstance(quarter, Period):
        return text.amount(value, quarter.currency)
    return text.amount(value and value * loading.HUNDRED_MILLION, "KRW")
