"""The front page: what the account is worth, what it holds, and what waits for the owner."""

from datetime import date, datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from msgspec.structs import replace

from agents.dossier import portfolio as portfolio_dossier
from approvals import intake
from installation import clock
from installation.queries import prepared
from ledger.book import EntryKind
from ledger.models import BookEntry
from ledger.performance.period import Period, load_period
from ledger.performance.scales import standing_entries
from ledger.portfolio import Portfolio
from ledger.records import latest_rate, load_portfolio
from ledger.terms import AccountTerms
from market import listing
from market.venues import venue_of
from market.view import MarketView
from trading_room.pages.cards.showing import awaiting_the_owner, show
from trading_room.pages.holdings import Holding, holdings, invested
from trading_room.pages.scope import Scope

FILLS_SHOWN = 6
SPANS = {"1m": ("1개월", 30), "3m": ("3개월", 91), "1y": ("1년", 365), "all": ("전체", None)}


def home(request: HttpRequest) -> HttpResponse:
    scope = Scope(request)
    view, whole = scope.view, _whole(scope)
    portfolio = whole.of(scope.id) if scope.id else whole
    lines = holdings(whole, view, portfolio.book.positions if scope.id else invested(whole), scope.id)
    held = [line for line in lines if line.position.quantity]
    unrealised = sum(line.gain for line in held)
    from_rate = [line.split.from_rate for line in held if line.split]
    fills = _newest_fills(scope.id, whole.book.apart)
    names = listing.names(fill.ticker for fill in fills)
    span = request.GET["span"] if request.GET.get("span") in SPANS else "3m"
    _, days = SPANS[span]
    since = clock.day_of(view.at) - timedelta(days=days) if days else date.min
    period = load_period(since, at=view.at, account=scope.id)
    context = {
        "scope": scope,
        "accounts": _accounts(scope, whole) if scope.names_accounts else None,
        "owing": scope.owing(whole.book),
        "spans": SPANS,
        "span": span,
        **(_course(period) if period else {}),
        "portfolio": portfolio,
        "cash_pct": portfolio.share_of_equity(portfolio.cash),
        "reserved": intake.reserved_cash(scope.id),
        "unrealised": unrealised,
        "split": {"from_price": unrealised - sum(from_rate), "from_rate": sum(from_rate)}
        if from_rate
        else None,
        "oldest": _oldest(held, view),
        "unpriced": sum(line.price is None for line in held),
        "lines": lines,
        "dossier": None if scope.id else portfolio_dossier.load(portfolio, view, period),
        "cards": show(awaiting_the_owner()),
        "fills": [
            (names[fill.ticker], abs(fill.quantity), fill, scope.accounts[fill.account]) for fill in fills
        ],
    }
    return render(request, "home/home.html", context)


@prepared
def _newest_fills(account: int | None, apart: frozenset[int]) -> QuerySet[BookEntry]:
    # Given the two kinds that it wants, SQLite would find every trade and then sort them.
    others = set(EntryKind) - {EntryKind.BUY, EntryKind.SELL}
    return standing_entries(account, apart).exclude(kind__in=others).order_by("-at", "-version")[:FILLS_SHOWN]


def _whole(scope: Scope) -> Portfolio:
    """The paper record is a whole of its own, and today's plans are not its."""
    view, whole = scope.view, load_portfolio(scope.view)
    if not scope.id or scope.id not in whole.book.apart:
        return whole
    book = scope.book(whole.book)
    book = replace(book, accounts={scope.id: book})
    return Portfolio(book, prices=view.prices(book.positions), rate=latest_rate(view) or whole.book.rate)


def _accounts(scope: Scope, whole: Portfolio) -> list[tuple[AccountTerms, Portfolio, float]]:
    parts = [(each, whole.of(each.id)) for each in scope.in_use]
    return [(each, own, whole.share_of_equity(own.equity)) for each, own in parts]


def _oldest(held: list[Holding], view: MarketView) -> Holding | None:
    """The price that dates the total. A shut market's last quote would make an open one's look stale."""

    def age(line: Holding) -> tuple[bool, bool, datetime | None]:
        is_final = not line.dated and not venue_of(line.ticker).calendar(view.calendar).is_open(view.at)
        return not line.is_old, is_final, line.priced_at

    return min((line for line in held if line.priced_at), key=age, default=None)


def _course(period: Period) -> dict[str, Any]:
    points = [(each.day, each.equity) for each in period.days[:: -period.stride][::-1]]
    line = {"name": "총자산", "points": points, "area": True, "tone": "down" if period.profit < 0 else "up"}
    benchmark = period.benchmark_ends
    return {
        "period": period,
        "benchmark_name": benchmark.name,
        "benchmark_pct": benchmark.change_pct(period.base_day, period.last),
        "day_gain": period.last_gain,
        "day_gain_pct": (period.days[-1].growth - 1) * 100,
        "curve": {"lines": [line], "unit": "short_won"} if len(points) > 1 else None,
    }


urlpatterns = [path("", home, name="home")]
