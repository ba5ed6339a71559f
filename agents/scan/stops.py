"""Checking stops and standing orders on fresh quotes, and knowing which have gone unchecked."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from approvals import intake
from installation import clock, state
from installation.wording import moment, span
from ledger import records
from market import listing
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
    elif intake.standing_orders() or any(
        card.is_stop for card in intake.cards(statuses=[intake.Status.OPEN])
    ):
        # A term may end, and a stop card that was raised without a sound rings in the morning.
        intake.check_stops({}, among=())
    for venue in set(VENUES) - set(trading):
        _report_unwatched(venue, _standing_since(venue))


def check(venue: Venue) -> None:
    standing = _standing_since(venue)
    held = list(dict.fromkeys([*venue.among(records.load_book().positions), *standing]))
    quotes = _final_quotes(venue, held)
    if rest := [ticker for ticker in held if ticker not in quotes]:
        quotes = {**quotes, **current_feed().quotes(rest)}
    intake.check_splits(quotes, also=standing)
    intake.check_stops(quotes, among=held)
    _report_unwatched(venue, standing, quotes)
    unquoted = _last_checked(venue, set(held) - set(quotes))
    state.put(
        f"stops.{venue.key}",
        {"at": clock.now().isoformat(), "unquoted": {t: at.isoformat() for t, at in unquoted.items()}},
    )


def _standing_since(venue: Venue) -> dict[str, datetime]:
    """When each ticker's oldest standing order was approved."""
    since: dict[str, datetime] = {}
    for _, watch in intake.standing_orders():
        if venue.is_code(watch.ticker) and watch.since:
            since[watch.ticker] = min(watch.since, since.get(watch.ticker, watch.since))
    return since


def _report_unwatched(venue: Venue, standing: Mapping[str, datetime], quotes: Quotes | None = None) -> None:
    """Tell of time in session in which a standing order met no quote, once it is over or the venue has closed."""
    key, now = f"standing.{venue.key}", clock.now()
    if clock.is_simulated() or not ((stored := state.get(key, {})) or standing):
        return
    # An order whose term ran out while the program was off is among the stored.
    last = {ticker: datetime.fromisoformat(at) for ticker, at in stored.items()}
    last |= {ticker: max(since, last.get(ticker, since)) for ticker, since in standing.items()}
    seen = [ticker for ticker in last if quotes is None or ticker in quotes or ticker not in standing]
    calendar = venue.calendar(load_calendar())
    if missed := [each for each in seen if calendar.trading_time(last[each], now) >= UNCHECKED_AFTER]:
        since = min(last[ticker] for ticker in missed)
        length, names = (
            _in_hours(calendar.trading_time(since, now)),
            ", ".join(listing.names(missed).values()),
        )
        said = intake.UNWATCHED(since=moment(since), length=length, names=names)
        intake.fault(said, key=f"unwatched:{venue.key}:{since.timestamp():.0f}", link="/status/#heartbeat")
    still = standing.keys() & _standing_since(venue) if standing else ()  # the check may have ended some
    state.put(key, {ticker: (now if ticker in seen else last[ticker]).isoformat() for ticker in still})


def _in_hours(length: timedelta) -> str:
    """Sessions add up to hours. "1일" would read as one session."""
    return span(length) if length.days < 1 else f"{length // timedelta(hours=1)}시간"


def _final_quotes(venue: Venue, tickers: Collection[str]) -> Quotes:
    """Stored quotes that cannot change before the next open. The Korean scan need not wait for them again."""
    view = MarketView(clock.now())
    if venue.quotes_after_hours or clock.is_simulated():
        return {}
    final = venue.calendar(view.calendar).latest_session(view.at).closes + venue.close_delay
    return {ticker: quote for ticker, quote in view.raw_quotes(tickers).items() if quote.fetched_at >= final}


def lapse() -> Lapse | None:
    now, home = clock.now(), load_calendar()
    late: dict[str, datetime] = {}
    for venue in VENUES:
        if venue.calendar(home).is_open(now) and (
            guarded := {*venue.among(_guarded()), *_standing_since(venue)}
        ):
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
