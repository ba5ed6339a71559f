"""Fetch an address that a stranger chose: public http(s) only, on every redirect, within a size and a time."""

from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPException
from urllib.parse import urljoin

from requests.utils import DEFAULT_CA_BUNDLE_PATH, requote_uri
from requests_hardened.ip_filter import InvalidIPAddress, filter_host
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError
from urllib3.util import parse_url

from installation import network

MAX_BYTES = 2_000_000
MAX_SECONDS = 10.0
MAX_REDIRECTS = 5
HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; TradingRoom)", "Accept-Encoding": "gzip"}


class FetchError(Exception):
    """Why a link was not read, in one Korean line."""


@dataclass(frozen=True)
class Fetched:
    url: str
    body: bytes


def public_address(host: str, port: int) -> str:
    """The address to connect to. Connecting to it, not to the name, leaves no second lookup to answer otherwise."""
    try:
        return filter_host(host, port, allow_loopback=False).strip("[]")
    except InvalidIPAddress:
        raise FetchError("공개 주소가 아니어서 열지 않았습니다") from None


def fetch(url: str, seconds: float = MAX_SECONDS) -> Fetched:
    try:
        return network.within(seconds, lambda: _Download(seconds).follow(url))
    except (network.Overdue, TimeoutError):
        raise FetchError(f"{seconds:g}초 안에 받지 못했습니다") from None
    except (OSError, ValueError, HTTPError, HTTPException):
        raise FetchError("주소에 연결하지 못했습니다") from None


def article_text(url: str) -> str:
    """The main text of the page behind a link."""
    import trafilatura

    text = trafilatura.extract(fetch(url).body, include_comments=False, fast=True)
    if not text:
        raise FetchError("본문을 찾지 못했습니다")
    return text


class _Download:
    """Built on urllib3, which can connect to a checked address under the host's name."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    def follow(self, url: str) -> Fetched:
        for _ in range(MAX_REDIRECTS + 1):
            answer = self._get(url)
            if isinstance(answer, bytes):
                return Fetched(url, answer)
            url = urljoin(url, answer)
        raise FetchError("다른 주소로 너무 여러 번 넘어갑니다")

    def _get(self, url: str) -> bytes | str:
        """The body, or where a redirect points."""
        target = parse_url(requote_uri(url))
        if target.scheme not in ("http", "https") or not target.host:
            raise FetchError("http(s) 주소가 아닙니다")
        with closing(self._connection(target.scheme, target.host.strip("[]"), target.port)) as connection:
            connection.connect()
            network.about_to_send(connection.sock)
            headers = {**HEADERS, "Host": target.netloc or target.host}
            connection.request("GET", target.request_uri, headers=headers, preload_content=False)
            with connection.getresponse() as response:
                if location := response.get_redirect_location():
                    return location
                if response.status != 200:
                    raise FetchError(f"서버가 HTTP {response.status}로 답했습니다")
                body = response.read(MAX_BYTES + 1)
        if len(body) > MAX_BYTES:
            raise FetchError(f"{MAX_BYTES // 1_000_000}MB를 넘어 읽지 않았습니다")
        return body

    def _connection(self, scheme: str, host: str, port: int | None) -> HTTPConnection:
        port = port or (443 if scheme == "https" else 80)
        address = public_address(host, port)
        if scheme == "http":
            return HTTPConnection(address, port, timeout=self._seconds)
        return HTTPSConnection(
            address, port, timeout=self._seconds, server_hostname=host, ca_certs=DEFAULT_CA_BUNDLE_PATH
        )
