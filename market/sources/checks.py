"""One real request to each source, read as the product would read it."""

from collections.abc import Callable, Collection, Sized
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from installation import clock
from installation.checks import Check
from installation.wording import moment, won
from market.sources import dart, edgar, health, master, yahoo
from market.sources.health import Source
from market.sources.http import ChangedReply, Outage, Unreachable
from market.sources.naver import company, prices
from market.sources.naver.replies import CANARY

Probe = Callable[[], str]

RECENT = timedelta(days=12)
ADDRESS_SETTINGS = {
    health.LISTING: "TRADING_ROOM_MASTER_URL",
    health.FILINGS: "TRADING_ROOM_DART_URL",
    health.EDGAR: "TRADING_ROOM_EDGAR_URL",
    health.YAHOO: "HTTPS_PROXY",
}
SWITCHED_OFF = {
    health.EDGAR: (
        "SEC에 알릴 연락처가 없습니다.",
        "미국 재무제표를 받으려면 설정 › 시세 수집에 이메일 주소를 넣으세요.",
    ),
    health.YAHOO: ("꺼져 있습니다.", "미국 주식을 쓰려면 환경 변수 TRADING_ROOM_YFINANCE를 지우세요."),
    health.FILINGS: (
        "인증키가 없습니다.",
        "opendart.fss.or.kr에서 무료 키를 받아 설정·상태 › 상태에 넣으세요.",
    ),
}


def checks() -> list[Check]:
    """For `doctor`: nothing is stored."""
    results = [
        Check(source.name, "failed", str(answer), _fix(source, answer))
        if isinstance(answer, Outage)
        else Check(source.name, "ok", answer)
        for source, answer in _ask(_probes()).items()
    ]
    off = [source for source in SWITCHED_OFF if source not in _probes()]
    return results + [Check(source.name, "skipped", *SWITCHED_OFF[source]) for source in off]


def recheck(keys: Collection[str] | None = None) -> None:
    """Ask these sources (or all) again and record the answers, so that a recovery shows without waiting."""
    probes = _probes()
    for source in SWITCHED_OFF.keys() - probes.keys():
        health.forget(source)
    del probes[health.LISTING]  # a large download, which its own job repeats until it succeeds
    asked = {source: probe for source, probe in probes.items() if keys is None or source.key in keys}
    for source, answer in _ask(asked).items():
        health.record(source, answer if isinstance(answer, Outage) else None)


def _probes() -> dict[Source, Probe]:
    since = clock.now() - RECENT
    probes: dict[Source, Probe] = {
        health.QUOTES: _quote,
        health.MINUTES: lambda: _count(prices.minutes(CANARY, since)),
        health.DAILY: lambda: _count(prices.daily(CANARY, since.date())),
        health.LISTING: lambda: _count(master.instruments()),
        health.INDICES: lambda: _count(
            prices.index_history("KOSPI", since.date()) | prices.index_now("KOSPI")
        ),
        health.USD_KRW: lambda: f"1달러 {max(prices.usd_krw(since.date()).items())[1]:,.2f}원",
        health.FLOWS: lambda: _count(company.flows(CANARY)),
        health.RATIOS: lambda: _count(company.ratios(CANARY)),
        health.STATEMENTS: lambda: _count(company.statements(CANARY)),
        health.NEWS: lambda: _count(company.news(CANARY)),
    }
    if yahoo.enabled():
        probes[health.YAHOO] = lambda: f"{yahoo.CANARY} ${yahoo.quote(yahoo.CANARY).price:,.2f}"
    if dart.available():
        probes[health.FILINGS] = lambda: _count(dart.filings(CANARY, since.date()))
    if edgar.available():
        probes[health.EDGAR] = _edgar
    return probes


def _ask(probes: dict[Source, Probe]) -> dict[Source, str | Outage]:
    def answer(probe: Probe) -> str | Outage:
        try:
            return probe()
        except Outage as outage:
            return outage

    with ThreadPoolExecutor(len(probes) or 1) as pool:
        return dict(zip(probes, pool.map(answer, probes.values()), strict=True))


def _quote() -> str:
    if not (trade := prices.quotes([CANARY]).get(CANARY)):
        raise ChangedReply(f"{CANARY}의 현재가가 없음")
    return f"{CANARY} {won(trade.price)} ({moment(trade.at)})"


def _edgar() -> str:
    if not (filed := edgar.documents(edgar.CANARY)):
        raise ChangedReply(f"{edgar.CANARY}의 공시가 없음")
    return _count(filed)


def _count(rows: Sized) -> str:
    return f"{len(rows):,}건을 읽었습니다."


def _fix(source: Source, outage: Outage) -> str:
    address = ADDRESS_SETTINGS.get(source, "TRADING_ROOM_NAVER_…_URL")
    if isinstance(outage, Unreachable):
        return f"인터넷 연결과 방화벽을 확인하세요. {address} 값을 바꿨다면 그 주소도 확인하세요."
    if source == health.FILINGS:
        return "opendart.fss.or.kr에서 인증키 상태와 사용량을 확인하고, 설정·상태 › 상태에 다시 넣으세요."
    if source == health.EDGAR and not isinstance(outage, ChangedReply):
        return "설정 › 시세 수집의 이메일 주소를 확인하고, 10분쯤 뒤에 다시 해 보세요."
    if isinstance(outage, ChangedReply):
        return "점검 중일 수 있으니 잠시 뒤 다시 해 보세요. 계속되면 Trading Room을 새 버전으로 올리세요."
    return "잠시 뒤 다시 해 보세요. 계속 거절되면 설정의 시세 수집에서 초당 요청 수를 낮추세요."
