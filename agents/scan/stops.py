"""Checking stops on fresh quotes, and knowing which have gone unchecked."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from approvals import intake
from installation import clock, state
from ledger import records
from market.calendar import load_calendar
from market.feed import current_feed
from market.venues import KRX, Venue

WATCHED = (KRX,)
UNCHECKED_AFTER = timedelta(minutes=5)


@dataclass(frozen=True)
class Lapse:
    """Holdings whose stops have not met a fresh quote for too long, in a session."""

    tickers: list[str]
    since: datetime


def check_open_venues() -> None:
    home = load_calendar()
    for venue in WATCHED:
        if venue.calendar(home).is_open(clock.now()) and records.load_account():
            check(venue)


def check(venue: Venue) -> None:
    held = venue.among(records.load_book().positions)
    if not held and venue not in WATCHED:
        return
    quotes = current_feed().quotes(held) if held else {}
    intake.check_splits(quotes)
    intake.check_stops(quotes)
    unquoted = _last_checked(venue, set(held) - set(quotes))
    state.put(
        f"stops.{venue.key}",
        {"at": clock.now().isoformat(), "unquoted": {t: at.isoformat() for t, at in unquoted.items()}},
    )


def lapse() -> Lapse | None:
    now, home = clock.now(), load_calendar()
    late: dict[str, datetime] = {}
    for venue in WATCHED:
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
