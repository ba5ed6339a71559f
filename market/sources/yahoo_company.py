"""What Yahoo says of a US company or fund: its profile, analysts' target, results date, news and quarters."""

import math
from collections.abc import Callable
from datetime import date, datetime
from typing import Any, TypeVar

from installation import clock
from market.financials import YAHOO, Description, Fact, months_to
from market.models import NewsItem
from market.sources import yahoo
from market.sources.articles import plain_text, web_link
from market.sources.edgar import NEW_YORK
from market.sources.http import ChangedReply, expecting

T = TypeVar("T")

LONGEST_SUMMARY = 600
ROWS = {
    "TotalRevenue": "revenue",
    "GrossProfit": "gross_profit",
    "OperatingIncome": "operating_profit",
    "NetIncome": "net_profit",
    "OperatingCashFlow": "operating_cash_flow",
    "CapitalExpenditure": "capex",
}


def description(ticker: str) -> Description:
    info = _ask(ticker, lambda share: share.get_info())

    def number(key: str) -> float | None:
        value = info.get(key)
        return value if isinstance(value, int | float) and math.isfinite(value) else None

    def positive(key: str) -> float | None:
        return value if (value := number(key)) and value > 0 else None

    with expecting("Yahoo 종목 정보"):
        if not info.get("quoteType"):
            raise ChangedReply("빈 응답")
        results = number("earningsTimestampStart") or number("earningsTimestamp")
        analysts = positive("numberOfAnalystOpinions")
        return Description(
            source=YAHOO,
            name=plain_text(info.get("longName") or "")[:100],
            summary=plain_text(info.get("longBusinessSummary") or "")[:LONGEST_SUMMARY],
            sector=plain_text(info.get("sector") or ""),
            industry=plain_text(info.get("industry") or ""),
            country=plain_text(info.get("country") or ""),
            per=positive("trailingPE"),
            # An ADR's book value comes per home share, in the home currency.
            pbr=positive("priceToBook") if info.get("financialCurrency") == info.get("currency") else None,
            eps=number("trailingEps"),
            forward_per=positive("forwardPE"),
            dps=positive("dividendRate"),
            target=positive("targetMeanPrice"),
            analysts=int(analysts) if analysts else None,
            results_on=datetime.fromtimestamp(results, NEW_YORK).date() if results else None,
            results_estimated=bool(info.get("isEarningsDateEstimate")),
            is_fund=info["quoteType"] == "ETF",
            category=plain_text(info.get("category") or ""),
            issuer=plain_text(info.get("fundFamily") or ""),
            expense_pct=number("netExpenseRatio"),
        )


def news(ticker: str) -> list[NewsItem]:
    """Unsaved rows: a headline and its summary."""
    items = _ask(ticker, lambda share: share.get_news(count=20))
    with expecting("Yahoo 뉴스"):
        return [
            NewsItem(
                ticker=ticker,
                title=plain_text(story["title"])[:500],
                body=plain_text(story.get("summary") or "")[:2000],
                source=plain_text((story.get("provider") or {}).get("displayName") or YAHOO)[:100],
                url=web_link((story.get("canonicalUrl") or {}).get("url") or ""),
                published_at=datetime.fromisoformat(story["pubDate"]),
                seen_at=clock.now(),
            )
            for item in items
            if (story := item["content"]).get("title") and story.get("pubDate")
        ]


def facts(ticker: str) -> list[Fact]:
    """The last five quarters. Yahoo does not say when they were filed, so they are known from now on."""
    info, *tables = _ask(
        ticker,
        lambda share: (
            share.get_info(),
            share.get_income_stmt(freq="quarterly"),
            share.get_cash_flow(freq="quarterly"),
        ),
    )
    now, today = clock.now(), clock.today()

    def fact(metric: str, end: date, value: float) -> Fact:
        amount, currency = round(abs(value) if metric == "capex" else value), info["financialCurrency"][:3]
        return Fact(metric, months_to(end, 3), end, amount, currency, YAHOO, "", str(today), today, now)

    with expecting("Yahoo 분기 실적"):
        return [
            fact(metric, end.date(), value)
            for table in tables
            for row, metric in ROWS.items()
            if row in table.index
            for end, value in table.loc[row].dropna().items()
        ]


def _ask(ticker: str, question: Callable[[Any], T]) -> T:
    return yahoo.ask(yahoo.us_symbol(ticker), question, "정보")
