"""Every decision of the rule and of the agents, those that led to nothing too."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.manager.models import Review
from agents.models import LogLine
from approvals.core.cards import Kind
from approvals.models import Proposal
from market import listing
from trading_room.pages.cards.showing import show
from trading_room.pages.paging import long_page

PAGE_SIZE = 40
AGENTS = {"rule": "규칙", "ticker": "종목 에이전트", "strategy": "전략 에이전트"}
RESULTS = {"card": "안건", "candidate": "편입 후보", "hold": "관망", "skip": "건너뜀", "failed": "판단 없음"}
TONES = {"card": "accent", "candidate": "ok", "hold": "warn", "skip": "", "failed": "danger"}


def timeline(request: HttpRequest, signal: int | None = None) -> HttpResponse:
    choices = {"agent": AGENTS, "result": RESULTS}
    chosen = {name: request.GET[name] for name in choices if request.GET.get(name) in choices[name]}
    lines = LogLine.objects.filter(**chosen).order_by("-at", "-pk")
    if signal:
        lines = lines.filter(signal=signal)
    if searched := request.GET.get("q", "").replace("\0", "").strip()[:40]:
        found = [each.code for each in listing.search(searched, limit=1)]
        lines = lines.filter(ticker__in=found)
    page = long_page(request, lines, PAGE_SIZE, "signal")
    shown = list(page)

    def beside(rows: QuerySet[Any], moment: str) -> QuerySet[Any]:
        """Rows of another table that fall in this page's stretch of time."""
        if page.has_previous():
            rows = rows.filter(**{f"{moment}__lte": page[0].at})
        if page.has_next():
            rows = rows.filter(**{f"{moment}__gt": next_page_starts})
        return rows.order_by(f"-{moment}")[:PAGE_SIZE]

    next_page_starts = lines.values_list("at", flat=True)[page.end_index()] if page.has_next() else None
    if not signal and chosen.get("agent", "rule") == "rule" and chosen.get("result", "card") == "card":
        stops = Proposal.objects.filter(kind=Kind.STOP)
        if searched:
            stops = stops.filter(tickers__contains=f" {''.join(found)} ")
        shown += _stop_lines(beside(stops, "raised_at"))
    if not signal and not chosen:
        reviews = Review.objects.filter(verdicts__ticker__in=found) if searched else Review.objects.all()
        shown += _review_lines(beside(reviews, "at"))
    shown.sort(key=lambda line: line.at, reverse=True)
    context = {
        "page": page,
        "rows": _rows(shown),
        "chosen": chosen,
        "searched": searched,
        "one_signal": signal,
    }
    return render(request, "agents/decisions.html", context | {"agents": AGENTS, "results": RESULTS})


def _stop_lines(stops: QuerySet[Proposal]) -> list[LogLine]:
    """Stops are raised without any agent, so their cards are their only record."""
    return [
        LogLine(
            at=row.raised_at, agent="rule", result="card", reason=row.card.draft.reason, proposal=row.number
        )
        for row in stops
    ]


def _review_lines(reviews: QuerySet[Review]) -> list[LogLine]:
    return [
        LogLine(
            pk=review.pk,
            at=review.at,
            agent="manager",
            result="failed" if review.failure else "card" if review.cards else "hold",
            reason=review.failure or review.summary,
            model=review.model,
            call=review.call,
        )
        for review in reviews.defer("observed")
    ]


def _rows(lines: Sequence[LogLine]) -> list[dict[str, object]]:
    names = listing.names(line.ticker for line in lines)
    proposals = Proposal.objects.filter(number__in=[line.proposal for line in lines if line.proposal])
    cards = {each.card.number: each for each in show(row.card for row in proposals)}
    return [
        {
            "line": line,
            "name": names[line.ticker],
            "agent": AGENTS.get(line.agent, "매니저"),
            "result": RESULTS[line.result],
            "tone": TONES[line.result],
            "card": cards.get(line.proposal or 0),
        }
        for line in lines
    ]
