"""One HTTP exchange, never repeated, and what its failure says about whether the request arrived."""

import json
from dataclasses import dataclass
from typing import Any

from installation import network, secrets
from market.kis.errors import NoAnswer, NotSent
from market.kis.keys import Keys

MOST_BYTES = 2_000_000


@dataclass(frozen=True)
class Reply:
    status: int
    body: dict[str, Any]
    has_more: bool
    code: str  # blank when KIS gave none
    message: str


def exchange(keys: Keys, method: str, path: str, timeout: float, **request: Any) -> Reply:
    """`timeout` is for the whole of it."""
    try:
        # A new connection each time: a kept one that had gone stale would make an order's fate unknown.
        reply = network.request(method, keys.host + path, seconds=timeout, max_bytes=MOST_BYTES, **request)
    except network.NetworkError as error:
        if not error.sent:
            raise NotSent("한국투자증권 서버에 연결할 수 없습니다") from None
        raise NoAnswer("한국투자증권의 응답을 받지 못했습니다") from None
    try:
        body = dict(json.loads(reply.body))
    except (TypeError, ValueError):
        raise NoAnswer(f"한국투자증권의 응답을 읽을 수 없습니다 (HTTP {reply.status})") from None
    message = str(body.get("msg1") or body.get("error_description") or "")
    for private in (keys.app_secret, keys.app_key, keys.account):
        message = message.replace(private, "[secret]")
    return Reply(
        status=reply.status,
        body=body,
        has_more=reply.headers.get("tr_cont", "").strip() in ("F", "M"),
        code=str(body.get("msg_cd") or body.get("error_code") or "").strip()[:20],
        message=" ".join(secrets.redact(message).split())[:200] if message else "",
    )
