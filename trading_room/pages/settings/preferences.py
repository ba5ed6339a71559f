"""A form for every group of preferences, made from its pydantic fields."""

from datetime import time
from decimal import Decimal
from typing import Any, Literal, get_args, get_origin

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from agents.llm.preferences import ModelLimits
from agents.llm.routing import AGENTS, Routing
from agents.manager.preferences import ManagerPreferences
from agents.preferences import AgentPreferences, RulePreferences
from agents.reports.preferences import ReportPreferences
from agents.scout.preferences import ScoutPreferences
from approvals.chat.waiting import BriefingPreferences
from approvals.preferences import CardPreferences
from approvals.telegram import pairing
from installation import changes, tasks
from installation.preferences import Preferences
from ledger.brokers.preferences import ReconciliationPreferences
from ledger.performance.preferences import INDICES, PerformancePreferences
from ledger.preferences import TradingPreferences
from market.kis.preferences import KisPreferences
from market.models import Instrument
from market.sources.preferences import DataPreferences
from trading_room.preferences import Retention

FIELDS: dict[Any, type[forms.Field]] = {
    int: forms.IntegerField,
    float: forms.FloatField,
    Decimal: forms.DecimalField,
    str: forms.CharField,
    time: forms.TimeField,
}
LIMITS = {"ge": "min_value", "le": "max_value", "min_length": "min_length", "max_length": "max_length"}


def groups() -> list[type[Preferences]]:
    """Every group of settings, in the order of the page."""
    return [
        BriefingPreferences,
        CardPreferences,
        TradingPreferences,
        ReconciliationPreferences,
        PerformancePreferences,
        RulePreferences,
        AgentPreferences,
        ManagerPreferences,
        ReportPreferences,
        ScoutPreferences,
        ModelLimits,
        DataPreferences,
        KisPreferences,
        Retention,
    ]


# The choices in which owners really differ. They lead the page, and stay in their groups too.
MAIN = "main"
MAIN_FIELDS: dict[type[Preferences], tuple[str, ...]] = {
    BriefingPreferences: ("times", "gathers"),
    CardPreferences: ("stop_rings_at_night",),
    TradingPreferences: ("commission_pct", "us_commission_pct"),
    DataPreferences: ("edgar_contact",),
}


class PreferencesForm(forms.Form):
    def __init__(self, group: type[Preferences], data: Any = None, only: tuple[str, ...] = ()) -> None:
        self.stored = group.load()
        prefix = f"{MAIN}-{group.key}" if only else group.key
        super().__init__(data, initial=self.stored.model_dump(), prefix=prefix)
        names = only or group.model_fields
        self.fields = {name: field for name in names if (field := _field(group.model_fields[name]))}

    def clean(self) -> None:
        if self.errors:
            return
        try:
            self.edited = self.stored.model_validate(self.stored.model_dump() | self.cleaned_data)
        except ValidationError as refusal:
            for error in refusal.errors():
                reason = error.get("ctx", {}).get("error", "쓸 수 없는 값입니다.")
                self.add_error(str(error["loc"][0]) if error["loc"] else None, str(reason))
        else:
            if isinstance(self.edited, PerformancePreferences) and "benchmark" in self.changed_data:
                self._check_listed(self.edited.benchmark)

    def _check_listed(self, symbol: str) -> None:
        """Here and not in the preferences, which must still load once their benchmark is delisted."""
        if symbol not in INDICES and not Instrument.objects.filter(code=symbol).exists():
            self.add_error(
                "benchmark",
                "상장 목록에 없는 코드입니다. KOSPI, KOSDAQ, 또는 종목 화면에서 찾은 코드를 적어 주세요.",
            )


def _field(info: FieldInfo) -> forms.Field | None:
    """None for a type that has a page of its own, such as a list."""
    options: dict[str, Any] = {"label": info.title, "help_text": info.description or ""}
    if info.annotation is bool:
        return forms.BooleanField(required=False, **options)
    if get_origin(info.annotation) is Literal:
        labels: Any = info.json_schema_extra or {}
        values = {str(value): value for value in get_args(info.annotation)}
        choices = [(text, labels.get("labels", {}).get(text, text)) for text in values]
        return forms.TypedChoiceField(choices=choices, coerce=values.get, **options)
    if info.annotation not in FIELDS:
        return None
    for rule in info.metadata:
        options |= {theirs: getattr(rule, ours) for ours, theirs in LIMITS.items() if hasattr(rule, ours)}
    if info.default != "":
        shown = f"{info.default:,}" if isinstance(info.default, int) else info.default
        options["help_text"] = f"{options['help_text']} 기본값 {shown}".strip()
    return FIELDS[info.annotation](required=info.default != "", **options)


def preferences(request: HttpRequest) -> HttpResponse:
    sent = request.POST.get("group")
    main = [
        PreferencesForm(group, request.POST if sent == MAIN else None, only)
        for group, only in MAIN_FIELDS.items()
    ]
    if all(form.is_valid() for form in main):
        return _saved(request, [form.edited for form in main], "설정을 저장했습니다.")
    shown = [PreferencesForm(group, request.POST if group.key == sent else None) for group in groups()]
    for form in shown:
        if form.is_bound and ("reset" in request.POST or form.is_valid()):
            edited = type(form.stored)() if "reset" in request.POST else form.edited
            return _saved(request, [edited], f"‘{form.stored.title}’ 설정을 저장했습니다.")
    context = {
        "main": main,
        "forms": shown,
        "has_telegram": bool(pairing.token() and pairing.owner()),
        "has_model": any(map(Routing.load().chain, AGENTS)),
    }
    return render(request, "settings/preferences.html", context)


def _saved(request: HttpRequest, edited: list[Preferences], said: str) -> HttpResponse:
    for each in edited:
        each.save()
        if isinstance(each, PerformancePreferences):
            tasks.PERFORMANCE.enqueue()
    changes.announce("settings", "status")
    messages.success(request, said)
    return redirect("settings")
