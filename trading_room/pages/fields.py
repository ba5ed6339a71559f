"""Form fields that several pages share."""

from decimal import Decimal
from typing import Any

from django import forms
from django.urls import reverse_lazy

from installation.problems import Problem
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
