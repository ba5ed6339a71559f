"""Paging through a table that grows for years."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

FEW = 2_000


def long_page(request: HttpRequest, rows: QuerySet, size: int, *related: str) -> Page:
    """Finds the page's keys first, so that the rows it skips are neither read whole nor joined."""
    return _page_of(_Keys(rows, rows.count()), request, rows, size, related)


def found_page(request: HttpRequest, rows: QuerySet, size: int) -> Page:
    """Newest first, for a search that reads the whole table: the count goes on from where the first finds end."""
    rows = rows.order_by("-pk")
    first = list(rows.values_list("pk", flat=True)[:FEW])
    rest = rows.filter(pk__lt=first[-1]).count() if len(first) == FEW else 0
    return _page_of(_Keys(rows, len(first) + rest, first), request, rows, size, ())


def _page_of(keys: Any, request: HttpRequest, rows: QuerySet, size: int, related: tuple[str, ...]) -> Page:
    page = Paginator(keys, size).get_page(request.GET.get("page"))
    # Without the filters: given them again, SQLite walks their index instead of looking the keys up.
    shown = rows.model.objects.filter(pk__in=list(page)).order_by(*rows.query.order_by)
    shown.query.deferred_loading = rows.query.deferred_loading
    page.object_list = list(shown.select_related(*related) if related else shown)
    return page


class _Keys:
    """For a paginator. A slice is reached from the nearer end, so the rows' order must have no ties."""

    def __init__(self, rows: QuerySet, count: int, first: Sequence[Any] = ()) -> None:
        self._keys, self._count, self._first = rows.values_list("pk", flat=True), count, first

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, part: slice) -> list[Any]:
        if part.stop <= len(self._first):
            return list(self._first[part])
        after = self._count - part.stop
        if part.start <= after:
            return list(self._keys[part])
        return list(self._keys.reverse()[after : self._count - part.start])[::-1]
