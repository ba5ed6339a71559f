"""Valuations, then scores, then the reports that quote both."""

from agents.reports import marking, schedule, scores
from installation import clock, state
from ledger.performance import valuations
from ledger.performance.preferences import INDICES, PerformancePreferences
from ledger.records import load_account
from market.sources.collect import daily
from trading_room.imports.prices import reach_back


def look_back() -> None:
    now = clock.now()
    # In the demo no price arrives late, so twice a day is enough.
    period = now.date(), now.hour >= 9, PerformancePreferences.load().benchmark
    if clock.is_simulated() and not state.once("performance", period):
        return
    if load_account() is None:
        return
    if not clock.is_simulated():
        _fetch_what_nobody_follows()
        reach_back()
    valuations.refresh(now)
    marking.refresh(now)
    scores.add_up_settled(now)
    schedule.attend(now)


def _fetch_what_nobody_follows() -> None:
    """A stock can leave the universe while the opening portfolio or an unmarked decision still names it."""
    now = clock.now()
    tickers = valuations.tickers_of(valuations.last_sound(now.date())) | marking.tickers_of(
        marking.unmarked(now)
    )
    daily.catch_up(sorted((tickers | {PerformancePreferences.load().benchmark}) - set(INDICES)))
