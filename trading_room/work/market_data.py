"""Keeping stored market data current. An outage is on the status page already, so it fails no job."""

from contextlib import suppress
from datetime import timedelta

from approvals import splits
from installation import clock, jobs, state
from ledger.following import followed
from market.calendar import load_calendar
from market.feed import current_feed
from market.sources import checks, health
from market.sources.collect import company, levels, listing, warm_up
from market.sources.http import Outage
from market.venues import venue_of
from market.view import MarketView
from trading_room.work.registry import job, routine

AFTER_CLOSE = timedelta(minutes=15)


def _is_due(key: str, trading_minutes: int, idle_minutes: int) -> bool:
    now = clock.now()
    trading = now < load_calendar().latest_session(now).closes + AFTER_CLOSE
    return state.once(key, int(now.timestamp()) // 60 // (trading_minutes if trading else idle_minutes))


@routine("listing", minutes=5, queue="data")
def load_listing() -> None:
    if listing.is_due() or health.LISTING.key in health.failing():
        with suppress(Outage):
            listing.refresh()


@routine("warm_up", minutes=1, queue="data")
def load_history() -> None:
    """Also the daily top-up: a ticker is due again as soon as a new official close exists."""
    if clock.is_simulated():
        return
    tickers = followed()
    stored = MarketView(clock.now()).quotes(planned := tickers.owned + tickers.watched)
    if unquoted := [ticker for ticker in warm_up.untried(planned) if ticker not in stored]:
        current_feed().quotes(unquoted)
    if warm_up.advance(tickers.everything):
        jobs.enqueue("warm_up")


@routine("quotes", minutes=1, queue="market")
def quote_holdings() -> None:
    tickers = followed()
    owned_are_due = _is_due("quotes.owned", 1, 10)
    if _is_due("quotes.everything", 15, 60):
        wanted = (
            tickers.owned
            + tickers.watched
            + [each for each in tickers.universe if venue_of(each).has_bulk_quotes]
        )
    elif owned_are_due or health.QUOTES.key in health.failing():
        wanted = tickers.owned
    else:
        return
    splits.check(current_feed().quotes(wanted))


@routine("levels", minutes=5, queue="data")
def load_levels() -> None:
    if _is_due("levels", 5, 60) or health.failing().keys() & {health.INDICES.key, health.USD_KRW.key}:
        levels.refresh()


@routine("company_data", minutes=2, queue="data")
def load_company_data() -> None:
    tickers = followed()
    company.refresh(tickers.owned, tickers.watched + tickers.universe)


@routine("recheck_failing_sources", minutes=5, queue="data")
def recheck_failing_sources() -> None:
    if failing := health.failing():
        checks.recheck(failing)


@job("recheck_sources", queue="data")
def recheck_sources() -> None:
    checks.recheck()
    for kind in ("listing", "warm_up", "quotes", "levels", "company_data"):
        jobs.enqueue(kind)


@routine("splits", minutes=1, queue="market")
def attend_to_splits() -> None:
    splits.attend()
