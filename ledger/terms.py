"""The owner's standing terms: the account's mode, the principles, and each ticker's plan."""

from collections.abc import Iterable, Mapping
from decimal import ROUND_DOWN, Decimal
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import Protocol, TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from installation.wording import percent
from market.money import NO_DOLLARS, Money

ZERO = Decimal(0)
DEFAULT_STOP_PCT = Decimal(7)
FIRST_ACCOUNT = 1
DEFAULT_CASH = 20_000_000
HORIZON = "1~3년을 내다보는 투자 논리를 세우고, 분기 실적으로 점검한다."


Rate = tuple[int, int]  # so many of so many: exact, and several times quicker to work with than a Decimal


@lru_cache
def rate_of(pct: Decimal) -> Rate:
    part, whole = pct.as_integer_ratio()
    return part, whole * 100


class Capabilities(Struct, frozen=True, kw_only=True):
    """What an account's broker can do. Rules ask this, and never which broker it is."""

    fills_at_once: bool = False  # by simulation, at the quote: the book is all there is of the account
    has_api: bool = False  # it is sent limit orders, and lists its own orders and balance
    orders_real_money: bool = False  # so its orders need the live switch, and keep to the caps
    holds_real_money: bool = False  # which is never added to play money
    by_hand: bool = False  # the owner places its orders, and says what filled
    trades_in_the_evening: bool = False  # where the venue has an evening market


class Mode(StrEnum):
    """The account's broker. `ledger.brokers.registry` gives each one's code."""

    PAPER = "paper"
    KIS_MOCK = "kis_mock"
    KIS_LIVE = "kis_live"
    TRACKED = "tracked"  # any other broker: the owner places the orders, and says what filled

    @property
    def label(self) -> str:
        return _BROKERS[self][0]

    @cached_property
    def broker(self) -> Capabilities:
        return _BROKERS[self][1]


FIRST_MODES = (Mode.PAPER, Mode.KIS_MOCK, Mode.KIS_LIVE)  # what the first account can be opened as
_BROKERS = {
    Mode.PAPER: ("가상 계좌", Capabilities(fills_at_once=True, trades_in_the_evening=True)),
    Mode.KIS_MOCK: ("KIS 모의투자", Capabilities(has_api=True)),
    Mode.KIS_LIVE: (
        "KIS 실전",
        Capabilities(has_api=True, orders_real_money=True, holds_real_money=True, trades_in_the_evening=True),
    ),
    Mode.TRACKED: (
        "직접 주문 계좌",
        Capabilities(holds_real_money=True, by_hand=True, trades_in_the_evening=True),
    ),
}


class AccountKind(StrEnum):
    GENERAL = "general"
    ISA = "isa"
    PENSION = "pension"
    IRP = "irp"

    @property
    def label(self) -> str:
        return {"general": "일반", "isa": "ISA", "pension": "연금저축", "irp": "IRP"}[self]


class AccountTerms(Struct, frozen=True):
    id: int = FIRST_ACCOUNT
    name: str = ""
    kind: AccountKind = AccountKind.GENERAL
    mode: Mode = Mode.PAPER
    commission_pct: Decimal | None = None  # None: as in the settings
    us_commission_pct: Decimal | None = None
    closed: bool = False

    @property
    def label(self) -> str:
        return self.name or self.mode.label

    @property
    def is_apart(self) -> bool:
        """A closed record of play money, which no total includes."""
        return self.closed and not self.mode.broker.holds_real_money


class Side(StrEnum):
    BUY = "BUY"
    SELL = "SELL"

    @cached_property
    def label(self) -> str:
        return "매수" if self is BUY else "매도"


# For the rules, which a replay runs millions of times: Python 3.11 is ten times slower to find `Side.BUY`.
BUY, SELL, PAPER = Side.BUY, Side.SELL, Mode.PAPER


class Sided(Protocol):
    @property
    def side(self) -> Side: ...


Trading = TypeVar("Trading", bound=Sided)


def sales_and_buys(trades: Iterable[Trading]) -> tuple[list[Trading], list[Trading]]:
    """Each in the order given. Sales always go first, so that they fund the buys."""
    sales, buys = [], []
    for each in trades:
        if each.side is BUY:
            buys.append(each)
        else:
            sales.append(each)
    return sales, buys


class Strategy(StrEnum):
    VWAP_EMA = "vwap_ema"
    THESIS = "thesis"
    TREND = "trend"
    BREAKOUT = "breakout"
    BAND = "band"
    CUSTOM = "custom"  # the owner's file, which the plan names

    @cached_property
    def is_daily(self) -> bool:
        """Whether a rule times it on daily bars: decided after the close, and ordered at the next open."""
        return self not in (Strategy.VWAP_EMA, Strategy.THESIS)

    @property
    def label(self) -> str:
        return _STRATEGY_LABELS[self]


_STRATEGY_LABELS = dict(
    zip(
        Strategy, ("5분봉 매매", "장기 보유", "추세 추종", "신고가 돌파", "비중 유지", "내 규칙"), strict=True
    )
)


class Plan(Struct, frozen=True):
    ticker: str
    anchor: Decimal = ZERO  # the target weight in force, in percent of equity; 0 is the watchlist
    strategy: Strategy = Strategy.VWAP_EMA
    stop_loss_pct: Decimal | None = DEFAULT_STOP_PCT
    thesis: str = ""
    disproof: str = ""
    target_price: int | None = None
    chart_only: bool = False
    suspended: bool = False  # a split is suspected: no signals, stops or alerts
    usd_target: Money = NO_DOLLARS
    parameters: dict[str, int | float] = field(default_factory=dict)  # of its rule; none means the usual ones
    rule_file: str = ""  # of a custom strategy, without .py

    @property
    def rule(self) -> str:
        return self.rule_file if self.strategy is Strategy.CUSTOM else self.strategy.value

    def timed_by(self, rule: str, parameters: Mapping[str, float]) -> "Plan":
        known = rule in Strategy._value2member_map_
        strategy, file = (Strategy(rule), "") if known else (Strategy.CUSTOM, rule)
        return replace(self, strategy=strategy, rule_file=file, parameters=dict(parameters))

    @property
    def own_target(self) -> Money | None:
        return self.usd_target or (Money(self.target_price) if self.target_price else None)


class Principles(Struct, frozen=True):
    cash_floor_pct: Decimal = Decimal(15)
    max_weight_pct: Decimal = Decimal(30)
    text: str = HORIZON
    version: int = 0
    theme_caps: tuple[tuple[str, Decimal], ...] = ()  # the most of equity that buying may put in each theme

    @property
    def theme_caps_text(self) -> str:
        return ", ".join(f"{theme} {percent(cap, 2)} 이하" for theme, cap in self.theme_caps)

    def breaches(
        self, anchors: Mapping[str, Decimal], before: Mapping[str, Decimal] | None = None
    ) -> list[str]:
        """How the anchors break the principles. With `before`, only what is made worse counts."""
        before = before or {}
        found = []
        raised = [anchor for ticker, anchor in anchors.items() if anchor > before.get(ticker, ZERO)]
        if raised and max(raised) > self.max_weight_pct:
            found.append(
                f"목표 비중 {percent(max(raised))}가 종목 한도 {percent(self.max_weight_pct)}를 넘습니다."
            )
        total = sum(anchors.values(), ZERO)
        if total > max(100 - self.cash_floor_pct, sum(before.values(), ZERO)):
            found.append(
                f"목표 비중 합계가 {percent(total)}여서 현금 {percent(self.cash_floor_pct)}가 남지 않습니다."
            )
        return found

    def fit(self, anchors: Mapping[str, Decimal], cash_target_pct: Decimal = ZERO) -> dict[str, Decimal]:
        """Cap each anchor, then scale all down in proportion until they leave the cash."""
        capped = {ticker: min(max(anchor, ZERO), self.max_weight_pct) for ticker, anchor in anchors.items()}
        room = max(ZERO, 100 - max(self.cash_floor_pct, cash_target_pct))
        total = sum(capped.values(), ZERO)
        if total > room:
            capped = {ticker: anchor * room / total for ticker, anchor in capped.items()}
        return {ticker: anchor.quantize(Decimal("0.01"), ROUND_DOWN) for ticker, anchor in capped.items()}
