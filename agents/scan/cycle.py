"""From one bar's signals to cards. The live scan and replay both run this, each with its own `Office`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from agents.scan.rule import Signal
from agents.ticker import rules
from agents.ticker.rules import Judgement
from approvals.intake import Author, Card, Draft, Evidence, Kind
from installation.problems import Problem
from ledger.portfolio import Portfolio
from ledger.sizing import By, Intent
from ledger.terms import Side

CROSS = {
    Side.BUY: "빠른 EMA가 느린 EMA를 위로 넘었습니다.",
    Side.SELL: "빠른 EMA가 느린 EMA 아래로 내려갔습니다.",
}
DISPROOF = {
    Side.BUY: "가격이 VWAP 아래로 밀리거나 EMA가 다시 아래로 교차하면 틀린 신호입니다.",
    Side.SELL: "EMA가 곧 다시 위로 교차하면 잠깐의 조정이었던 것입니다.",
}


@dataclass(frozen=True, slots=True)
class Outcome:
    """One line of the decision log."""

    agent: str  # rule, ticker or strategy
    result: str  # card, hold or skip
    reason: str
    signal: Signal | None = None
    judgement: Judgement | None = None
    number: int | None = None


class Office(Protocol):
    def portfolio(self) -> Portfolio: ...
    def screen(self, ticker: str, side: Side) -> str | None: ...
    def submit(self, draft: Draft) -> Card: ...


class Staff:
    """The agents on their `rules` policy. One instance serves a whole replay."""

    def judge(self, signal: Signal) -> Judgement:
        return rules.judge(signal.side, signal.reading)


def decide(signals: Sequence[Signal], office: Office, staff: Staff) -> list[Outcome]:
    portfolio = office.portfolio()
    ordered = sorted(signals, key=lambda signal: (signal.side is Side.BUY, signal.ticker))
    return [_decide_one(signal, portfolio, office, staff) for signal in ordered]


def _decide_one(signal: Signal, portfolio: Portfolio, office: Office, staff: Staff) -> Outcome:
    if signal.side is Side.SELL and not portfolio.held(signal.ticker):
        return Outcome("rule", "skip", "보유하지 않은 종목입니다.", signal)
    if signal.side is Side.BUY and not portfolio.anchor(signal.ticker):
        return Outcome("rule", "skip", "관심 종목입니다.", signal)
    if reason := office.screen(signal.ticker, signal.side):
        return Outcome("rule", "skip", reason, signal)
    judgement = staff.judge(signal)
    if not judgement.amount:
        return Outcome("ticker", "hold", judgement.reasoning, signal, judgement)
    try:
        card = office.submit(trade_draft(signal, judgement))
    except Problem as problem:
        return Outcome("ticker", "skip", str(problem), signal, judgement)
    return Outcome("ticker", "card", judgement.reasoning, signal, judgement, card.number)


def trade_draft(signal: Signal, judgement: Judgement) -> Draft:
    by = By.STRENGTH if signal.side is Side.BUY else By.RATIO
    return Draft(
        Kind.TRADE,
        Author.TICKER,
        f"{CROSS[signal.side]} {judgement.reasoning}",
        DISPROOF[signal.side],
        (Intent(signal.ticker, signal.side, by, judgement.amount),),
        evidence=(Evidence("signal", f"{signal.side.label} 신호", signal.id), *judgement.evidence),
        model=judgement.model,
        rule_timed=True,
    )
