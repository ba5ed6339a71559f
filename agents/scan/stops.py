"""Checking stops on fresh quotes, and knowing which have gone unchecked."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from approvals import intake
from installation import clock, state
from ledger import records
from market.calendar import load_calendar
from market.feed import current_feed
from market.quotes import Quotes
from market.venues import VENUES, Venue
from market.view import MarketView

UNCHECKED_AFTER = timedelta(minutes=5)


@dataclass(frozen=True)
class Lapse:
    """Holdings whose stops have not met a fresh quote for too long, in a session."""

    tickers: list[str]
    since: datetime


def check_open_venues() -> None:
    if not records.load_account():
        return
    now, home = clock.now(), load_calendar()
    if trading := [venue for venue in VENUES if venue.calendar(home).is_open(now)]:
        for venue in trading:
            check(venue)
    elif any(card.is_stop for card in intake.cards(statuses=[intake.Status.OPEN])):
        intake.check_stops({}, among=())  # one that was raised without a sound rings in the morning


def check(venue: Venue) -> None:
    held = venue.among(records.load_book().positions)
    quotes = _final_quotes(venue, held)
    if rest := [ticker for ticker in held if ticker not in quotes]:
        quotes = {**quotes, **current_feed().quotes(rest)}
    intake.check_splits(quotes)
    intake.check_stops(quotes, among=held)
    unquoted = _last_checked(venue, set(held) - set(quotes))
    state.put(
        f"stops.{venue.key}",
        {"at": clock.now().isoformat(), "unquoted": {t: at.isoformat() for t, at in unquoted.items()}},
    )


def _final_quotes(venue: Venue, tickers: Collection[str]) -> Quotes:
    """Stored quotes that cannot change before the next open. The Korean scan need not wait for them again."""
    view = MarketView(clock.now())
    if venue.quotes_after_hours or clock.is_simulated():
        return {}
    final = venue.calendar(view.calendar).latest_session(view.at).closes + venue.close_delay
    return {ticker: quote for ticker, quote in view.quotes(tickers).items() if quote.fetched_at >= final}


def lapse() -> Lapse | None:
    now, home = clock.now(), load_calendar()
    late: dict[str, datetime] = {}
    for venue in VENUES:
        if venue.calendar(home).is_open(now) and (guarded := venue.among(_guarded())):
            opened = venue.calendar(home).latest_session(now).opens
            for ticker, at in _last_checked(venue, guarded).items():
                if now - (since := max(at, opened)) >= UNCHECKED_AFTER:
                    late[ticker] = since
    return Lapse(sorted(late), min(late.values())) if late else None


def _guarded() -> list[str]:
    plans = records.load_plans()
    return [
        ticker
        for ticker in records.load_book().positions
        if (plan := plans.get(ticker)) and plan.stop_loss_pct and not plan.suspended
    ]


def _last_checked(venue: Venue, tickers: Collection[str]) -> dict[str, datetime]:
    last = state.get(f"stops.{venue.key}") or state.get("last_scan")
    if not last:
        account = records.load_account()
        return dict.fromkeys(tickers, account.opened_at if account else clock.now())
    unquoted = last.get("unquoted", {})
    return {ticker: datetime.fromisoformat(unquoted.get(ticker, last["at"])) for ticker in tickers}
