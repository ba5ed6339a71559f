"""A plan's rule at work: its signals, and the order that following one asks for."""

from datetime import datetime
from decimal import Decimal

from agents.preferences import RulePreferences
from agents.rules import catalogue
from agents.rules.builtin import BUILT_IN
from agents.rules.protocol import Rule, Values
from ledger.portfolio import Portfolio
from ledger.sizing import By, Intent
from ledger.terms import BUY, SELL, Plan, Side, Strategy
from market.calendar import Calendar
from market.venues import venue_of

SIDES = {1: BUY, -1: SELL}


def rule_of(plan: Plan) -> tuple[Rule, Values]:
    """Of a plan that has one. `Problem` if the owner's file is broken, or does not take the plan's values."""
    rule = catalogue.find(plan.rule)
    return rule, rule.values(plan.parameters)


def describe(plan: Plan) -> str:
    """Such as 추세 추종 20/60. It runs no file of the owner's."""
    if plan.strategy.is_daily and (rule := BUILT_IN.get(plan.strategy)):
        return rule.describe(
            {each.name: plan.parameters.get(each.name, each.default) for each in rule.parameters}
        )
    return f"{plan.strategy.label} {plan.rule_file}".strip()


def daily_words(plan: Plan, side: Side, at: datetime) -> tuple[str, str]:
    """For the card of a daily signal: why, and what would show it to be wrong."""
    rule, values = rule_of(plan)
    reason, disproof = (said[side is SELL].format_map(values) for said in (rule.reasons, rule.disproofs))
    day = venue_of(plan.ticker).calendar(Calendar()).day_of(at)
    return f"{day.month}월 {day.day}일 장 마감에 {reason}", disproof


def spans_of(plan: Plan, usual: RulePreferences) -> RulePreferences:
    """A `vwap_ema` plan's own spans, or else those of the settings."""
    own = plan.strategy is Strategy.VWAP_EMA and plan.parameters
    return RulePreferences.model_validate(plan.parameters) if own else usual


def drifted(rule: Rule, values: Values, ticker: str, portfolio: Portfolio) -> Side | None:
    if rule.drift is None:
        return None
    return SIDES.get(rule.drift(portfolio.weight(ticker), float(portfolio.anchor(ticker)), **values))


def intent_for(ticker: str, side: Side, amount: Decimal, portfolio: Portfolio) -> Intent:
    """`amount` is the ticker agent's: a part of the anchor or the holding, or of the way back to the anchor."""
    plan = portfolio.plans.get(ticker)
    if plan and (rule := BUILT_IN.get(plan.strategy)) and rule.drift:
        left = (Decimal(portfolio.weight(ticker)) - plan.anchor) * (1 - amount)
        return Intent(ticker, side, By.WEIGHT, round(plan.anchor + left, 4))
    return Intent(ticker, side, By.STRENGTH if side is BUY else By.RATIO, amount)
