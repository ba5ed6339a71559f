"""From one bar's signals to cards, in two passes. The live scan and replay both run this."""

from collections.abc import Sequence

from agents.llm.outcomes import NoDecision
from agents.scan import rotation
from agents.scan.office import Office, Outcome
from agents.scan.rule import Signal
from agents.scan.staff import Staff
from agents.strategy.situation import Candidate, Situation
from agents.ticker.rules import Judgement
from approvals.intake import Author, Draft, Evidence, Kind
from installation.problems import Problem
from ledger.portfolio import Portfolio
from ledger.sizing import By, Intent
from ledger.terms import BUY, SELL

__all__ = ["Office", "Outcome", "Staff", "decide"]

CROSS = {
    BUY: "빠른 EMA가 느린 EMA를 위로 넘었습니다.",
    SELL: "빠른 EMA가 느린 EMA 아래로 내려갔습니다.",
}
DISPROOF = {
    BUY: "가격이 VWAP 아래로 밀리거나 EMA가 다시 아래로 교차하면 틀린 신호입니다.",
    SELL: "EMA가 곧 다시 위로 교차하면 잠깐의 조정이었던 것입니다.",
}


def decide(signals: Sequence[Signal], office: Office, staff: Staff) -> list[Outcome]:
    portfolio = office.portfolio()
    staff.see(signals)
    watched: list[Signal] = []
    waiting: list[Signal] = []
    for signal in sorted(signals, key=lambda each: (each.side is BUY, each.ticker)):
        on_watchlist = signal.side is BUY and not portfolio.anchor(signal.ticker)
        (watched if on_watchlist else waiting).append(signal)

    outcomes = [_decide_one(signal, portfolio, office, staff) for signal in watched]
    candidates = [
        Candidate(each.signal.ticker, each.judgement, each.signal, (_evidence(each.signal),))
        for each in outcomes
        if each.result == "candidate" and each.signal and each.judgement
    ]
    if candidates:
        now = staff.now(max(signal.at for signal in signals))
        sides = {signal.ticker: signal.side for signal in waiting}
        situation = Situation(now, portfolio, candidates, staff.recall(now), sides)
        outcomes.append(rotation.consult(situation, office, staff))
    return outcomes + [_decide_one(signal, portfolio, office, staff) for signal in waiting]


def _decide_one(signal: Signal, portfolio: Portfolio, office: Office, staff: Staff) -> Outcome:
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
        card = office.submit(_trade_draft(signal, judgement))
    except Problem as problem:
        return Outcome("ticker", "skip", str(problem), signal, judgement)
    return Outcome("ticker", "card", judgement.reasoning, signal, judgement, card.number)


def _on_watchlist(signal: Signal, judgement: Judgement, needed: float) -> Outcome:
    if float(judgement.amount) >= needed:
        return Outcome("ticker", "candidate", judgement.reasoning, signal, judgement)
    reason = f"관심 종목이고 편입 기준 {needed:g}에 못 미칩니다. {judgement.reasoning}"
    return Outcome("ticker", "skip", reason, signal, judgement)


def _evidence(signal: Signal) -> Evidence:
    return Evidence("signal", f"{signal.side.label} 신호", signal.id)


def _trade_draft(signal: Signal, judgement: Judgement) -> Draft:
    by = By.STRENGTH if signal.side is BUY else By.RATIO
    return Draft(
        Kind.TRADE,
        Author.TICKER,
        f"{CROSS[signal.side]} {judgement.reasoning}",
        judgement.disproof or DISPROOF[signal.side],
        (Intent(signal.ticker, signal.side, by, judgement.amount),),
        evidence=(_evidence(signal), *judgement.evidence),
        model=judgement.model,
        rule_timed=True,
    )
