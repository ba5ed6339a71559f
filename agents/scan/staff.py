"""The agents on their `rules` policy, with what they remember. One instance serves a whole replay."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from agents.preferences import AgentPreferences
from agents.scan.rule import Signal
from agents.strategy import rules as strategy_rules
from agents.strategy.situation import Advice, Memory, Situation
from agents.ticker import rules as ticker_rules
from agents.ticker.rules import Judgement
from ledger.portfolio import Portfolio
from ledger.terms import BUY


class Staff:
    strategy_by_rule = True

    def __init__(self, preferences: AgentPreferences | None = None) -> None:
        self.preferences = preferences or AgentPreferences()
        self.memory = Memory()

    def now(self, bar_end: datetime) -> datetime:
        return bar_end

    def judge(self, signal: Signal, portfolio: Portfolio) -> Judgement:
        return ticker_rules.FOLLOW if signal.is_daily else ticker_rules.judge(signal.side, signal.reading)

    def advise(self, situation: Situation) -> Advice:
        return Advice(strategy_rules.budget(situation, self.preferences))

    def see(self, signals: Sequence[Signal]) -> None:
        self.memory.since = self.memory.since or min(signal.at for signal in signals)
        for signal in signals:
            if signal.side is BUY:
                self.memory.last_buy[signal.ticker] = signal.at

    def recall(self, now: datetime) -> Memory:
        return self.memory

    def take_turn(self, memory: Memory, now: datetime) -> str | None:
        """Why the strategy agent may not be consulted now. If it may, that counts as its turn."""
        seconds, days = self.preferences.debounce_seconds, self.preferences.rotation_days
        if memory.consulted_at and now - memory.consulted_at < timedelta(seconds=seconds):
            return f"전략 에이전트는 {seconds:,}초에 한 번만 부릅니다."
        if self.strategy_by_rule and memory.proposed_at and now - memory.proposed_at < timedelta(days=days):
            return f"규칙 기반 종목 교체는 {days}일에 한 번만 제안합니다."
        memory.consulted_at = now
        return None
