"""From one bar's signals to cards, in two passes. The live scan and replay both run this."""

from collections.abc import Sequence
from operator import attrgetter

from agents.llm.outcomes import NoDecision
from agents.rules import timing
from agents.rules.builtin import VWAP_EMA
from agents.scan import rotation
from agents.scan.office import Office, Outcome
from agents.scan.rule import Signal
from agents.scan.staff import Staff
from agents.strategy.situation import Candidate, Situation
from agents.ticker.rules import Judgement
from approvals.intake import Author, Draft, Evidence, Kind
from installation.problems import Problem, codes_of
from ledger.portfolio import Portfolio
from ledger.reasons import Barred
from ledger.terms import BUY, SELL, sales_and_buys

__all__ = ["Office", "Outcome", "Staff", "decide"]

CROSS, DISPROOF = (
    dict(zip((BUY, SELL), said, strict=True)) for said in (VWAP_EMA.reasons, VWAP_EMA.disproofs)
)
_TICKER = attrgetter("ticker")
# A daily signal does not come again, so it waits for these to pass.
PASSING = {
    Barred.NO_QUOTE,
    Barred.STALE_QUOTE,
    Barred.EARLIER_SESSION,
    Barred.STALE_DAYS,
    Barred.HALTED,
    Barred.PAUSED,
}


def decide(signals: Sequence[Signal], office: Office, staff: Staff) -> list[Outcome]:
    portfolio = office.portfolio()
    staff.see(signals)
    watched: list[Signal] = []
    waiting, buys = sales_and_buys(sorted(signals, key=_TICKER))
    for signal in buys:
        (waiting if portfolio.anchor(signal.ticker) else watched).append(signal)
    outcomes = _decide_watched(watched, waiting, portfolio, office, staff) if watched else []
    for signal in waiting:
        outcomes.append(_decide_one(signal, portfolio, office, staff))
    return outcomes


def _decide_watched(
    watched: Sequence[Signal], waiting: Sequence[Signal], portfolio: Portfolio, office: Office, staff: Staff
) -> list[Outcome]:
    """The first pass: the watchlist's buys, of which the strategy agent may take one in."""
    outcomes = [_decide_one(signal, portfolio, office, staff) for signal in watched]
    candidates = [
        Candidate(each.signal.ticker, each.judgement, each.signal, (_evidence(each.signal),))
        for each in outcomes
        if each.result == "candidate" and each.signal and each.judgement
    ]
    if candidates:
        now = staff.now(max(signal.at for signal in (*watched, *waiting)))
        sides = {signal.ticker: signal.side for signal in waiting}
        situation = Situation(now, portfolio, candidates, staff.recall(now), sides)
        outcomes.append(rotation.consult(situation, office, staff))
    return outcomes


def _decide_one(signal: Signal, portfolio: Portfolio, office: Office, staff: Staff) -> Outcome:
    if signal.is_daily and not ((plan := portfolio.plans.get(signal.ticker)) and plan.rule == signal.rule):
        return Outcome("rule", "skip", "신호가 나온 뒤에 계획의 규칙이 바뀌었습니다.", signal)
    if signal.side is SELL and not portfolio.held(signal.ticker):
        return Outcome("rule", "skip", "보유하지 않은 종목입니다.", signal)
    if reason := office.screen(signal.ticker, signal.side):
        return Outcome("rule", "skip", reason, signal)
    try:
        judgement = staff.judge(signal, portfolio)
    except NoDecision as failure:
        return Outcome("ticker", "failed", failure.cause, signal, call_id=failure.call_id)
    except Problem as pointless:
        return Outcome("rule", "skip", str(pointless), signal)
    if signal.side is BUY:
        staff.memory.strengths[signal.ticker] = judgement.amount, signal.at
    if not judgement.amount:
        return Outcome("ticker", "hold", judgement.reasoning, signal, judgement)
    if signal.side is BUY and not portfolio.anchor(signal.ticker):
        return _on_watchlist(signal, judgement, staff.preferences.promotion_strength)
    try:
        card = office.submit(_trade_draft(signal, judgement, portfolio))
    except Problem as problem:
        if signal.is_daily and not PASSING.isdisjoint(codes_of(problem.reason)):
            return Outcome("ticker", "failed", str(problem), signal, call_id=judgement.call_id)
        return Outcome("ticker", "skip", str(problem), signal, judgement)
    return Outcome("ticker", "card", judgement.reasoning, signal, judgement, card.number)


def _on_watchlist(signal: Signal, judgement: Judgement, needed: float) -> Outcome:
    if float(judgement.amount) >= needed:
        return Outcome("ticker", "candidate", judgement.reasoning, signal, judgement)
    reason = f"관심 종목이고 편입 기준 {needed:g}에 못 미칩니다. {judgement.reasoning}"
    return Outcome("ticker", "skip", reason, signal, judgement)


def _evidence(signal: Signal) -> Evidence:
    return Evidence("signal", f"{signal.side.label} 신호", signal.id)


def _trade_draft(signal: Signal, judgement: Judgement, portfolio: Portfolio) -> Draft:
    reason, disproof = CROSS[signal.side], DISPROOF[signal.side]
    if signal.is_daily:
        reason, disproof = timing.daily_words(portfolio.plans[signal.ticker], signal.side, signal.at)
    return Draft(
        Kind.TRADE,
        Author.TICKER,
        f"{reason} {judgement.reasoning}",
        judgement.disproof or disproof,
        (timing.intent_for(signal.ticker, signal.side, judgement.amount, portfolio),),
        evidence=(_evidence(signal), *judgement.evidence),
        model=judgement.model,
        rule_timed=True,
    )
