"""The 425 real stocks of the shared samples, for discovery's test and its benchmark."""

import csv
import gzip
from datetime import date

from django.db import connection, transaction

from market.models import DailyBar, Instrument, Ratio


def _rows(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        yield from csv.DictReader(file)


@transaction.atomic
def load_bars(data, first, last):
    """Returns the tickers. The dates are ISO text."""
    lines = gzip.decompress((data / "daily.csv.gz").read_bytes()).decode().splitlines()[1:]
    rows = [line.split(",") for line in lines if first <= line[7:17] <= last]
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {DailyBar._meta.db_table} (ticker, day, open, high, low, close, volume, official) "
            "VALUES (%s, %s, %s, %s, %s, %s, %s, TRUE)",
            rows,
        )
    return {row[0] for row in rows}


def load_companies(data, tickers):
    listed = [row for row in _rows(data / "listing.csv.gz") if row["ticker"] in tickers]
    Instrument.objects.bulk_create(
        [Instrument(row["ticker"], row["name"]) for row in listed], ignore_conflicts=True
    )
    Ratio.objects.bulk_create(
        Ratio(ticker=row["ticker"], day=date.fromisoformat(row["date"]), per=float(row["per"] or 0) or None)
        for row in _rows(data / "fundamentals.csv.gz")
        if row["ticker"] in tickers
    )
