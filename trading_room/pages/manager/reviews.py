from collections import Counter
from collections.abc import Sequence

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import F, Prefetch, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.manager import requests
from agents.manager.models import EarningsNote, Review, Verdict
from agents.manager.preferences import ManagerPreferences
from installation import clock
from ledger import records
from ledger.models import PlanRow
from market import listing
from market.view import MarketView
from trading_room.pages.manager import theses

PAGE_SIZE, HISTORY_SIZE, EARNINGS_NOTES = 10, 20, 8


def show(request: HttpRequest, number: int | None = None) -> HttpResponse:
    """One review, by default the newest that reached a decision, above the list of all."""
    newest_first = Review.objects.defer("observed").order_by("-pk")
    review = (
        get_object_or_404(newest_first, pk=number)
        if number is not None
        else newest_first.filter(failure="").first()
    )
    verdicts = list(review.verdicts.order_by("pk")) if review else []
    names = listing.names(each.ticker for each in verdicts)
    stances = Prefetch("verdicts", Verdict.objects.only("review", "stance").order_by("pk"))
    page = Paginator(newest_first.prefetch_related(stances), PAGE_SIZE).get_page(request.GET.get("page"))
    newest, held = newest_first.first(), list(records.load_book().positions)
    context = {
        "review": review,
        "verdicts": [(names[each.ticker], each) for each in verdicts],
        "failed": newest if newest and newest.failure and number is None else None,
        "page": page,
        "earlier": [
            (each, Counter((v.stance, v.tone) for v in each.verdicts.all()).items()) for each in page
        ],
        "working": requests.is_open("review"),
        "has_holdings": bool(held),
        "theses": theses.overview(held, MarketView(clock.now())) if number is None else [],
        "manager": ManagerPreferences.load(),
    }
    return render(request, "manager/reviews.html", context)


@require_POST
def ask(request: HttpRequest) -> HttpResponse:
    if records.load_book().positions:
        requests.make("review")
    else:
        messages.error(request, "보유 종목이 없어 리뷰할 것이 없습니다.")
    return redirect("reviews")


def thesis_history(request: HttpRequest, ticker: str) -> HttpResponse:
    if not ticker.isprintable():
        raise Http404
    plan, name = PlanRow.objects.filter(ticker=ticker).first(), listing.names([ticker])[ticker]
    verdicts = Verdict.objects.filter(ticker=ticker)
    if name == ticker and not (plan or verdicts.exists()):
        raise Http404
    everything = "all" in request.GET
    context = {
        "ticker": ticker,
        "name": name,
        "plan": plan,
        "latest": verdicts.select_related("review").order_by("pk").last(),
        "count": verdicts.count(),
        "everything": everything,
        "page": _history_page(verdicts, everything, request.GET.get("page")),
        "earnings": EarningsNote.objects.filter(ticker=ticker).order_by("-period")[:EARNINGS_NOTES],
    }
    return render(request, "manager/thesis.html", context)


def _history_page(verdicts: QuerySet[Verdict], everything: bool, number: str | None) -> Page:
    """Newest first, each verdict with the thesis and disproof that stood at the one before it."""
    before: dict[int, Sequence[str | None]] = {}
    last: Sequence[str | None] = (None, None)
    columns = verdicts.order_by("pk").values_list("pk", "stance", "previous", "card", "thesis", "disproof")
    for pk, stance, previous, card, *words in columns:
        if everything or stance != previous or card or words != last:
            before[pk] = last
        last = words
    page: Page = Paginator(list(reversed(before)), HISTORY_SIZE).get_page(number)
    shown = Verdict.objects.filter(pk__in=list(page)).annotate(at=F("review__at"), model=F("review__model"))
    page.object_list = [(verdict, *before[verdict.pk]) for verdict in shown.order_by("-pk")]
    return page
