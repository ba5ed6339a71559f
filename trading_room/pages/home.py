"""The front page: what the account is worth, what it holds, and what waits for the owner."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from approvals.core.cards import LIVE
from approvals.models import Proposal
from installation import clock
from ledger.models import BookEntry
from ledger.records import load_portfolio
from market import listing
from market.view import MarketView
from trading_room.pages.cards.showing import show, stops_first
from trading_room.pages.holdings import holdings, invested

FILLS_SHOWN = 6


def home(request: HttpRequest) -> HttpResponse:
    view = MarketView(clock.now())
    portfolio = load_portfolio(view)
    lines = holdings(portfolio, view, invested(portfolio))
    held = [line for line in lines if line.position.quantity]
    fills = list(BookEntry.objects.filter(order__isnull=False).order_by("-version")[:FILLS_SHOWN])
    names = listing.names(fill.ticker for fill in fills)
    context = {
        "portfolio": portfolio,
        "cash_pct": portfolio.share_of_equity(portfolio.book.cash),
        "unrealised": sum(line.gain for line in held),
        "priced_at": min((line.quote.at for line in held if line.quote), default=None),
        "lines": lines,
        "cards": show(stops_first(row.card for row in Proposal.objects.filter(status__in=LIVE))),
        "fills": [(names[fill.ticker], abs(fill.quantity), fill) for fill in fills],
    }
    return render(request, "home/home.html", context)


urlpatterns = [path("", home, name="home")]
