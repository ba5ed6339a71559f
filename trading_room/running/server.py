"""The whole product in one process, and the life cycle that server mode's parts share with it."""

import asyncio
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.conf import settings

from installation import jobs, state
from trading_room.access.links import sign_in_link
from trading_room.apps import wake_worker
from trading_room.running import memory
from trading_room.running.background import Background
from trading_room.running.reusing import reuse_connections
from trading_room.running.web import LOOPBACK, listen, web_server
from trading_room.upkeep import locks
from trading_room.work.registry import QUEUES


def reserve(port: int, host: str = LOOPBACK) -> None:
    """Claim the data and the port, or say in one line who has them. `serve` does this if nobody has yet."""
    listen(host, port)
    locks.hold("data")


def serve(port: int, host: str = LOOPBACK) -> None:
    """Print the sign-in link and run until interrupted. The process ends with it."""
    reserve(port, host)
    reuse_connections()
    with until_interrupted() as background:
        # Nobody else is running, so whatever is marked as held or running was left by a crash.
        state.release_leases()
        jobs.sweep(abandoned_after=timedelta(0))
        jobs.job_ready.connect(wake_worker)
        background.start_workers(QUEUES)
        if not settings.DEMO:  # there, routines follow the simulated clock
            background.start_beat()
            background.start_services()
        serve_pages(port, host)


def serve_pages(port: int, host: str) -> None:
    listener, server = listen(host, port), web_server()
    link = sign_in_link(listener.getsockname()[1])
    memory.settle()
    print(f"Trading Room이 열렸습니다. 아래 링크로 들어가세요. (끝내기: Ctrl+C)\n{link}", flush=True)
    # Not `server.run`, which on its way out waits for every request's thread, a long preview's too.
    asyncio.new_event_loop().run_until_complete(server.serve([listener]))


@contextmanager
def until_interrupted() -> Iterator[Background]:
    background = Background()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield background
    with suppress(KeyboardInterrupt):
        background.stop()
    sys.stdout.flush()
    os._exit(0)  # a thread still waiting on a model would hold up an ordinary exit
