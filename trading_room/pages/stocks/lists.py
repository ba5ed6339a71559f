"""The owner's stocks, the universe, and search."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Q, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from installation import clock
from ledger import plans
from ledger.models import PlanRow, UniverseMember
from ledger.records import load_portfolio
from market import listing
from market.models import Instrument
from market.view import MarketView
from trading_room.pages.fields import CompanyField
from trading_room.pages.holdings import holdings, invested

PAGE_SIZE = 50
MOST_THEMES = 20


def stocks(request: HttpRequest) -> HttpResponse:
    view = MarketView(clock.now())
    portfolio = load_portfolio(view)
    active = invested(portfolio)
    names = listing.names(portfolio.plans.keys() - active)
    page = Paginator(sorted(names, key=names.__getitem__), PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "lines": holdings(portfolio, view, active),
        "page": page,
        "watched": holdings(portfolio, view, list(page)),
        "anchored": sum(portfolio.anchors.values()),
        **_found(request),
    }
    return render(request, "stocks/list.html", context)


def search(request: HttpRequest) -> HttpResponse:
    return render(request, "stocks/found.html", _found(request))


def suggestions(request: HttpRequest) -> HttpResponse:
    return render(request, "stocks/suggestions.html", {"found": listing.search(_query(request, "company"))})


def _found(request: HttpRequest) -> dict[str, object]:
    return {"query": _query(request), "found": listing.search(_query(request))}


def _query(request: HttpRequest, name: str = "q") -> str:
    return request.GET.get(name, "").replace("\0", "").strip()[:40]


class MemberForm(forms.Form):
    company = CompanyField()
    theme = forms.CharField(label="테마", max_length=100, required=False)


def universe(request: HttpRequest) -> HttpResponse:
    form = MemberForm(request.POST or None)
    if form.is_valid():
        company = form.cleaned_data["company"]
        plans.add_to_universe({company.code: form.cleaned_data["theme"]})
        messages.success(request, f"유니버스에 넣었습니다: {company}")
        return redirect("universe")
    query = _query(request)
    known_as = [company.code for company in listing.search(query)]  # 네이버, 현대자동차
    members = (
        UniverseMember.objects.annotate(
            name=Subquery(Instrument.objects.filter(code=OuterRef("ticker")).values("name")),
            planned=Exists(PlanRow.objects.filter(ticker=OuterRef("ticker"))),
        )
        .filter(
            Q(name__icontains=query)
            | Q(ticker__istartswith=query)
            | Q(theme__icontains=query)
            | Q(ticker__in=known_as)
        )
        .order_by("theme", "name", "ticker")
    )
    page = Paginator(members, PAGE_SIZE).get_page(request.GET.get("page"))
    themes = UniverseMember.objects.exclude(theme="").values_list("theme").annotate(count=Count("pk"))
    context = {
        "form": form,
        "page": page,
        "query": query,
        "themes": themes.order_by("-count", "theme")[:MOST_THEMES],
        "etfs": listing.etfs(member.ticker for member in page),
    }
    return render(request, "stocks/universe.html", context)
