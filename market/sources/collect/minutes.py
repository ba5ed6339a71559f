"""Five-minute bars of the regular session, built from Naver's minutes."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

import numpy as np
from django.db.models import OuterRef, Subquery

from installation import changes, clock, state
from market import store
from market.bars import BAR, Bars, from_rows, moment_of, unpack
from market.calendar import Calendar, load_calendar
from market.kis import prices as kis
from market.models import BarDay
from market.sources import health
from market.sources.collect import kis_fallback
from market.sources.collect.batch import Batch
from market.sources.naver import prices
from market.sources.naver.replies import CANARY
from market.venues import KRX

REACH = timedelta(days=21)  # more than Naver keeps, whatever the holidays
KIS_REACH = timedelta(days=5)
SAVED_TOGETHER = 25
BACKLOG = "minutes.backlog"


class Backlog(NamedTuple):
    """The tickers that the last scan had no time for, out of how many."""

    tickers: list[str]
    total: int


def backlog() -> Backlog:
    return Backlog(*state.get(BACKLOG, ([], 0)))


def refresh_in_turn(tickers: Collection[str], seconds: float) -> None:
    """Those left out last time go first, so that a slow source starves nobody."""
    before, wanted = backlog(), set(tickers)
    queue = dict.fromkeys([*(each for each in before.tickers if each in wanted), *tickers])
    left = refresh(queue, seconds)
    if left or before.tickers:
        state.put(BACKLOG, Backlog(left, len(queue)))
        changes.announce("status")


def refresh(tickers: Collection[str], seconds: float) -> list[str]:
    """Returns those that Naver was not asked for."""
    # Read before any request: a bar that ends while a reply is on its way may be short of trades.
    now = clock.now()
    calendar = load_calendar()
    codes = KRX.among(tickers)
    newest = _newest_bars(codes, now)

    def fetch(code: str) -> list[tuple[int, ...]]:
        # The last stored bars are fetched again, to take in trades that were reported late.
        return prices.minutes(code, newest[code] - BAR if code in newest else now - REACH)

    def fetch_from_kis(code: str) -> list[tuple[int, ...]]:
        rows = kis.minute_bars(code, newest.get(code, now - KIS_REACH))
        return [(int(start.timestamp()), *values) for start, *values in rows]

    def save(replies: Iterator[tuple[str, list[tuple[int, ...]]]]) -> None:
        bars = ((code, _regular_session(rows, calendar).completed_by(now)) for code, rows in replies if rows)
        while some := dict(islice(bars, SAVED_TOGETHER)):
            store.save_bars(some)

    batch = Batch(health.MINUTES, fetch, codes, CANARY)
    save(batch.within(seconds))
    if batch.outage:
        save(kis_fallback.each(fetch_from_kis, codes))
    return batch.unasked


def _newest_bars(codes: Collection[str], now: datetime) -> dict[str, datetime]:
    recent = BarDay.objects.filter(day__range=((now - REACH).date(), now.date()))
    last_day = recent.filter(ticker=OuterRef("ticker")).order_by("-day").values("day")[:1]
    rows = recent.filter(ticker__in=codes, day=Subquery(last_day)).values_list("ticker", "packed")
    return {ticker: moment_of(int(unpack(bytes(packed)).start[-1])) for ticker, packed in rows}


def _regular_session(minutes: list[tuple[int, ...]], calendar: Calendar) -> Bars:
    rows = np.array(minutes, np.int64)
    starts = rows[:, 0]
    inside = np.zeros(len(rows), bool)
    first, last = (moment_of(int(start)).date() for start in (starts.min(), starts.max()))
    for session in calendar.sessions(first, last):
        inside |= (session.opens.timestamp() <= starts) & (
            starts < (session.closes + KRX.close_delay).timestamp()
        )
    return from_rows(rows[inside])
