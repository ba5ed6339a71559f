from typing import Literal

from pydantic import Field

from agents.llm.gateway import Answer
from agents.manager.proposing import PrincipleChange


class HoldingView(Answer):
    ticker: str = Field(max_length=100)
    verdict: Literal["유지", "추가", "축소", "정리", "보류"] = Field(
        description="Keep, add, trim, exit, or withhold judgement."
    )
    reason: str = Field(min_length=1, max_length=1000, description="Why, measured against the thesis.")
    changed: str = Field(max_length=600, description="What has changed since the last review.")
    would_change: str = Field(max_length=600, description="What would change your mind.")
    check_next: str = Field(max_length=600, description="What to check next, and when.")
    target_weight_pct: float | None = Field(
        ge=0,
        le=100,
        description="The weight to trade to, for 추가, 축소 or 정리 (0). Null proposes no trade now.",
    )
    sources: list[str] = Field(
        max_length=12, description="Ids of evidence given, or addresses your search found."
    )


class ReviewAnswer(Answer):
    summary: str = Field(
        min_length=1, max_length=1500, description="The portfolio as a whole, in a few sentences."
    )
    holdings: list[HoldingView] = Field(description="One for each holding, and no others.")
    questions: list[str] = Field(max_length=8, description="Open research questions.")
    principles: PrincipleChange | None = Field(
        description="A change of principle to suggest; nearly always null."
    )
