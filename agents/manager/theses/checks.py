"""A disproof in numbers, read against a company's figures. Nothing is loaded here."""

from collections.abc import Sequence
from datetime import date, timedelta
from enum import StrEnum

from msgspec import Struct

from installation.problems import Problem
from installation.wording import percent
from market.dossier.text import share_price
from market.financials import QUARTER_DAYS, Period
from market.venues import venue_of

NEAR_POINTS, NEAR_PRICE, NEAR_DATE = 3, 0.05, timedelta(days=30)
OLDEST_QUARTER = timedelta(days=225)  # by then its successor is overdue
MOST_QUARTERS, MOST_CHECKS, MOST_PCT, MOST_PRICE = 4, 8, 1000, 10**10


class Kind(StrEnum):
    REVENUE_GROWTH = "revenue_growth"
    PROFIT_GROWTH = "profit_growth"
    OPERATING_MARGIN = "operating_margin"
    GROSS_MARGIN = "gross_margin"
    PRICE_BELOW = "price_below"
    PRICE_ABOVE = "price_above"
    DATE = "date"


QUARTERLY = {
    Kind.REVENUE_GROWTH: ("매출 성장률", "revenue_growth_pct"),
    Kind.PROFIT_GROWTH: ("영업이익 성장률", "operating_profit_growth_pct"),
    Kind.OPERATING_MARGIN: ("영업이익률", "operating_margin_pct"),
    Kind.GROSS_MARGIN: ("매출총이익률", "gross_margin_pct"),
}


class State(StrEnum):
    BROKEN = "깨짐"
    NEAR = "근접"
    UNKNOWN = "아직 모름"
    HOLDING = "유지"

    @property
    def tone(self) -> str:
        return {State.BROKEN: "danger", State.NEAR: "warn", State.HOLDING: "ok"}.get(self, "")


class Check(Struct, frozen=True):
    ticker: str
    kind: Kind
    limit: float | None = None  # percent, or a price in the share's own currency
    quarters: int = 1  # in a row
    day: date | None = None

    @property
    def is_price(self) -> bool:
        return self.kind in (Kind.PRICE_BELOW, Kind.PRICE_ABOVE)

    @property
    def text(self) -> str:
        if self.kind is Kind.DATE:
            return f"기한 {self.day} 경과"
        if self.is_price:
            return (
                f"주가 {self.priced(self.limit or 0)} {'미만' if self.kind is Kind.PRICE_BELOW else '초과'}"
            )
        run = f" {self.quarters}분기 연속" if self.quarters > 1 else ""
        return f"{QUARTERLY[self.kind][0]} {self.limit:g}% 미만{run}"

    def priced(self, value: float) -> str:
        return share_price(value, venue_of(self.ticker).currency.value)

    def checked(self, today: date) -> "Check":
        """With only the fields of its kind, or `Problem`."""
        if self.kind is Kind.DATE:
            if not self.day or self.day < today:
                raise Problem("기한은 오늘이나 그 뒤의 날짜로 적어 주세요.")
            return Check(self.ticker, self.kind, day=self.day)
        if self.limit is None:
            raise Problem("기준 값을 적어 주세요.")
        if self.is_price:
            if not 0 < self.limit <= MOST_PRICE:
                raise Problem("기준 가격은 0보다 크고 100억 이하여야 합니다.")
            return Check(self.ticker, self.kind, self.limit)
        if abs(self.limit) > MOST_PCT or not 1 <= self.quarters <= MOST_QUARTERS:
            raise Problem(f"기준은 ±{MOST_PCT:,}% 안에서, 분기 수는 1~{MOST_QUARTERS}로 적어 주세요.")
        return Check(self.ticker, self.kind, self.limit, self.quarters)


class Reading(Struct, frozen=True):
    check: Check
    state: State
    figure: str  # what was read, or why nothing was

    @property
    def text(self) -> str:
        return f"{self.check.text}: {self.state} ({self.figure})"


def read(check: Check, quarters: Sequence[Period], price: float | None, today: date) -> Reading:
    """`quarters` run oldest first, and `price` is a current one in the share's own currency."""
    if check.day:
        left = check.day - today
        if left.days < 0:
            return Reading(check, State.BROKEN, f"{-left.days:,}일 지남")
        return Reading(check, State.NEAR if left <= NEAR_DATE else State.HOLDING, f"{left.days:,}일 남음")
    limit = check.limit or 0
    if not check.is_price:
        return _read_quarters(check, limit, quarters, today)
    if not price:
        return Reading(check, State.UNKNOWN, "믿을 만한 현재가 없음")
    room = (price - limit if check.kind is Kind.PRICE_BELOW else limit - price) / limit
    state = State.BROKEN if room < 0 else State.NEAR if room <= NEAR_PRICE else State.HOLDING
    return Reading(check, state, f"지금 {check.priced(price)}")


def _read_quarters(check: Check, limit: float, quarters: Sequence[Period], today: date) -> Reading:
    if not quarters or today - quarters[-1].end > OLDEST_QUARTER:
        return Reading(check, State.UNKNOWN, "최근 분기 실적 없음")
    run: list[tuple[date, float]] = []  # newest first, up to a gap
    for each in quarters[::-1][: check.quarters]:
        value = getattr(each, QUARTERLY[check.kind][1])
        if value is None or (run and (run[-1][0] - each.end).days not in QUARTER_DAYS):
            break
        run.append((each.end, value))
    if not run:
        return Reading(check, State.UNKNOWN, "최근 분기에 이 수치가 없음")
    if sum(value < limit for _, value in run) == check.quarters:
        state = State.BROKEN
    else:
        state = State.NEAR if run[0][1] < limit + NEAR_POINTS else State.HOLDING
    return Reading(check, state, " → ".join(f"{end:%y.%m} {percent(value)}" for end, value in run[::-1]))
