"""Form fields that several pages share."""

from decimal import Decimal
from typing import Any

from django import forms
from django.urls import reverse_lazy

from approvals.execution.opening import LONGEST_NAME
from installation.problems import Problem
from ledger.terms import AccountKind
from market import listing
from market.models import Instrument

LONGEST_TEXT = 2000


class Paragraph(forms.CharField):
    def to_python(self, value: Any) -> str:
        """Browsers send CRLF, which would make unchanged text look edited."""
        return (super().to_python(value) or "").replace("\r\n", "\n")


def paragraph(label: str, rows: int = 3, help_text: str = "") -> Paragraph:
    widget = forms.Textarea({"rows": rows})
    return Paragraph(label=label, max_length=LONGEST_TEXT, required=False, widget=widget, help_text=help_text)


def percentage(label: str, least: Decimal | int = 0, most: int = 100, **options: Any) -> forms.DecimalField:
    return forms.DecimalField(label=label, min_value=least, max_value=most, decimal_places=2, **options)


def account_name(**options: Any) -> forms.CharField:
    widget = forms.TextInput({"placeholder": "키움 ISA"})
    return forms.CharField(label="계좌 이름", max_length=LONGEST_NAME, widget=widget, **options)


def account_kind(**options: Any) -> forms.TypedChoiceField:
    return forms.TypedChoiceField(
        label="종류",
        choices=[(each.value, each.label) for each in AccountKind],
        coerce=AccountKind,
        help_text="살 수 있는 종목과 세금 계산이 종류마다 다릅니다.",
        **options,
    )


class CompanyField(forms.CharField):
    """A name or code, cleaned to its listing. The page supplies `<datalist id="companies">`."""

    def __init__(self) -> None:
        suggesting = {
            "list": "companies",
            "autocomplete": "off",
            "placeholder": "이름이나 코드",
            "hx-get": reverse_lazy("stock_suggestions"),
            "hx-trigger": "input changed delay:150ms",
            "hx-target": "#companies",
        }
        super().__init__(label="종목", max_length=100, widget=forms.TextInput(suggesting))

    def clean(self, value: Any) -> Instrument:
        try:
            return listing.find(super().clean(value))
        except Problem as problem:
            raise forms.ValidationError(str(problem)) from None
