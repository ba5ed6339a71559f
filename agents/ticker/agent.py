"""Asks a model about one stock, and reuses its answer for a few minutes."""

from datetime import datetime, timedelta
from functools import partial
from typing import Any, Protocol

from msgspec import convert, to_builtins

from agents.llm import companies, gateway
from agents.ticker.answers import BuyOpinion, Opinion, RevisedOpinion, SellOpinion
from agents.ticker.brief import Brief
from agents.ticker.rules import Judgement
from approvals.intake import Ruling
from ledger.terms import Side


class Notes(Protocol):
    """Where answers are kept: `installation.state` is one."""

    def get(self, key: str, default: Any = None) -> Any: ...
    def put(self, key: str, value: Any) -> None: ...


def judge(brief: Brief, notes: Notes, reuse_minutes: int) -> Judgement:
    """Raises NoDecision. An answer is not reused once the owner has said something new."""
    key = f"ticker.answer:{brief.ticker}:{brief.side}:{'chart' if brief.plan.chart_only else 'full'}"
    owner_said = [
        brief.philosophy and brief.philosophy.version,
        *(each.card.number for each in brief.rulings),
    ]
    if stored := notes.get(key):
        at, heard, judgement = convert(stored, tuple[datetime, list[Any], Judgement])
        if heard == owner_said and timedelta(0) <= brief.view.at - at < timedelta(minutes=reuse_minutes):
            return judgement
    selling = brief.side is Side.SELL
    topic = f"{brief.side.label} 신호" if brief.portfolio else "차트"
    reply = gateway.ask(
        "ticker",
        brief.prompt(),
        SellOpinion if selling else BuyOpinion,
        purpose=f"{brief.names[brief.ticker]} {topic} 판단",
        check=partial(_fault, brief),
        priority="reserved" if selling else "routine",
    )
    judgement = _judgement(reply)
    notes.put(key, to_builtins((brief.view.at, owner_said, judgement)))
    return judgement


def revise(brief: Brief, request: Ruling) -> Judgement:
    """The judgement's amount is a number of shares."""
    most = max((leg.quantity for leg in brief.dry_runs().values() if leg), default=0)

    def fault(opinion: RevisedOpinion) -> str | None:
        return f"At most {most} shares fit." if opinion.amount > most else _fault(brief, opinion)

    purpose = f"{brief.names[brief.ticker]} {request.card.number}번 안건 수정"
    prompt = brief.prompt(revising=request)
    return _judgement(
        gateway.ask("ticker", prompt, RevisedOpinion, purpose=purpose, check=fault, priority="reserved")
    )


def _fault(brief: Brief, opinion: Opinion) -> str | None:
    name = brief.names[brief.ticker]
    return (
        opinion.misnamed({brief.ticker: name})
        or companies.mispaired(f"{opinion.reasoning} {opinion.disproof}")
        or companies.about_another(opinion.reasoning, name, brief.names)
        or opinion.contradiction()
    )


def _judgement(reply: gateway.Reply[Any]) -> Judgement:
    opinion = reply.answer
    return Judgement(
        opinion.amount, opinion.reasoning, reply.label, reply.call_id, opinion.disproof, opinion.confidence
    )
