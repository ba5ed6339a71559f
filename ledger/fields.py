"""Columns that hold dollars and shares as integers, so that every database sums them exactly."""

from decimal import Decimal
from typing import Any

from django.db import models

from market.money import NO_DOLLARS, SHARE, USD, Money, Quantity, exact_shares


def no_dollars() -> Money:
    return NO_DOLLARS


class DollarsField(models.Field):
    """`Money`, stored in ten-thousandths of a dollar."""

    def get_internal_type(self) -> str:
        return "BigIntegerField"

    def from_db_value(self, value: int | None, *_: Any) -> Money | None:
        return None if value is None else Money(int(value), USD)

    def to_python(self, value: Money | str | None) -> Money | None:
        return value if value is None or isinstance(value, Money) else Money.dollars(value)

    def get_prep_value(self, value: Money | int | None) -> int | None:
        return value.units if isinstance(value, Money) else value


class SharesField(models.Field):
    """A `Quantity`, stored in millionths of a share."""

    def get_internal_type(self) -> str:
        return "BigIntegerField"

    def from_db_value(self, value: int | None, *_: Any) -> Quantity | None:
        if value is None:
            return None
        return exact_shares(Decimal(value) / SHARE) if value % SHARE else int(value) // SHARE

    def to_python(self, value: Quantity | str) -> Quantity:
        return exact_shares(Decimal(value))

    def get_prep_value(self, value: Quantity | None) -> int | None:
        return None if value is None else int(value * SHARE)
