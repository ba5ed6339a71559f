"""A mode's host, key and account. They only ever travel together, because KIS routes by tr_id, not host."""

import hashlib
import os
import re
from dataclasses import dataclass, field

from installation import secrets
from installation.addresses import base_url
from installation.problems import Problem

MOCK = "kis_mock"
LIVE = "kis_live"
LABELS = {MOCK: "모의투자", LIVE: "실전투자"}
HOSTS = {
    MOCK: ("TRADING_ROOM_KIS_MOCK_URL", "https://openapivts.koreainvestment.com:29443"),
    LIVE: ("TRADING_ROOM_KIS_LIVE_URL", "https://openapi.koreainvestment.com:9443"),
}
PARTS = ("APP_KEY", "APP_SECRET", "ACCOUNT")
ACCOUNT_NUMBER = re.compile(r"([0-9]{8})[- ]?([0-9]{2})?")
UNSUPPORTED_PRODUCTS = {"29": "퇴직연금(IRP)", "55": "퇴직연금(DC)", "03": "선물옵션", "08": "해외선물옵션"}
IRREGULAR_MOCK_IDS = {"TTTT1006U": "VTTT1001U"}  # a US sale
KEY_TEXT = re.compile(r"[!-~]{16,400}")


@dataclass(frozen=True)
class Keys:
    mode: str
    app_key: str = field(repr=False)
    app_secret: str = field(repr=False)
    account: str = field(repr=False)  # eight digits
    product: str = "01"

    @property
    def host(self) -> str:
        variable, default = HOSTS[self.mode]
        return base_url(variable, default)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(f"{self.host} {self.app_key} {self.app_secret}".encode()).hexdigest()[:16]

    @property
    def account_fault(self) -> str | None:
        """Why this kind of account cannot trade shares through the API."""
        if kind := UNSUPPORTED_PRODUCTS.get(self.product):
            return f"{kind} 계좌(-{self.product})는 API로 주식을 주문할 수 없습니다"
        return None

    @property
    def masked_account(self) -> str:
        return f"••••{self.account[-4:]}-{self.product}"

    def tr_id(self, live_id: str) -> str:
        """Account and order ids start with T, or V on the mock service. Market data has one id for both."""
        if self.mode == MOCK and live_id.startswith("T"):
            return IRREGULAR_MOCK_IDS.get(live_id, f"V{live_id[1:]}")
        return live_id


def secret_name(mode: str, part: str) -> str:
    return f"{mode.upper()}_{part}"


def parse(mode: str, app_key: str, app_secret: str, account: str) -> Keys:
    for label, text in (("App Key", app_key), ("App Secret", app_secret)):
        if not KEY_TEXT.fullmatch(text.strip()):
            raise Problem(f"{label} 값이 올바르지 않습니다. KIS Developers에서 전체를 다시 복사해 주세요.")
    number = ACCOUNT_NUMBER.fullmatch(account.strip())
    if not number:
        raise Problem("계좌번호는 12345678-01처럼 8자리와 2자리로 적어 주세요.")
    return Keys(mode, app_key.strip(), app_secret.strip(), number[1], number[2] or "01")


def exist(mode: str) -> bool:
    return all(secrets.get(secret_name(mode, part)) for part in PARTS)


def are_in_environment(mode: str) -> bool:
    return any(os.environ.get(secret_name(mode, part)) for part in PARTS)


def load(mode: str) -> Keys:
    if not exist(mode):
        raise Problem(f"한국투자증권 {LABELS[mode]} 키가 없습니다. 설정의 증권사 연결에서 입력해 주세요.")
    return parse(mode, *(secrets.get(secret_name(mode, part)) for part in PARTS))


def save(keys: Keys) -> None:
    values = (keys.app_key, keys.app_secret, f"{keys.account}-{keys.product}")
    for part, value in zip(PARTS, values, strict=True):
        secrets.put(secret_name(keys.mode, part), value)


def forget(mode: str) -> None:
    for part in (*PARTS, "TOKEN"):
        secrets.put(secret_name(mode, part), "")
