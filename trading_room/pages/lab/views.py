from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from agents.llm import gateway, rehearsal
from agents.llm.preferences import ModelLimits
from installation.problems import Problem
from trading_room.lab import runs, uploads
from trading_room.lab.models import Run
from trading_room.lab.request import Request
from trading_room.pages.lab import rules
from trading_room.pages.lab.forms import RunForm

PAGE_SIZE = 20
MOST_COMPARED = 4
# Models decide differently from the rules, and so meet a different number of signals.
CALL_MARGIN = 1.5


def lab(request: HttpRequest) -> HttpResponse:
    page = Paginator(Run.objects.defer("detail").order_by("-pk"), PAGE_SIZE).get_page(request.GET.get("page"))
    chosen = [text for text in request.GET.getlist("compare") if text.isdecimal() and len(text) < 10]
    done = Run.objects.filter(state=Run.State.DONE).order_by("-pk")
    compared = list((done.filter(pk__in=chosen) if chosen else done)[:MOST_COMPARED])
    if not chosen:
        compared = [run for run in compared if _period(run) == _period(compared[0])]
    context = {
        "page": page,
        "rows": [(run, Request(**run.request), run in compared) for run in page],
        "chart": _chart(compared) if compared else None,
        "warnings": _warnings(compared),
        "most": MOST_COMPARED,
    }
    return render(request, "lab/runs.html", context)


def new_run(request: HttpRequest) -> HttpResponse:
    latest = Run.objects.defer("detail").order_by("pk").last()
    choices = rules.offered(request) | ({} if request.GET.get("rule") else {"rule": None})
    form = RunForm(
        request.POST or None,
        request.FILES or None,
        Request(**latest.request) if latest else None,
        choices["rule"],
    )
    if form.is_valid() and _start(request, form.request()):
        return redirect("lab")
    return render(request, "lab/new.html", choices | {"form": form, "as_planned": True})


def run_detail(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    asked = Request(**run.request)
    judgements = run.summary["judgements"] if run.summary else 0
    by_model = gateway.has_model("ticker") and judgements and (run.undecided or not asked.most_model_calls)
    most_calls = int(judgements * CALL_MARGIN) + 1
    if request.method == "POST":
        if request.POST.get("do") == "delete":
            runs.delete(run)
        elif by_model:
            _start(request, asked.model_copy(update={"most_model_calls": most_calls}))
        return redirect("lab")
    context = {
        "run": run,
        "asked": asked,
        "source": uploads.shown_name(asked.bars_file) or ("저장된 일봉" if asked.daily else "저장된 분봉"),
        "adoption": asked.rule and rules.adoption(asked.rule, asked.parameters, asked.rule_label),
        "chart": _with_matched(_chart([run]), run) if run.detail else None,
        "estimate": rehearsal.estimate("ticker", judgements) if by_model else None,
        "most_calls": most_calls,
        "most_dollars": ModelLimits.load().daily_dollars,
    }
    return render(request, "lab/run.html", context)


def _start(request: HttpRequest, asked: Request) -> bool:
    try:
        runs.start(asked)
    except Problem as problem:
        runs.discard_unused(asked)
        messages.error(request, str(problem))
        return False
    return True


def _warnings(compared: list[Run]) -> dict[str, list[str]]:
    """Each warning once, with the runs that it is about."""
    found: dict[str, list[str]] = {}
    for run in compared:
        for warning in run.warnings:
            found.setdefault(warning, []).append(f"#{run.pk}")
    return found


def _period(run: Run) -> tuple[str, str]:
    summary = run.summary or {}
    return summary["first"], summary["last"]


def _with_matched(chart: dict[str, Any], run: Run) -> dict[str, Any]:
    """Holding at the same exposure is buy-and-hold with less put in, so its line is that one scaled."""
    summary = run.summary or {}
    if summary.get("assessment") and summary["buy_and_hold_pct"]:
        part = summary["assessment"]["matched_pct"] / summary["buy_and_hold_pct"]
        points = [[day, round(gain * part, 2)] for day, gain in chart["lines"][-1]["points"]]
        chart["lines"].insert(1, {"name": "같은 비중으로 보유", "points": points})
    return chart


def _chart(compared: list[Run]) -> dict[str, Any]:
    def points(run: Run, key: str) -> list[list[Any]]:
        cash, curve = run.request["cash"], (run.detail or {})["curve"]
        return [[day["date"], round((day[key] - cash) * 100 / cash, 2)] for day in curve]

    lines = [
        {
            "name": f"#{run.pk} {Request(**run.request).label}{' (미완)' if run.undecided else ''}",
            "points": points(run, "equity"),
        }
        for run in compared
    ]
    held = {
        "name": f"#{compared[0].pk} 사서 보유",
        "points": points(compared[0], "buy_and_hold"),
        "dashed": True,
    }
    return {"lines": [*lines, held], "unit": "percent"}
