"""Authorised, paced calls. A call is repeated only when KIS says that it did nothing with it."""

import time
from collections.abc import Iterator, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any

from installation import clock
from installation.problems import Problem
from market.kis import keys, pace, tokens, wire
from market.kis.errors import ADVICE, NoAnswer, NotSent, Rejected
from market.kis.preferences import KisPreferences

Fields = Mapping[str, str]

ATTEMPTS = 3
MOST_PAGES = 100
BUSY = {"EGW00201", "EGW00215", "SYDB0050"}  # the last: a list changed while it was being paged
BAD_TOKEN = {"EGW00121", "EGW00122", "EGW00123"}
WRONG_KEY_OR_MODE = {"EGW00103", "EGW00105", "EGW00304", "EGW02004", "EGW02006"}
# The gateway timed out, or KIS failed after it had taken the call. Both are worded like a refusal.
INCONCLUSIVE = {"EGW00301", "EGW00302", *(f"OPSQ{number:04}" for number in range(4, 12))}


class Client:
    def __init__(self, credentials: keys.Keys) -> None:
        preferences = KisPreferences.load()
        self.keys = credentials
        self.is_live = credentials.mode == keys.LIVE
        self._per_second = preferences.live_per_second if self.is_live else preferences.mock_per_second
        self._timeout = preferences.timeout_seconds

    @property
    def account(self) -> Fields:
        return {"CANO": self.keys.account, "ACNT_PRDT_CD": self.keys.product}

    def get(self, path: str, tr_id: str, params: Fields) -> dict[str, Any]:
        return self.call("GET", path, tr_id, params=params).body

    def pages(self, path: str, tr_id: str, params: Fields, width: int = 100) -> Iterator[dict[str, Any]]:
        """Every page, or an error: part of a list must never pass for the whole. `width` names its cursor."""
        cursor = {f"CTX_AREA_FK{width}": "", f"CTX_AREA_NK{width}": ""}
        for page in range(MOST_PAGES):
            reply = self.call("GET", path, tr_id, more="N" if page else "", params={**params, **cursor})
            yield reply.body
            if not reply.has_more:
                return
            previous, cursor = cursor, {name: reply.body.get(name.lower(), "") for name in cursor}
            if cursor == previous:
                break
        raise NoAnswer("한국투자증권의 목록이 끝나지 않습니다")

    def call(
        self, method: str, path: str, tr_id: str, more: str = "", by: datetime | None = None, **request: Any
    ) -> wire.Reply:
        """Nothing leaves after `by`, however long the queue was or the machine slept."""
        token = tokens.current(self.keys, self._timeout)
        for attempt in range(1, ATTEMPTS + 1):
            pace.wait_turn(self.keys.mode, self._per_second)
            if by and clock.now() > by:
                raise NotSent("확인한 지 너무 오래되어 보내지 않았습니다")
            headers = {
                "content-type": "application/json; charset=utf-8",
                "authorization": f"Bearer {token}",
                "appkey": self.keys.app_key,
                "appsecret": self.keys.app_secret,
                "tr_id": self.keys.tr_id(tr_id),
                "custtype": "P",
                "tr_cont": more,
            }
            reply = wire.exchange(self.keys, method, path, self._timeout, headers=headers, **request)
            if reply.code not in BUSY | BAD_TOKEN:
                return _successful(reply)
            if attempt < ATTEMPTS and reply.code in BAD_TOKEN:
                token = tokens.current(self.keys, self._timeout, spoiled=token)
            elif attempt < ATTEMPTS:
                time.sleep(attempt / self._per_second)
        raise NotSent(f"{reply.message} ({reply.code})")


def _successful(reply: wire.Reply) -> wire.Reply:
    verdict = str(reply.body.get("rt_cd") or "").strip()
    if reply.status == 200 and verdict == "0":
        return reply
    # A server error with a code we do not know may have come after the work was done.
    is_clear_no = reply.status < 500 and verdict not in ("", "0") and reply.code not in INCONCLUSIVE
    if reply.code and (is_clear_no or reply.code in WRONG_KEY_OR_MODE):
        raise Rejected(reply.code, ADVICE.get(reply.code) or reply.message)
    detail = reply.code or f"HTTP {reply.status}"
    raise NoAnswer(f"한국투자증권이 처리 결과를 알려 주지 않았습니다 ({detail})")


def connect(mode: str) -> Client:
    try:
        return Client(keys.load(mode))
    except Problem as problem:
        raise NotSent(str(problem).removesuffix(".")) from None


def whole(text: str) -> int:
    """A number as KIS writes it: "000120", " -20", "71000.0000". A blank is an error, never zero."""
    return round(Decimal(text))
