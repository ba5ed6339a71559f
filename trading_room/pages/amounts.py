"""Form fields for won and dollars."""

import re
import unicodedata
from decimal import Decimal
from typing import Any

from django import forms

from installation.amounts import FIGURE, read_won
from installation.problems import Problem
from market.files.holdings import MOST_WON
from market.money import USD, Money
from market.venues import venue_of

MOST_DOLLARS = 10**9
DOLLAR_MARK = re.compile(r"^(?:US)?\$|^USD|(?:\$|USD|달러|불)$", re.IGNORECASE)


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


class DollarField(forms.Field):
    """Takes 110.25, $1,200 or 50달러, and gives `Money`."""

    widget = forms.TextInput({"autocomplete": "off", "inputmode": "decimal"})

    def __init__(self, label: str, places: int = 4, **options: Any) -> None:
        super().__init__(label=label, **options)
        self.places = places

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, Money):
            return f"{value.amount:,f}" if value else ""
        return value

    def to_python(self, value: Any) -> Money | None:
        if not (text := _plain(value)):
            return None
        figure = DOLLAR_MARK.sub("", text).strip()
        if (
            not FIGURE.fullmatch(figure)
            or not 0 <= (amount := Decimal(figure.replace(",", ""))) <= MOST_DOLLARS
        ):
            raise forms.ValidationError("달러 금액이 아닙니다. $110.25처럼 적어 주세요.")
        if amount != round(amount, self.places):
            raise forms.ValidationError(f"달러는 소수점 아래 {self.places}자리까지 적어 주세요.")
        if self.required and not amount:
            raise forms.ValidationError("0보다 큰 금액을 적어 주세요.")
        return Money.dollars(amount)


class MoneyField(WonField):
    """Won as an int, or `Money` where the text is marked as dollars."""

    def __init__(self, label: str, least: int = 0, places: int = 2, **options: Any) -> None:
        super().__init__(label, least, **options)
        self.places = places

    def clean(self, value: Any) -> Any:
        if DOLLAR_MARK.search(_plain(value)):
            return DollarField("", self.places, required=self.required).clean(value)
        return super().clean(value)


def own_price(text: str, ticker: str) -> Money:
    """A price in the share's own currency, which a bare figure is taken to be."""
    if venue_of(ticker).currency is USD:
        return DollarField("").clean(text)
    return Money(WonField("", least=1).clean(text))


def names_its_currency(value: Any) -> bool:
    text = _plain(value)
    return bool(DOLLAR_MARK.search(text) or re.search("[원₩]|KRW", text, re.IGNORECASE))


def _plain(value: Any) -> str:
    return unicodedata.normalize("NFKC", "" if value is None else str(value)).strip()
