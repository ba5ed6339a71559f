"""From what the manager wants to drafts. Handing one in is all it can do about the book."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Literal

from msgspec.structs import replace
from pydantic import Field

from agents.llm.gateway import Answer
from approvals import intake
from approvals.intake import Card, Draft, Evidence, Kind
from installation.problems import Problem
from ledger.portfolio import Portfolio
from ledger.sizing import By, Intent
from ledger.terms import Plan, Principles, Side, Strategy
from market import listing


class Move(Answer):
    company: str = Field(max_length=100, description="Its ticker, or its exact listed name.")
    action: Literal["buy_shares", "buy_won", "sell_shares", "sell_won", "sell_percent", "target_weight"] = (
        Field(
            description="sell_percent is of the holding. target_weight, in percent of equity, also trades to it."
        )
    )
    amount: float = Field(ge=0, le=1e13)


class Proposal(Answer):
    moves: list[Move] = Field(min_length=1, max_length=20, description="Each company once. Code sizes them.")
    reason: str = Field(min_length=1, max_length=1000)
    disproof: str = Field(max_length=600, description="What would show this to be wrong.")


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


def trade_draft(blank: Draft, proposal: Proposal, parent: Card | None = None) -> Draft:
    """`blank` names the author. Raises Problem."""
    moves = [(listing.find(move.company).code, move) for move in proposal.moves]
    portfolio = intake.portfolio(ticker for ticker, _ in moves)
    anchors = {ticker: as_weight(move.amount) for ticker, move in moves if move.action == "target_weight"}
    intents = towards(anchors, portfolio) + tuple(
        _intent(ticker, move, portfolio) for ticker, move in moves if move.action != "target_weight"
    )
    planned = {plan.ticker: plan for plan in parent.draft.plans} if parent else {}
    plans = tuple(
        planned.get(each.ticker) or long_term_plan(each.ticker, proposal.reason, proposal.disproof)
        for each in intents
        if each.side is Side.BUY and (each.ticker in planned or each.ticker not in portfolio.plans)
    )
    kind = Kind.INCLUSION if plans and anchors else Kind.REBALANCE if anchors else Kind.TRADE
    if parent and parent.draft.kind is Kind.INCLUSION and planned.keys() & {each.ticker for each in plans}:
        kind, anchors = Kind.INCLUSION, parent.draft.anchors | anchors  # with the room it had made
    return replace(
        blank,
        kind=kind,
        reason=proposal.reason,
        disproof=proposal.disproof,
        intents=intents,
        anchors=anchors,
        plans=plans,
    )


def _intent(ticker: str, move: Move, portfolio: Portfolio) -> Intent:
    verb, unit = move.action.split("_")
    side, amount = Side(verb.upper()), Decimal(str(move.amount))
    if unit == "percent":
        return Intent(ticker, side, By.RATIO, amount / 100)
    if unit == "won":
        if ticker not in portfolio.prices:
            raise Problem("가격을 몰라 금액을 수량으로 바꾸지 못했습니다. 수량으로 말씀해 주세요.")
        amount /= portfolio.prices[ticker]
    if amount < 1:
        raise Problem("1주가 되지 않는 수량입니다.")
    return Intent(ticker, side, By.SHARES, Decimal(int(amount)))
