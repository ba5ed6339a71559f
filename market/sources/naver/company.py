"""Naver's flows, ratios, statements and news, as unsaved rows."""

from datetime import date
from decimal import Decimal
from typing import Any

from installation import clock
from market.financials import NAVER, Description
from market.models import Flow, NewsItem, Ratio, Statement
from market.sources.articles import plain_text, web_link
from market.sources.http import expecting
from market.sources.naver.replies import MOBILE, day, figure, get, minute, rows_of, whole


def flows(code: str) -> list[Flow]:
    reply = get(MOBILE, f"/api/stock/{code}/trend", {"pageSize": 20})
    with expecting("수급"):
        return [
            Flow(
                ticker=code,
                day=day(row["bizdate"]),
                foreign=whole(row["foreignerPureBuyQuant"]),
                institution=whole(row["organPureBuyQuant"]),
                individual=whole(row["individualPureBuyQuant"]),
            )
            for row in rows_of(reply)
        ]


def ratios(code: str) -> list[Ratio]:
    reply = get(MOBILE, f"/api/stock/{code}/integration")
    with expecting("투자 지표"):
        values = {row["code"]: row.get("value") for row in reply["totalInfos"]}
        per, pbr = figure(values["per"]), figure(values["pbr"])
        # A preferred share is shown its common share's estimates.
        consensus = reply.get("consensusInfo") if code.endswith("0") else None
        ratio = Ratio(
            ticker=code,
            day=clock.today(),
            per=per if per and per > 0 else None,
            pbr=pbr if pbr and pbr > 0 else None,
            eps=whole(values["eps"]),
            bps=whole(values["bps"]),
            dps=whole(values.get("dividend")),
            consensus_target=whole(consensus.get("priceTargetMean")) if consensus else None,
        )
    return [ratio]


def distributions(code: str) -> dict[date, Decimal]:
    """An ETF's latest, by ex-date. Many pay none."""
    reply = get(MOBILE, f"/api/etf/{code}/dividend/history", {"page": 1, "pageSize": 20, "firstPageSize": 20})
    with expecting("분배금"):
        return {
            day(row["exDividendAt"].replace(".", "-")): Decimal(str(paid))
            for row in reply["result"]
            if (paid := figure(row["dividendAmount"]))
        }


def fund(code: str) -> Description:
    reply = get(MOBILE, f"/api/stock/{code}/etfAnalysis")
    with expecting("ETF 정보"):
        return Description(
            source=NAVER,
            is_fund=True,
            tracks=plain_text(reply["etfBaseIndex"])[:200],
            issuer=plain_text(reply.get("issuerName") or "").removesuffix("(ETF)")[:100],
            summary=plain_text(reply.get("etfSummary") or "")[:600],
            expense_pct=figure(reply.get("totalFee")),
            holdings=tuple(
                (plain_text(row["itemName"])[:60], weight)
                for row in (reply.get("etfTop10MajorConstituentAssets") or [])[:10]
                if (weight := figure(row.get("etfWeight")))  # shares held abroad come with none
            ),
        )


def statements(code: str) -> list[Statement]:
    """Reported quarters only: forecasts, and quarters with no figure yet, are left out."""
    reply = get(MOBILE, f"/api/stock/{code}/finance/quarter")
    with expecting("분기 실적"):
        table = {row["title"]: row["columns"] for row in reply["financeInfo"]["rowList"]}
        periods = [
            row["key"] for row in rows_of(reply["financeInfo"]["trTitleList"]) if row["isConsensus"] == "N"
        ]
        figures = {
            period: [
                whole(table[title].get(period, {}).get("value"))
                for title in ("매출액", "영업이익", "당기순이익")
            ]
            for period in periods
        }
    return [
        Statement(
            ticker=code,
            period=period,
            revenue=sales,
            operating_profit=operating,
            net_profit=net,
            seen_at=clock.now(),
        )
        for period, (sales, operating, net) in figures.items()
        if (sales, operating, net) != (None, None, None)
    ]


def news(code: str) -> list[NewsItem]:
    reply = get(MOBILE, f"/api/news/stock/{code}", {"page": 1, "pageSize": 20})
    with expecting("뉴스"):
        return [_news_item(code, item) for story in rows_of(reply) for item in story["items"]]


def _news_item(code: str, item: dict[str, Any]) -> NewsItem:
    return NewsItem(
        ticker=code,
        title=plain_text(item["title"])[:500],
        body=plain_text(item.get("body") or "")[:2000],
        source=plain_text(item["officeName"])[:100],
        url=web_link(item.get("mobileNewsUrl") or ""),
        published_at=minute(item["datetime"]),
        seen_at=clock.now(),
    )
