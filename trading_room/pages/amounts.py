"""A form field for won."""

from typing import Any

from django import forms

from market.files.holdings import MOST_WON
from market.files.table import cells


class WonField(forms.IntegerField):
    """Takes an amount as people type it: 20000000, 20,000,000 or 2000만원."""

    widget = forms.TextInput({"inputmode": "numeric", "autocomplete": "off"})

    def __init__(self, label: str, least: int = 0, **options: Any) -> None:
        super().__init__(label=label, min_value=least, max_value=MOST_WON, **options)

    def prepare_value(self, value: Any) -> Any:
        return f"{value:,}" if isinstance(value, int) else value

    def to_python(self, value: Any) -> int | None:
        try:
            amount = cells.number(str(value or ""), whole=True)
        except cells.BadCell as error:
            raise forms.ValidationError(str(error)) from None
        if amount is not None and amount % 1:
            raise forms.ValidationError("1원 단위로 적어 주세요.")
        return None if amount is None else int(amount)
