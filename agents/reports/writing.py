"""Writing a report: one HTML file with nothing to fetch. Code writes it from the records; no model is asked."""

from collections import Counter
from datetime import date, datetime, timedelta
from typing import Any

from django.db.models import F, Window
from django.db.models.functions import RowNumber
from django.template.loader import render_to_string

from agents.conclusions import EarningsNote, Review
from agents.reports.charts import returns_chart
from agents.reports.models import Report, Score
from agents.reports.scores import scorecard
from installation import changes, clock, state
from ledger.performance.period import Period, load_period
from ledger.performance.profits import profits_of
from ledger.performance.valuing import end_of
from ledger.records import load_account
from market import listing
from market.models import NewsItem
from market.store import upsert

MOST_CARDS = 12
NEWS_A_HOLDING = 2
MOST_NEWS = 12


def write(kind: str, first: date, last: date, now: datetime) -> Report | None:
    """It replaces an earlier report of the same days. None if the account had no trading day in them."""
    period, whole = load_period(first, last, now), load_period(last=last, at=now)
    if not (period and whole):
        return None
    result = period.result
    report = Report(
        kind=kind,
        first=period.first,
        last=last,
        written_at=now,
        return_pct=result.return_pct,
        benchmark=period.benchmark.name,
        benchmark_pct=result.benchmark_pct,
        profit=period.profit,
    )
    span = clock.at(first), end_of(last)
    context = {
        "report": report,
        "account": load_account(),
        "demo": state.get("demo", {}).get("label"),
        "period": period,
        "chart": returns_chart(period),
        "whole": whole,
        "whole_chart": returns_chart(whole) if period.opening else None,
        "card": scorecard(min(now, span[1] + timedelta(seconds=1))),
        **_holdings(period),
        **_decisions(span),
        **_reading(period, span),
    }
    report.html = render_to_string("reports/document.html", context)
    upsert([report], "kind", "last")
    changes.announce("reports")
    return report


def _holdings(period: Period) -> dict[str, Any]:
    profits, closing = profits_of(period), period.closing
    widest = max((abs(line.profit) for line in profits.lines), default=0) or 1
    bars = [(line, round(abs(line.profit) * 50 / widest, 1)) for line in profits.lines]
    held = sorted((line for line in profits.lines if line.end and line.ticker), key=lambda line: -line.end)
    equity = closing.equity or 1
    return {
        "profits": profits,
        "bars": [(line, 50 - width if line.profit < 0 else 50, width) for line, width in bars],
        "held": [(line, *closing.holdings[line.ticker], line.end * 100 / equity) for line in held],
        "cash_pct": closing.cash * 100 / equity,
    }


def _decisions(span: tuple[datetime, datetime]) -> dict[str, Any]:
    cards = list(Score.objects.filter(at__range=span).exclude(fate=Score.Fate.OPINION).order_by("at"))
    largest = sorted(cards, key=lambda score: -score.amount)[:MOST_CARDS]
    return {
        "card_count": len(cards),
        "fates": Counter(score.get_fate_display() for score in cards).most_common(),
        "cards": sorted(largest, key=lambda score: score.at),
    }


def _reading(period: Period, span: tuple[datetime, datetime]) -> dict[str, Any]:
    review = Review.objects.filter(at__range=span, failure="").order_by("at").last()
    verdicts = list(review.verdicts.order_by("-weight")) if review else []
    notes = list(EarningsNote.objects.filter(at__range=span).order_by("at"))
    ranked = NewsItem.objects.filter(ticker__in=period.closing.holdings, published_at__range=span).annotate(
        place=Window(RowNumber(), partition_by=F("ticker"), order_by="-published_at")
    )
    news = list(ranked.filter(place__lte=NEWS_A_HOLDING).order_by("place", "-published_at")[:MOST_NEWS])
    sections: dict[str, list[Any]] = {"verdicts": verdicts, "notes": notes, "news": news}
    names = listing.names(row.ticker for rows in sections.values() for row in rows)
    return {"review": review} | {
        key: [(names[row.ticker], row) for row in rows] for key, rows in sections.items()
    }
