"""A connection that is handed on must carry nothing of its last user's."""

import sqlite3

import pytest
from django.db import OperationalError
from django.db.utils import ConnectionHandler

from trading_room.running import reusing
from trading_room.running.reusing.base import MOST_IDLE, DatabaseWrapper


@pytest.fixture
def path(tmp_path):
    with sqlite3.connect(path := tmp_path / "room.sqlite3") as made:
        made.executescript(
            "PRAGMA journal_mode=WAL; CREATE TABLE fill (n); INSERT INTO fill VALUES (1), (2), (3)"
        )
    made.close()
    return path


@pytest.fixture
def connect(path, django_db_blocker):
    def connect():
        wrapper = ConnectionHandler({"default": {"ENGINE": reusing.__name__, "NAME": path}})["default"]
        wrapper.ensure_connection()
        return wrapper

    with django_db_blocker.unblock():
        yield connect
    while DatabaseWrapper.idle:
        DatabaseWrapper.idle.pop().close()


def count(wrapper):
    return wrapper.cursor().execute("SELECT count(*) FROM fill").fetchone()[0]


def test_it_is_handed_on_but_never_shared(connect):
    first = connect()
    opened = first.connection
    first.close()
    second, third = connect(), connect()
    assert second.connection is opened and third.connection is not opened
    assert count(second) == 3


def test_a_query_left_half_read_does_not_hide_later_writes(connect):
    reader, writer = connect(), connect()
    left = reader.cursor().execute("SELECT n FROM fill")
    left.fetchone()
    reader.close()
    writer.cursor().execute("INSERT INTO fill VALUES (4)")
    assert count(connect()) == 4


def test_an_open_transaction_is_rolled_back(connect):
    first = connect()
    first.cursor().execute("BEGIN")
    first.cursor().execute("DELETE FROM fill")
    first.close()
    assert count(connect()) == 3


def test_one_that_failed_is_not_kept(connect):
    first = connect()
    with pytest.raises(OperationalError):
        first.cursor().execute("SELECT * FROM nowhere")
    first.close()
    assert not DatabaseWrapper.idle


def test_a_burst_leaves_only_a_few_open(connect):
    for wrapper in [connect() for _ in range(MOST_IDLE + 2)]:
        wrapper.close()
    assert len(DatabaseWrapper.idle) == MOST_IDLE
