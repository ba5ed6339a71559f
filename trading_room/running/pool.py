"""Keeps the web process within PostgreSQL's connections, however many pages are asked for at once."""

import asyncio
from typing import Any

import psycopg
from django.db import connection

from trading_room.access.connections import Application, Scope

READS_AT_ONCE = 8
# The connections beyond the reads' are for approvals, the pause and sockets.
POOL = {"min_size": 2, "max_size": 20, "timeout": 5, "reconnect_timeout": 3}


class PooledConnection(psycopg.Connection):
    def execute(self, *args: Any, **kwargs: Any) -> Any:
        """Only the pool's check calls this. After a restart all are dead, and it would back off from each in turn."""
        try:
            return super().execute(*args, **kwargs)
        except psycopg.OperationalError:
            connection.pool.drain()  # type: ignore[attr-defined]
            raise


def share_connections() -> None:
    """Call it while this process has no connection open but its locks'."""
    connection.settings_dict["OPTIONS"]["pool"] = POOL | {"connection_class": PooledConnection}
    connection.settings_dict["CONN_HEALTH_CHECKS"] = True


def reads_in_turn(pages: Application) -> Application:
    """Page loads queue here, holding no thread or connection, and a press goes past them."""
    turns = asyncio.Semaphore(READS_AT_ONCE)

    async def queued(scope: Scope, receive: Any, send: Any) -> None:
        if scope["method"] != "GET" or int(dict(scope["headers"]).get(b"content-length", 0)):
            return await pages(scope, receive, send)
        await turns.acquire()
        holding = True

        def leave() -> None:
            nonlocal holding
            if holding:
                holding = False
                turns.release()

        async def answer(message: dict[str, Any]) -> None:
            leave()  # a slow download keeps nobody waiting
            await send(message)

        try:
            await pages(scope, receive, answer)
        finally:
            leave()

    return queued
