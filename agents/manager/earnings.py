"""A note for each holding when its quarterly results arrive, set against its thesis. It heads a report."""

from datetime import timedelta
from typing import Literal

from django.db import transaction
from pydantic import Field

from agents.llm.gateway import Answer, NoDecision, ask, has_model, render
from agents.manager import reporting
from agents.manager.models import EarningsNote, ResearchReport
from agents.manager.preferences import AGENT
from agents.manager.research import evidence
from agents.manager.research.results import Results, results_of
from approvals import intake
from installation import changes, clock, state
from ledger import records
from ledger.terms import Plan
from market import listing
from market.view import MarketView

NEWS_FOR = timedelta(days=14)
SAME_DOWNLOAD = timedelta(hours=1)


class Assessment(Answer):
    effect: Literal["강화", "유지", "약화", "판단 불가"] = Field(
        description="Whether the results strengthen, leave, or weaken the thesis, or cannot tell."
    )
    summary: str = Field(
        min_length=1, max_length=1000, description="The figures against the thesis and its disproof."
    )
    check_next: str = Field(max_length=600)


def attend() -> None:
    view = MarketView(clock.now())
    for ticker, results in sorted(results_of(records.load_book().positions, view).items()):
        if view.at - results.latest.seen_at > NEWS_FOR:
            continue
        noted = EarningsNote.objects.filter(ticker=ticker, period=results.latest.period)
        if _is_new(results) and not noted.exists() and (note := assess(ticker, results, view)):
            try:
                report = reporting.write(ticker, view, note)
            except NoDecision:
                report = None
            _publish(note, report)


def _is_new(results: Results) -> bool:
    """The history that arrives when a company is first followed is not an announcement."""
    return any(results.latest.seen_at - each.seen_at > SAME_DOWNLOAD for each in results.quarters)


def assess(ticker: str, results: Results, view: MarketView) -> EarningsNote | None:
    """An unsaved note, or None when the model gave none."""
    plan, name = records.load_plans().get(ticker, Plan(ticker)), listing.names([ticker])[ticker]
    note = EarningsNote(
        at=view.at, ticker=ticker, period=results.latest.period, figures=results.headline, thesis=plan.thesis
    )
    if not has_model(AGENT):
        assessment, note.model = _by_rules(results), intake.RULES_LABEL
    elif state.once(f"manager.earnings.{ticker}", clock.today()):  # a failed attempt waits for tomorrow
        prompt = render(
            "manager_earnings.txt",
            name=name,
            plan=plan,
            results=results,
            sources=evidence.gather([ticker], view),
        )
        try:
            reply = ask(AGENT, prompt, Assessment, purpose=f"{name} 실적 노트")
        except NoDecision:
            return None
        assessment, note.model, note.call = reply.answer, reply.label, reply.call_id
    else:
        return None
    note.effect, note.summary, note.check_next = assessment.effect, assessment.summary, assessment.check_next
    return note


@transaction.atomic
def _publish(note: EarningsNote, report: ResearchReport | None) -> None:
    """One message: the report, or the note alone if the model gave no report."""
    note.save()
    if report:
        reporting.publish(report)
        return
    name = listing.names([note.ticker])[note.ticker]
    text = f"{name} 실적 노트: 투자 논리 {note.effect} ({note.model})\n{note.figures}"
    text += f"\n보고서는 쓰지 못했습니다. ‘{name} 분석해줘’로 다시 요청할 수 있습니다."
    intake.report(text, link=f"/reviews/stocks/{note.ticker}/")
    changes.announce("review")


def _by_rules(results: Results) -> Assessment:
    effect: Literal["강화", "유지", "약화", "판단 불가"]
    if results.growth("revenue") is None:
        effect, summary = "판단 불가", "견줄 전년 같은 분기 매출이 없습니다."
    elif results.weak:
        effect, summary = "약화", "매출이 전년보다 줄었고 영업이익도 크게 줄었거나 적자입니다."
    elif results.strong:
        effect, summary = "강화", "전년보다 매출이 10%, 영업이익이 20% 이상 늘었습니다."
    else:
        effect, summary = "유지", "전년보다 뚜렷이 좋아지지도, 매출과 이익이 함께 나빠지지도 않았습니다."
    return Assessment(
        effect=effect,
        summary=summary,
        check_next="규칙은 숫자만 봅니다. 투자 논리와 맞는지는 직접 확인해 주세요.",
    )
