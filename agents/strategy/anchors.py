"""From a budget to anchors that fit the principles, whatever the budget says."""

from collections.abc import Mapping
from decimal import ROUND_DOWN, Decimal

from agents.strategy.budget import StrategyBudget
from ledger.portfolio import Portfolio
from ledger.terms import ZERO, Strategy

STEP = Decimal("0.01")


def changed_anchors(budget: StrategyBudget, portfolio: Portfolio) -> dict[str, Decimal]:
    """Only the anchors that move. A long-term holding moves only if the budget promotes or reduces it."""
    if not (budget.rotation_approve or budget.limits):
        return {}
    before, principles = portfolio.anchors, portfolio.principles
    moves = [*budget.promote, *budget.reduce] if budget.rotation_approve else []
    moved = {move.ticker: _percent(move.anchor) for move in moves}
    timed = {t: p.anchor for t, p in portfolio.plans.items() if p.anchor and p.strategy is Strategy.VWAP_EMA}
    wanted = timed | moved

    floors = dict.fromkeys(wanted, ZERO)
    for limit in budget.limits:
        if limit.ticker in wanted:
            floors[limit.ticker] = min(_percent(limit.floor), _percent(limit.cap), principles.max_weight_pct)
            wanted[limit.ticker] = min(max(wanted[limit.ticker], floors[limit.ticker]), _percent(limit.cap))
    wanted = {ticker: min(anchor, principles.max_weight_pct) for ticker, anchor in wanted.items()}

    untouched = sum((anchor for ticker, anchor in before.items() if ticker not in wanted), ZERO)
    room = max(ZERO, 100 - max(principles.cash_floor_pct, _percent(budget.cash_target)) - untouched)
    fitted = {t: anchor.quantize(STEP, ROUND_DOWN) for t, anchor in _scaled(wanted, floors, room).items()}
    return {ticker: anchor for ticker, anchor in fitted.items() if anchor != before.get(ticker, ZERO)}


def _scaled(
    wanted: Mapping[str, Decimal], floors: Mapping[str, Decimal], room: Decimal
) -> dict[str, Decimal]:
    """Down in proportion, stopping at each floor. Floors that cannot all be kept give way to the cash."""
    total = sum(wanted.values(), ZERO)
    if total <= room:
        return dict(wanted)
    scaled = {ticker: anchor * room / total for ticker, anchor in wanted.items()}
    floored = {ticker: floors[ticker] for ticker in wanted if scaled[ticker] < floors[ticker]}
    if not floored or sum(floors[ticker] for ticker in wanted) > room:
        return scaled
    rest = {ticker: anchor for ticker, anchor in wanted.items() if ticker not in floored}
    return floored | _scaled(rest, floors, room - sum(floored.values(), ZERO))


def _percent(value: float) -> Decimal:
    return Decimal(str(value)).quantize(STEP)
