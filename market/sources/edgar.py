"""US companies' figures and filings from the SEC's EDGAR, which asks only for a contact address."""

import json
import os
import re
import time
from collections import Counter
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from threading import Lock
from typing import Any
from zoneinfo import ZoneInfo

from installation import clock
from installation.addresses import base_url
from market.financials import EDGAR, Document, Fact
from market.sources.articles import document_text, known_at
from market.sources.http import ChangedReply, Outage, Refused, expecting, fetch
from market.sources.preferences import DataPreferences

WWW, DATA = "https://www.sec.gov", "https://data.sec.gov"
CANARY = "NVDA"
NEW_YORK = ZoneInfo("America/New_York")
PAUSE = 0.15  # seconds between requests; the SEC allows ten a second
SECONDS, MAX_BYTES = 30, 40_000_000
RESULTS = "실적 발표"
REPORTS = {
    "10-K": "연차 보고서",
    "10-KT": "연차 보고서",
    "10-Q": "분기 보고서",
    "20-F": "연차 보고서",
    "40-F": "연차 보고서",
}
NOTICES = {"8-K": "수시 공시", "6-K": "수시 공시"}
ITEMS = {
    "2.02": RESULTS,
    "1.01": "주요 계약",
    "1.02": "계약 해지",
    "1.03": "파산·회생",
    "2.01": "자산 인수·매각",
    "2.03": "차입",
    "2.05": "구조 조정",
    "2.06": "자산 손상",
    "3.01": "상장 요건 미달",
    "4.01": "감사인 변경",
    "4.02": "지난 재무제표 오류",
    "5.02": "임원 변동",
    "5.07": "주주 총회 결과",
}
# Companies change tags, so each filing's figure is taken from the first of these that it uses.
TAGS = {
    "revenue": (
        "Revenues",
        "RevenuesNetOfInterestExpense",
        "RevenueFromContractWithCustomerExcludingAssessedTax",
        "RevenueFromContractWithCustomerIncludingAssessedTax",
        "RegulatedAndUnregulatedOperatingRevenue",
        "SalesRevenueNet",
        "SalesRevenueGoodsNet",
        "Revenue",
        "RevenueFromContractsWithCustomers",
    ),
    "gross_profit": ("GrossProfit",),
    "operating_profit": ("OperatingIncomeLoss", "ProfitLossFromOperatingActivities"),
    "net_profit": ("NetIncomeLoss", "ProfitLossAttributableToOwnersOfParent", "ProfitLoss"),
    "operating_cash_flow": (
        "NetCashProvidedByUsedInOperatingActivities",
        "NetCashProvidedByUsedInOperatingActivitiesContinuingOperations",
        "CashFlowsFromUsedInOperatingActivities",
    ),
    "capex": (
        "PaymentsToAcquirePropertyPlantAndEquipment",
        "PaymentsToAcquireProductiveAssets",
        "PurchaseOfPropertyPlantAndEquipmentClassifiedAsInvestingActivities",
    ),
}

_one_at_a_time = Lock()


def contact() -> str:
    return (os.environ.get("TRADING_ROOM_EDGAR_CONTACT") or DataPreferences.load().edgar_contact).strip()


def available() -> bool:
    return bool(contact())


def facts(ticker: str) -> list[Fact]:
    """Every version of each figure. A fund, or a company that files no XBRL, has none."""
    if not (cik := _cik(ticker)):
        return []
    try:
        reply = _json(DATA, f"/api/xbrl/companyfacts/CIK{cik:010}.json")
    except Refused as refusal:
        if refusal.status == 404:
            return []
        raise
    found: dict[tuple[Any, ...], Fact] = {}
    with expecting("재무제표"):
        for fact in _facts(reply["facts"]):
            found.setdefault((fact.metric, fact.start, fact.end, fact.document, fact.currency), fact)
    # A foreign filer adds its newest year in dollars, as a convenience: its own currency has more figures.
    counts = Counter((fact.document, fact.currency) for fact in found.values())
    own = {document: currency for (document, currency), _ in counts.most_common()[::-1]}
    return [fact for fact in found.values() if fact.currency == own[fact.document]]


def _facts(taxonomies: dict[str, Any]) -> Iterator[Fact]:
    tagged = taxonomies.get("ifrs-full", {}), taxonomies.get("us-gaap", {})
    units = (
        (metric, currency, rows)
        for metric, tags in TAGS.items()
        for tag in tags
        for taxonomy in tagged
        if tag in taxonomy
        for currency, rows in taxonomy[tag]["units"].items()
        if re.fullmatch("[A-Z]{3}", currency)
    )
    for metric, currency, rows in units:
        for row in rows:
            # A proxy statement repeats net income, at times on another scale.
            if "start" in row and row["form"].removesuffix("/A") in (*REPORTS, "6-K"):
                start, end, filed = (date.fromisoformat(row[key]) for key in ("start", "end", "filed"))
                value, seen = round(row["val"]), known_at(filed, NEW_YORK)
                yield Fact(metric, start, end, value, currency, EDGAR, row["form"], row["accn"], filed, seen)


def documents(ticker: str) -> list[Document]:
    """Reports and notices among the company's last thousand filings. Insiders' forms are left out."""
    if not (cik := _cik(ticker)):
        return []
    reply = _json(DATA, f"/submissions/CIK{cik:010}.json")
    with expecting("공시"):
        columns = ("accessionNumber", "form", "items", "filingDate", "primaryDocument")
        rows = zip(*(reply["filings"]["recent"][name] for name in columns), strict=True)
        return [
            Document(
                id=number,
                title=f"{form} {', '.join(ITEMS[item] for item in ITEMS if item in items.split(',')) or kind}",
                url=f"{WWW}/Archives/edgar/data/{cik}/{number.replace('-', '')}/{name}",
                filed=date.fromisoformat(filed),
                is_report=form in REPORTS,
                source=EDGAR,
            )
            for number, form, items, filed, name in rows
            if (kind := (REPORTS | NOTICES).get(form.removesuffix("/A")))
        ]


def text(document: Document) -> str:
    """Results, and a foreign filer's notices, are in an exhibit: the form itself is a cover page."""
    path = document.url.removeprefix(WWW)
    if RESULTS in document.title or document.title.startswith("6-K"):
        bundle = _get(WWW, f"{path.rpartition('/')[0]}/{document.id}.txt")
        if exhibits := re.findall(rb"<TYPE>EX-99(?:\.0?[12])?\s.*?<TEXT>(.*?)</TEXT>", bundle, re.DOTALL):
            return document_text(b"<p>".join(exhibits))
    words = document_text(_get(WWW, path))
    first_item = None if document.is_report else re.search(r"Item \d\.\d\d", words)
    return words[first_item.start() :] if first_item else words


def _cik(ticker: str) -> int | None:
    return _companies(base_url("TRADING_ROOM_EDGAR_URL", WWW), clock.today()).get(ticker.replace(".", "-"))


@lru_cache(maxsize=1)
def _companies(_base: str, _today: date) -> dict[str, int]:
    reply = _json(WWW, "/files/company_tickers.json")
    with expecting("회사 목록"):
        return {row["ticker"]: int(row["cik_str"]) for row in reply.values()}


def _json(host: str, path: str) -> Any:
    try:
        return json.loads(_get(host, path))
    except ValueError:
        raise ChangedReply("JSON이 아님") from None


def _get(host: str, path: str) -> bytes:
    if not re.fullmatch("[ -~]+@[ -~]+", address := contact()):
        raise Outage("SEC에 알릴 연락처는 영문 이메일 주소여야 합니다")
    with _one_at_a_time:
        time.sleep(PAUSE)
    url = base_url("TRADING_ROOM_EDGAR_URL", host) + path
    return fetch(url, timeout=SECONDS, max_bytes=MAX_BYTES, agent=f"Trading Room {address}")
