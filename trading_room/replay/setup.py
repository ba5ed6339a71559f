"""What a replay starts from."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any, TypeVar

from msgspec import Struct, field
from pydantic import BaseModel, Field, ValidationError

from agents.preferences import AgentPreferences, RulePreferences
from approvals.preferences import CardPreferences
from installation.problems import Problem
from ledger.preferences import TradingPreferences
from ledger.terms import DEFAULT_CASH, DEFAULT_STOP_PCT, ZERO, Plan, Principles, Strategy
from market.files.plans import PlanRow

ANCHORED_BY_DEFAULT = 5
NO_LIMIT = 10**9
MOST_CASH = 10**14

Group = TypeVar("Group", bound=BaseModel)


class Setup(Struct, frozen=True):
    plans: Mapping[str, Plan]
    cash: int = DEFAULT_CASH
    principles: Principles = field(default_factory=Principles)
    rule: RulePreferences = field(default_factory=RulePreferences)
    cards: CardPreferences = field(default_factory=CardPreferences)
    trading: TradingPreferences = field(default_factory=TradingPreferences)
    agents: AgentPreferences = field(default_factory=AgentPreferences)
    approval_delay_minutes: int = 0
    # Tickers that are on the watchlist only between these moments, unless they earn an anchor.
    watched: Mapping[str, list[tuple[datetime, datetime]]] = field(default_factory=dict)
    etfs: frozenset[str] = frozenset()  # they have finer ticks, and their sales are not taxed


class _Own(BaseModel):
    approval_delay_minutes: int = Field(0, ge=0, le=10_080)
    cash_floor_pct: Decimal = Field(Principles().cash_floor_pct, ge=0, le=100)
    max_weight_pct: Decimal = Field(Principles().max_weight_pct, gt=0, le=100)


_GROUPS = (_Own, RulePreferences, CardPreferences, TradingPreferences, AgentPreferences)
_FOR_BROKERS_ONLY = {"live_order_cap", "live_daily_cap", "cancel_after_minutes"}
SETTINGS = sorted({name for group in _GROUPS for name in group.model_fields} - _FOR_BROKERS_ONLY)


def build(
    tickers: Iterable[str],
    rows: Iterable[PlanRow] | None = None,
    cash: int = DEFAULT_CASH,
    values: Mapping[str, Any] | None = None,
) -> Setup:
    """A setup for bars of `tickers`. `values` are any of `SETTINGS`, as text or numbers."""
    values = dict(values or {})
    if unknown := sorted(set(values) - set(SETTINGS)):
        raise Problem(f"'{unknown[0]}' 설정은 없습니다. 쓸 수 있는 것: {', '.join(SETTINGS)}")
    if not 0 < cash <= MOST_CASH:
        raise Problem("시작 현금은 1원 이상, 100조 원 이하여야 합니다.")
    if str(values.get("daily_card_limit")).lower() in ("off", "none"):
        values["daily_card_limit"] = NO_LIMIT
    own = _validated(_Own, values)
    principles = Principles(own.cash_floor_pct, own.max_weight_pct)
    tickers = sorted(tickers)
    plans = default_plans(tickers, principles) if rows is None else _plans_from(rows, tickers, principles)
    groups = (
        _validated(RulePreferences, values),
        _validated(CardPreferences, values),
        _validated(TradingPreferences, values),
        _validated(AgentPreferences, values),
    )
    return Setup(plans, cash, principles, *groups, own.approval_delay_minutes)


def default_plans(tickers: list[str], principles: Principles) -> dict[str, Plan]:
    anchors = principles.fit(dict.fromkeys(tickers[:ANCHORED_BY_DEFAULT], Decimal(100)))
    return {ticker: Plan(ticker, anchors.get(ticker, ZERO)) for ticker in tickers}


def _plans_from(rows: Iterable[PlanRow], tickers: list[str], principles: Principles) -> dict[str, Plan]:
    plans = {}
    for row in sorted(rows, key=lambda each: each.ticker):
        if row.ticker not in tickers:
            raise Problem(f"계획에 있는 {row.ticker} 종목의 분봉이 없습니다.")
        strategy = Strategy(row.strategy)
        usual_stop = DEFAULT_STOP_PCT if strategy is Strategy.VWAP_EMA else None
        stop = usual_stop if row.stop_loss_pct is None else row.stop_loss_pct or None
        plans[row.ticker] = Plan(row.ticker, row.anchor, strategy, stop, row.thesis, target_price=row.target)
    if breaches := principles.breaches({ticker: plan.anchor for ticker, plan in plans.items()}):
        raise Problem(f"계획이 원칙에 맞지 않습니다. {breaches[0]}")
    return plans


def _validated(group: type[Group], values: Mapping[str, Any]) -> Group:
    try:
        return group.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        if not fault["loc"]:
            raise Problem(str(fault["ctx"]["error"])) from None
        raise Problem(f"{fault['loc'][0]}={fault['input']}: 쓸 수 없는 값입니다({fault['msg']}).") from None
