"""What the account earned, beside the benchmark and the untouched portfolio, with the working."""

from datetime import date
from itertools import groupby
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from ledger.performance.period import Period, load_period
from ledger.performance.profits import profits_of
from market import listing
from trading_room.pages.book.exports import csv_file
from trading_room.pages.performance.spans import SpanForm
from trading_room.pages.scope import Scope

LINES_A_PAGE = 20
LINKS_SHOWN = 12
YEARS_SHOWN = 3
DAYS_A_PAGE = 25


def _period(form: SpanForm, scope: Scope) -> Period | None:
    return load_period(form.since or date.min, form.until, scope.view.at, scope.id)


def show(request: HttpRequest) -> HttpResponse:
    form, scope = SpanForm(request), Scope(request)
    context: dict[str, Any] = {"form": form, "scope": scope}
    if period := _period(form, scope):
        profits = profits_of(period)
        context |= {
            "period": period,
            "profits": profits,
            "page": Paginator(profits.lines, LINES_A_PAGE).get_page(request.GET.get("page")),
            "links": period.links[-LINKS_SHOWN:],
            "years": _years(period)[:YEARS_SHOWN],
            **_charts(period),
        }
    return render(request, "performance/returns.html", context)


def _charts(period: Period) -> dict[str, Any]:
    step = period.stride
    points = period.points[::-step][::-1]

    def line(name: str, column: str, **look: Any) -> dict[str, Any]:
        values = [(each.day.isoformat(), getattr(each, column)) for each in points]
        known = [(day, round(value, 2)) for day, value in values if value is not None]
        return {"name": name, "points": [(period.base_day.isoformat(), 0), *known] if known else [], **look}

    lines = [
        line("내 계좌", "return_pct", tone="accent"),
        line(period.benchmark.name, "benchmark_pct", tone="warn"),
        line("그대로 뒀다면", "untouched_pct", tone="muted", dashed=True),
    ]
    falls = period.drawdowns
    deepest = [min(falls[start : start + step]) for start in range(0, len(falls), step)]
    under_water = [(each.trough.isoformat(), round(each.pct, 2)) for each in deepest]
    return {
        "returns_chart": {"unit": "percent", "lines": lines},
        "drawdown_chart": {
            "unit": "percent",
            "lines": [{"name": "고점 대비", "points": under_water, "tone": "down"}],
        },
    }


def _years(period: Period) -> list[tuple[int, list[Any]]]:
    """Newest first."""
    return [(year, list(months)) for year, months in groupby(period.months()[::-1], lambda row: row[0].year)]


def _day_row(period: Period, index: int) -> dict[str, Any]:
    point, day = period.points[index], period.days[index]
    return {
        "point": point,
        "paid_in": day.paid_in,
        "day_pct": (day.growth - 1) * 100,
        "benchmark": period.benchmark.close(point.day),
    }


def days(request: HttpRequest) -> HttpResponse:
    """Every day's figures, under the last day's shares and prices."""
    form, scope = SpanForm(request), Scope(request)
    context: dict[str, Any] = {"form": form, "scope": scope}
    if period := _period(form, scope):
        holdings = period.closing.holdings
        names = listing.names(holdings)
        held = [
            (names[ticker], shares, price, round(shares * price), ticker)
            for ticker, (shares, price) in holdings.items()
        ]
        page = Paginator(range(len(period.days))[::-1], DAYS_A_PAGE).get_page(request.GET.get("page"))
        context |= {
            "period": period,
            "held": sorted(held, key=lambda row: -row[3]),
            "page": page,
            "rows": [_day_row(period, index) for index in page],
        }
    return render(request, "performance/days.html", context)


def days_file(request: HttpRequest) -> HttpResponse:
    scope = Scope(request)
    period = _period(SpanForm(request), scope)
    header = (
        "날짜",
        "총자산",
        "입출금",
        "손익",
        "일간수익률(%)",
        "누적수익률(%)",
        "비교지수",
        "그대로뒀다면(%)",
    )
    rows = [
        (
            (point := row["point"]).day.isoformat(),
            point.equity,
            row["paid_in"],
            point.gain,
            round(row["day_pct"], 6),
            round(point.return_pct, 6),
            row["benchmark"],
            round(point.untouched_pct, 6),
        )
        for row in ([_day_row(period, index) for index in range(len(period.days))] if period else ())
    ]
    return csv_file(scope.titled("일별 성과"), header, rows)
