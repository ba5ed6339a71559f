"""Asking for a rebalancing, with what the timing rules last said, which `approvals` cannot see."""

from django.db.models import Max

from agents.models import SignalRow
from approvals import intake
from ledger import records
from ledger.terms import Side


def rebalance(after_deposit: bool = False) -> intake.Card:
    rules = {ticker: plan.rule for ticker, plan in records.load_plans().items() if plan.anchor}
    newest = (
        SignalRow.objects.filter(ticker__in=rules)
        .values_list("ticker", "rule", "side")
        .annotate(last=Max("at"))
    )
    said = {ticker: side for ticker, rule, side, _ in newest.order_by("last") if rule == rules[ticker]}
    return intake.rebalance(after_deposit, {ticker for ticker, side in said.items() if side == Side.SELL})
