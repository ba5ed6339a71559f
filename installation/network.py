"""One deadline for a whole network call: lookup, connection, headers, body and redirects.

A socket's timeout starts again with every byte, so the call runs in a thread and is timed from outside.
"""

import socket
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import requests
import urllib3

MAX_BYTES = 10_000_000

T = TypeVar("T")


class NetworkError(Exception):
    """No whole reply. Unless `sent`, the request never left and never will. Holds no URL, and so no key."""

    def __init__(self, sent: bool = True) -> None:
        super().__init__()
        self.sent = sent


class Overdue(NetworkError):
    pass


class TooLarge(NetworkError):
    pass


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes


def request(
    method: str,
    url: str,
    *,
    seconds: float,
    max_bytes: int = MAX_BYTES,
    session: requests.Session | None = None,
    **options: Any,
) -> Reply:
    """One exchange, never repeated or redirected, on a new connection unless given a `new_session()`.

    `options` are those of `requests`. A reply of any status is returned; all else is a `NetworkError`.
    """
    call = _Call()

    def exchange() -> Reply:
        with (
            nullcontext(session) if session else new_session() as client,
            client.request(method, url, timeout=seconds, stream=True, **options) as reply,
        ):
            body = bytearray()
            while chunk := reply.raw.read(65_536, decode_content=True):
                body += chunk
                if len(body) > max_bytes:
                    raise TooLarge
            return Reply(reply.status_code, reply.headers, bytes(body))

    try:
        return call.run(seconds, exchange)
    except (requests.Timeout, urllib3.exceptions.ReadTimeoutError):
        raise Overdue(call.sent) from None
    except (requests.RequestException, urllib3.exceptions.HTTPError):
        raise NetworkError(call.sent) from None


def within(seconds: float, call: Callable[[], T], hang_up: Callable[[], object] | None = None) -> T:
    """For a library with its own client: what `call` returns or raises, or else `Overdue`.

    `call` runs in another thread, so it must not use the database. `hang_up` ends it once it is overdue.
    """
    try:
        return _Call().run(seconds, call)
    except Overdue:
        if hang_up:
            hang_up()
        raise Overdue from None  # whether another's client sent anything is not known


def about_to_send(on: socket.socket) -> None:
    """Inside a call: name the socket to cut at the deadline. Raises if that has passed already."""
    _current.get().about_to_send(on)


def new_session(connections: int = 1) -> requests.Session:
    """Keeps connections between `request`s. A caller that finds them all busy opens its own."""
    session = _Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, _Adapter(pool_maxsize=connections))
    return session


class _Call:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self._overdue = False

    @property
    def sent(self) -> bool:
        return self._socket is not None

    def about_to_send(self, on: socket.socket) -> None:
        with self._lock:
            if self._overdue:
                raise TimeoutError
            self._socket = on

    def run(self, seconds: float, call: Callable[[], T]) -> T:
        outcome: Future[T] = Future()

        def work() -> None:
            _current.set(self)
            try:
                outcome.set_result(call())
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=work, name="network", daemon=True).start()
        if wait([outcome], seconds).done:
            return outcome.result()
        with self._lock, suppress(OSError):
            self._overdue = True
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)
        raise Overdue(self.sent)


_current: ContextVar[_Call] = ContextVar("call")


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Even when told not to follow a redirect, requests would read its body, however large."""


class _Adapter(requests.adapters.HTTPAdapter):
    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        pool.ConnectionCls = _announcing(type(pool).ConnectionCls)
        return pool


@cache
def _announcing(connection: Any) -> type:
    class Announcing(connection):
        def request(self, *args: Any, **kwargs: Any) -> None:
            if self.sock is None:
                self.connect()
            about_to_send(self.sock)
            super().request(*args, **kwargs)

    return Announcing
