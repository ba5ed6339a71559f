from django.core.paginator import Paginator
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.manager import requests
from agents.manager.discovery.factors import FACTORS
from agents.manager.models import Discovery, Pick
from agents.manager.preferences import ManagerPreferences
from market import listing

PAGE_SIZE = 10


def show(request: HttpRequest, number: int | None = None) -> HttpResponse:
    newest_first = Discovery.objects.order_by("-pk")
    discovery = get_object_or_404(newest_first, pk=number) if number is not None else newest_first.first()
    picks = list(discovery.picks.all()) if discovery else []
    backed = Prefetch("picks", Pick.objects.filter(backed=True))
    page = Paginator(newest_first.prefetch_related(backed), PAGE_SIZE).get_page(request.GET.get("page"))
    names = listing.names(
        pick.ticker for pick in (*picks, *(pick for each in page for pick in each.picks.all()))
    )
    examined = sorted((pick for pick in picks if pick.backed is not None), key=lambda pick: not pick.backed)
    context = {
        "discovery": discovery,
        "picks": [(names[pick.ticker], pick) for pick in picks],
        "examined": [(names[pick.ticker], pick) for pick in examined],
        "backed": sum(bool(pick.backed) for pick in picks),
        "factors": FACTORS,
        "page": page,
        "earlier": [(each, [names[pick.ticker] for pick in each.picks.all()]) for each in page],
        "working": requests.is_open("discovery"),
        "manager": ManagerPreferences.load(),
    }
    return render(request, "manager/discovery.html", context)


@require_POST
def ask(request: HttpRequest) -> HttpResponse:
    requests.make("discovery")
    return redirect("discovery")
