"""Which tickers' data is due, from the marks that earlier collections left."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from django.db.models import Q

from installation import clock
from market import store
from market.sources.http import Outage, Unreachable
from market.sources.models import Collected

HISTORY = "history"  # the kind for daily bars; other kinds are their source's key
RETRY_AFTER = timedelta(hours=1)


def due(kind: str, tickers: Collection[str], fresh_from: datetime) -> list[str]:
    """Those not collected since `fresh_from`, in the order given. One that just failed has a rest."""
    done = Collected.objects.filter(
        Q(at__gte=fresh_from) | Q(failed_at__gt=clock.now() - RETRY_AFTER), kind=kind
    )
    skipped = set(done.values_list("ticker", flat=True))
    return [ticker for ticker in tickers if ticker not in skipped]


def collected_at(kind: str, tickers: Collection[str]) -> dict[str, datetime]:
    rows = Collected.objects.filter(kind=kind, ticker__in=tickers).values_list("ticker", "at")
    return {ticker: at for ticker, at in rows if at}


def done(kind: str, ticker: str, at: datetime) -> None:
    store.upsert([Collected(kind=kind, ticker=ticker, at=at)], "kind", "ticker")


def missed(kind: str, failures: Mapping[str, Outage]) -> None:
    for ticker, failure in failures.items():
        if isinstance(failure, Unreachable):
            continue  # says nothing about the ticker, so the next run asks again
        mark = {"failed_at": clock.now(), "error": str(failure)[:300]}
        Collected.objects.update_or_create(kind=kind, ticker=ticker, defaults=mark)
