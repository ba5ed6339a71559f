"""Where agents hand in their work, and what they note down about it."""

from collections.abc import Mapping
from typing import Literal, Protocol

from msgspec import Struct

from agents.scan.rule import Signal
from agents.ticker.rules import Judgement
from approvals.intake import Card, Draft
from ledger.portfolio import Portfolio
from ledger.terms import Side


class Office(Protocol):
    """The database for the live scan; a desk in memory for a replay."""

    def portfolio(self) -> Portfolio: ...
    def cards(self) -> Mapping[int, Card]: ...
    def screen(self, ticker: str, side: Side) -> str | None: ...
    def submit(self, draft: Draft) -> Card: ...


class Outcome(Struct, frozen=True, gc=False):
    """One line of the decision log. "failed" is no decision at all, which is not a HOLD."""

    agent: Literal["rule", "ticker", "strategy"]
    result: Literal["card", "candidate", "hold", "skip", "failed"]
    reason: str
    signal: Signal | None = None
    judgement: Judgement | None = None
    number: int | None = None
    # For lines with no signal or judgement to take them from.
    ticker: str = ""
    model: str = ""
    call_id: int | None = None
