"""Company filings from OpenDART, which needs a free key."""

import re
from datetime import date
from functools import lru_cache
from threading import Lock

from installation import clock, secrets
from installation.addresses import base_url
from market.models import NewsItem
from market.sources.http import ChangedReply, Outage, expecting, fetch, fetch_json, unzipped

KEY_NAME = "DART_API_KEY"
SOURCE = "DART"  # `NewsItem.source` of a filing
LINK = "https://dart.fss.or.kr/dsaf001/main.do?rcpNo="
MOST_PAGES = 5
OK, NO_DATA = "000", "013"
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
    base = base_url("TRADING_ROOM_DART_URL", "https://opendart.fss.or.kr/api")
    key = secrets.get(KEY_NAME)
    with _downloading:
        companies = _corp_codes(base, key, clock.today())
    # A preferred share's filings are those of its common share.
    if not (corp_code := companies.get(ticker) or companies.get(ticker[:5] + "0")):
        return []
    query = {
        "crtfc_key": key,
        "corp_code": corp_code,
        "bgn_de": f"{since:%Y%m%d}",
        "end_de": f"{clock.today():%Y%m%d}",
    }
    found = []
    for page in range(1, MOST_PAGES + 1):
        reply = fetch_json(f"{base}/list.json", {**query, "page_no": page, "page_count": 100})
        with expecting("공시"):
            if reply["status"] == NO_DATA:
                break
            if reply["status"] != OK:
                raise _refusal(reply["status"])
            found += [_filing(ticker, row) for row in reply["list"]]
            if page >= int(reply["total_page"]):
                break
    return found


def _filing(ticker: str, row: dict[str, str]) -> NewsItem:
    return NewsItem(
        ticker=ticker,
        title=" ".join(row["report_nm"].split())[:500],
        source=SOURCE,
        url=f"{LINK}{int(row['rcept_no'])}",
        published_at=clock.at(date.fromisoformat(row["rcept_dt"])),
        seen_at=clock.now(),
    )


@lru_cache(maxsize=1)
def _corp_codes(base: str, key: str, _today: date) -> dict[str, str]:
    """DART's company code for each listed ticker, downloaded once a day."""
    reply = fetch(f"{base}/corpCode.xml", {"crtfc_key": key}, timeout=60)
    if refused := re.search(rb"<status>(\d{3})</status>", reply[:300]):
        raise _refusal(refused[1].decode())
    # A hundred thousand flat records: a tree of them would cost ten times the memory.
    record = rb"<corp_code>(\d{8})</corp_code>(?:(?!<corp_code>).)*?<stock_code>(\w{6})</stock_code>"
    pairs = re.findall(record, unzipped(reply), re.DOTALL)
    if not pairs:
        raise ChangedReply("회사 목록이 비어 있음")
    return {ticker.decode(): corp_code.decode() for corp_code, ticker in pairs}


def _refusal(status: str) -> Outage:
    return Outage(ERRORS.get(status, f"DART가 오류로 답했습니다 (상태 {status!s:.8})"))
