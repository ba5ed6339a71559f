"""Server mode: the web server, workers, beat and bot as separate processes on PostgreSQL and Redis."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import connection

from installation.problems import Problem
from trading_room.running.background import GRACE_SECONDS, Background
from trading_room.running.server import until_interrupted
from trading_room.running.web import listen
from trading_room.upkeep import database, locks

SUPERVISED = "TRADING_ROOM_SUPERVISED"
RESTART_SECONDS = 2


def join_the_others() -> None:
    """Refuse unless the parts can reach each other, and nothing needs the data to itself."""
    if not settings.REDIS_URL or connection.vendor != "postgresql":
        raise Problem("서버 모드에는 PostgreSQL의 DATABASE_URL과 REDIS_URL이 모두 필요합니다.")
    _check_redis()
    locks.hold("data", shared=True)
    database.migrate()
    connection.close()


@contextmanager
def one_part() -> Iterator[Background]:
    join_the_others()
    if os.environ.get(SUPERVISED):
        threading.Thread(target=_end_with_supervisor, daemon=True).start()
    with until_interrupted() as background:
        yield background


def supervise(port: int, host: str) -> None:
    """Run every part as a child process, and start again any that ends."""
    listen(host, port).close()
    locks.hold("supervisor")
    join_the_others()
    commands = [
        ("web", "--host", host, "--port", str(port)),
        ("worker", "orders"),
        ("worker", "market"),
        ("worker", "data", "models"),
        ("beat",),
        ("bot",),
    ]
    with until_interrupted():
        children = {command: _start(command) for command in commands}
        try:
            while True:
                time.sleep(RESTART_SECONDS)
                children |= {c: _start(c) for c, child in children.items() if child.poll() is not None}
        finally:
            for child in children.values():
                child.terminate()
            for child in children.values():
                with suppress(subprocess.TimeoutExpired):
                    child.wait(2 * GRACE_SECONDS)


def _start(command: tuple[str, ...]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-m", "trading_room", *command],
        cwd=settings.SITE.parent,
        env=os.environ | {SUPERVISED: "1", "TRADING_ROOM_HOME": str(settings.HOME)},
        stdin=subprocess.PIPE,
        start_new_session=True,  # Ctrl+C reaches them once, through us
    )


def _end_with_supervisor() -> None:
    """The pipe closes even when the supervisor is killed outright."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _check_redis() -> None:
    import redis

    try:
        redis.from_url(settings.REDIS_URL, socket_connect_timeout=3, socket_timeout=3).ping()
    except (redis.RedisError, ValueError) as error:
        raise Problem(f"REDIS_URL의 Redis에 연결할 수 없습니다: {error}") from None
