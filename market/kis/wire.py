"""One HTTP exchange, never repeated, and what its failure says about whether the request arrived."""

import json
import time
from dataclasses import dataclass
from typing import Any

import requests
import urllib3

from installation import secrets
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
    deadline = time.monotonic() + timeout
    try:
        # A new connection each time: a kept one that had gone stale would make an order's fate unknown.
        with requests.request(
            method, keys.host + path, timeout=timeout, stream=True, allow_redirects=False, **request
        ) as reply:
            raw = b""
            while chunk := reply.raw.read1(65_536, decode_content=True):
                raw += chunk
                if time.monotonic() > deadline or len(raw) > MOST_BYTES:
                    raise requests.Timeout
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        if _never_connected(error):
            raise NotSent("한국투자증권 서버에 연결할 수 없습니다") from None
        raise NoAnswer("한국투자증권의 응답을 받지 못했습니다") from None
    try:
        body = dict(json.loads(raw))
    except (TypeError, ValueError):
        raise NoAnswer(f"한국투자증권의 응답을 읽을 수 없습니다 (HTTP {reply.status_code})") from None
    message = str(body.get("msg1") or body.get("error_description") or "")
    for private in (keys.app_secret, keys.app_key, keys.account):
        message = message.replace(private, "[secret]")
    return Reply(
        status=reply.status_code,
        body=body,
        has_more=reply.headers.get("tr_cont", "").strip() in ("F", "M"),
        code=str(body.get("msg_cd") or body.get("error_code") or "").strip()[:20],
        message=" ".join(secrets.redact(message).split())[:200] if message else "",
    )


def _never_connected(error: Exception) -> bool:
    reason = getattr(error.args[0], "reason", None) if error.args else None
    reason = getattr(reason, "original_error", reason)  # behind a proxy
    return isinstance(reason, urllib3.exceptions.NewConnectionError | urllib3.exceptions.ConnectTimeoutError)
