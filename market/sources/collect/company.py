"""What is known about a company besides its price: flows, ratios, statements, news and filings."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from installation import clock
from market import store
from market.calendar import load_calendar
from market.financials import HEADLINE
from market.kis import prices as kis
from market.models import Instrument, NewsItem, Statement
from market.sources import dart, health
from market.sources.collect import kis_fallback, marks
from market.sources.collect.batch import Batch
from market.sources.collect.settling import krx_settled
from market.sources.naver import company
from market.sources.naver.replies import CANARY
from market.venues import KRX

FLOWS_PUBLISHED_AFTER = timedelta(hours=3)
FILINGS_REACH = timedelta(days=30)
SECONDS_EACH = 10
FROM_KIS: dict[health.Source, Callable[[str], list[Any]]] = {
    health.FLOWS: kis.flows,
    health.RATIOS: lambda code: [kis.ratio(code)],
}


def refresh(close: Collection[str], others: Collection[str]) -> None:
    """Fetch some of what is due. `close` tickers (held or targeted) come first, and are read more often."""
    now = clock.now()
    evening = krx_settled(load_calendar(), now - FLOWS_PUBLISHED_AFTER) + FLOWS_PUBLISHED_AFTER
    hour_ago, week_ago = now - timedelta(hours=1), now - timedelta(days=7)
    funds = set(Instrument.objects.filter(is_etf=True).values_list("code", flat=True))

    def due(source: health.Source, close_from: datetime, others_from: datetime | None) -> list[str]:
        tickers = marks.due(source.key, close, close_from)
        if others_from:
            tickers += marks.due(source.key, others, others_from)
        return KRX.among(tickers)

    def companies(tickers: list[str]) -> list[str]:
        return [ticker for ticker in tickers if ticker not in funds]

    _collect(health.NEWS, company.news, _save_news, due(health.NEWS, hour_ago, evening))
    _collect(health.RATIOS, company.ratios, _save_days, companies(due(health.RATIOS, evening, evening)))
    _collect(health.FLOWS, company.flows, _save_days, due(health.FLOWS, evening, evening))
    reported = companies(due(health.STATEMENTS, evening, week_ago))
    _collect(health.STATEMENTS, company.statements, _save_statements, reported)
    if dart.available():
        filers = companies(due(health.FILINGS, hour_ago, None))
        _collect(
            health.FILINGS, lambda code: dart.filings(code, (now - FILINGS_REACH).date()), _save_news, filers
        )


def _collect(
    source: health.Source,
    fetch: Callable[[str], list[Any]],
    save: Callable[[list[Any]], None],
    tickers: list[str],
) -> None:
    now = clock.now()
    batch = Batch(source, fetch, tickers, CANARY)
    for ticker, rows in batch.within(SECONDS_EACH):
        save(rows)
        marks.done(source.key, ticker, now)
    marks.missed(source.key, batch.missing)
    if batch.outage and source in FROM_KIS:
        # Marked apart, so that Naver's fuller figures follow when it is back.
        waiting = marks.due(f"kis_{source.key}", tickers, now - timedelta(hours=6))
        for ticker, rows in kis_fallback.each(FROM_KIS[source], waiting):
            save(rows)
            marks.done(f"kis_{source.key}", ticker, now)


def _save_days(rows: Sequence[Any]) -> None:
    store.upsert(rows, "ticker", "day")


def _save_news(items: Sequence[NewsItem]) -> None:
    """An item keeps the time it was first seen, or it would count as new evidence every hour."""
    NewsItem.objects.bulk_create(items, ignore_conflicts=True)


def _save_statements(quarters: Sequence[Statement]) -> None:
    """Restated figures replace the old ones, which are kept for looking back. The time first seen stays."""
    stored = {
        (row.ticker, row.period): row
        for row in Statement.objects.filter(ticker__in={each.ticker for each in quarters})
    }
    for quarter in quarters:
        if old := stored.get((quarter.ticker, quarter.period)):
            before, after = ([getattr(each, name) for name in HEADLINE] for each in (old, quarter))
            quarter.earlier = old.earlier + [[quarter.seen_at.isoformat(), *before]] * (before != after)
    Statement.objects.bulk_create(
        quarters,
        update_conflicts=True,
        unique_fields=["ticker", "period"],
        update_fields=[*HEADLINE, "earlier"],
    )
