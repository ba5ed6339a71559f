"""Checks made on a connection before Django reads anything from it."""

from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlsplit

from channels.auth import AuthMiddlewareStack
from channels.security.websocket import AllowedHostsOriginValidator, WebsocketDenier
from django.conf import settings

Scope = dict[str, Any]
Application = Callable[..., Awaitable[None]]


def within_size_limit(pages: Application) -> Application:
    """Django stores a whole request body before any middleware can refuse it."""

    async def checked(scope: Scope, receive: Any, send: Any) -> None:
        headers = dict(scope["headers"])
        if b"transfer-encoding" in headers:
            await _refuse(send, 411, "크기를 밝히지 않은 요청은 받지 않습니다.")
        elif int(headers.get(b"content-length", 0)) > settings.LARGEST_REQUEST:
            megabytes = settings.LARGEST_REQUEST // 2**20
            await _refuse(send, 413, f"파일이 너무 큽니다. 한 번에 {megabytes}MB까지 올릴 수 있습니다.")
        else:
            await pages(scope, receive, send)

    return checked


async def _refuse(send: Any, status: int, reason: str) -> None:
    headers = [(b"content-type", b"text/plain; charset=utf-8")]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": reason.encode()})


def owner_sockets_only(sockets: Application) -> Application:
    async def checked(scope: Scope, receive: Any, send: Any) -> None:
        allowed = scope["user"].is_authenticated and _is_from_our_page(scope)
        await (sockets if allowed else WebsocketDenier.as_asgi())(scope, receive, send)

    return AllowedHostsOriginValidator(AuthMiddlewareStack(checked))


def _is_from_our_page(scope: Scope) -> bool:
    """The port counts too: a page from another local program is sent the same cookies."""
    headers = dict(scope["headers"])
    origin = headers[b"origin"].decode("latin-1")
    return origin == settings.PUBLIC_URL or urlsplit(origin).netloc.encode() == headers.get(b"host")
