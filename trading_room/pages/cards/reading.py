"""The inbox, its history, and one card in full."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import NoReverseMatch, reverse

from approvals.core.cards import APPROVED, LIVE, Evidence, Status
from approvals.models import Proposal
from trading_room.pages.cards.showing import show, stops_first

PAGE_SIZE = 30
RECENTLY_CLOSED = 6
STEPS_SHOWN = 100
OUTCOMES = {
    "": ("전체", set(Status) - LIVE),
    "approved": ("승인", APPROVED - LIVE),
    "rejected": ("반려·수정 요청", {Status.REJECTED, Status.REVISING}),
    "lapsed": ("만료·무효·철회", {Status.EXPIRED, Status.REPLACED, Status.WITHDRAWN}),
}


def inbox(request: HttpRequest) -> HttpResponse:
    live = stops_first(row.card for row in Proposal.objects.filter(status__in=LIVE))
    closed = Proposal.objects.exclude(status__in=LIVE).order_by("-updated_at")[:RECENTLY_CLOSED]
    shown = show([*live, *(row.card for row in closed)])
    return render(request, "cards/inbox.html", {"live": shown[: len(live)], "closed": shown[len(live) :]})


def history(request: HttpRequest) -> HttpResponse:
    outcome = request.GET.get("outcome", "")
    _, statuses = OUTCOMES.get(outcome, OUTCOMES[""])
    numbers = (
        Proposal.objects.filter(status__in=statuses).order_by("-number").values_list("number", flat=True)
    )
    page = Paginator(numbers, PAGE_SIZE).get_page(request.GET.get("page"))
    rows = Proposal.objects.filter(number__in=list(page)).order_by("-number")
    context = {
        "page": page,
        "cards": show(row.card for row in rows),
        "outcome": outcome,
        "outcomes": OUTCOMES,
    }
    return render(request, "cards/history.html", context)


def card(request: HttpRequest, number: int) -> HttpResponse:
    row = get_object_or_404(Proposal, number=number)
    context = {
        "shown": show([row.card])[0],
        "steps": row.decisions.defer("content").order_by("-pk")[:STEPS_SHOWN][::-1],
        "evidence": [(each, page_of(each)) for each in row.card.draft.evidence],
    }
    return render(request, "cards/detail.html", context)


def page_of(evidence: Evidence) -> str:
    """A row of ours that has a page has a URL named after its kind."""
    try:
        return reverse(evidence.kind, args=[evidence.id])
    except NoReverseMatch:
        return ""
