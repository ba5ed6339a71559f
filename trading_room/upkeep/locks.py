"""Locks between processes that vanish with their holder: a file on SQLite, the server's on PostgreSQL."""

import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connection, connections
from filelock import FileLock, Timeout

from installation.problems import Problem

_until_exit = ExitStack()


@contextmanager
def lock(name: str, *, wait: bool = False, shared: bool = False) -> Iterator[None]:
    """`shared` is for the processes of server mode, and so for PostgreSQL only."""
    with ExitStack() as held:
        if connection.vendor == "postgresql":
            own = held.enter_context(closing(connections.create_connection(DEFAULT_DB_ALIAS)))
            # Closing must end the session, and so the lock; a pooled connection would be kept.
            own.settings_dict = own.settings_dict | {"OPTIONS": own.settings_dict["OPTIONS"] | {"pool": None}}
            function = f"pg_{'' if wait else 'try_'}advisory_lock{'_shared' if shared else ''}"
            with own.cursor() as cursor:
                cursor.execute(f"SELECT {function}(%s)", [zlib.crc32(name.encode())])
                if cursor.fetchone()[0] is False:
                    raise _in_use()
        else:
            try:
                held.enter_context(FileLock(settings.HOME / f"{name}.lock", timeout=-1 if wait else 0))
            except Timeout:
                raise _in_use() from None
        yield


@cache
def hold(name: str, *, shared: bool = False) -> None:
    """Take a lock for the rest of this process's life."""
    _until_exit.enter_context(lock(name, shared=shared))


def _in_use() -> Problem:
    return Problem("같은 데이터로 Trading Room이 이미 실행 중입니다. 그쪽을 먼저 끝내 주세요.")
