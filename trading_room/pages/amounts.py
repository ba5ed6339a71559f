"""A form field for won."""

from typing import Any

from django import forms

from installation.amounts import read_won
from installation.problems import Problem
from market.files.holdings import MOST_WON


class WonField(forms.IntegerField):
    """Takes an amount as people type it: 20,000,000, 2000만원 or 1억 5천만."""

    widget = forms.TextInput({"autocomplete": "off"})  # a phone's number pad has no 만

    def __init__(self, label: str, least: int = 0, **options: Any) -> None:
        super().__init__(label=label, min_value=least, max_value=MOST_WON, **options)

    def prepare_value(self, value: Any) -> Any:
        return f"{value:,}" if isinstance(value, int) else value

    def to_python(self, value: Any) -> int | None:
        text = "" if value is None else str(value).strip()
        try:
            return read_won(text) if text else None
        except Problem as problem:
            raise forms.ValidationError(str(problem)) from None
