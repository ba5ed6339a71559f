"""What Yahoo says of a US company or fund: its profile, analysts' target, results date, news and quarters."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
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

LONGEST_SUMMARY, MOST_HOLDINGS = 600, 10
# Yahoo has no field for a fund's index, and an active fund's summary names one too: as its benchmark.
FOLLOWS = re.compile(r"\b(?:track|correspond|replicat)", re.IGNORECASE)
ACTIVE = re.compile(r"actively[- ]managed|outperform", re.IGNORECASE)
INDEX = re.compile(r"\bthe ((?:(?:[A-Z0-9][\w&./'-]*|&) ){1,9}Index)\b")
UNNAMED = re.compile(r"(?:Underlying|Target|Parent|Benchmark|Fund's) Index")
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
        summary, is_fund = plain_text(info.get("longBusinessSummary") or ""), info["quoteType"] == "ETF"
        return Description(
            source=YAHOO,
            name=plain_text(info.get("longName") or "")[:100],
            summary=summary[:LONGEST_SUMMARY],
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
            is_fund=is_fund,
            tracks=index_named_in(summary) if is_fund else "",
            category=plain_text(info.get("category") or ""),
            issuer=plain_text(info.get("fundFamily") or ""),
            expense_pct=number("netExpenseRatio"),
            holdings=_holdings(ticker) if is_fund else (),
        )


def index_named_in(summary: str) -> str:
    """The index that a fund's summary says it follows, if it says so of just one."""
    if ACTIVE.search(summary):
        return ""
    sentences = re.split(r"(?<=[a-z)]\.)\s", re.sub("[®™℠]", "", summary))
    named = {name for each in sentences if FOLLOWS.search(each) for name in INDEX.findall(each)}
    named = {name for name in named if not UNNAMED.fullmatch(name)}
    return named.pop()[:200] if len(named) == 1 else ""


def _holdings(ticker: str) -> tuple[tuple[str, float], ...]:
    """A fund of bonds or futures lists none."""
    with suppress(yahoo.NoSuchData):
        table = _ask(ticker, lambda share: share.get_funds_data().top_holdings)
        return tuple(
            (plain_text(name)[:60], round(part * 100, 2))
            for name, part in table.values[:MOST_HOLDINGS]
            if isinstance(name, str) and isinstance(part, float) and 0 < part <= 1
        )
    return ()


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
    info, *tables = _ask(ticker, lambda share: (share.get_info(), share.get_income_stmt(freq="quarterly")))
    with suppress(yahoo.NoSuchData):  # some foreign companies give their cash flow only by the year
        tables.append(_ask(ticker, lambda share: share.get_cash_flow(freq="quarterly")))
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
