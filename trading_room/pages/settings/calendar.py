"""The owner's word on days when the exchange departs from its calendar."""

from datetime import timedelta

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from installation import changes, clock
from market.calendar import REGULAR, load_calendar
from market.models import CalendarOverride

DAYS_AHEAD = 90
OVERRIDES_SHOWN = 100


class DayForm(forms.Form):
    day = forms.DateField(label="날짜", widget=forms.DateInput({"type": "date"}))


class OverrideForm(DayForm):
    note = forms.CharField(label="메모", max_length=100, required=False)
    opens = forms.TimeField(
        label="개장",
        required=False,
        widget=forms.TimeInput({"type": "time"}),
        help_text="두 시각을 모두 비워 두면 휴장입니다.",
    )
    closes = forms.TimeField(label="마감", required=False, widget=forms.TimeInput({"type": "time"}))

    def clean(self) -> None:
        opens, closes = self.cleaned_data.get("opens"), self.cleaned_data.get("closes")
        if (opens is None) != (closes is None):
            raise forms.ValidationError("개장과 마감 시각을 둘 다 적거나 둘 다 비워 주세요.")
        if opens and closes and opens >= closes:
            raise forms.ValidationError("마감은 개장보다 늦어야 합니다.")


def calendar(request: HttpRequest) -> HttpResponse:
    form = (DayForm if "remove" in request.POST else OverrideForm)(request.POST or None)
    if form.is_valid():
        override = CalendarOverride(**form.cleaned_data)
        if "remove" in request.POST:
            override.delete()
        else:
            override.save()
        changes.announce("status")
        messages.success(request, "장 달력을 고쳤습니다.")
        return redirect("calendar")
    market = load_calendar()
    days = [clock.today() + timedelta(days=ahead) for ahead in range(DAYS_AHEAD)]
    sessions = [(day, market.session(day)) for day in days]
    context = {
        "form": form,
        "days_ahead": DAYS_AHEAD,
        "overrides": CalendarOverride.objects.order_by("-day")[:OVERRIDES_SHOWN],
        "unusual": [
            (day, session)
            for day, session in sessions
            if (session and (session.opens.time(), session.closes.time()))
            != (REGULAR if day.weekday() < 5 else None)
        ],
    }
    return render(request, "settings/calendar.html", context)
