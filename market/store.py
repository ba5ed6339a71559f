"""Writing market data. Saving the same thing twice leaves one copy, the newer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np
from django.db import models, transaction
from django.db.models import F, OuterRef, Subquery
from msgspec.structs import asdict

from installation import changes
from market.bars import Bars, unpack
from market.models import PRICES, USD_KRW, BarDay, DailyBar, Level, StoredQuote
from market.quotes import Quote
from market.venues import Currency, venue_of

Row = TypeVar("Row", bound=models.Model)


def upsert(rows: Sequence[Row], *key: str) -> None:
    """Insert rows of one model, replacing those that have the same `key` fields."""
    if not rows:
        return
    model = type(rows[0])
    distinct = {tuple(getattr(row, name) for name in key): row for row in rows}
    rest = [
        each.name for each in model._meta.concrete_fields if not each.primary_key and each.name not in key
    ]
    model._default_manager.bulk_create(
        distinct.values(), update_conflicts=True, unique_fields=key, update_fields=rest, batch_size=500
    )


def save_quotes(quotes: Iterable[Quote]) -> None:
    upsert([StoredQuote(**asdict(quote)) for quote in quotes if quote.price > 0], "ticker")
    changes.announce("prices")


def restate_dollars(ticker: str) -> None:
    """Give a US share's daily bars that came in won their dollars, at the stored rate of each day."""
    if venue_of(ticker).currency is Currency.USD:
        rates = Level.objects.filter(symbol=USD_KRW, value__gt=0, day__lte=OuterRef("day")).order_by("-day")
        rate = Subquery(rates.values("value")[:1])
        bars = DailyBar.objects.filter(ticker=ticker, usd_close=None)
        bars.update(**{f"usd_{name}": F(name) / rate for name in PRICES})


@transaction.atomic
def save_bars(bars: Mapping[str, Bars]) -> None:
    """Merge completed 5-minute bars into their days; a bar sent again replaces the stored one."""
    days = {(ticker, day): part for ticker, run in bars.items() for day, part in run.by_day()}
    for stored in BarDay.objects.filter(ticker__in=bars, day__in={day for _, day in days}):
        if (key := (stored.ticker, stored.day)) in days:
            both = np.concatenate([days[key].rows, unpack(bytes(stored.packed)).rows])
            days[key] = Bars(both[np.unique(both[:, 0], return_index=True)[1]])
    rows = [BarDay(ticker=ticker, day=day, packed=part.pack()) for (ticker, day), part in days.items()]
    upsert(rows, "ticker", "day")
