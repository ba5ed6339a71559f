"""A stock's thesis draft and checks, and its research reports."""

from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django_htmx.http import HttpResponseClientRefresh
from msgspec.structs import asdict

from agents.manager import reporting
from agents.manager.models import ResearchReport, ThesisCheck
from agents.manager.research import analysis
from agents.manager.theses import drafting, watching
from agents.manager.theses.checks import MOST_QUARTERS, QUARTERLY, Check, Kind, State
from installation import changes
from installation.problems import Problem
from ledger import records
from market import listing
from market.dossier import text
from market.models import Instrument
from market.venues import venue_of
from market.view import MarketView
from trading_room.pages.replies import action, done
from trading_room.pages.stocks import dossier

REPORTS_LISTED = 8
KINDS = {kind: f"{label}이 기준(%) 미만" for kind, (label, _) in QUARTERLY.items()} | {
    Kind.PRICE_BELOW: "주가가 기준({unit}) 미만",
    Kind.PRICE_ABOVE: "주가가 기준({unit}) 초과",
    Kind.DATE: "기한이 지남",
}


class CheckForm(forms.Form):
    kind = forms.TypedChoiceField(label="틀렸다고 볼 때", coerce=Kind)
    limit = forms.FloatField(label="기준", required=False, widget=forms.NumberInput({"step": "any"}))
    quarters = forms.IntegerField(
        label="연속 분기 수",
        min_value=1,
        max_value=MOST_QUARTERS,
        required=False,
        help_text="성장률과 이익률에만 씁니다.",
    )
    day = forms.DateField(label="기한", required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))

    def __init__(self, ticker: str, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        unit = text.UNITS[venue_of(ticker).currency.value]
        choices = [(kind.value, label.format(unit=unit)) for kind, label in KINDS.items()]
        self.fields["kind"].choices = choices  # type: ignore[attr-defined]


def on_stock(ticker: str, view: MarketView) -> dict[str, Any]:
    """The context of `manager/checks.html`."""
    draft = drafting.waiting(ticker)
    reports = ResearchReport.objects.filter(ticker=ticker).only("at", "ticker", "model", "summary", "note")
    return {
        "draft": draft,
        "drafted": watching.read_all([(each, draft.at) for each in draft.terms], view) if draft else [],
        "checks": [
            (row, reading, CheckForm(ticker, initial=_initial(reading.check), auto_id=f"check-{row.pk}-%s"))
            for row, reading in watching.readings([ticker], view)
        ],
        "form": CheckForm(ticker, initial={"quarters": 2}, auto_id="check-new-%s"),
        "reports": list(reports.order_by("-at", "-pk")[:REPORTS_LISTED]),
        "writing": reporting.is_requested(ticker),
    }


def _initial(check: Check) -> dict[str, Any]:
    return asdict(check) | {"limit": "" if check.limit is None else f"{check.limit:.12g}"}


def overview(held: list[str], view: MarketView) -> list[dict[str, Any]]:
    """The holdings that have checks or a draft, the worst first."""
    found = [reading for _, reading in watching.readings(held, view)]
    found.sort(key=lambda each: list(State).index(each.state))
    drafts = drafting.all_waiting().filter(ticker__in=held)
    drafted = list(drafts.values_list("ticker", flat=True))
    tickers = list(dict.fromkeys([*(each.check.ticker for each in found), *drafted]))
    names = listing.names(tickers)
    return [
        {
            "ticker": ticker,
            "name": names[ticker],
            "readings": [each for each in found if each.check.ticker == ticker],
            "has_draft": ticker in drafted,
        }
        for ticker in tickers
    ]


def _must_be_followed(ticker: str) -> None:
    if ticker not in records.load_plans() and ticker not in records.load_book().positions:
        raise Problem("관심 종목에 먼저 넣어 주세요.")


@action
def save_check(request: HttpRequest, ticker: str, number: int | None = None) -> HttpResponse:
    _must_be_followed(ticker)
    row = None if number is None else get_object_or_404(ThesisCheck, pk=number, ticker=ticker)
    if row and "delete" in request.POST:
        row.delete()
        changes.announce("plans")
        return done("점검 조건을 지웠습니다.")
    if not (form := CheckForm(ticker, request.POST)).is_valid():
        name, errors = next(iter(form.errors.items()))
        raise Problem(f"{form[name].label}: {errors[0]}")
    form.cleaned_data["quarters"] = form.cleaned_data["quarters"] or 1
    watching.save(Check(ticker, **form.cleaned_data), row)
    return done("점검 조건을 저장했습니다.")


@action
def accept_draft(request: HttpRequest, ticker: str, number: int) -> HttpResponse:
    _must_be_followed(ticker)
    drafting.accept(ticker, number)
    return HttpResponseClientRefresh()  # the plan's form holds the old words


@action
def redraft(request: HttpRequest, ticker: str) -> HttpResponse:
    _must_be_followed(ticker)
    if "decline" in request.POST:
        drafting.decline(ticker)
        return done("초안을 버렸습니다.")
    drafting.ask_again(ticker)
    return done("초안을 부탁했습니다. 종목 자료가 모여 있으면 곧 나옵니다.")


@action
def request_report(request: HttpRequest, ticker: str) -> HttpResponse:
    if not (ticker.isprintable() and Instrument.objects.filter(code=ticker).exists()):
        raise Http404
    reporting.request(ticker)
    return done("보고서를 쓰기 시작합니다. 끝나면 여기와 대화방에 나옵니다.")


def report(request: HttpRequest, number: int) -> HttpResponse:
    kept = get_object_or_404(ResearchReport.objects.select_related("note", "previous"), pk=number)
    facts = kept.facts
    context = {
        "report": kept,
        "dossier": dossier.laid_out(facts),
        "price": text.share_price(facts.price, facts.currency) if facts.price else "",
        "implied": analysis.implied_growth(facts),
        "years": analysis.YEARS,
        "wanted_pct": analysis.WANTED_PCT,
        "newer": ResearchReport.objects.filter(ticker=kept.ticker, pk__gt=kept.pk)
        .only("at")
        .order_by("pk")
        .last(),
    }
    return render(request, "manager/report.html", context)
