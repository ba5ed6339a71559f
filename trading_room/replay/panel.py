"""Daily bars laid out for the sweep's engine, with each day's ticks, tax and sessions."""

from collections.abc import Container, Mapping
from decimal import Decimal

import numpy as np

from approvals.preferences import CardPreferences
from ledger.preferences import TradingPreferences
from market import ticks
from market.bars import Ints
from market.calendar import REGULAR, Calendar
from market.daily import DailyBars, date_of
from market.money import CENT, DOLLAR
from market.venues import KRX, Venue, venue_of
from trading_room.replay.arrays import PARTS, Panel


def calendar_of(bars: Mapping[str, DailyBars]) -> Calendar:
    """The Korean calendar under which these bars traded. A day with bars was a trading day."""
    usual, numbers = Calendar(), {day for ticker in KRX.among(bars) for day in bars[ticker].day.tolist()}
    return Calendar({day: REGULAR for day in map(date_of, numbers) if not usual.is_trading_day(day)})


def lay_out(
    bars: Mapping[str, DailyBars],
    trading: TradingPreferences | None = None,
    cards: CardPreferences | None = None,
    etfs: Container[str] = (),
) -> Panel:
    trading, cards, home = trading or TradingPreferences(), cards or CardPreferences(), calendar_of(bars)
    days = np.unique(np.concatenate([run.day for run in bars.values()]))
    venues = [venue_of(ticker) for ticker in bars]
    shape = len(days), len(bars)
    opening, close, dividend = np.zeros(shape, np.int64), np.zeros(shape, np.int64), np.zeros(shape)
    for column, (run, venue) in enumerate(zip(bars.values(), venues, strict=True)):
        rows, unit = days.searchsorted(run.day), 1 if venue is KRX else DOLLAR
        opening[rows, column], dividend[rows, column] = np.rint(run.open * unit), run.dividend * unit
        close[:, column] = np.append(0, np.rint(run.close * unit))[run.day.searchsorted(days, "right")]
    korean, etf = np.array([venue is KRX for venue in venues]), np.array([ticker in etfs for ticker in bars])

    def tick(price: Ints) -> Ints:
        won = np.take(ticks.TICKS, np.searchsorted(ticks.BAND_ENDS, price, "right"))
        return np.where(
            korean, np.where(etf, np.minimum(won, ticks.ETF_TICK), won), np.where(price < DOLLAR, 1, CENT)
        )

    def above(price: Ints) -> Ints:
        return price + 1 + -(price + 1) % tick(price + 1)

    tax = {
        venue: np.array([_parts(venue.sale_tax_pct(date_of(day), home)) for day in days])
        for venue in set(venues)
    }
    chances = {venue: _last_chances(venue, days, home, cards) for venue in set(venues)}
    return Panel(
        bars,
        days,
        opening > 0,
        opening,
        close,
        above(opening),
        np.maximum(1, opening - 1 - (opening - 1) % tick(opening - 1)),
        above(close),
        dividend,
        np.column_stack(
            [tax[venue] * venue.taxes_sale(is_etf) for venue, is_etf in zip(venues, etf, strict=True)]
        ),
        np.column_stack([chances[venue] for venue in venues]),
        np.where(korean, _parts(trading.commission_pct), _parts(trading.us_commission_pct)),
        _parts(cards.price_band_pct),
    )


def _parts(pct: Decimal) -> int:
    return int(pct * PARTS / 100)


def _last_chances(venue: Venue, days: Ints, home: Calendar, cards: CardPreferences) -> Ints:
    calendar = venue.calendar(home)
    raised = [calendar.close_of(date_of(day)) + venue.close_delay for day in days]
    ends = [max(at + cards.expiry, calendar.next_session(at).closes) for at in raised]
    last_days = np.array([calendar.latest_session(end).day for end in ends], "datetime64[D]").astype(np.int64)
    return days.searchsorted(last_days, "right") - 1
