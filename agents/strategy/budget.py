"""The strategy agent's answer, from a model or from its rules policy."""

from typing import Literal

from pydantic import Field

from agents.llm.answers import Answer
from agents.llm.companies import Company


class Limit(Company):
    floor: float = Field(ge=0, le=100, description="Lowest anchor, in percent of equity.")
    cap: float = Field(ge=0, le=100, description="Highest anchor, in percent of equity.")


class Move(Company):
    anchor: float = Field(ge=0, le=100, description="The new anchor, in percent of equity.")


class StrategyBudget(Answer):
    market_sentiment: Literal["bullish", "neutral", "bearish", "risk_off"]
    portfolio_health: Literal["good", "warning", "critical"]
    cash_target: float = Field(
        ge=0, le=100, description="The least cash that the anchors must leave, in percent of equity."
    )
    limits: list[Limit] = Field(description="Only for tickers that need a cap or a floor; may be empty.")
    rotation_approve: bool = Field(
        description="Whether to propose any change, a higher cash target included. It approves no trade."
    )
    promote: list[Move] = Field(description="Candidates to give a higher anchor; may be empty.")
    reduce: list[Move] = Field(description="Tickers that are weak, or long without a BUY; may be empty.")
    rationale: str = Field(min_length=1, max_length=800, description="Why, in one to three Korean sentences.")
    disproof: str = Field(max_length=400, description="What would show this to be wrong, in Korean.")


SENTIMENTS = {"bullish": "강세", "neutral": "중립", "bearish": "약세", "risk_off": "위험 회피"}
HEALTH = {"good": "양호", "warning": "주의", "critical": "위험"}
