"""Quarterly results in words, and against the same quarter a year before."""

from collections.abc import Sequence
from dataclasses import dataclass

from installation.wording import signed_percent
from market.models import Statement


def quarter_name(period: str) -> str:
    return f"{period[:4]}년 {int(period[4:])}월 분기"


@dataclass(frozen=True)
class Results:
    quarters: Sequence[Statement]  # newest first, at least one

    @property
    def latest(self) -> Statement:
        return self.quarters[0]

    def growth(self, figure: str) -> float | None:
        """Percent over the year. There is none from a loss or from a missing figure."""
        year_ago = str(int(self.latest.period) - 100)
        before = next((getattr(each, figure) for each in self.quarters if each.period == year_ago), None)
        now = getattr(self.latest, figure)
        return (now - before) * 100 / before if now is not None and before and before > 0 else None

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
            parts.append(f"{label} {_amount(getattr(self.latest, figure))}{change}")
        return f"{quarter_name(self.latest.period)} {', '.join(parts)}"

    @property
    def table(self) -> str:
        return "; ".join(
            f"{quarter_name(each.period)} 매출 {_amount(each.revenue)}, 영업이익 {_amount(each.operating_profit)}, "
            f"순이익 {_amount(each.net_profit)}"
            for each in self.quarters
        )


def _amount(hundred_millions: int | None) -> str:
    if hundred_millions is None:
        return "자료 없음"
    jo, eok = divmod(abs(hundred_millions), 10_000)
    parts = [f"{count:,}{unit}" for count, unit in ((jo, "조"), (eok, "억")) if count]
    return f"{'-' if hundred_millions < 0 else ''}{' '.join(parts) or 0}원"
