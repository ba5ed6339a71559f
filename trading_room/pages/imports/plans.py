"""The strategy, stop and thesis of every holding, on one page."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from msgspec.structs import asdict, replace

from installation import clock
from ledger import plans
from ledger.portfolio import Portfolio
from ledger.records import load_portfolio
from ledger.terms import Plan, Strategy
from market import listing
from market.venues import venue_of
from market.view import MarketView
from trading_room.pages.fields import paragraph
from trading_room.pages.stocks.forms import StrategyForm

FIELDS = ("strategy", "stop_loss_pct", "thesis")


class RowForm(StrategyForm):
    thesis = paragraph("투자 논리", rows=2)


def all_plans(request: HttpRequest) -> HttpResponse:
    portfolio = load_portfolio(MarketView(clock.now()))
    held = sorted(portfolio.book.positions, key=portfolio.value, reverse=True)
    present = {
        ticker: portfolio.plans.get(ticker) or Plan(ticker, strategy=Strategy.THESIS, stop_loss_pct=None)
        for ticker in held
    }
    forms = {ticker: _form(request, plan) for ticker, plan in present.items()}
    sent = {ticker: form for ticker, form in forms.items() if form.is_bound}
    names = listing.names(held)
    if sent and all(form.is_valid() for form in sent.values()):
        changed = [_edited(present[ticker], form) for ticker, form in sent.items() if form.has_changed()]
        with transaction.atomic():
            for plan in changed:
                plans.watch(plan)
                plans.edit(plan)
        messages.success(
            request, f"{len(changed):,}종목의 계획을 저장했습니다." if changed else "바꾼 것이 없습니다."
        )
        if under := [names[plan.ticker] for plan in changed if _is_under_its_stop(portfolio, plan)]:
            messages.warning(
                request, f"{', '.join(under)}: 이미 손절가 아래여서 장중에 손절 안건이 올라옵니다."
            )
        return redirect("home")
    rows = [(names[each], portfolio.weight(each), _gain_pct(portfolio, each), forms[each]) for each in held]
    return render(request, "imports/plans.html", {"rows": rows})


def _form(request: HttpRequest, plan: Plan) -> RowForm:
    """A share that arrived after the page was drawn is left as it is."""
    sent = request.POST if f"{plan.ticker}-strategy" in request.POST else None
    form = RowForm(sent, initial=asdict(plan), prefix=plan.ticker)
    form.offer_strategies(venue_of(plan.ticker))
    for field in form.fields.values():
        field.help_text = ""
    return form


def _edited(plan: Plan, form: RowForm) -> Plan:
    if form.cleaned_data["strategy"] is not plan.strategy:  # parameters belong to their rule
        blank = Plan(plan.ticker)
        plan = replace(plan, parameters=blank.parameters, rule_file=blank.rule_file)
    return replace(plan, **{name: form.cleaned_data[name] for name in FIELDS})


def _gain_pct(portfolio: Portfolio, ticker: str) -> float | None:
    cost = portfolio.book.position(ticker).cost
    return (portfolio.value(ticker) - cost) * 100 / cost if cost and ticker in portfolio.prices else None


def _is_under_its_stop(portfolio: Portfolio, plan: Plan) -> bool:
    stop = replace(portfolio, plans={plan.ticker: plan}).stop_price(plan.ticker)
    return bool(stop and portfolio.prices.get(plan.ticker, stop + 1) <= stop)
