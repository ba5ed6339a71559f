"""The agents with their models. One that has no model switched on stays on its `rules` policy."""

from datetime import datetime
from decimal import Decimal
from typing import Any

from django.db.models import Max, Min

from agents.llm import gateway
from agents.models import LogLine, SignalRow
from agents.preferences import AgentPreferences
from agents.scan.rule import Signal
from agents.scan.staff import Staff
from agents.strategy import agent as strategy_agent
from agents.strategy.situation import REMEMBERED, Advice, Memory, Situation
from agents.ticker import agent as ticker_agent
from agents.ticker.brief import Brief
from agents.ticker.rules import Judgement
from approvals import intake
from approvals.intake import Author, Ruling
from installation import clock, state
from installation.problems import Problem
from ledger.portfolio import Portfolio
from ledger.terms import Side
from market.view import MarketView

LAST_TURN = "strategy.consulted_at"


class Scratch(dict[str, Any]):
    def put(self, key: str, value: Any) -> None:
        self[key] = value


class ModelStaff(Staff):
    """For a replay: it remembers in memory, and knows nothing of the real owner's rulings."""

    def __init__(self, preferences: AgentPreferences | None = None) -> None:
        super().__init__(preferences)
        self.ticker_by_rule = not gateway.has_model("ticker")
        self.strategy_by_rule = not gateway.has_model("strategy")
        self.notes: ticker_agent.Notes = Scratch()
        self.revising: Ruling | None = None

    def rulings(self, author: Author, ticker: str = "") -> list[Ruling]:
        return []

    def judge(self, signal: Signal, portfolio: Portfolio) -> Judgement:
        if self.ticker_by_rule:
            return super().judge(signal, portfolio)
        view, rulings = MarketView(self.now(signal.at)), self.rulings(Author.TICKER, signal.ticker)
        brief = Brief(signal.ticker, signal.side, signal.reading, view, portfolio, rulings)
        if (orders := brief.dry_runs()) and not any(orders.values()):
            raise Problem(f"어떤 답이 와도 1주도 {signal.side.label}할 수 없어 모델에 묻지 않았습니다.")
        return ticker_agent.judge(brief, self.notes, self.preferences.reuse_minutes)

    def advise(self, situation: Situation) -> Advice:
        if self.strategy_by_rule:
            return super().advise(situation)
        return strategy_agent.advise(situation, self.rulings(Author.STRATEGY), self.revising)


class LiveStaff(ModelStaff):
    """It lives for one job, so its memory is the database."""

    def __init__(self) -> None:
        super().__init__(AgentPreferences.load())
        self.notes = state

    def now(self, bar_end: datetime) -> datetime:
        return clock.now()

    def rulings(self, author: Author, ticker: str = "") -> list[Ruling]:
        """The latest on this ticker, and the latest on any: a lesson may be meant for all."""
        found = [*intake.rulings(author=author, ticker=ticker), *intake.rulings(author=author)]
        return sorted({each.card.number: each for each in found}.values(), key=lambda e: e.at, reverse=True)

    def recall(self, now: datetime) -> Memory:
        buys = SignalRow.objects.filter(side=Side.BUY, at__gte=now - REMEMBERED)
        lines = LogLine.objects.filter(at__gte=now - REMEMBERED)
        judged = lines.filter(agent="ticker", signal__side=Side.BUY, amount__isnull=False).order_by("pk")
        strengths = {
            t: (Decimal(str(a)), at) for t, a, at in judged.values_list("ticker", "amount", "signal__at")
        }
        return Memory(
            since=SignalRow.objects.aggregate(first=Min("at"))["first"],
            last_buy=dict(buys.values_list("ticker").annotate(Max("at"))),
            strengths=strengths | self.memory.strengths,
            proposed_at=lines.filter(agent="strategy", result="card").aggregate(last=Max("at"))["last"],
        )

    def take_turn(self, memory: Memory, now: datetime) -> str | None:
        """The scan and the scout's urgent chain share one turn, from any worker."""
        with state.lease(LAST_TURN, 30) as held:
            if not held:
                return "전략 에이전트가 다른 후보를 보고 있습니다."
            last = state.get(LAST_TURN)
            memory.consulted_at = last and datetime.fromisoformat(last)
            if not (refusal := super().take_turn(memory, now)):
                state.put(LAST_TURN, now.isoformat())
            return refusal
