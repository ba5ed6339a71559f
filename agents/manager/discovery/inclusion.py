"""An inclusion card for each backed pick."""

from collections.abc import Mapping, Sequence
from decimal import ROUND_DOWN, Decimal

from agents.manager import proposing
from agents.manager.models import Discovery, Pick
from approvals import intake
from approvals.intake import Author, Draft, Evidence, Kind
from installation.problems import Problem
from ledger.portfolio import Portfolio
from ledger.terms import ZERO

LEAST_WEIGHT = Decimal(1)
MAKES_ROOM = "자리가 없어 다른 종목의 목표 비중을 비례해서 낮춥니다. 그 종목들을 팔지는 않습니다."


def raise_cards(discovery: Discovery, picks: Sequence[Pick], wanted: Mapping[str, Decimal]) -> None:
    portfolio = intake.portfolio(wanted)
    weights, lowered = make_room(wanted, portfolio)
    for pick in (each for each in picks if each.ticker in wanted):
        target = {pick.ticker: weights[pick.ticker]}
        draft = Draft(
            Kind.INCLUSION,
            Author.MANAGER,
            reason=_reason(pick, portfolio, bool(lowered)),
            disproof=pick.disproof,
            intents=proposing.towards(target, portfolio),
            anchors=target | lowered,
            plans=(proposing.long_term_plan(pick.ticker, pick.thesis, pick.disproof),),
            evidence=(
                Evidence("discovery", "종목 발굴", discovery.pk),
                *proposing.call_evidence(discovery.call),
            ),
            model=discovery.model,
        )
        try:
            pick.card = intake.submit(draft).number
        except Problem as problem:
            pick.refusal = str(problem)
        pick.save(update_fields=["card", "refusal"])


def _reason(pick: Pick, portfolio: Portfolio, makes_room: bool) -> str:
    lines = [pick.thesis, pick.risks and f"위험: {pick.risks}", MAKES_ROOM if makes_room else ""]
    if plan := portfolio.plans.get(pick.ticker):
        lines.append(f"관심 종목에 적어 둔 계획({plan.strategy.label})은 그대로 둡니다.")
    return "\n".join(filter(None, lines))


def make_room(
    wanted: Mapping[str, Decimal], portfolio: Portfolio
) -> tuple[dict[str, Decimal], dict[str, Decimal]]:
    """The picks' weights, and the other targets that must fall. Any or all of the cards can then be approved."""
    principles, others = (
        portfolio.principles,
        {ticker: anchor for ticker, anchor in portfolio.anchors.items() if anchor},
    )
    weights = principles.fit(wanted)
    total = sum(weights.values(), ZERO)
    room = 100 - principles.cash_floor_pct - sum(others.values(), ZERO)
    if total <= max(room, ZERO):
        return weights, {}
    shrunk = {
        ticker: (weight * room / total).quantize(Decimal("0.1"), ROUND_DOWN)
        for ticker, weight in weights.items()
    }
    if min(shrunk.values()) >= LEAST_WEIGHT:
        return shrunk, {}
    return weights, principles.fit(others, cash_target_pct=principles.cash_floor_pct + total)
