"""A database backend for the one-process server, which hands SQLite connections on instead of closing them.

Every request and job connects afresh, and a new connection must read the schema and compile each query again.
"""

from django.db import connection


def reuse_connections() -> None:
    """For the threads that start after it. Only while nothing can replace the database's file."""
    if connection.vendor == "sqlite":
        connection.settings_dict["ENGINE"] = __name__
