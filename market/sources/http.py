"""GET with a deadline and a size limit. Every failure is an `Outage` that is safe to show and store."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from functools import cache
from typing import Any

import requests

from installation import network
from market.outages import ChangedReply, Oversized, Refused, Unreachable
from market.outages import Outage as Outage
from market.outages import expecting as expecting

BROWSER = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/140.0 Safari/537.36"
TIMEOUT_SECONDS = 8.0
MAX_BYTES = 10_000_000

Params = Mapping[str, str | int]


@cache
def _session() -> requests.Session:
    return network.new_session(connections=64)


def fetch(
    url: str,
    params: Params | None = None,
    *,
    timeout: float = TIMEOUT_SECONDS,
    max_bytes: int = MAX_BYTES,
    agent: str = BROWSER,
) -> bytes:
    """The body of a 200 reply. The timeout also bounds a reply that trickles in."""
    try:
        reply = network.request(
            "GET",
            url,
            params=params,
            seconds=timeout,
            max_bytes=max_bytes,
            session=_session(),
            headers={"User-Agent": agent},
        )
    except network.TooLarge:
        raise Oversized(f"응답이 너무 큽니다 ({max_bytes:,}바이트 초과)") from None
    except network.Overdue:
        raise Unreachable(f"{timeout:g}초 안에 응답이 없습니다") from None
    except network.NetworkError:
        raise Unreachable("서버에 연결할 수 없습니다") from None
    if reply.status != 200:
        raise Refused(reply.status)
    return reply.body


def fetch_json(url: str, params: Params | None = None, *, timeout: float = TIMEOUT_SECONDS) -> Any:
    body = fetch(url, params, timeout=timeout)
    try:
        return json.loads(body)
    except ValueError:
        raise ChangedReply("JSON이 아님" if body.strip() else "빈 응답") from None


def unzipped(archive: bytes, name: str = "") -> bytes:
    """The file of that name in a zipped reply, or else its first."""
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as opened:
            member = opened.getinfo(name) if name in opened.namelist() else opened.infolist()[0]
            if member.file_size > 10 * MAX_BYTES:
                raise ChangedReply("압축을 푼 크기가 너무 큼")
            return opened.read(member)
    except (zipfile.BadZipFile, zlib.error, IndexError):
        raise ChangedReply("압축 파일이 아님") from None
