"""Storing imported price history."""

from django.db import connection, transaction

from installation import changes
from installation.problems import Problem
from market import store
from market.bars import from_rows, moment_of
from market.files.history import History
from market.models import PRICES, USD_PRICES, DailyBar
from market.sources.collect import marks

# Model instances would take ten times as long. SQLite and PostgreSQL both accept this.
INSERT = (
    f"INSERT INTO {DailyBar._meta.db_table} (ticker, day, open, high, low, close, volume, official) "
    "VALUES (%s, %s, %s, %s, %s, %s, %s, TRUE) ON CONFLICT (ticker, day) DO "
)
REPLACE = "UPDATE SET " + ", ".join(f"{name} = excluded.{name}" for name in (*PRICES, *USD_PRICES, "volume"))


def save(history: History) -> None:
    """Days that came from a data source stay as they are: it keeps them adjusted for splits."""
    if "" in history.rows:
        raise Problem("파일에 종목코드 열이 없습니다. --ticker 005930처럼 어느 종목인지 알려 주세요.")
    collected = marks.collected_at(marks.HISTORY, history.rows)
    for ticker, rows in history.rows.items():  # a transaction each, so that approvals never wait long
        if not history.daily:
            store.save_bars({ticker: from_rows(rows)})
            continue
        values = [(ticker, moment_of(start).date().isoformat(), *rest) for start, *rest in rows.tolist()]
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.executemany(INSERT + ("NOTHING" if ticker in collected else REPLACE), values)
            store.restate_dollars(ticker)
    changes.announce("prices")
