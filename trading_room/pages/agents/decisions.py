"""Every decision of the rule and of the ticker and strategy agents, those that led to nothing too."""

from collections.abc import Sequence

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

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

    if not signal and chosen.get("agent", "rule") == "rule" and chosen.get("result", "card") == "card":
        stops = Proposal.objects.filter(kind=Kind.STOP)
        if searched:
            stops = stops.filter(tickers__contains=f" {''.join(found)} ")
        if page.has_previous():
            stops = stops.filter(raised_at__lte=shown[0].at)
        if page.has_next():
            stops = stops.filter(raised_at__gt=lines.values_list("at", flat=True)[page.end_index()])
        shown = sorted([*shown, *_stop_lines(stops)], key=lambda line: line.at, reverse=True)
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
        for row in stops.order_by("-raised_at")[:PAGE_SIZE]
    ]


def _rows(lines: Sequence[LogLine]) -> list[dict[str, object]]:
    names = listing.names(line.ticker for line in lines)
    proposals = Proposal.objects.filter(number__in=[line.proposal for line in lines if line.proposal])
    cards = {each.card.number: each for each in show(row.card for row in proposals)}
    return [
        {
            "line": line,
            "name": names[line.ticker],
            "agent": AGENTS[line.agent],
            "result": RESULTS[line.result],
            "tone": TONES[line.result],
            "card": cards.get(line.proposal or 0),
        }
        for line in lines
    ]
