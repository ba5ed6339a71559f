"""Keeping sums over the book while it stands still. Ten years of entries are slow to add, and a version never changes."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, TypeVarTuple

from django.db import connection
from django.db.models import QuerySet

from installation.queries import prepared
from ledger.models import BookEntry

Arguments = TypeVarTuple("Arguments")
Answer = TypeVar("Answer")

MOST_KEPT = 32

_kept: dict[tuple[object, ...], Any] = {}


def per_version(read: Callable[[*Arguments], Answer]) -> Callable[[*Arguments], Answer]:
    """For a function of the book's entries and of its hashable arguments alone. Callers share the answer."""

    @wraps(read)
    def kept(*arguments: *Arguments) -> Answer:
        newest = _newest_entry()
        key = (read, arguments, *newest)
        if (answer := _kept.get(key)) is None:
            answer = read(*arguments)
            # What a transaction sees may yet be rolled back, and another may have written meanwhile.
            if not connection.in_atomic_block and _newest_entry() == newest:
                if len(_kept) >= MOST_KEPT:
                    forget()
                _kept[key] = answer
        return answer

    return kept


def newest_version() -> int:
    return next((version for version, *_ in _newest_entry()), 0)


def forget() -> None:
    _kept.clear()


@prepared
def _newest_entry() -> QuerySet[BookEntry, Any]:
    """With enough beside its version to tell this book from a restored one."""
    return BookEntry.objects.order_by("-version").values_list("version", "at", "ticker", "cash")[:1]
