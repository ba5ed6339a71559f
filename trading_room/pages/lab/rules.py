"""The daily rules' pages: sweeps, and choosing a plan's rule."""

from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.rules import catalogue, timing
from agents.rules.protocol import BrokenRule, Rule
from installation import clock
from installation.problems import Problem
from ledger import records
from market import listing
from market.models import Instrument
from trading_room.lab import runs, uploads
from trading_room.lab.models import Sweep
from trading_room.lab.request import SweepRequest

PAGE_SIZE = 20
SHADES = 4
TRIES_KEPT = 200
FIELD = "p_"  # before a parameter's name, which the owner's rule chooses


STORED = (("own", "내 계획의 종목"), ("all", "일봉이 저장된 모든 종목"))


class SweepForm(forms.Form):
    stocks = forms.ChoiceField(label="종목", choices=lambda: [*STORED, *uploads.choices(runs.daily_files())])
    bars_file = forms.FileField(
        label="또는 일봉 파일",
        required=False,
        help_text="ticker, date, open, high, low, close, volume. 20 MB까지.",
    )


def offered(request: HttpRequest, usual: str = "trend") -> dict[str, Any]:
    """The rules to choose from, and the one that the address names."""
    rules, faults = catalogue.daily_rules()
    by_name = {rule.name: rule for rule in rules}
    return {"rules": rules, "faults": faults, "rule": by_name.get(request.GET.get("rule", usual), rules[0])}


def given(rule: Rule, sent: Any) -> dict[str, str]:
    return {each.name: text for each in rule.parameters if (text := sent.get(FIELD + each.name, "").strip())}


def adoption(rule: str, values: dict[str, float], label: str) -> dict[str, Any]:
    """For the form that puts these settings on a plan."""
    names = sorted(listing.names(records.load_plans()).items(), key=lambda each: each[1])
    return {"rule": rule, "settings": values.items(), "label": label, "plans": names}


def sweeps(request: HttpRequest) -> HttpResponse:
    from trading_room.lab import sweeps

    context = offered(request)
    rule = context["rule"]
    form = SweepForm(request.POST or None, request.FILES or None, initial=request.GET.dict())
    if not form.is_bound and (again := request.GET.get("stocks")):
        context["lacks_file"] = again not in dict(STORED) and again not in runs.daily_files()
    for each in rule.parameters:
        form.fields[FIELD + each.name] = forms.CharField(
            label=each.label,
            max_length=200,
            initial=":".join(map(str, each.span or [each.default])),
            help_text="10:50:10은 10부터 50까지 10씩입니다. 10,20,40처럼 적어도 됩니다.",
        )
    if form.is_valid():
        file, stocks = form.cleaned_data["bars_file"], form.cleaned_data["stocks"]
        asked = SweepRequest(
            rule=rule.name,
            label=rule.label,
            ranges=given(rule, form.cleaned_data),
            bars_file=uploads.keep(file.name, file.read()) if file else stocks * (stocks not in dict(STORED)),
            tickers=list(records.load_plans()) if stocks == "own" else None,
            last=clock.today() - timedelta(days=1),
            edition=rule.edition,
        )
        try:
            return redirect("lab_sweep", sweeps.start(asked).pk)
        except Problem as problem:
            runs.discard_files({asked.bars_file})
            form.add_error(None, str(problem))
    page = Paginator(Sweep.objects.order_by("-pk"), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "lab/sweeps.html", context | {"form": form, "page": page})


def sweep_detail(request: HttpRequest, pk: int) -> HttpResponse:
    from trading_room.lab import sweeps

    row = get_object_or_404(Sweep, pk=pk)
    if request.method == "POST":
        sweeps.delete(row)
        return redirect("lab_sweeps")
    context: dict[str, Any] = {
        "sweep": row,
        "source": uploads.shown_name(row.request["bars_file"]) or "저장된 일봉",
        "again": _as_query(SweepRequest(**row.request)),
    }
    if found := row.result:
        lines = [
            {
                "name": name,
                "points": [[day["date"], round(day[key] * 100 - 100, 2)] for day in found["curve"]],
                "dashed": dashed,
            }
            for name, key, dashed in (("규칙", "equity", False), ("같은 비중으로 보유", "matched", True))
        ]
        context |= {
            "chart": {"lines": lines, "unit": "percent"},
            "heat": _heat_map(found),
            "adoption": adoption(found["rule"], **found["latest"]),
        }
    return render(request, "lab/sweep.html", context)


def _as_query(asked: SweepRequest) -> str:
    """What fills the form in as it was sent."""
    stocks = asked.bars_file or ("all" if asked.tickers is None else "own")
    ranges = {FIELD + name: text for name, text in asked.ranges.items()}
    return urlencode({"rule": asked.rule, "stocks": stocks} | ranges)


def _heat_map(found: dict[str, Any]) -> dict[str, Any] | None:
    """Of the two parameters with the most values. A cell is the best over any others."""
    axes = {name: sorted({each["values"][name] for each in found["in_sample"]}) for name in found["labels"]}
    if not axes:
        return None
    down, across = [*sorted(axes, key=lambda name: -len(axes[name])), None][:2]
    cells: dict[tuple[Any, Any], float] = {}
    for each in sorted(found["in_sample"], key=lambda each: each["excess_pct"]):
        cells[each["values"][down], each["values"].get(across, "")] = each["excess_pct"]
    widest, columns = max(map(abs, cells.values())) or 1, axes.get(across, [""])

    latest = found["latest"]["values"]

    def cell(*at: Any) -> dict[str, Any]:
        excess, chosen = cells.get(at), at == (latest[down], latest.get(across, ""))
        return {"excess": excess, "shade": round(abs(excess or 0) / widest * SHADES), "chosen": chosen}

    return {
        "down": found["labels"][down],
        "across": found["labels"].get(across, ""),
        "others": [found["labels"][name] for name in axes if name not in (down, across) and axes[name][1:]],
        "columns": columns,
        "rows": [(row, [cell(row, column) for column in columns]) for row in axes[down]],
    }


def plan_rule(request: HttpRequest, ticker: str) -> HttpResponse:
    from trading_room.lab import sweeps, trial

    if not (Instrument.objects.filter(code=ticker).exists() or ticker in records.load_plans()):
        raise Http404
    plan = trial.plan_of(ticker)
    context: dict[str, Any] = {
        **offered(request, plan.rule),
        "plan": plan,
        "current": timing.describe(plan),
        "name": listing.names([ticker])[ticker],
    }
    rule = context["rule"]
    context["undoes_stop"] = bool(rule.drift and plan.stop_loss_pct)
    shown = (plan.parameters if rule.name == plan.rule else {}) | given(rule, request.GET)
    context["fields"] = [(each, shown.get(each.name, each.default)) for each in rule.parameters]
    try:
        values = rule.values(shown)
        context["adoption"] = {"rule": rule.name, "settings": values.items(), "label": rule.describe(values)}
        context["in_force"] = (
            rule.name == plan.rule
            and values == {each.name: each.default for each in rule.parameters} | plan.parameters
        )
        swept = context["swept"] = sweeps.settings_tried_on(ticker)
        seen = _look_at(request, ticker, sweeps.name_setting(rule.name, rule.edition, values))
        context["trial"] = trial.attempt(plan, rule, values, len(seen | swept))
    except Problem as problem:
        context["problem"] = str(problem)
        if isinstance(problem, BrokenRule):
            context.pop("adoption", None)
    return render(request, "lab/plan.html", context)


def _look_at(request: HttpRequest, ticker: str, setting: tuple) -> set[tuple]:
    """The settings that the owner has looked at on this stock, with this one. The best of many is likely luck."""
    this, tries = [ticker, *setting], request.session.get("tries", [])
    if this not in tries:
        tries = request.session["tries"] = [*tries, this][-TRIES_KEPT:]
    return {tuple(each[1:]) for each in tries if each[0] == ticker}


@require_POST
def adopt(request: HttpRequest) -> HttpResponse:
    from trading_room.lab import trial

    ticker = request.POST.get("ticker", "").replace("\0", "")
    try:
        rule = catalogue.find(request.POST.get("rule", ""))
        values = rule.values(given(rule, request.POST))
        trial.adopt(ticker, rule, values)
    except Problem as problem:
        messages.error(request, str(problem))
        return redirect("lab_sweeps")
    messages.success(request, f"계획의 규칙을 바꿨습니다: {rule.describe(values)}")
    return redirect("lab_plan", ticker)
