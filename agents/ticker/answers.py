"""What a model may answer about one stock. None of it can choose a weight or approve anything."""

from abc import abstractmethod
from decimal import Decimal
from typing import Literal

from pydantic import AliasChoices, Field

from agents.llm.companies import Company
from agents.ticker.rules import FULL, HALF, QUARTER
from ledger.terms import ZERO

STRENGTHS = (QUARTER, HALF, FULL)


class Opinion(Company):
    # The schema says `reason`: Claude may refuse to fill a field named `reasoning`.
    reasoning: str = Field(
        validation_alias=AliasChoices("reason", "reasoning"),
        min_length=1,
        max_length=400,
        description="One Korean sentence for the owner.",
    )
    disproof: str = Field(
        max_length=300, description="One Korean sentence: what would show this to be wrong."
    )
    confidence: float = Field(ge=0, le=1, description="How sure you are.")
    action: str

    @property
    @abstractmethod
    def asked(self) -> Decimal: ...

    @property
    def amount(self) -> Decimal:
        """Only `action` says whether to trade: not the numbers beside it, and not the prose."""
        return ZERO if self.action == "HOLD" else self.asked

    def contradiction(self) -> str | None:
        if self.action != "HOLD" and not self.amount:
            return f"{self.action} with that amount trades nothing. Give a larger one, or answer HOLD."
        return None


class BuyOpinion(Opinion):
    action: Literal["BUY", "HOLD"]
    signal_strength: float = Field(ge=0, le=1, description="0.25, 0.5 or 1.0 for BUY; 0 for HOLD.")

    @property
    def asked(self) -> Decimal:
        return max((step for step in STRENGTHS if step <= self.signal_strength), default=ZERO)


class SellOpinion(Opinion):
    action: Literal["SELL", "HOLD"]
    sell_ratio: float = Field(ge=0, le=1, description="The part of the holding to sell; 0 for HOLD.")

    @property
    def asked(self) -> Decimal:
        return Decimal(str(self.sell_ratio))


class RevisedOpinion(Opinion):
    action: Literal["REVISE", "HOLD"] = Field(description="HOLD raises no new card; say why in reason.")
    quantity: int = Field(ge=0, description="Whole shares for the new card; 0 for HOLD.")

    @property
    def asked(self) -> Decimal:
        return Decimal(self.quantity)
