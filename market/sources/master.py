"""The listing, from KIS's master files, which need no key."""

from typing import NamedTuple

from installation.addresses import base_url
from market.models import Instrument
from market.sources.http import ChangedReply, expecting, fetch, unzipped
from market.venues import KRX, US

HUNDRED_MILLION = 100_000_000
SHARE_GROUPS = {"ST", "RT", "IF", "MF", "SC", "DR", "FS"}  # shares, REITs, listed funds, foreign issuers
ETF_GROUPS = {"EF", "FE"}
WARNINGS = {"01": "투자주의", "02": "투자경고", "03": "투자위험"}
US_EXCHANGES, US_SHARE, US_ETP = ("NAS", "NYS", "AMS"), "2", "3"
OVERHEATED = {"1": "단기과열 예고", "2": "단기과열", "3": "단기과열"}  # 3 is an extension
DELISTING_SALE = "정리매매"


class Layout(NamedTuple):
    """The length of a record's fixed tail, and offsets into it."""

    tail: int
    flags: int  # halted, delisting sale, management, then two digits of warning
    preferred: int
    market_cap: int
    overheated: int = 32
    investor_alert: int | None = None  # KOSDAQ alone designates these


LAYOUTS = {"KOSPI": Layout(227, 60, 158, 212, 32), "KOSDAQ": Layout(221, 55, 153, 206, 27, 30)}


def instruments() -> list[Instrument]:
    sectors = {line[1:5]: line[5:].strip() for line in _lines("idxcode.mst")}
    listed = []
    for market in LAYOUTS:
        lines = _lines(f"{market.lower()}_code.mst")
        with expecting("종목 목록"):
            listed += [each for line in lines if (each := _instrument(line, market, sectors))]
    if not listed:
        raise ChangedReply("종목 목록이 비어 있음")
    return listed


def us_instruments() -> list[Instrument]:
    """Tab-separated. Indices, warrants, and the preferred shares and units whose symbols we cannot hold are left out."""
    listed = []
    for exchange in US_EXCHANGES:
        lines = _lines(f"{exchange.lower()}mst.cod")
        with expecting("미국 종목 목록"):
            for cells in ([cell.strip() for cell in line.split("\t")] for line in lines if line.strip()):
                code, name, kind = cells[4].replace("/", "."), cells[6] or cells[7], cells[8]
                if kind in (US_SHARE, US_ETP) and US.is_code(code):
                    listed.append(
                        Instrument(code, name[:100], US.market, is_etf=kind == US_ETP, exchange=exchange)
                    )
    if not listed:
        raise ChangedReply("미국 종목 목록이 비어 있음")
    return list({each.code: each for each in listed}.values())


def _lines(name: str) -> list[str]:
    base = base_url("TRADING_ROOM_MASTER_URL", "https://new.real.download.dws.co.kr/common/master")
    archive = fetch(f"{base}/{name}.zip", timeout=30)
    return unzipped(archive).decode("cp949", errors="replace").splitlines()


def _instrument(line: str, market: str, sectors: dict[str, str]) -> Instrument | None:
    layout = LAYOUTS[market]
    code, name, tail = line[:9].strip(), line[21 : -layout.tail].strip(), line[-layout.tail :]
    if not KRX.is_code(code):
        return None
    if not (tail[:2].isalpha() and tail[:2].isupper() and name):
        raise ValueError("the record's length has changed")
    if tail[:2] not in SHARE_GROUPS | ETF_GROUPS:
        return None
    flags = tail[layout.flags : layout.flags + 5]
    warnings = [
        DELISTING_SALE * (flags[1] == "Y"),
        "관리종목" * (flags[2] == "Y"),
        "투자주의환기" * (layout.investor_alert is not None and tail[layout.investor_alert] == "Y"),
        WARNINGS.get(flags[3:], ""),
        OVERHEATED.get(tail[layout.overheated], ""),
    ]
    # The middle classification says more than the large one, which for most companies is "manufacturing".
    sector_codes = [part for part in (tail[7:11], tail[3:7]) if part != "0000" and part in sectors]
    return Instrument(
        code=code,
        name=name,
        market=market,
        sector=sectors[sector_codes[0]] if sector_codes else "",
        is_etf=tail[:2] in ETF_GROUPS,
        is_preferred=tail[layout.preferred] not in "0 ",
        market_cap=int(tail[layout.market_cap : layout.market_cap + 9].strip() or 0) * HUNDRED_MILLION
        or None,
        halted=flags[0] == "Y",
        warning=", ".join(filter(None, warnings)),
    )
