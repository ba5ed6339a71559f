"""Keeping stored market data current. An outage is on the status page already, so it fails no job."""

from contextlib import suppress
from datetime import timedelta

from approvals import dividends, splits
from installation import clock, state, tasks
from ledger.dividends import payers
from ledger.following import followed
from ledger.performance.preferences import PerformancePreferences
from market.calendar import load_calendar
from market.feed import current_feed
from market.models import US_INDICES
from market.sources import checks, health
from market.sources.collect import company, levels, listing, warm_up
from market.sources.collect.dividends import refresh as collect_dividends
from market.sources.http import Outage
from market.venues import KRX, US, Venue
from market.view import MarketView

AFTER_CLOSE = timedelta(minutes=15)


def _is_due(key: str, trading_minutes: int, idle_minutes: int, venue: Venue = KRX) -> bool:
    now = clock.now()
    trading = now < venue.calendar(load_calendar()).latest_session(now).closes + AFTER_CLOSE
    return state.once(key, int(now.timestamp()) // 60 // (trading_minutes if trading else idle_minutes))


def load_listing() -> None:
    if listing.is_due() or health.LISTING.key in health.failing():
        with suppress(Outage):
            listing.refresh()
    if listing.is_due(listing.US_LOADED):
        with suppress(Outage):
            listing.refresh_us()


def load_history() -> None:
    """Also the daily top-up: a ticker is due again as soon as a new official close exists."""
    if clock.is_simulated():
        return
    tickers = followed()
    stored = MarketView(clock.now()).quotes(planned := tickers.owned + tickers.watched)
    if unquoted := [ticker for ticker in warm_up.untried(planned) if ticker not in stored]:
        current_feed().quotes(unquoted)
    if warm_up.advance(tickers.everything):
        tasks.WARM_UP.enqueue()


def quote_holdings() -> None:
    tickers = followed()
    owned_are_due = _is_due("quotes.owned", 1, 10)
    if _is_due("quotes.everything", 15, 60):
        _quote(KRX.among(tickers.everything))
    elif owned_are_due or health.QUOTES.key in health.failing():
        _quote(KRX.among(tickers.owned))
    # Each US quote is a request, so the universe gets none. The stop watch quotes what is held each minute.
    if planned := US.among(tickers.owned + tickers.watched):
        owned_are_due = _is_due("quotes.us.owned", 5, 30, US)
        if _is_due("quotes.us.watched", 15, 60, US):
            _quote(planned)
        elif owned_are_due:
            _quote(US.among(tickers.owned))


def _quote(tickers: list[str]) -> None:
    if tickers:
        splits.check(current_feed().quotes(tickers))


def load_levels() -> None:
    if _is_due("levels", 5, 60) or health.failing().keys() & {health.INDICES.key, health.USD_KRW.key}:
        levels.refresh()
    wanted = PerformancePreferences.load().benchmark in US_INDICES or US.among(followed().everything)
    if wanted and health.YAHOO.key not in health.failing():
        levels.refresh_us_indices()


def load_company_data() -> None:
    tickers = followed()
    company.refresh(tickers.owned, tickers.watched + tickers.universe)


def attend_to_dividends() -> None:
    collect_dividends(payers(clock.now()))
    dividends.attend()


def recheck_failing_sources() -> None:
    if failing := health.failing():
        checks.recheck(failing)


def recheck_sources() -> None:
    checks.recheck()
    for task in (tasks.LISTING, tasks.WARM_UP, tasks.QUOTES, tasks.LEVELS, tasks.COMPANY_DATA):
        task.enqueue()


def attend_to_splits() -> None:
    splits.attend()
