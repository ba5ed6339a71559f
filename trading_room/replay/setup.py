"""What a replay starts from."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date, datetime, time
from decimal import Decimal
from typing import Annotated, Any, TypeVar

from msgspec import Struct, field
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from agents.preferences import AgentPreferences, RulePreferences
from agents.rules import catalogue
from approvals.preferences import CardPreferences
from installation.problems import Problem
from ledger.preferences import TradingPreferences
from ledger.terms import DEFAULT_CASH, DEFAULT_STOP_PCT, ZERO, Plan, Principles, Strategy
from market.daily import DailyBars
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
    looks_at: tuple[time, ...] = ()  # with none, the owner is always there
    standing_stops: bool = False
    first: date = date.min  # daily bars before it are not played, but the rules read them as they do live


def _times(given: object) -> list[time]:
    pairs = (each.split(":") for each in re.findall(r"[^\s,]+", str(given)))
    return sorted({time(int(hour), int(minute)) for hour, minute in pairs})


class _Own(BaseModel):
    approval_delay_minutes: int = Field(0, ge=0, le=10_080)
    looks_at: Annotated[tuple[time, ...], BeforeValidator(_times)] = ()
    standing_stops: bool = False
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
    strategy: str = "vwap_ema",
) -> Setup:
    """A setup for bars of `tickers`. `values` are any of `SETTINGS` or the rules' parameters, as text or numbers.

    `strategy` is the rule of plans that name none.
    """
    values = dict(values or {})
    rows = (
        None
        if rows is None
        else [row if row.names_strategy else replace(row, strategy=strategy) for row in rows]
    )
    named = {strategy} if rows is None else {row.strategy for row in rows}
    offered = {each.name for name in named - {"thesis"} for each in catalogue.find(name).parameters}
    if unknown := sorted(set(values) - set(SETTINGS) - offered):
        raise Problem(
            f"'{unknown[0]}' 설정은 없습니다. 쓸 수 있는 것: {', '.join(sorted({*SETTINGS, *offered}))}"
        )
    if not 0 < cash <= MOST_CASH:
        raise Problem("시작 현금은 1원 이상, 100조 원 이하여야 합니다.")
    if str(values.get("daily_card_limit")).lower() in ("off", "none"):
        values["daily_card_limit"] = NO_LIMIT
    own = _validated(_Own, values)
    if own.looks_at and own.approval_delay_minutes:
        raise Problem("looks_at과 approval_delay_minutes는 함께 쓸 수 없습니다.")
    principles = Principles(own.cash_floor_pct, own.max_weight_pct)
    tickers = sorted(tickers)
    if rows is None:
        rows = [PlanRow(t, plan.anchor, strategy) for t, plan in default_plans(tickers, principles).items()]
    plans = _plans_from(rows, tickers, principles, values)
    groups = (
        _validated(RulePreferences, values),
        _validated(CardPreferences, values),
        _validated(TradingPreferences, values),
        _validated(AgentPreferences, values),
    )
    return Setup(
        plans,
        cash,
        principles,
        *groups,
        own.approval_delay_minutes,
        looks_at=own.looks_at,
        standing_stops=own.standing_stops,
    )


def default_plans(tickers: list[str], principles: Principles) -> dict[str, Plan]:
    anchors = principles.fit(dict.fromkeys(tickers[:ANCHORED_BY_DEFAULT], Decimal(100)))
    return {ticker: Plan(ticker, anchors.get(ticker, ZERO)) for ticker in tickers}


def _plans_from(
    rows: Iterable[PlanRow], tickers: list[str], principles: Principles, values: Mapping[str, Any]
) -> dict[str, Plan]:
    plans = {}
    for row in sorted(rows, key=lambda each: each.ticker):
        if row.ticker not in tickers:
            raise Problem(f"계획에 있는 {row.ticker} 종목의 봉이 없습니다.")
        usual_stop = DEFAULT_STOP_PCT if row.strategy == Strategy.VWAP_EMA else None
        stop = usual_stop if row.stop_loss_pct is None else row.stop_loss_pct or None
        plan = Plan(row.ticker, row.anchor, stop_loss_pct=stop, thesis=row.thesis, target_price=row.target)
        plans[row.ticker] = plan.timed_by(row.strategy, _parameters(row, values))
    if breaches := principles.breaches({ticker: plan.anchor for ticker, plan in plans.items()}):
        raise Problem(f"계획이 원칙에 맞지 않습니다. {breaches[0]}")
    return plans


def _parameters(row: PlanRow, values: Mapping[str, Any]) -> dict[str, float]:
    """The row's own, over the run's. A `vwap_ema` plan with none follows `Setup.rule`."""
    if row.strategy == Strategy.THESIS or (row.strategy == Strategy.VWAP_EMA and not row.parameters):
        return {}
    rule = catalogue.find(row.strategy)
    shared = {each.name: values[each.name] for each in rule.parameters if each.name in values}
    return rule.values(shared | dict(row.parameters))


def within(bars: Mapping[str, DailyBars], first: date, last: date) -> dict[str, DailyBars]:
    if not (kept := {ticker: part for ticker, run in bars.items() if len(part := run.between(first, last))}):
        raise Problem("그 기간의 일봉이 없습니다. 기간을 바꾸거나 일봉 파일을 주세요.")
    return kept


def with_past(bars: Mapping[str, DailyBars], first: date, last: date) -> dict[str, DailyBars]:
    """Of the stocks that traded in the period, the bars up to its end."""
    return {ticker: bars[ticker].between(date.min, last) for ticker in within(bars, first, last)}


def _validated(group: type[Group], values: Mapping[str, Any]) -> Group:
    try:
        return group.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        if not fault["loc"]:
            raise Problem(str(fault["ctx"]["error"])) from None
        raise Problem(f"{fault['loc'][0]}={fault['input']}: 쓸 수 없는 값입니다({fault['msg']}).") from None
