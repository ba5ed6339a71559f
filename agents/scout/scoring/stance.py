"""Whether a passage is good or bad news for a company, by counting the market's stock phrases."""

import re
from typing import Literal

Stance = Literal["bullish", "neutral", "bearish"]
STANCE_LABELS: dict[str, str] = {"bullish": "호재", "neutral": "중립", "bearish": "악재"}

_BURDEN = (
    r"(?:적자|손실|우려|부담|리스크|불확실성|부진|비용|원가|재고|부채|악재)(?:\s?폭)?[이가은는도을를]?\s?"
)
_DEAL = r"(?:수주|계약|승인|허가|인수|합병|공급|임상|납품|증설|호재|흑자\s?전환)[이가은는도을를에설]?\s?"
# Tried in order at each position, so that "적자 축소" is one good phrase and "수주 취소" one bad one.
_PHRASES = re.compile(
    rf"(?P<relief>{_BURDEN}(?:축소|감소|해소|완화|탈출|과도|제한적|하락))"
    rf"|(?P<setback>{_BURDEN}(?:확대|증가|급증|상승|지속)|(?:{_DEAL})+(?:취소|해지|불발|실패|무산|중단|지연|철회|거절|보류|감소|급감)"
    r"|사실\s?무근|하향|쇼크|적자\s?전환|유상\s?증자|횡령|배임|상장\s?폐지|거래\s?정지|관리\s?종목|압수\s?수색|하한가|downgrade)"
    r"|(?P<boost>상향|서프라이즈|흑자\s?전환|(?:사상|역대)\s?최[대고]|공급\s?계약|자사주\s?(?:매입|소각|취득)|upgrade)"
    r"|(?P<good>수주|증가|급증|성장|개선|호조|호실적|상회|수혜|강세|급등|상승|신고가|상한가|돌파|확대|증설|회복|반등|호재|체결|주주\s?환원"
    r"|저평가|최선호|(?<![순과])매수|승인|\bbuy\b|\bbeat)"
    r"|(?P<bad>감소|급감|부진|악화|둔화|하회|적자|손실|약세|급락|폭락|하락|신저가|우려|차질|소송|제재|담합|과징금|리콜|파업|화재\s?(?:발생|사고)"
    r"|악재|매도|\bsell\b|\bmiss)"
)
_POINTS = {"relief": 1, "boost": 2, "good": 1, "bad": -1, "setback": -3}
_DENIED = re.compile(r"[가-힣]{0,3}\s?(?:않|없|아니|아냐|못)")
_HEADLINE_WEIGHT = 3
_BODY_LENGTH = 800  # Further down, reports turn to standard risks and other companies.


def read_stance(headline: str, body: str) -> Stance:
    """A headline that takes a side settles it: a target cut stays bad news however hopeful the report's body."""
    lead = sum(_points(headline))
    if abs(lead) >= 2:
        return "bullish" if lead > 0 else "bearish"
    points = _points(headline) * _HEADLINE_WEIGHT + _points(body[:_BODY_LENGTH])
    good, bad = sum(p for p in points if p > 0), -sum(p for p in points if p < 0)
    if good > 2 * bad:
        return "bullish"
    return "bearish" if bad > good else "neutral"


def _points(text: str) -> list[int]:
    return [
        _POINTS[str(phrase.lastgroup)]
        for phrase in _PHRASES.finditer(text)
        if not _DENIED.match(text, phrase.end())
    ]
