"""GET with a deadline and a size limit. Every failure is an `Outage` that is safe to show and store."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import requests

from installation import network

BROWSER = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/140.0 Safari/537.36"
TIMEOUT_SECONDS = 8.0
MAX_BYTES = 10_000_000

Params = Mapping[str, str | int]


class Outage(Exception):
    """A source gave no usable answer. The message is Korean and never holds the URL, which may hold a key."""


class Unreachable(Outage):
    """No connection, or no whole reply in time."""


class Refused(Outage):
    def __init__(self, status: int) -> None:
        cause = "요청이 너무 잦다며 거절했습니다" if status == 429 else "오류로 답했습니다"
        super().__init__(f"서버가 {cause} (HTTP {status})")
        self.status = status


class ChangedReply(Outage):
    """The source answered, but not in the shape we know."""

    def __init__(self, detail: str) -> None:
        super().__init__(f"응답 형식이 바뀌었습니다 ({detail})")


@cache
def _session() -> requests.Session:
    session = network.new_session(connections=64)
    session.headers["User-Agent"] = BROWSER
    return session


def fetch(
    url: str, params: Params | None = None, *, timeout: float = TIMEOUT_SECONDS, max_bytes: int = MAX_BYTES
) -> bytes:
    """The body of a 200 reply. The timeout also bounds a reply that trickles in."""
    try:
        reply = network.request(
            "GET", url, params=params, seconds=timeout, max_bytes=max_bytes, session=_session()
        )
    except network.TooLarge:
        raise Outage(f"응답이 너무 큽니다 ({max_bytes:,}바이트 초과)") from None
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


def unzipped(archive: bytes) -> bytes:
    """The one file in a zipped reply."""
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as opened:
            if opened.infolist()[0].file_size > 10 * MAX_BYTES:
                raise ChangedReply("압축을 푼 크기가 너무 큼")
            return opened.read(opened.infolist()[0])
    except (zipfile.BadZipFile, zlib.error, IndexError):
        raise ChangedReply("압축 파일이 아님") from None


@contextmanager
def expecting(what: str) -> Iterator[None]:
    """Wraps the reading of a reply, so that a missing or mistyped field is a `ChangedReply`."""
    try:
        yield
    except KeyError as error:
        raise ChangedReply(f"{what}에 {error} 항목이 없음") from None
    except (IndexError, TypeError, ValueError, ArithmeticError, AttributeError):
        raise ChangedReply(f"{what} 값을 읽을 수 없음") from None
