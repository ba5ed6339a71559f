"""How a call to KIS fails, and what to tell the owner."""

from market.outages import BrokerError as KisError
from market.outages import NoAnswer, NotSent, Rejected

__all__ = ["ADVICE", "KisError", "NoAnswer", "NotSent", "Rejected"]

# Said in place of KIS's own words, which do not tell the owner what is wrong.
ADVICE = {
    "EGW00103": "App Key가 맞지 않습니다",
    "EGW00105": "App Secret이 맞지 않습니다",
    "EGW00304": "App Secret이 맞지 않습니다",
    "EGW00133": "접근 토큰은 1분에 한 번만 받을 수 있습니다",
    "EGW02004": "모의투자 키와 실전투자 키가 서로 바뀐 것 같습니다",
    "APBK1681": "해외 레버리지 ETP는 기본예탁금을 채워야 살 수 있습니다",
    "APBK1744": "퇴직연금(IRP) 계좌는 API로 주문할 수 없습니다",
    "APBK1943": "한국투자증권 앱에서 최선집행기준 설명서를 확인해야 국내 주식을 주문할 수 있습니다",
}
