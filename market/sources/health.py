"""Which outside sources are answering, and how old the last good answer is."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from installation import changes, clock, secrets
from market.sources.http import Outage
from market.sources.models import SourceHealth


class Source(NamedTuple):
    key: str
    name: str


QUOTES = Source("quotes", "현재가 (네이버)")
MINUTES = Source("minutes", "분봉 (네이버)")
DAILY = Source("daily", "일봉 (네이버)")
LISTING = Source("listing", "종목 목록 (한국투자증권)")
US_LISTING = Source("us_listing", "미국 종목 목록 (한국투자증권)")
INDICES = Source("indices", "지수 (네이버)")
USD_KRW = Source("usd_krw", "환율 (네이버)")
FLOWS = Source("flows", "투자자별 수급 (네이버)")
RATIOS = Source("ratios", "투자 지표 (네이버)")
STATEMENTS = Source("statements", "분기 실적 (네이버)")
NEWS = Source("news", "뉴스 (네이버)")
FILINGS = Source("filings", "공시 (DART)")
REPORTS = Source("reports", "재무제표 (DART)")
EDGAR = Source("edgar", "미국 공시·재무제표 (EDGAR)")
US_COMPANIES = Source("us_companies", "미국 종목 정보·뉴스 (Yahoo)")
FUNDS = Source("funds", "ETF 정보 (네이버)")
DISTRIBUTIONS = Source("distributions", "ETF 분배금 (네이버)")
DIVIDENDS = Source("dividends", "배당 (Yahoo)")
YAHOO = Source("yahoo", "미국 주식·예비 일봉 (Yahoo)")
KIS = Source("kis", "시세 (한국투자증권)")

ESSENTIAL = (QUOTES, MINUTES, DAILY, LISTING)  # a failure of these is shown on every page
MARKET = (*ESSENTIAL, KIS, US_LISTING, INDICES, USD_KRW, FLOWS, RATIOS, STATEMENTS, NEWS, FILINGS, YAHOO)


def record(source: Source, outage: Exception | None = None) -> None:
    row, created = SourceHealth.objects.get_or_create(key=source.key, defaults={"name": source.name})
    was_failing = row.failing_since is not None
    if outage:
        row.failing_since, row.error = row.failing_since or clock.now(), secrets.redact(str(outage))[:300]
    else:
        row.succeeded_at, row.failing_since, row.error = clock.now(), None, ""
    row.name = source.name
    row.save()
    if created or was_failing != bool(outage):
        changes.announce("status")


@contextmanager
def watching(key: str, name: str) -> Iterator[None]:
    """Record how the block's request went. An `Outage` is raised on."""
    try:
        yield
    except Outage as outage:
        record(Source(key, name), outage)
        raise
    record(Source(key, name))


def failing() -> dict[str, SourceHealth]:
    return SourceHealth.objects.exclude(failing_since=None).in_bulk()


def forget(source: Source) -> None:
    """For a source that was switched off: its last failure is no longer news."""
    SourceHealth.objects.filter(key=source.key).delete()
