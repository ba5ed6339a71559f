"""The strategy agent's `rules` policy: one candidate, paid for by spare room, then by the weakest plans."""

from decimal import Decimal

from agents.preferences import AgentPreferences
from agents.strategy.budget import Move, StrategyBudget
from agents.strategy.situation import Situation
from installation.wording import percent
from ledger.terms import ZERO, Strategy


def budget(situation: Situation, preferences: AgentPreferences) -> StrategyBudget:
    portfolio = situation.portfolio
    ticker = min(situation.candidates, key=lambda each: (-each.judgement.amount, each.ticker)).ticker
    starter = min(Decimal(str(preferences.starter_anchor)), portfolio.principles.max_weight_pct)
    if portfolio.anchor(ticker) >= starter:
        return _budget(situation, "이미 목표 비중이 있는 종목이라 더 늘리지 않습니다.")

    spare = 100 - portfolio.principles.cash_floor_pct - sum(portfolio.anchors.values(), ZERO)
    short = starter - portfolio.anchor(ticker) - spare
    reduced, whys = {}, []
    for donor, why in _weakest_first(situation, preferences):
        if short <= 0:
            break
        cut = min(short, portfolio.anchor(donor))
        reduced[donor], short = portfolio.anchor(donor) - cut, short - cut
        whys.append(why)
    if short > 0:
        return _budget(situation, "남는 비중도, 줄일 만큼 약한 종목도 없어 지금 구성을 유지합니다.")
    source = f"{', '.join(dict.fromkeys(whys))} 종목을 줄인 자리에" if whys else "남는 비중 안에서"
    rationale = f"{source} 매수 신호가 강한 종목을 목표 비중 {percent(starter)}로 들입니다."
    return _budget(situation, rationale, {ticker: starter}, reduced)


def _weakest_first(situation: Situation, preferences: AgentPreferences) -> list[tuple[str, str]]:
    """Only the 5-minute rule's plans are sold for a chart, and a waiting signal gets its own judgement."""
    spared = {*situation.waiting, *(candidate.ticker for candidate in situation.candidates)}
    found = []
    for ticker, plan in situation.portfolio.plans.items():
        if not plan.anchor or plan.strategy is not Strategy.VWAP_EMA or plan.suspended or ticker in spared:
            continue
        days, strength = situation.days_without_buy(ticker), situation.strength(ticker)
        if days >= preferences.idle_days:
            found.append((ZERO, -days, ticker, f"{days}일째 매수 신호가 없는"))
        elif strength is not None and float(strength) < preferences.promotion_strength:
            found.append((strength, -days, ticker, "최근 매수 강도가 더 약했던"))
    return [(ticker, why) for _, _, ticker, why in sorted(found)]


def _budget(
    situation: Situation,
    rationale: str,
    promote: dict[str, Decimal] | None = None,
    reduce: dict[str, Decimal] | None = None,
) -> StrategyBudget:
    portfolio = situation.portfolio
    floor = portfolio.principles.cash_floor_pct
    return StrategyBudget(
        market_sentiment="neutral",
        portfolio_health="good" if portfolio.share_of_equity(portfolio.cash) >= floor else "warning",
        cash_target=float(floor),
        limits=[],
        rotation_approve=bool(promote),
        promote=_moves(promote or {}),
        reduce=_moves(reduce or {}),
        rationale=rationale,
        disproof="새 종목의 EMA가 곧 다시 아래로 교차하면 일시적인 강세였던 것입니다.",
    )


def _moves(anchors: dict[str, Decimal]) -> list[Move]:
    return [Move(ticker=ticker, name=ticker, anchor=float(anchor)) for ticker, anchor in anchors.items()]
