from datetime import date
from typing import Any, cast

from django import forms

from agents.preferences import RulePreferences
from agents.rules.protocol import Rule
from approvals.preferences import CardPreferences
from installation.problems import Problem
from ledger import records
from ledger.terms import DEFAULT_CASH, Strategy
from trading_room.lab import runs, uploads
from trading_room.lab.models import Run
from trading_room.lab.request import Request
from trading_room.pages.lab.rules import FIELD

DAILY = "daily"
VALUES = ("ema_fast", "ema_slow", "approval_delay_minutes", "daily_card_limit")
PLANS = (("own", "내 계획 그대로"), ("default", "앞 5종목에 고르게, 나머지는 관심 종목"))
INPUTS = {"source", "first", "last", "bars_file", "plans", "plans_file", "posts", "posts_file"}
DATE = forms.DateInput({"type": "date"}, format="%Y-%m-%d")


class RunForm(forms.Form):
    source = forms.ChoiceField(
        label="가격", required=False, help_text="기간을 비우면 전부 돌립니다. 분봉 파일은 늘 전부 돌립니다."
    )
    first = forms.DateField(label="시작일", required=False, widget=DATE)
    last = forms.DateField(label="종료일", required=False, widget=DATE)
    bars_file = forms.FileField(
        label="또는 새 일봉·분봉 파일",
        required=False,
        help_text="ticker, date나 time, open, high, low, close, volume. 20 MB까지.",
    )
    plans = forms.ChoiceField(label="계획", choices=PLANS)
    plans_file = forms.FileField(
        label="또는 계획 파일", required=False, help_text="종목코드와 목표비중이 든 CSV나 xlsx."
    )
    posts = forms.ChoiceField(label="저장한 텔레그램 글", required=False)
    posts_file = forms.FileField(
        label="또는 새 글 파일",
        required=False,
        help_text="넣으면 스카우트가 고른 종목만 7일씩 관심 종목이 됩니다.",
    )
    cash = forms.IntegerField(label="시작 현금(원)", min_value=1, max_value=10**14, initial=DEFAULT_CASH)
    ema_fast = forms.IntegerField(label="빠른 EMA", min_value=2, max_value=200)
    ema_slow = forms.IntegerField(label="느린 EMA", min_value=3, max_value=400)
    approval_delay_minutes = forms.IntegerField(
        label="승인까지 걸리는 시간(분)", min_value=0, max_value=10_080, initial=0
    )
    daily_card_limit = forms.IntegerField(label="하루 매수 안건 수", min_value=0, max_value=10**9)

    def __init__(self, data: Any, files: Any, like: Request | None, rule: Rule | None = None) -> None:
        initial = RulePreferences.load().model_dump() | CardPreferences.load().model_dump()
        strategies = [plan.strategy for plan in records.load_plans().values()]
        if rule or sum(each.is_daily for each in strategies) > strategies.count(Strategy.VWAP_EMA):
            initial["source"] = DAILY
        if like:
            initial |= like.values | {"plans": like.plans_file or like.plans, "cash": like.cash}
        # A few weeks of minutes are no period for a daily rule.
        if like and (like.daily or not rule):
            initial |= {"source": like.bars_file or (DAILY if like.daily else ""), "posts": like.posts_file}
            period = {"first": like.first, "last": like.last}
            initial |= {name: day for name, day in period.items() if day not in (date.min, date.max)}
        super().__init__(data, files, initial=initial)
        bars_files = uploads.choices(runs.daily_files() | (set() if rule else _kept("bars_file")))
        for name, choices in {
            "source": [*([] if rule else [("", "저장된 분봉")]), (DAILY, "저장된 일봉"), *bars_files],
            "plans": [*PLANS, *uploads.choices(_kept("plans_file"))],
            "posts": [("", "쓰지 않음"), *uploads.choices(_kept("posts_file"))],
        }.items():
            cast(forms.ChoiceField, self.fields[name]).choices = choices
        self.rule = rule
        if rule:
            for name in ("ema_fast", "ema_slow", "posts", "posts_file"):
                del self.fields[name]
            self.fields["source"].help_text = "기간을 비우면 전부 돌립니다."
            self.fields["bars_file"].label = "또는 새 일봉 파일"
            used = like.parameters if like and like.rule == rule.name else {}
            for each in rule.parameters:
                self.fields[FIELD + each.name] = forms.FloatField(
                    label=each.label, initial=used.get(each.name, each.default)
                )
            self.order_fields([FIELD + each.name for each in rule.parameters])

    def panels(self) -> dict[str, list[forms.BoundField]]:
        return {
            "무엇으로": [field for field in self if field.name in INPUTS],
            "어떻게": [field for field in self if field.name not in INPUTS],
        }

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if data.get("ema_fast", 0) >= data.get("ema_slow", 10**9):
            self.add_error("ema_slow", "느린 EMA는 빠른 EMA보다 길어야 합니다.")
        if self.rule and not self.errors:
            try:
                data["parameters"] = self.rule.values(
                    {each.name: data[FIELD + each.name] for each in self.rule.parameters}
                )
            except Problem as problem:
                self.add_error(None, str(problem))
        if (first := data.get("first")) and (last := data.get("last")) and first > last:
            self.add_error("last", "종료일이 시작일보다 앞입니다.")
        return data

    def request(self) -> Request:
        data = self.cleaned_data
        kept = {
            name: uploads.keep(file.name, file.read())
            for name in ("bars_file", "plans_file", "posts_file")
            if (file := data.get(name))
        }
        chosen = "" if data["plans"] in dict(PLANS) else data["plans"]
        plans_file = kept.get("plans_file", chosen)
        bars_file = kept.get("bars_file", "" if data["source"] == DAILY else data["source"])
        return Request(
            bars_file=bars_file,
            daily=not bars_file and (data["source"] == DAILY or self.rule is not None),
            rule=self.rule.name if self.rule else "",
            parameters=data.get("parameters", {}),
            rule_label=self.rule.describe(data["parameters"]) if self.rule else "",
            first=data["first"] or date.min,
            last=data["last"] or date.max,
            plans="file" if plans_file else data["plans"],
            plans_file=plans_file,
            posts_file=kept.get("posts_file", data.get("posts", "")),
            cash=data["cash"],
            values={name: data[name] for name in VALUES if name in data},
        )


def _kept(kind: str) -> set[str]:
    """The files of that kind that earlier runs were given."""
    return set(Run.objects.values_list(f"request__{kind}", flat=True))
