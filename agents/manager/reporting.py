"""A research report on one stock: asked for or after results, written, kept and sent."""

from collections.abc import Collection, Sequence
from typing import Any

from django.db import transaction
from msgspec import to_builtins
from msgspec.structs import replace

from agents.dossier import stock
from agents.llm.gateway import NoDecision, ask, has_model, render
from agents.manager.models import EarningsNote, ResearchReport
from agents.manager.preferences import AGENT, ManagerPreferences
from agents.manager.research import analysis, evidence
from agents.manager.research.analysis import SECTIONS, Analysis
from agents.manager.research.evidence import Source
from agents.manager.theses import watching
from agents.manager.tools import tools
from approvals import intake
from installation import changes, clock, state, tasks
from installation.problems import Problem
from ledger import records
from market import listing
from market.dossier import collect, text
from market.dossier.values import Dossier
from market.view import MarketView

SENT_OF_EACH = 3
SENT = {
    "business": "사업",
    "numbers": "숫자",
    "case_for": "좋게 보는 근거",
    "case_against": "나쁘게 보는 근거",
}


@transaction.atomic
def request(ticker: str) -> None:
    """Asking again meanwhile joins the report under way."""
    state.put(f"manager.requested.report.{ticker}", True)
    tasks.RESEARCH_REPORT.enqueue(ticker=ticker)
    changes.announce("review")


def is_requested(ticker: str) -> bool:
    return bool(state.get(f"manager.requested.report.{ticker}"))


def serve(ticker: str) -> None:
    if not is_requested(ticker):
        return
    try:
        # A followed stock too: it may have been added a minute ago.
        failed = [] if clock.is_simulated() else collect.fetch(ticker, clock.today())
        report = write(ticker, MarketView(clock.now()))
        report.gaps += [f"받지 못한 자료 · {each}" for each in failed if each not in report.gaps]
        publish(report)
    except (NoDecision, Problem) as failure:
        cause = failure.cause if isinstance(failure, NoDecision) else failure
        name = listing.names([ticker])[ticker]
        intake.note(
            f"{name} 보고서를 쓰지 못했습니다. {cause}\n잠시 뒤 ‘{name} 분석해줘’라고 다시 보내 주세요."
        )
    finally:
        state.put(f"manager.requested.report.{ticker}", False)
        changes.announce("review")


def write(ticker: str, view: MarketView, note: EarningsNote | None = None) -> ResearchReport:
    """Unsaved. Raises `NoDecision` when the model gives none, and `Problem` when nothing is known of the stock."""
    whole = stock.load(ticker, view)
    dossier = whole.facts
    if not (dossier.trend or dossier.quarters or dossier.years or dossier.description or dossier.valuation):
        raise Problem("받아 둔 주가 기록도 실적도 없습니다.")
    last = ResearchReport.objects.filter(ticker=ticker, at__lte=view.at).order_by("at", "pk").last()
    checks = watching.readings([ticker], view)
    sources = _sources(dossier, view) + watching.as_sources(checks, view.at)
    report = ResearchReport(
        at=view.at,
        model=intake.RULES_LABEL,
        ticker=ticker,
        note=note,
        previous=last,
        dossier=to_builtins(replace(dossier, news=(), filings=(), gaps=())),
        changes=analysis.changes_since(last.facts, dossier) if last else [],
        checks=to_builtins([reading for _, reading in checks]),
        gaps=list(dossier.gaps),
    )
    if not has_model(AGENT):
        _fill(report, analysis.by_rules(dossier), sources, ())
        return report
    sources = evidence.read_in_full(sources)
    prompt = render(
        "manager_report.txt",
        dossier=dossier,
        today=str(clock.day_of(view.at)),
        facts=f"{text.price(dossier)}\n{whole.history.text}",
        plan=records.load_plans().get(ticker),
        note=note,
        assumed=analysis.assumed(dossier),
        last=last,
        last_day=last and str(clock.day_of(last.at)),
        last_claims=last
        and [each["text"] for part in ("case_for", "case_against") for each in last.sections[part]],
        changes=report.changes,
        sources=sources,
    )
    reply = ask(
        AGENT,
        prompt,
        Analysis,
        purpose=f"{dossier.name} 리서치 보고서",
        web=ManagerPreferences.load().searches_web,
        tools=tools(intake.portfolio([ticker]), view),
        foreseen=[("dossier", {"company": ticker})],
        priority="routine" if note else "reserved",
    )
    report.model, report.call = reply.label, reply.call_id
    _fill(report, reply.answer, sources, reply.urls)
    return report


def _sources(dossier: Dossier, view: MarketView) -> list[Source]:
    """A review's evidence, and the older filings, which a report reaches back to."""
    found = {each.key: each for each in evidence.gather([dossier.ticker], view)}
    if (about := text.about(dossier)) and f"F{dossier.ticker}" not in found:
        found[f"F{dossier.ticker}"] = Source(f"F{dossier.ticker}", "지표", "종목 정보", about)
    for each in dossier.filings:
        key, opening = f"R{each.id}", "" if each.is_report else each.text[:600]
        filing = Source(key, evidence.FILING, each.title, opening, at=clock.at(each.filed), url=each.url)
        found.setdefault(key, replace(filing, substantive=bool(opening)))
    return list(found.values())


def _fill(
    report: ResearchReport, said: Analysis, supplied: Sequence[Source], fetched: Collection[str]
) -> None:
    """Sources are numbered in the order in which they are first cited."""
    cited: dict[str, dict[str, Any]] = {}
    report.summary, report.sections = said.summary, {name: [] for name in SECTIONS}
    for name in SECTIONS:
        for claim in getattr(said, name) if name != "changed" or report.previous else ():
            sources, dropped = evidence.believed(claim.sources, report.ticker, supplied, fetched)
            report.dropped_sources += dropped
            for each in sources:
                more = {"title": text.unsourced(each.title), "origin": each.origin, "date": each.date}
                cited.setdefault(each.key, each.citation | more | {"number": len(cited) + 1})
            numbers = [cited[each.key]["number"] for each in sources]
            report.sections[name].append({"text": claim.text, "sources": numbers})
    report.sources = list(cited.values())


@transaction.atomic
def publish(report: ResearchReport) -> None:
    report.save()
    intake.report(in_words(report), link=report.link)
    changes.announce("review")


def in_words(report: ResearchReport) -> str:
    """For Telegram, where the page may be out of reach: the leading claims, and the sources that they cite."""
    dossier, cited = report.facts, set[int]()

    def claims(name: str) -> list[str]:
        shown = report.sections[name][:SENT_OF_EACH]
        cited.update(number for each in shown for number in each["sources"])
        return [
            f"{each['text']} {''.join(f'[{number}]' for number in each['sources']) or '(출처 없음)'}"
            for each in shown
        ]

    titles = SENT | ({"business": "담은 것"} if dossier.is_fund else {})
    parts = {title: claims(name) for name, title in titles.items()} | {
        SENT["case_against"]: claims("case_against") or ["찾지 못했습니다. 위험이 없다는 뜻은 아닙니다."],
        "가격에 담긴 기대": [*claims("priced_in"), *analysis.assumed(dossier)],
        "논리 점검": [each.text for each in report.readings],
        "지난 보고서 뒤로": [*report.changes, *claims("changed")],
    }
    blocks = [f"{dossier.name} 리서치 보고서 ({report.model})\n{text.price(dossier)}".strip()]
    if note := report.note:
        blocks.append(f"새 실적: 투자 논리 {note.effect}\n{note.figures}\n{note.summary}")
    blocks.append(report.summary)
    blocks += ["\n· ".join([f"■ {title}", *lines]) for title, lines in parts.items() if lines]
    blocks.append(
        "\n".join(
            f"[{each['number']}] {each.get('origin') or each['kind']} {each['url'] or each['date']}"
            for each in report.sources
            if each["number"] in cited
        )
    )
    return "\n\n".join(filter(None, blocks))
