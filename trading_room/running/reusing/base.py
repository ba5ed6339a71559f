import sqlite3
from collections import deque
from typing import Any
from weakref import WeakSet

from django.db.backends.sqlite3 import base

MOST_IDLE = 3  # each keeps up to 2 MB of pages


class DatabaseWrapper(base.DatabaseWrapper):
    idle: deque[sqlite3.Connection] = deque()

    def get_new_connection(self, conn_params: dict[str, Any]) -> sqlite3.Connection:
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()
        try:
            return self.idle.pop()
        except IndexError:
            return super().get_new_connection(conn_params)

    def create_cursor(self, name: str | None = None) -> sqlite3.Cursor:
        self._cursors.add(cursor := super().create_cursor(name))
        return cursor

    def _close(self) -> None:
        # A query that was left half read would hold the next user to the database as it was.
        for cursor in self._cursors:
            cursor.close()
        is_clean = not (self.in_atomic_block or self.errors_occurred or self.connection.in_transaction)
        if is_clean and len(self.idle) < MOST_IDLE:
            self.idle.append(self.connection)
        else:
            self.connection.close()
