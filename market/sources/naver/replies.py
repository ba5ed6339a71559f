"""Naver's three hosts, and its way of writing numbers and times."""

from datetime import date, datetime
from typing import Any

from installation.addresses import base_url
from installation.clock import KST
from market.sources.http import TIMEOUT_SECONDS, ChangedReply, Params, fetch_json

POLLING = ("TRADING_ROOM_NAVER_POLLING_URL", "https://polling.finance.naver.com")
CHART = ("TRADING_ROOM_NAVER_CHART_URL", "https://api.stock.naver.com")
MOBILE = ("TRADING_ROOM_NAVER_MOBILE_URL", "https://m.stock.naver.com")

# A share that is always there: if Naver has nothing for it, the fault is Naver's and not a ticker's.
CANARY = "005930"


def get(
    host: tuple[str, str], path: str, params: Params | None = None, timeout: float = TIMEOUT_SECONDS
) -> Any:
    variable, default = host
    base = base_url(variable, base_url("TRADING_ROOM_NAVER_URL", default))
    return fetch_json(base + path, params, timeout=timeout)


def rows_of(reply: Any) -> list[Any]:
    """An empty list is how a withdrawn endpoint often answers, so it is never taken as "no data"."""
    if not isinstance(reply, list) or not reply:
        raise ChangedReply("빈 목록")
    return reply


def number(value: str | float) -> float:
    """71000.0, "71,000", "+1,200" or "14.20배"."""
    return float(value.replace(",", "").rstrip("원배%") if isinstance(value, str) else value)


def positive(value: str | float) -> float:
    if not 0 < (parsed := number(value)) < 1e12:
        raise ValueError(value)
    return parsed


def figure(value: str | None) -> float | None:
    return None if value in (None, "", "-", "N/A") else number(value or "")


def whole(value: str | None) -> int | None:
    return None if (parsed := figure(value)) is None else round(parsed)


def day(text: str) -> date:
    return date.fromisoformat(text[:10] if "-" in text else text[:8])


def minute(text: str) -> datetime:
    """202612241005, with or without seconds."""
    return datetime.fromisoformat(f"{text[:8]}T{text[8:12]}").replace(tzinfo=KST)


def moment(text: str) -> datetime:
    parsed = datetime.fromisoformat(text)
    return parsed.astimezone(KST) if parsed.tzinfo else parsed.replace(tzinfo=KST)
