"""The cards that follow from a saved review."""

from collections.abc import Mapping, Sequence

from agents.manager import proposing
from agents.manager.models import Review, Verdict
from approvals import intake
from approvals.intake import Author, Draft, Evidence, Kind
from installation.problems import Problem
from ledger.portfolio import Portfolio
from ledger.sizing import By, Intent
from ledger.terms import Side


def raise_rebalance(
    review: Review, verdicts: Sequence[Verdict], portfolio: Portfolio, names: Mapping[str, str]
) -> None:
    """One card for every changed weight. If it is refused for its buys, the sales still go to the owner."""
    moving = []
    for verdict in verdicts:
        if refusal := intake.screen(verdict.ticker, _side(verdict), rule_timed=False):
            review.notes.append(f"{names[verdict.ticker]} 비중 조정은 올리지 않았습니다. {refusal}")
        else:
            moving.append(verdict)
    sales = [each for each in moving if not _adds(each)]
    for chosen in filter(None, [moving] if sales == moving else [moving, sales]):
        if number := _submit(review, _rebalance(review, chosen, portfolio, names)):
            Verdict.objects.filter(pk__in=[each.pk for each in chosen]).update(card=number)
            return


def raise_principles(review: Review, change: proposing.PrincipleChange, portfolio: Portfolio) -> None:
    waiting = intake.cards(statuses=[intake.Status.OPEN])
    if any(card.draft.kind is Kind.PRINCIPLES for card in waiting):
        review.notes.append("원칙 변경 안건이 이미 기다리고 있어 새 제안은 올리지 않았습니다.")
        return
    try:
        principles = change.applied_to(portfolio.principles)
    except Problem as problem:
        review.notes.append(f"원칙 변경 제안은 올리지 않았습니다. {problem}")
        return
    _submit(
        review,
        Draft(
            Kind.PRINCIPLES,
            Author.MANAGER,
            change.reason,
            principles=principles,
            evidence=_evidence(review),
            model=review.model,
        ),
    )


def _adds(verdict: Verdict) -> bool:
    return verdict.stance == Verdict.Stance.ADD


def _side(verdict: Verdict) -> Side:
    return Side.BUY if _adds(verdict) else Side.SELL


def _rebalance(
    review: Review, verdicts: Sequence[Verdict], portfolio: Portfolio, names: Mapping[str, str]
) -> Draft:
    targets = {each.ticker: proposing.as_weight(each.target or 0) for each in verdicts}
    return Draft(
        Kind.REBALANCE,
        Author.MANAGER,
        reason="\n".join(
            f"{names[each.ticker]} {each.stance}: {each.reason} {proposing.dropped_note(each.dropped_sources)}".strip()
            for each in verdicts
        ),
        disproof="\n".join(f"{names[each.ticker]}: {each.would_change}" for each in verdicts),
        intents=tuple(Intent(each.ticker, _side(each), By.WEIGHT, targets[each.ticker]) for each in verdicts),
        # Adding never lowers a target weight, and trimming never raises one.
        anchors={
            each.ticker: (max if _adds(each) else min)(targets[each.ticker], portfolio.anchor(each.ticker))
            for each in verdicts
        },
        evidence=_evidence(review),
        model=review.model,
    )


def _evidence(review: Review) -> tuple[Evidence, ...]:
    return (Evidence("review", "포트폴리오 리뷰", review.pk), *proposing.call_evidence(review.call))


def _submit(review: Review, draft: Draft) -> int | None:
    try:
        number = intake.submit(draft).number
    except Problem as problem:
        review.notes.append(f"{draft.kind.label} 안건을 올리지 못했습니다. {problem}")
        return None
    review.cards.append(number)
    return number
