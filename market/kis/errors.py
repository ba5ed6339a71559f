"""The three ways a call fails. For an order they differ in whether it may exist at the broker."""

from market.outages import Outage

# Said in place of KIS's own words, which do not tell the owner what is wrong.
ADVICE = {
    "EGW00103": "App Key가 맞지 않습니다",
    "EGW00105": "App Secret이 맞지 않습니다",
    "EGW00304": "App Secret이 맞지 않습니다",
    "EGW00133": "접근 토큰은 1분에 한 번만 받을 수 있습니다",
    "EGW02004": "모의투자 키와 실전투자 키가 서로 바뀐 것 같습니다",
    "APBK1744": "퇴직연금(IRP) 계좌는 API로 주문할 수 없습니다",
    "APBK1943": "한국투자증권 앱에서 최선집행기준 설명서를 확인해야 국내 주식을 주문할 수 있습니다",
}


class KisError(Outage):
    """The message is Korean, and holds no key, token or account number."""


class NotSent(KisError):
    """The request never left, or was turned away at the gate before anything was done."""


class Rejected(KisError):
    """KIS read the request and said no."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"{message} ({code})")
        self.code = code


class NoAnswer(KisError):
    """The request left and nothing conclusive came back: it may have been carried out."""
