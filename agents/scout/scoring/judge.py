"""Conviction and grade. Code computes them; a model's opinion can only lower the grade."""

from dataclasses import dataclass
from typing import Literal

from agents.scout.scoring.stance import Stance

Grade = Literal["REJECT", "WATCH", "BUY_CANDIDATE"]
GRADES: tuple[Grade, ...] = ("REJECT", "WATCH", "BUY_CANDIDATE")
GRADE_LABELS: dict[str, str] = {"REJECT": "제외", "WATCH": "관찰", "BUY_CANDIDATE": "매수 후보"}
_BEST_FOR: dict[Stance, Grade] = {"bullish": "BUY_CANDIDATE", "neutral": "WATCH", "bearish": "REJECT"}


@dataclass(frozen=True)
class Scale:
    story_weight: float = 0.55
    candidate_from: float = 0.70
    watch_from: float = 0.45

    def conviction(self, reliability: float, web: int, chart: float) -> float:
        raw = (reliability + web) * self.story_weight + chart * (1 - self.story_weight)
        return round(min(1.0, max(0.0, raw)), 6)

    def grade(self, conviction: float, web: int, stance: Stance, ceiling: Grade = "BUY_CANDIDATE") -> Grade:
        if web < 0 or conviction < self.watch_from:
            return "REJECT"
        earned: Grade = "BUY_CANDIDATE" if conviction >= self.candidate_from else "WATCH"
        return min(earned, ceiling, _BEST_FOR[stance], key=GRADES.index)
