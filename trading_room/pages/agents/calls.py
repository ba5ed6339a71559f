from collections import defaultdict
from datetime import date, timedelta
from typing import Any

from django.db.models import Count, F, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from agents.llm import allowance
from agents.llm.models import ModelCall
from agents.llm.outcomes import Outcome
from agents.llm.preferences import ModelLimits
from agents.llm.routing import AGENTS
from trading_room.pages.paging import long_page

PAGE_SIZE = 30
USAGE_DAYS = 14
CALLERS = AGENTS | {"test": "테스트"}


def index(request: HttpRequest) -> HttpResponse:
    shown = request.GET.get("show", "")
    real = Q(mode=ModelCall.Mode.REAL)
    filters = {
        "": ("전체", real),
        **{agent: (label, real & Q(agent=agent)) for agent, label in AGENTS.items()},
        "failed": ("실패", real & ~Q(outcome__in=(Outcome.ANSWERED, Outcome.RUNNING))),
        "replay": ("리플레이", ~real),
    }
    _, condition = filters.get(shown, filters[""])
    calls = ModelCall.objects.filter(condition).defer(*ModelCall.LONG_FIELDS).order_by("-pk")
    context = {
        "page": long_page(request, calls, PAGE_SIZE),
        "filters": {key: label for key, (label, _) in filters.items()},
        "shown": shown,
        "spent": allowance.spent(),
        "limits": ModelLimits.load(),
        "agents": CALLERS,
        "usage": _usage(),
    }
    return render(request, "agents/calls.html", context)


def _usage() -> list[dict[str, Any]]:
    rows = (
        ModelCall.objects.filter(day__gt=allowance.today() - timedelta(days=USAGE_DAYS))
        .values("day", "agent")
        .annotate(
            calls=Count("pk"),
            tokens=Sum(F("input_tokens") + F("output_tokens")),
            dollars=Sum("cost", filter=Q(metered=True), default=0),
        )
        .order_by("-day")
    )
    days: dict[date, dict[str, Any]] = defaultdict(dict)
    for row in rows:
        days[row["day"]][row["agent"]] = row
    return [
        {
            "day": day,
            "agents": [(label, found.get(agent)) for agent, label in CALLERS.items()],
            **{total: sum(row[total] for row in found.values()) for total in ("calls", "tokens", "dollars")},
        }
        for day, found in days.items()
    ]


def detail(request: HttpRequest, number: int) -> HttpResponse:
    call = get_object_or_404(ModelCall.objects.select_related("previous"), pk=number)
    context = {"call": call, "following": call.following.first()}
    return render(request, "agents/call.html", context)
