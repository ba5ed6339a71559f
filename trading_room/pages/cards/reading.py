"""The inbox, its history, and one card in full."""

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import NoReverseMatch, reverse

from approvals import intake
from approvals.core.cards import APPROVED, LIVE, Card, Evidence, Kind, Status
from approvals.core.renewal import Renewal
from approvals.models import Decision, Proposal
from ledger.sizing import By
from trading_room.pages.cards.showing import ShownCard, awaiting_the_owner, show
from trading_room.pages.paging import long_page

PAGE_SIZE = 30
RECENTLY_CLOSED = 6
STEPS_SHOWN = 100
DEAD_ENDS = {Status.EXPIRED, Status.REVISING, Status.REPLACED, Status.REJECTED, Status.WITHDRAWN}
OUTCOMES = {
    "": ("전체", set(Status) - LIVE),
    "approved": ("승인", APPROVED - LIVE),
    "rejected": ("반려·수정 요청", {Status.REJECTED, Status.REVISING}),
    "lapsed": ("만료·무효·철회", {Status.EXPIRED, Status.REPLACED, Status.WITHDRAWN}),
}


def _thread_ends() -> QuerySet[Proposal]:
    """A card and the successors that came unasked are one decision, listed under the last number."""
    renewed = Proposal.objects.filter(status=Status.REPLACED, content__note_codes__0=Renewal.RENEWED_AS.value)
    return Proposal.objects.exclude(number__in=renewed.values("number"))


def _thread(card: Card) -> list[int]:
    numbers = [card.number]
    while card.first_asked and len(numbers) < STEPS_SHOWN:
        card = Proposal.objects.get(number=card.predecessor or 0).card
        numbers.append(card.number)
    return numbers


def inbox(request: HttpRequest) -> HttpResponse:
    live = awaiting_the_owner()
    ended = _thread_ends().exclude(number__in=[card.number for card in live]).exclude(status=Status.STANDING)
    closed = ended.order_by("-updated_at")[:RECENTLY_CLOSED]
    shown = show([*live, *(row.card for row in closed)])
    context = {
        "live": shown[: len(live)],
        "closed": shown[len(live) :],
        "standing_count": len(intake.standing_orders()),
        "open_count": sum(each.status is Status.OPEN for each in shown),
    }
    return render(request, "cards/inbox.html", context)


def history(request: HttpRequest) -> HttpResponse:
    outcome = request.GET.get("outcome", "")
    _, statuses = OUTCOMES.get(outcome, OUTCOMES[""])
    page = long_page(request, _thread_ends().filter(status__in=statuses).order_by("-number"), PAGE_SIZE)
    context = {
        "page": page,
        "cards": show(row.card for row in page),
        "outcome": outcome,
        "outcomes": OUTCOMES,
    }
    return render(request, "cards/history.html", context)


def card(request: HttpRequest, number: int) -> HttpResponse:
    row = get_object_or_404(Proposal, number=number)
    (shown,) = show([row.card])
    steps = Decision.objects.filter(proposal__in=_thread(row.card)).defer("content").order_by("-pk")
    ends_here = shown.status in DEAD_ENDS and not (row.card.successor or shown.revivable)
    context = {
        "shown": shown,
        "later": _later_card(row.card) if ends_here else None,
        "again": _form_for(row.card) if ends_here else "",
        "steps": steps[:STEPS_SHOWN][::-1],
        "evidence": [(each, page_of(each)) for each in row.card.draft.evidence],
    }
    return render(request, "cards/detail.html", context)


def _later_card(closed: Card) -> ShownCard | None:
    same_stock = Q(pk__in=[])
    for ticker in sorted(closed.draft.tickers)[:PAGE_SIZE]:
        same_stock |= Q(tickers__contains=f" {ticker} ")
    later = Proposal.objects.filter(same_stock, number__gt=closed.number).order_by("number").first()
    return show([later.card])[0] if later else None


def _form_for(closed: Card) -> str:
    """Where the owner can raise the same thing themselves."""
    if len(closed.legs) == 1:
        (leg,) = closed.legs
        trade = {"company": leg.ticker, "side": leg.side.value, "amount": leg.quantity, "by": By.SHARES.value}
        return reverse("propose", query=trade)
    if closed.draft.kind is Kind.ENTRY:
        return "/settings/broker/" if closed.is_finding and closed.mode.broker.has_api else "/book/"
    if closed.draft.principles:
        return "/settings/principles/"
    if not closed.legs and closed.preview.anchors:
        return reverse("stock", args=[closed.preview.anchors[0].ticker]) + "#anchor"
    return reverse("propose")


def page_of(evidence: Evidence) -> str:
    """A row of ours that has a page has a URL named after its kind."""
    try:
        return reverse(evidence.kind, args=[evidence.id])
    except NoReverseMatch:
        return ""
