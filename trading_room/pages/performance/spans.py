"""The stretch of time that a page is asked about."""

from datetime import date, timedelta

from django import forms
from django.http import HttpRequest

from installation import clock

SPANS = {"1m": "1개월", "3m": "3개월", "ytd": "올해", "1y": "1년", "all": "전체"}
DAYS = {"1m": 30, "3m": 91, "1y": 365}


class SpanForm(forms.Form):
    """A named span, or two dates. Anything unreadable falls back to the whole history."""

    span = forms.ChoiceField(choices=SPANS, required=False)
    first = forms.DateField(label="시작일", required=False, widget=forms.DateInput({"type": "date"}))
    last = forms.DateField(label="종료일", required=False, widget=forms.DateInput({"type": "date"}))

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.GET)
        self.is_valid()
        given, today = self.cleaned_data, clock.today()
        self.is_custom = bool(given.get("first") or given.get("last"))
        self.chosen = "" if self.is_custom else given.get("span") or "all"
        starts = {name: today - timedelta(days=days - 1) for name, days in DAYS.items()}
        starts["ytd"] = today.replace(month=1, day=1)
        self.since: date | None = given.get("first") or starts.get(self.chosen)
        self.until: date = given.get("last") or today
        self.spans = SPANS.items()
