"""KOSPI, KOSDAQ, USD/KRW, the US indices and, with real KIS keys, VKOSPI."""

from collections.abc import Collection
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal

from installation import changes, clock, state
from market import store
from market.calendar import load_calendar
from market.kis import prices as kis
from market.models import USD_KRW as USD_KRW
from market.models import Level
from market.sources import health, yahoo
from market.sources.http import Outage
from market.sources.naver import prices
from market.sources.preferences import DataPreferences
from market.venues import US

INDICES = {"KOSPI": "^KS11", "KOSDAQ": "^KQ11"}  # with Yahoo's symbols
US_INDICES = {"SP500": "^GSPC", "NASDAQ100": "^NDX"}
OVERLAP = timedelta(days=14)
OLDEST_USABLE_RATE = timedelta(days=10)  # longer than any run of Korean holidays


def refresh() -> None:
    with suppress(Outage), health.watching(*health.INDICES):
        for symbol in INDICES:
            _save(symbol, prices.index_now(symbol))
        for symbol in INDICES:
            _save_history(symbol, prices.index_history(symbol, _since(symbol)))
    if health.INDICES.key in health.failing():
        for symbol, at_yahoo in INDICES.items():
            _from_yahoo(symbol, at_yahoo)
    if kis.has_real_keys():
        with suppress(Outage), health.watching(*health.KIS):
            if volatility := kis.vkospi():
                _save("VKOSPI", {load_calendar().latest_session(clock.now()).day: volatility})
    refresh_usd_krw()
    changes.announce("prices")


def refresh_us_indices() -> None:
    """Once for each close in New York."""
    closed = US.last_closed(clock.now(), load_calendar()).day
    for symbol, at_yahoo in US_INDICES.items():
        if state.get(f"level_history:{symbol}", "") < closed.isoformat():
            _from_yahoo(symbol, at_yahoo, until=closed)


def refresh_usd_krw() -> None:
    try:
        with health.watching(*health.USD_KRW):
            _save_history(USD_KRW, prices.usd_krw(_since(USD_KRW)))
    except Outage:
        _from_yahoo(USD_KRW, yahoo.USD_KRW)


def reach_back(since: date, symbols: Collection[str] = (*INDICES, USD_KRW)) -> bool:
    """Extend these histories to that day. True if one of them grew."""
    grew = False
    for symbol in symbols:
        rows, key = Level.objects.filter(symbol=symbol), f"level_reach:{symbol}"
        if state.get(key, "9") <= since.isoformat() or rows.filter(day__lte=since).exists():
            continue
        with suppress(Outage):
            if symbol in US_INDICES:
                closed = US.last_closed(clock.now(), load_calendar()).day
                candles = yahoo.daily(US_INDICES[symbol], since)
                _save(symbol, {each.day: each.close for each in candles if each.day <= closed})
            else:
                _save(
                    symbol,
                    prices.usd_krw(since) if symbol == USD_KRW else prices.index_history(symbol, since),
                )
            state.put(key, since.isoformat())
            grew = True
    return grew


def usd_krw() -> Decimal | None:
    """The newest rate, unless it is too old to price anything with."""
    recent = Level.objects.filter(symbol=USD_KRW, day__gte=clock.today() - OLDEST_USABLE_RATE).order_by("day")
    if not recent.exists():
        refresh_usd_krw()
    return Decimal(f"{level.value:.4f}") if (level := recent.last()) else None


def _from_yahoo(symbol: str, at_yahoo: str, until: date = date.max) -> None:
    if yahoo.enabled():
        with suppress(Outage), health.watching(*health.YAHOO):
            candles = yahoo.daily(at_yahoo, _since(symbol))
            if closes := {candle.day: candle.close for candle in candles if candle.day <= until}:
                _save_history(symbol, closes)


def _since(symbol: str) -> date:
    if until := state.get(f"level_history:{symbol}"):
        return date.fromisoformat(until) - OVERLAP
    return clock.today() - timedelta(days=366 * DataPreferences.load().history_years)


def _save_history(symbol: str, values: dict[date, float]) -> None:
    _save(symbol, values)
    state.put(f"level_history:{symbol}", max(values).isoformat())


def _save(symbol: str, values: dict[date, float]) -> None:
    store.upsert(
        [Level(symbol=symbol, day=day, value=value) for day, value in values.items()], "symbol", "day"
    )
