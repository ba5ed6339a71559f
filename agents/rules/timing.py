"""A plan's rule at work: its signals, and the order that following one asks for."""

from decimal import Decimal

from agents.preferences import RulePreferences
from agents.rules import catalogue
from agents.rules.builtin import BUILT_IN
from agents.rules.protocol import Rule, Values
from ledger.portfolio import Portfolio
from ledger.sizing import By, Intent
from ledger.terms import BUY, SELL, Plan, Side, Strategy

SIDES = {1: BUY, -1: SELL}


def rule_of(plan: Plan) -> tuple[Rule, Values]:
    """Of a plan that has one. `Problem` if the owner's file is broken, or does not take the plan's values."""
    rule = catalogue.find(plan.rule)
    return rule, rule.values(plan.parameters)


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
