"""Keeping the daily valuations true to the book. A reader works out whatever is not stored yet, so none waits for a job."""

from bisect import bisect_left
from collections import defaultdict
from datetime import date, datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Min, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.forms import model_to_dict

from installation import changes
from installation.clock import day_of
from installation.queries import prepared
from ledger.book import NO_PROFIT
from ledger.models import Account, BookEntry
from ledger.performance.models import AccountValuation, DayEnd, Valuation
from ledger.performance.prices import Prices
from ledger.performance.scales import book_scales, standing_entries
from ledger.performance.valuing import Walk, end_of
from ledger.performance.valuing import tickers_of as tickers_of
from ledger.records import apart_accounts
from ledger.versions import newest_version
from market.calendar import DAY
from market.venues import US
from market.view import MarketView

UNSETTLED = timedelta(days=7)  # a vendor's close may still be replaced by the official one
DAYS_AT_ONCE = 250  # bounds the prices held in memory


def stored(account: int | None = None) -> QuerySet[Any]:
    return AccountValuation.objects.filter(account=account) if account else Valuation.objects.all()


def forget(since: date = date.min) -> None:
    """What they were worked out from has changed."""
    for table in (Valuation, AccountValuation):
        table.objects.filter(day__gte=since).delete()


def refresh(at: datetime) -> None:
    """Store every day before today that is missing, was changed by a later entry, or lacked a close."""
    _refresh(at, None)
    if len(accounts := Account.objects.values_list("id", "closed_at")) > 1:
        for account, closed_at in accounts:
            _refresh(min(at, closed_at or at), account)


def _refresh(at: datetime, account: int | None) -> None:
    view, today, apart = MarketView(at), day_of(at), apart_accounts()
    awaiting = stored(account).filter(awaiting=True).aggregate(day=Min("day", default=today))["day"]
    start = last_sound(min(awaiting, today - UNSETTLED), account)
    fresh = value_after(start, view, today - DAY, account)
    rows = [AccountValuation(account=account, **model_to_dict(each)) for each in fresh] if account else fresh
    with transaction.atomic():
        if apart != apart_accounts():  # the owner went from play money to real meanwhile
            return
        stored(account).filter(day__gt=start.day if start else date.min).delete()
        stored(account).bulk_create(rows, batch_size=200, ignore_conflicts=True)
        changes.announce("performance")


def last_sound(before: date, account: int | None = None) -> DayEnd | None:
    """The newest stored valuation before that day which no entry written since has outdated."""
    if written := _written_since_valued(account):
        before = min(before, day_of(min(written)[0]))
    return last_stored(before, account)


def last_stored(before: date, account: int | None = None) -> DayEnd | None:
    return next(iter(_last_stored(before, account)), None)


@prepared
def _last_stored(before: date, account: int | None) -> QuerySet[Any]:
    return stored(account).filter(day__lt=before).order_by("-day")[:1]


@prepared
def _written_since_valued(account: int | None) -> QuerySet[BookEntry, tuple[datetime]]:
    seen = Subquery(stored(account).order_by("-day").values("version")[:1])
    # Asked for their minimum, SQLite would walk the whole book in order of time.
    return BookEntry.objects.filter(version__gt=Coalesce(seen, 0)).values_list("at")


@prepared
def _entries(
    account: int | None, apart: frozenset[int], after: datetime | None, until: datetime
) -> QuerySet[BookEntry]:
    rows = standing_entries(account, apart).filter(at__lte=until).order_by("at", "version")
    return rows.filter(at__gt=after) if after else rows


def value_after(
    start: DayEnd | None, view: MarketView, last: date, account: int | None = None
) -> list[Valuation]:
    """The trading days from `start` to `last`. Of the whole, or of one `account`.

    Today also counts if the book has changed, or its US shares have traded, since the last of them.
    """
    version = newest_version()
    rows = _entries(
        account, apart_accounts(), end_of(start.day) if start else None, min(view.at, end_of(last))
    )
    entries = [row.entry for row in rows if row.version <= version]
    if not (start or entries):
        return []
    first = start.day + DAY if start else day_of(entries[0].at)
    days = [session.day for session in view.calendar.sessions(first, last) if session.opens <= view.at]
    if last == day_of(view.at) and entries and not (days and days[-1] >= day_of(entries[-1].at)):
        days.append(last)
    elif last == day_of(view.at) and US.among(tickers_of(start) | {entry.ticker for entry in entries}):
        valued_to = days[-1] if days else first - DAY
        if valued_to < min(last, day_of(US.calendar(view.calendar).latest_session(view.at).closes)):
            days.append(last)
    entries_of = defaultdict(list)
    for entry in entries:
        entries_of[bisect_left(days, day_of(entry.at))].append(entry)

    scales, valued = book_scales(first, account), []
    for offset in range(0, len(days), DAYS_AT_ONCE):
        run = range(offset, min(offset + DAYS_AT_ONCE, len(days)))
        booked = [entry for index in run for entry in entries_of[index]]
        tickers = {entry.ticker for entry in booked} | tickers_of(start)
        flow_days = {day_of(entry.at) for entry in booked if entry.kind in NO_PROFIT}
        walk = Walk(Prices(view, scales, tickers, (days[run[0]], days[run[-1]]), flow_days), start, account)
        valued += [walk.value(days[index], entries_of[index], version) for index in run]
        start = valued[-1]
    return valued
