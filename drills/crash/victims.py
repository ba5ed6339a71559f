"""The processes that get killed. They are forked from the loaded drill, so each is up in milliseconds.

They run the product's own start-up recovery, Celery worker and approval door, without the web server,
and write a line to a pipe for each SQL statement, which is how the drill spreads its kills.
"""

import os
import select
import signal
import threading
import time
import traceback
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connections
from django.db.backends.signals import connection_created

from agents.scan import stops
from approvals import door, room
from installation import jobs, state
from trading_room.apps import wake_worker
from trading_room.running.background import Background
from trading_room.work import runner

PATIENCE_SECONDS = 180
Approval = tuple[int, int, bool]  # number, revision, and whether it is typed rather than pressed


class Life:
    """One run of the product: a single process, or in server mode a web and a worker process."""

    def __init__(self, approvals: list[Approval]) -> None:
        self._reader, self._writer = os.pipe()
        self._unread = b""
        self.acknowledged: list[int] = []
        connections.close_all()
        if settings.REDIS_URL:
            self.processes = {
                "worker": self._fork(self._work),
                "web": self._fork(lambda: self._own(approvals)),
            }
        else:
            self.processes = {"up": self._fork(self._recover, self._work, lambda: self._own(approvals))}
        os.close(self._writer)

    def statements(self) -> Iterator[None]:
        """Yields at each SQL statement, until the product has nothing left to do or is dead."""
        while True:
            while b"\n" not in self._unread:
                if not select.select([self._reader], [], [], PATIENCE_SECONDS)[0]:
                    raise TimeoutError("the product is stuck")
                if not (chunk := os.read(self._reader, 4096)):
                    return
                self._unread += chunk
            line, _, self._unread = self._unread.partition(b"\n")
            if line == b"idle":
                return
            if line == b"crashed":
                raise RuntimeError("the product crashed by itself")
            if line:
                self.acknowledged.append(int(line))
            else:
                yield

    def kill(self, *names: str) -> None:
        for name in names or self.processes:
            os.kill(self.processes[name], signal.SIGKILL)

    def end(self) -> None:
        self.kill()
        for process in self.processes.values():
            os.waitpid(process, 0)
        for _ in range(2):  # past "idle", to whatever was acknowledged last
            list(self.statements())
        os.close(self._reader)

    def _fork(self, *steps: Callable[[], None]) -> int:
        if process := os.fork():
            return process
        try:
            os.close(self._reader)
            self._quiet = threading.local()
            connection_created.connect(self._watch)
            jobs.job_ready.connect(wake_worker)
            parent = os.getppid()
            for step in steps:
                step()
            while os.getppid() == parent:
                time.sleep(0.5)
        except BaseException:
            traceback.print_exc()
            self._say("crashed")
        finally:
            os._exit(1)

    def _say(self, line: object = "") -> None:
        os.write(self._writer, f"{line}\n".encode())

    def _watch(self, connection: Any, **_: Any) -> None:
        def announce(execute: Callable[..., Any], *arguments: Any) -> Any:
            if not hasattr(self._quiet, "waiting"):
                self._say()
            return execute(*arguments)

        connection.execute_wrappers[:] = [announce]

    def _recover(self) -> None:
        state.release_leases()
        jobs.sweep(abandoned_after=timedelta(0))

    def _work(self) -> None:
        Background().start_workers(["orders"])

    def _own(self, approvals: list[Approval]) -> None:
        for number, revision, typed in approvals:
            # With the database down the owner sees an error page, and is promised nothing.
            with suppress(DatabaseError), runner.own_connection():
                if typed:
                    room.hear(room.Line(f"{number}번 승인"))
                else:
                    for _ in range(2):
                        door.press(number, revision, uuid.uuid4().hex, "web")
                self._say(number)
        with suppress(DatabaseError), runner.own_connection():
            stops.check_open_venues()
        self._quiet.waiting = True
        beat = False
        while True:
            with suppress(DatabaseError), runner.own_connection():
                if not beat:
                    jobs.enqueue("orders")
                    beat = True
                if not jobs.is_waiting("orders"):
                    return self._say("idle")
            time.sleep(0.05)
