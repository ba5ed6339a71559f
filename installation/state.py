"""Marks and locks shared by every process of the installation."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from installation.models import Lease, Record
from installation.queries import prepared


def get(key: str, default: Any = None) -> Any:
    return next((value for (value,) in _stored(key) if value is not None), default)


@prepared
def _stored(key: str) -> QuerySet[Record, tuple[Any]]:
    return Record.objects.filter(key=key).values_list("value")


def put(key: str, value: Any) -> None:
    Record.objects.bulk_create(
        [Record(key=key, value=value)], update_conflicts=True, unique_fields=["key"], update_fields=["value"]
    )


def once(key: str, period: object) -> bool:
    """True for the first caller in each period (a date, a week, any text), and False after."""
    if get(key) == str(period):
        return False
    with transaction.atomic():
        record, _ = Record.objects.select_for_update().get_or_create(key=key)
        first = record.value != str(period)
        record.value = str(period)
        record.save()
    return first


@contextmanager
def lease(key: str, seconds: float) -> Iterator[bool]:
    """Yield whether the caller now holds `key`. It does not wait for another holder."""
    holder = uuid.uuid4().hex
    now = timezone.now()
    mine = {"holder": holder, "until": now + timedelta(seconds=seconds)}
    free = Lease.objects.filter(Q(until__lte=now) | Q(holder=""), key=key)
    held = free.update(**mine) == 1 or Lease.objects.get_or_create(key=key, defaults=mine)[1]
    try:
        yield held
    finally:
        if held:
            Lease.objects.filter(key=key, holder=holder).update(holder="")


def release_leases() -> None:
    """For a start-up that knows it is the only process."""
    Lease.objects.update(holder="")
