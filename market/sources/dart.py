"""Company filings and financial statements from OpenDART, which needs a free key."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from functools import lru_cache
from itertools import product
from threading import Lock
from typing import Any

from installation import clock, secrets
from installation.addresses import base_url
from market.financials import CONSOLIDATED, SEPARATE, Document, Fact, month_end, months_to
from market.models import NewsItem
from market.sources.articles import document_text, known_at
from market.sources.http import ChangedReply, Outage, expecting, fetch, fetch_json, unzipped

KEY_NAME = "DART_API_KEY"
SOURCE = "DART"  # `NewsItem.source` of a filing
LINK = "https://dart.fss.or.kr/dsaf001/main.do?rcpNo="
MOST_PAGES = 5
PAUSE = 0.1  # seconds between requests for reports; bursts near 1,000 a minute get an address blocked
OK, NO_DATA, NO_FILE = "000", "013", "014"
ROUTINE = re.compile("소유상황보고서|대량보유상황보고서|소유주식변동신고서|증권발행실적|투자설명서|일괄신고")
REPORTS = {
    "11011": (12, "사업보고서"),
    "11014": (9, "분기보고서"),
    "11012": (6, "반기보고서"),
    "11013": (3, "분기보고서"),
}
# A standard account's id without its taxonomy, and the names that stand for it where a company used no id.
ACCOUNTS = {
    "revenue": ("Revenue", r"매출액?|영업수익|수익\(매출액\)"),
    "gross_profit": ("GrossProfit", r"매출총이익(\(손실\))?"),
    "operating_profit": ("OperatingIncomeLoss", r"영업(이익|손익)(\(손실\))?"),
    "net_profit": ("ProfitLoss", r"(당기|분기|반기)순(이익|손익)(\(손실\))?"),
    "operating_cash_flow": ("CashFlowsFromUsedInOperatingActivities", "영업활동(으로인한)?순?현금흐름"),
    "capex": ("PurchaseOfPropertyPlantAndEquipmentClassifiedAsInvestingActivities", "유형자산의?취득"),
}
ERRORS = {
    "010": "등록되지 않은 DART 인증키입니다",
    "011": "사용할 수 없는 DART 인증키입니다",
    "020": "DART의 하루 요청 한도를 넘었습니다",
    "800": "DART가 점검 중입니다",
}

_downloading = Lock()


def available() -> bool:
    return bool(secrets.get(KEY_NAME))


def filings(ticker: str, since: date) -> list[NewsItem]:
    """Unsaved rows. DART gives a filing's date only, so it is stamped at that day's start."""
    return [
        NewsItem(
            ticker=ticker,
            title=each.title,
            source=SOURCE,
            url=each.url,
            published_at=clock.at(each.filed),
            seen_at=clock.now(),
        )
        for each in documents(ticker, since, clock.today())
    ]


def documents(ticker: str, first: date, last: date) -> list[Document]:
    if not (corp_code := _corp_code(ticker)):
        return []
    query = {
        "corp_code": corp_code,
        "bgn_de": f"{first:%Y%m%d}",
        "end_de": f"{last:%Y%m%d}",
        "page_count": 100,
    }
    found: list[Document] = []
    for page in range(1, MOST_PAGES + 1):
        if not (reply := _ask("list.json", {**query, "page_no": page})):
            break
        with expecting("공시"):
            found += map(_document, reply["list"])
            if page >= int(reply["total_page"]):
                break
    return found


def _document(row: dict[str, str]) -> Document:
    title, number = " ".join(row["report_nm"].split())[:500], str(int(row["rcept_no"]))
    is_report = bool(re.search(r"(^|\])(사업|반기|분기)보고서", title))
    return Document(
        number, title, LINK + number, date.fromisoformat(row["rcept_dt"]), is_report, source=SOURCE
    )


def text(document: Document) -> str:
    time.sleep(PAUSE)
    query = {"crtfc_key": secrets.get(KEY_NAME), "rcept_no": document.id}
    reply = fetch(f"{_base()}/document.xml", query, timeout=30)
    _check_download(reply)
    return document_text(unzipped(reply, f"{document.id}.xml"))


def facts(ticker: str, years: Iterable[int]) -> Iterator[list[Fact]]:
    """Each periodic report's figures, newest first: consolidated, or separate where there are none."""
    if not (corp_code := _corp_code(ticker)):
        return
    year_end = _year_end(corp_code)
    for year, (code, (months, form)) in product(sorted(years, reverse=True), REPORTS.items()):
        if year_end in (12, None) and month_end(year, months) >= clock.today():
            continue
        query = {"corp_code": corp_code, "bsns_year": year, "reprt_code": code}
        for division, source in (("CFS", CONSOLIDATED), ("OFS", SEPARATE)):
            time.sleep(PAUSE)
            if reply := _ask("fnlttSinglAcntAll.json", {**query, "fs_div": division}):
                with expecting("재무제표"):
                    number = reply["list"][0]["rcept_no"]
                    end = _period_end(year, months, year_end, date.fromisoformat(number[:8]))
                    found = list(_facts(reply["list"], end, months, source, form)) if end else []
                yield found
                break


def _year_end(corp_code: str) -> int | None:
    """The month in which the company closes its books."""
    try:
        return int(_ask("company.json", {"corp_code": corp_code})["acc_mt"])
    except (Outage, KeyError, ValueError, TypeError):
        return None


def _period_end(year: int, months: int, year_end: int | None, filed: date) -> date | None:
    """A reply does not date its figures. If the year's end is unknown, only a report filed in time for December's is used."""
    if year_end in (12, None):
        end = month_end(year, months)
        return end if year_end or 0 < (filed - end).days <= (121 if months == 12 else 65) else None
    ends = (month_end(each, (year_end or 12) + months) for each in range(year - 2, year + 1))
    return max((end for end in ends if end < filed), default=None)


def _facts(rows: list[dict[str, str]], end: date, months: int, source: str, form: str) -> Iterator[Fact]:
    number, year_ago = rows[0]["rcept_no"], month_end(end.year - 1, end.month)
    filed = date.fromisoformat(number[:8])
    for metric, (account, names) in ACCOUNTS.items():
        is_flow = metric in ("operating_cash_flow", "capex")
        sheet = [row for row in rows if row["sj_div"] in (("CF",) if is_flow else ("IS", "CIS"))]
        matches = [row for row in sheet if row["account_id"].partition("_")[2] == account]
        matches += [
            row for row in sheet if re.fullmatch(names, re.sub(r"^[^가-힣]+|\s", "", row["account_nm"]))
        ]
        if months == 12:
            columns = {"thstrm_amount": (end, 12), "frmtrm_amount": (year_ago, 12)}
        elif is_flow:  # an interim cash flow runs from the year's start
            columns = {"thstrm_amount": (end, months), "frmtrm_q_amount": (year_ago, months)}
        else:
            columns = {"thstrm_amount": (end, 3), "frmtrm_q_amount": (year_ago, 3)}
            if months > 3:
                columns |= {"thstrm_add_amount": (end, months), "frmtrm_add_amount": (year_ago, months)}
        for row, (column, (last, length)) in product(matches[:1], columns.items()):
            if (written := (row.get(column) or "").replace(",", "").strip()) not in ("", "-"):
                value = abs(int(written)) if metric == "capex" else int(written)
                currency, seen = (row.get("currency") or "KRW")[:3], known_at(filed, clock.KST)
                yield Fact(
                    metric, months_to(last, length), last, value, currency, source, form, number, filed, seen
                )


def _base() -> str:
    return base_url("TRADING_ROOM_DART_URL", "https://opendart.fss.or.kr/api")


def _ask(endpoint: str, query: Mapping[str, Any]) -> dict[str, Any]:
    """Empty if DART has no such data."""
    reply = fetch_json(f"{_base()}/{endpoint}", {"crtfc_key": secrets.get(KEY_NAME), **query})
    with expecting("DART 응답"):
        if reply["status"] not in (OK, NO_DATA):
            raise _refusal(reply["status"])
        return reply if reply["status"] == OK else {}


def _corp_code(ticker: str) -> str | None:
    with _downloading:
        companies = _corp_codes(_base(), secrets.get(KEY_NAME), clock.today())
    # A preferred share's filings are those of its common share.
    return companies.get(ticker) or companies.get(ticker[:5] + "0")


def _check_download(reply: bytes) -> None:
    """An error comes as XML in place of the zip."""
    if refused := re.search(rb"<status>(\d{3})</status>", reply[:300]):
        status = refused[1].decode()
        raise ChangedReply("문서가 없음") if status in (NO_DATA, NO_FILE) else _refusal(status)


@lru_cache(maxsize=1)
def _corp_codes(base: str, key: str, _today: date) -> dict[str, str]:
    """DART's company code for each listed ticker, downloaded once a day."""
    reply = fetch(f"{base}/corpCode.xml", {"crtfc_key": key}, timeout=60)
    _check_download(reply)
    # A hundred thousand flat records: a tree of them would cost ten times the memory.
    record = rb"<corp_code>(\d{8})</corp_code>(?:(?!<corp_code>).)*?<stock_code>(\w{6})</stock_code>"
    pairs = re.findall(record, unzipped(reply), re.DOTALL)
    if not pairs:
        raise ChangedReply("회사 목록이 비어 있음")
    return {ticker.decode(): corp_code.decode() for corp_code, ticker in pairs}


def _refusal(status: str) -> Outage:
    return Outage(ERRORS.get(status, f"DART가 오류로 답했습니다 (상태 {status!s:.8})"))
