"""The HTTP and WebSocket server."""

import errno
import socket
from argparse import ArgumentParser
from functools import cache
from typing import TYPE_CHECKING

from installation.problems import Problem

if TYPE_CHECKING:
    import uvicorn

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8000


def add_address_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=DEFAULT_PORT)
    parser.add_argument("--host", default=LOOPBACK, help="기본값으로는 이 컴퓨터에서만 접속됩니다.")


@cache
def listen(host: str, port: int) -> socket.socket:
    """Take the port now, before any slow start-up work, and keep it."""
    try:
        listener = socket.create_server((host, port))
    except OverflowError:
        raise Problem(f"포트는 0에서 65535 사이여야 합니다: {port}") from None
    except OSError as error:
        cause = "이미 쓰이고 있습니다" if error.errno == errno.EADDRINUSE else "열 수 없습니다"
        raise Problem(f"{host}의 {port}번 포트는 {cause}. --port로 다른 번호를 골라 주세요.") from None
    # Inherited by each connection; without it a small reply can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def web_server() -> "uvicorn.Server":
    import uvicorn

    config = uvicorn.Config(
        "trading_room.asgi:application",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws_max_size=1024 * 1024,
        timeout_graceful_shutdown=2,
    )
    config.load()
    return uvicorn.Server(config)
