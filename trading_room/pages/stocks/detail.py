"""One stock: its chart, position, plan, philosophy and anchor."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRefresh
from msgspec.structs import asdict

from agents.manager.models import Verdict
from agents.rules import timing
from approvals.core.cards import Author, Draft, Kind
from approvals.models import Proposal
from installation import clock
from installation.queries import prepared
from ledger import plans
from ledger.models import AnchorOverride, PlanRow, TickerPrompt
from ledger.portfolio import Portfolio
from ledger.records import load_portfolio
from ledger.sizing import By, Intent
from ledger.terms import Plan, Side
from market.models import Instrument
from market.venues import venue_of
from market.view import MarketView
from trading_room.pages.cards.proposing import raise_card
from trading_room.pages.cards.showing import show
from trading_room.pages.holdings import by_account, holdings
from trading_room.pages.manager import theses
from trading_room.pages.replies import action, done
from trading_room.pages.scope import Scope
from trading_room.pages.stocks import dossier
from trading_room.pages.stocks.charts import span_of
from trading_room.pages.stocks.forms import AnchorForm, PhilosophyForm, PlanForm

HISTORY_SHOWN = 20
CARDS_SHOWN = 5


def stock(request: HttpRequest, ticker: str) -> HttpResponse:
    view = MarketView(clock.now())
    portfolio = load_portfolio(view)
    company = Instrument.objects.filter(code=ticker).first()
    if company is None and ticker not in {*portfolio.universe, *portfolio.plans, *portfolio.book.positions}:
        return render(request, "stocks/unknown.html", {"ticker": ticker[:40]}, status=404)
    plan = portfolio.plans.get(ticker, Plan(ticker))
    prompts = list(TickerPrompt.objects.filter(ticker=ticker).order_by("-version")[:HISTORY_SHOWN])

    def sent(name: str) -> Any:
        return request.POST if request.POST.get("form") == name else None

    venue = venue_of(ticker)
    (line,) = holdings(portfolio, view, [ticker])
    counted = Scope(request).counted
    plan_form = PlanForm(sent("plan"), initial=asdict(plan))
    plan_form.fit(venue, line.rate or portfolio.rate)
    philosophy_form = PhilosophyForm(sent("philosophy"), initial={"text": prompts[0].text if prompts else ""})
    anchor_form = AnchorForm(sent("anchor"), initial={"anchor": float(plan.anchor) or None})
    if plan_form.is_valid():
        plans.watch(plan)
        edited = Plan(ticker, **plan_form.cleaned_data)
        if edited.strategy is plan.strategy:
            edited = edited.timed_by(plan.rule, plan.parameters)
        plans.edit(edited)
        messages.success(request, "계획을 저장했습니다.")
        newly_daily = edited.strategy.is_daily and edited.strategy is not plan.strategy
        return redirect("lab_plan" if newly_daily else "stock", ticker)
    if philosophy_form.is_valid():
        plans.write_philosophy(ticker, philosophy_form.cleaned_data["text"])
        messages.success(request, "투자 철학을 저장했습니다.")
        return redirect("stock", ticker)
    if anchor_form.is_valid() and (
        raised := raise_card(anchor_form, _anchor_draft(portfolio, plan, **anchor_form.cleaned_data))
    ):
        return raised

    overrides = AnchorOverride.objects.filter(ticker=ticker).order_by("-pk")[:HISTORY_SHOWN]
    context = {
        "line": line,
        "accounts": by_account(portfolio, line, counted) if len(counted) > 1 else None,
        "company": company,
        "in_universe": ticker in portfolio.universe,
        "stored": PlanRow.objects.filter(ticker=ticker).first(),
        "span": span_of(request, plan),
        "venue": venue,
        "cards": show(row.card for row in _newest_cards(ticker)),
        "verdict": Verdict.objects.filter(ticker=ticker).select_related("review").order_by("pk").last(),
        "dossier": dossier.shown(ticker, view),
        "theses": theses.on_stock(ticker, view),
        "prompts": prompts,
        "overrides": [(each, Author(each.author).label) for each in overrides],
        "rule": timing.describe(plan),
        "plan_form": plan_form,
        "philosophy_form": philosophy_form,
        "anchor_form": anchor_form,
    }
    return render(request, "stocks/detail.html", context)


@prepared
def _newest_cards(ticker: str) -> QuerySet[Proposal]:
    numbers = Proposal.objects.filter(tickers__contains=f" {ticker} ").order_by("-number").values("number")
    return Proposal.objects.filter(number__in=numbers[:CARDS_SHOWN]).order_by("-number")


def _anchor_draft(portfolio: Portfolio, plan: Plan, anchor: Any, reason: str, trade: bool) -> Draft:
    side = Side.BUY if anchor > portfolio.weight(plan.ticker) else Side.SELL
    return Draft(
        Kind.REBALANCE,
        Author.OWNER,
        reason or "목표 비중을 직접 바꿉니다.",
        plan.disproof,
        intents=(Intent(plan.ticker, side, By.WEIGHT, anchor),) if trade else (),
        anchors={plan.ticker: anchor},
        plans=() if plan.ticker in portfolio.plans else (plan,),
    )


@action
def watch(request: HttpRequest, ticker: str) -> HttpResponse:
    if not Instrument.objects.filter(code=ticker).exists():
        raise Http404
    plans.watch(Plan(ticker))
    return done("관심 종목에 넣었습니다.")


@action
def drop(request: HttpRequest, ticker: str) -> HttpResponse:
    from_universe = "universe" in request.POST
    plans.drop(ticker, from_universe)
    messages.success(request, "유니버스에서 뺐습니다." if from_universe else "관심 종목에서 뺐습니다.")
    return HttpResponseClientRefresh()
