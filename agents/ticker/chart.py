"""The ticker agent's `chart_only` strength, for a stock with no signal: the scout's fifth step."""

import math
from dataclasses import dataclass
from datetime import timedelta

from agents.llm import gateway
from agents.preferences import AgentPreferences, RulePreferences
from agents.rules import timing
from agents.ticker import agent, rules
from agents.ticker.brief import Brief
from installation import state
from ledger.terms import Plan, Side
from market.bars import Bars
from market.daily import stored_daily
from market.indicators import Chart, Reading, daily_table, reading_of
from market.view import MarketView

OLDEST_CHART = timedelta(days=10)  # longer than any market holiday


@dataclass(frozen=True)
class ChartReading:
    strength: float
    summary: str
    model: str
    call_id: int | None


def latest_reading(bars: Bars, spans: RulePreferences) -> Reading | None:
    return Chart(bars, spans.ema_fast, spans.ema_slow).reading() if len(bars) else None


def reading_for(plan: Plan, view: MarketView) -> Reading | None:
    """On the bars that the plan's rule goes by."""
    if plan.strategy.is_daily:
        days = stored_daily(view, [plan.ticker]).get(plan.ticker)
        return reading_of(daily_table(days)[-1].tolist()) if days else None
    spans = timing.spans_of(plan, RulePreferences.load())
    return latest_reading(view.bars(plan.ticker, spans.warm_up_days), spans)


def chart_only(ticker: str, view: MarketView, by_rule: bool = False) -> ChartReading | None:
    """From stored bars; None when they are too few or too old. Raises NoDecision."""
    spans = RulePreferences.load()
    bars = view.bars(ticker, spans.warm_up_days)
    reading = latest_reading(bars, spans)
    if reading is None or math.isnan(reading.rsi) or view.at - bars.end_of(-1) > OLDEST_CHART:
        return None
    if by_rule or not gateway.has_model("ticker"):
        judgement = rules.judge(Side.BUY, reading)
    else:
        brief = Brief(ticker, Side.BUY, reading, view)
        judgement = agent.judge(brief, state, AgentPreferences.load().reuse_minutes)
    return ChartReading(float(judgement.amount), judgement.reasoning, judgement.model, judgement.call_id)
