"""What the strategy agent is asked, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal

from agents.strategy.budget import StrategyBudget
from agents.ticker.rules import Judgement, Signal
from approvals.intake import RULES_LABEL, Evidence
from ledger.portfolio import Portfolio
from ledger.terms import Side

REMEMBERED = timedelta(days=30)


@dataclass(frozen=True)
class Candidate:
    ticker: str
    judgement: Judgement
    signal: Signal | None = None  # none when the scout brought it
    evidence: tuple[Evidence, ...] = ()


@dataclass
class Memory:
    """The scan's past, as far as strategy needs it."""

    since: datetime | None = None
    last_buy: dict[str, datetime] = field(default_factory=dict)
    strengths: dict[str, tuple[Decimal, datetime]] = field(default_factory=dict)
    consulted_at: datetime | None = None
    proposed_at: datetime | None = None


@dataclass(frozen=True)
class Situation:
    now: datetime
    portfolio: Portfolio
    candidates: Sequence[Candidate]
    memory: Memory
    waiting: Mapping[str, Side] = field(default_factory=dict)  # signals that the second pass has yet to judge

    def strength(self, ticker: str) -> Decimal | None:
        """How strongly the ticker agent judged its last BUY signal."""
        strength, at = self.memory.strengths.get(ticker, (None, self.now))
        return strength if self.now - at <= REMEMBERED else None

    def days_without_buy(self, ticker: str) -> int:
        last = self.memory.last_buy.get(ticker) or self.memory.since or self.now
        return min(self.now - last, REMEMBERED).days


@dataclass(frozen=True)
class Advice:
    budget: StrategyBudget
    model: str = RULES_LABEL
    call_id: int | None = None
    evidence: tuple[Evidence, ...] = ()
