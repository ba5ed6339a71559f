"""From promotion candidates to one card: new anchors, the sales that fund them, and the forced buy."""

from collections.abc import Mapping
from decimal import Decimal

from msgspec.structs import replace

from agents.llm.outcomes import NoDecision
from agents.rules import timing
from agents.scan.office import Office, Outcome
from agents.scan.staff import Staff
from agents.strategy.anchors import changed_anchors
from agents.strategy.budget import HEALTH, SENTIMENTS
from agents.strategy.situation import Advice, Candidate, Situation
from agents.ticker.rules import QUARTER, Judgement
from approvals.intake import Author, Draft, Kind, Status
from installation.problems import Problem
from ledger.portfolio import Portfolio
from ledger.sizing import By, Intent, shares_at
from ledger.terms import Plan, Side, Strategy


def consult(situation: Situation, office: Office, staff: Staff) -> Outcome:
    """The gate, then the strategy agent."""
    if reason := _card_waiting(office) or staff.take_turn(situation.memory, situation.now):
        return _about(situation.candidates[0], Outcome("strategy", "skip", reason))
    return propose(situation, office, staff)


def propose(situation: Situation, office: Office, staff: Staff, parent: int | None = None) -> Outcome:
    subject = next(iter(situation.candidates), None)
    try:
        advice = staff.advise(situation)
        said = Outcome("strategy", "hold", _reason(advice), model=advice.model, call_id=advice.call_id)
        if not (anchors := changed_anchors(advice.budget, situation.portfolio)):
            return _about(subject, said)
        draft = _draft(situation, advice, anchors, office, staff)
        card = office.submit(replace(draft, parent=parent))
    except NoDecision as failure:
        return _about(subject, Outcome("strategy", "failed", failure.cause, call_id=failure.call_id))
    except Problem as problem:
        return _about(subject, replace(said, result="skip", reason=str(problem)))
    situation.memory.proposed_at = situation.now
    subject = next((each for each in situation.candidates if each.ticker in anchors), subject)
    return _about(subject, replace(said, result="card", number=card.number))


def _card_waiting(office: Office) -> str | None:
    for card in office.cards().values():
        if card.draft.author is Author.STRATEGY and card.status is Status.OPEN:
            return f"{card.number}번 안건이 승인을 기다리는 동안에는 비중을 다시 짜지 않습니다."
    return None


def _about(candidate: Candidate | None, outcome: Outcome) -> Outcome:
    return replace(outcome, signal=candidate.signal, ticker=candidate.ticker) if candidate else outcome


def _reason(advice: Advice) -> str:
    budget = advice.budget
    if advice.call_id is None:  # the rules policy has no view of the market
        return budget.rationale
    view = f"시장 {SENTIMENTS[budget.market_sentiment]} · 포트폴리오 {HEALTH[budget.portfolio_health]}"
    return f"{budget.rationale} ({view})"


def _draft(
    situation: Situation, advice: Advice, anchors: dict[str, Decimal], office: Office, staff: Staff
) -> Draft:
    before = situation.portfolio
    promoted = [
        each for each in situation.candidates if anchors.get(each.ticker, 0) > before.anchor(each.ticker)
    ]
    if advice.budget.rotation_approve and advice.budget.promote and not promoted:
        raise Problem("원칙과 현금 목표 안에는 새 종목을 들일 자리가 없습니다.")
    after = _with_anchors(before, anchors)
    sales = [
        Intent(ticker, Side.SELL, By.WEIGHT, anchor)
        for ticker, anchor in sorted(anchors.items())
        if anchor < before.anchor(ticker) and _sells_here(ticker, situation, office)
    ]
    buys, reasons, evidence = [], [_reason(advice)], list(advice.evidence)
    disproof = advice.budget.disproof
    for candidate in promoted:
        judgement = staff.judge(candidate.signal, after) if candidate.signal else candidate.judgement
        buys.append(_forced_buy(candidate, judgement, after))
        why = ""
        if (signal := candidate.signal) and signal.is_daily:
            why, undone = timing.daily_words(before.plans[signal.ticker], signal.side, signal.at)
            disproof = disproof if advice.call_id else undone  # the rules policy knows only the EMAs
        reasons += filter(None, [f"{why} {judgement.reasoning}".strip()])
        if not judgement.amount:
            reasons.append("종목 에이전트가 이번에는 관망이라 가장 작은 크기로만 삽니다.")
        evidence += [*candidate.evidence, *candidate.judgement.evidence, *judgement.evidence]
    timed = all(before.plans[sale.ticker].strategy is Strategy.VWAP_EMA for sale in sales)
    return Draft(
        Kind.ROTATION if promoted else Kind.REBALANCE,
        Author.STRATEGY,
        "\n".join(reasons),
        disproof,
        (*sales, *buys),
        anchors,
        evidence=tuple(dict.fromkeys(evidence)),
        model=advice.model,
        rule_timed=timed and any(candidate.signal for candidate in promoted),
    )


def _with_anchors(portfolio: Portfolio, anchors: Mapping[str, Decimal]) -> Portfolio:
    moved = {t: replace(portfolio.plans.get(t, Plan(t)), anchor=anchor) for t, anchor in anchors.items()}
    return replace(portfolio, plans={**portfolio.plans, **moved})


def _sells_here(ticker: str, situation: Situation, office: Office) -> bool:
    """A sale that has, or is about to have, a card of its own stays there."""
    if not situation.portfolio.held(ticker) or situation.waiting.get(ticker) is Side.SELL:
        return False
    return not any(
        card.status is Status.OPEN and card.trades(ticker, Side.SELL) for card in office.cards().values()
    )


def _forced_buy(candidate: Candidate, judgement: Judgement, after: Portfolio) -> Intent:
    strength = max(judgement.amount, QUARTER)
    price = candidate.signal.reading.close if candidate.signal else after.prices.get(candidate.ticker)
    if price and not shares_at(after.anchor(candidate.ticker) * strength, after.equity, price):
        raise Problem("새 목표 비중으로는 1주도 살 수 없어 교체하지 않습니다.")
    return Intent(candidate.ticker, Side.BUY, By.STRENGTH, strength)
