"""What due diligence answers, and the answer the rules give with no model."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from agents.llm.gateway import Answer
from agents.manager.discovery.screen import Candidate

LEAST_SCORE, MOST_BACKED, WEIGHT_PCT = 60, 2, 3


class Opinion(Answer):
    ticker: str = Field(max_length=100)
    backs: bool = Field(description="Whether the owner should buy it now, to hold.")
    thesis: str = Field(min_length=1, max_length=1000, description="The case for it, or why it falls short.")
    disproof: str = Field(
        min_length=1, max_length=600, description="Checkable facts that would prove that wrong."
    )
    risks: str = Field(max_length=600)
    weight_pct: float = Field(
        ge=0, le=100, description="The opening weight, in percent of equity; 0 if not backed."
    )
    sources: list[str] = Field(
        max_length=12, description="Ids of evidence given, or addresses your search found."
    )


class Diligence(Answer):
    summary: str = Field(min_length=1, max_length=1000)
    opinions: list[Opinion] = Field(description="One for each candidate, and no others.")


def by_rules(candidates: Sequence[Candidate]) -> Diligence:
    opinions: list[Opinion] = []
    for candidate in candidates:
        objection = _objection(candidate, sum(each.backs for each in opinions))
        known = sorted(
            (each for each in candidate.factors if each["score"] is not None), key=lambda each: -each["score"]
        )
        strengths = ", ".join(map(_described, known[:3]))
        missing = ", ".join(each["label"] for each in candidate.factors if each["score"] is None)
        opinions.append(
            Opinion(
                ticker=candidate.company.ticker,
                backs=not objection,
                thesis=objection
                or f"선별 점수 {candidate.score:.0f}점에 상승 추세입니다. 가장 나은 지표: {strengths}.",
                disproof="종가가 60일선 아래에 한 달 넘게 머물거나, 다음 분기 매출이 전년보다 줄면 틀린 것입니다.",
                risks=f"가장 약한 지표: {_described(known[-1])}."
                + (f" 자료 없음: {missing}." if missing else ""),
                weight_pct=0 if objection else WEIGHT_PCT,
                sources=[f"Q{candidate.company.ticker}"] if candidate.company.results else [],
            )
        )
    summary = "점수와 추세, 적자 여부만 본 결과입니다. 사업 내용과 뉴스는 읽지 않았습니다."
    return Diligence(summary=summary, opinions=opinions)


def _described(factor: dict[str, Any]) -> str:
    return f"{factor['label']}({factor['figure']})"


def _objection(candidate: Candidate, backed: int) -> str:
    if candidate.company.loses_money:
        return "적자 기업은 규칙만으로 추천하지 않습니다."
    if candidate.company.above_trend_pct <= 0:
        return "주가가 60일선 아래에 있습니다."
    if candidate.score < LEAST_SCORE:
        return f"선별 점수가 기준 {LEAST_SCORE}점에 못 미칩니다."
    return f"기준은 넘었지만 한 번에 {MOST_BACKED}종목까지만 추천합니다." if backed >= MOST_BACKED else ""
