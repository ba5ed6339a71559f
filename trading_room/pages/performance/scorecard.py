"""How each decision turned out, and what the owner's own answers came to."""

from datetime import date, timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.reports.marking import HORIZONS, Mark
from agents.reports.models import Score
from agents.reports.scores import ENOUGH, scorecard
from approvals.core.cards import Author
from installation import clock
from ledger.performance.preferences import PerformancePreferences
from market import listing
from market.venues import US
from trading_room.pages.paging import long_page
from trading_room.pages.performance.spans import SpanForm

PAGE_SIZE = 20


def show(request: HttpRequest) -> HttpResponse:
    form, now = SpanForm(request), clock.now()
    since = clock.at(max(form.since, date(2000, 1, 1))) if form.since else None
    choices = {"fate": Score.Fate.choices, "agent": [(author.value, author.label) for author in Author]}
    chosen = {name: value for name in choices if (value := request.GET.get(name)) in dict(choices[name])}
    scores = Score.objects.filter(**chosen, **({"at__gte": since} if since else {}))
    marked_only = "waiting" not in request.GET and scores.filter(excess_7__isnull=False).exists()
    scores = scores.filter(excess_7__isnull=False) if marked_only else scores
    page = long_page(request, scores.order_by("-at", "key"), PAGE_SIZE)
    names = listing.names(call[0] for score in page for call in score.calls)
    card = scorecard(now, since)
    context = {
        "form": form,
        "card": card,
        "is_outdated": card.benchmark != PerformancePreferences.load().benchmark,
        "enough": ENOUGH,
        "has_us": bool(US.among(names)),
        "choices": choices,
        "chosen": chosen,
        "page": page,
        "rows": [(score, [_horizon(score, days, names) for days in HORIZONS]) for score in page],
    }
    return render(request, "performance/scorecard.html", context)


def _horizon(score: Score, days: int, names: dict[str, str]) -> dict[str, Any]:
    working = score.working.get(str(days), {})
    ends = clock.day_of(score.at) + timedelta(days=days)
    return {
        "days": days,
        "excess": getattr(score, f"excess_{days}"),
        "day": date.fromisoformat(working["day"]) if working else ends,
        "overdue": not working and ends + timedelta(days=1) < clock.today(),
        "marks": [(names[mark[0]], Mark(*mark)) for mark in working.get("marks", ())],
    }
