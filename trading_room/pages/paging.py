"""Paging through a table that grows for years."""

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest


def long_page(request: HttpRequest, rows: QuerySet, size: int, *related: str) -> Page:
    """Finds the page's keys first, so that the rows it skips are neither read whole nor joined."""
    page = Paginator(rows.values_list("pk", flat=True), size).get_page(request.GET.get("page"))
    # Without the filters: given them again, SQLite walks their index instead of looking the keys up.
    shown = rows.model.objects.filter(pk__in=list(page)).order_by(*rows.query.order_by)
    page.object_list = list(shown.select_related(*related))
    return page
