"""From what the manager wants to drafts. Handing one in is all it can do about the book."""

from collections.abc import Mapping
from decimal import Decimal

from msgspec.structs import replace
from pydantic import Field

from agents.llm.gateway import Answer
from approvals.intake import Evidence
from ledger.portfolio import Portfolio
from ledger.sizing import By, Intent
from ledger.terms import Plan, Principles, Side, Strategy


class PrincipleChange(Answer):
    cash_floor_pct: float | None = Field(ge=0, le=100, description="New least cash, or null to keep it.")
    max_weight_pct: float | None = Field(ge=1, le=100, description="New largest weight, or null to keep it.")
    added_text: str = Field(
        max_length=500, description="A sentence to add to the written principles, or empty."
    )
    reason: str = Field(min_length=1, max_length=600)

    def applied_to(self, principles: Principles) -> Principles:
        numbers = {"cash_floor_pct": self.cash_floor_pct, "max_weight_pct": self.max_weight_pct}
        floor, cap = (
            getattr(principles, name) if new is None else as_weight(new) for name, new in numbers.items()
        )
        text = (
            principles.text if self.added_text in principles.text else f"{principles.text}\n{self.added_text}"
        )
        return replace(principles, cash_floor_pct=floor, max_weight_pct=cap, text=text.strip())


def as_weight(value: float) -> Decimal:
    return Decimal(f"{value:.2f}")


def towards(targets: Mapping[str, Decimal], portfolio: Portfolio) -> tuple[Intent, ...]:
    """The trades that bring each weight to its target."""
    return tuple(
        Intent(ticker, Side.BUY if target > portfolio.weight(ticker) else Side.SELL, By.WEIGHT, target)
        for ticker, target in targets.items()
        if target or portfolio.held(ticker)
    )


def long_term_plan(ticker: str, thesis: str, disproof: str) -> Plan:
    return Plan(ticker, strategy=Strategy.THESIS, stop_loss_pct=None, thesis=thesis, disproof=disproof)


def call_evidence(call: int | None) -> tuple[Evidence, ...]:
    return (Evidence("call", "매니저의 모델 호출", call),) if call else ()


def dropped_note(dropped: int) -> str:
    return f"확인할 수 없는 출처 {dropped}건을 뺐습니다." if dropped else ""
