"""Today's market, as a `market.feed.Feed`."""

import re
from collections.abc import Collection
from datetime import datetime
from decimal import Decimal

from msgspec.structs import replace

from installation import clock
from market import store
from market.calendar import Calendar, load_calendar
from market.kis import overseas
from market.kis import prices as kis
from market.models import Instrument
from market.quotes import Quote
from market.sources import health, yahoo
from market.sources.collect import levels, minutes
from market.sources.collect.batch import Batch
from market.sources.http import Outage
from market.sources.master import DELISTING_SALE
from market.sources.naver import prices as naver
from market.venues import KRX, US

QUOTE_SECONDS = 15
BAR_SECONDS = 120
# KIS's rate limit is shared with orders, and mock keys get one call a second.
KIS_FIRST_UP_TO = 5
KIS_MOCK_FALLBACK_UP_TO = 20
AFTER_MARKET_ENDS = 20  # o'clock
LEVERAGED = re.compile("레버리지|2X")


class LiveFeed:
    def quotes(self, tickers: Collection[str]) -> dict[str, Quote]:
        found = _krx_quotes(KRX.among(sorted(set(tickers))))
        found |= _us_quotes(US.among(sorted(set(tickers))))
        if found:
            store.save_quotes(found.values())
        return found

    def refresh_bars(self, tickers: Collection[str]) -> None:
        minutes.refresh_in_turn(tickers, BAR_SECONDS)


def _krx_quotes(codes: list[str]) -> dict[str, Quote]:
    # KIS gives no trade time, which matters once the session is over.
    use_kis = bool(codes) and kis.available() and load_calendar().is_open(clock.now())
    if use_kis and len(codes) <= KIS_FIRST_UP_TO:
        found = _from_kis(codes)
        return found | _from_naver([code for code in codes if code not in found])
    found = _from_naver(codes)
    left = [code for code in codes if code not in found]
    if use_kis and left and (kis.has_real_keys() or len(left) <= KIS_MOCK_FALLBACK_UP_TO):
        found |= _from_kis(left)
    return found


def _from_kis(codes: list[str]) -> dict[str, Quote]:
    try:
        with health.watching(*health.KIS):
            found = kis.quotes(codes)
    except Outage:
        return {}
    if len(codes) > kis.ONE_BY_ONE:  # its reply for many tickers does not mention halts
        for code in Instrument.objects.filter(code__in=found, halted=True).values_list("code", flat=True):
            found[code] = replace(found[code], halted=True)
    return found


def _from_naver(codes: list[str]) -> dict[str, Quote]:
    size = naver.QUOTES_PER_REQUEST
    groups = [",".join(codes[first : first + size]) for first in range(0, len(codes), size)]
    listed, calendar = Instrument.objects.in_bulk(codes), load_calendar()
    batch = Batch(health.QUOTES, lambda group: naver.quotes(group.split(",")), groups, canary=None)
    return {
        code: _quote(listed.get(code) or Instrument(code=code), trade, calendar)
        for _, trades in batch.within(QUOTE_SECONDS)
        for code, trade in trades.items()
    }


def _quote(share: Instrument, trade: naver.LastTrade, calendar: Calendar) -> Quote:
    unbounded = DELISTING_SALE in share.warning or (share.is_etf and LEVERAGED.search(share.name))
    lower, upper = (None, None) if unbounded else KRX.day_limits(trade.base_price, share.is_etf)
    now = clock.now()
    return Quote(
        ticker=share.code,
        price=trade.price,
        at=_traded_by(trade, share.is_etf, calendar, now),
        fetched_at=now,
        base_price=trade.base_price,
        lower=lower,
        upper=upper,
        halted=share.halted if trade.halted is None else trade.halted,
        is_etf=share.is_etf,
    )


def _traded_by(trade: naver.LastTrade, etf: bool, calendar: Calendar, now: datetime) -> datetime:
    """The latest that the price can have traded. Only the day's volume shows that it did so today."""
    session = calendar.latest_session(now)
    if trade.volume == 0 and session.day == now.date():
        return min(trade.at, calendar.session_before(session).closes)
    return min(trade.at, now, session.closes if etf else clock.at(session.day, AFTER_MARKET_ENDS))


def _us_quotes(symbols: list[str]) -> dict[str, Quote]:
    if not (symbols and (yahoo.enabled() or kis.available()) and (rate := levels.usd_krw())):
        return {}
    is_few = len(symbols) <= KIS_FIRST_UP_TO
    found = _us_from_kis(symbols, rate) if is_few else {}
    found |= _us_from_yahoo([symbol for symbol in symbols if symbol not in found], rate)
    left = [symbol for symbol in symbols if symbol not in found]
    # KIS quotes US shares one at a time, with real keys too.
    return found if is_few or len(left) > KIS_MOCK_FALLBACK_UP_TO else found | _us_from_kis(left, rate)


def _us_from_kis(symbols: list[str], rate: Decimal) -> dict[str, Quote]:
    if not (symbols and kis.available() and US.calendar(load_calendar()).is_open(clock.now())):
        return {}
    try:
        with health.watching(*health.KIS):
            return overseas.quotes(symbols, rate)
    except Outage:
        return {}


def _us_from_yahoo(symbols: list[str], rate: Decimal) -> dict[str, Quote]:
    if not (symbols and yahoo.enabled()):
        return {}
    batch = Batch(health.YAHOO, lambda symbol: yahoo.quote(yahoo.us_symbol(symbol)), symbols, yahoo.CANARY)
    quotes = (_in_won(symbol, trade, rate) for symbol, trade in batch.within(QUOTE_SECONDS))
    return {quote.ticker: quote for quote in quotes if quote.price}


def _in_won(symbol: str, trade: yahoo.UsQuote, rate: Decimal) -> Quote:
    return Quote(
        ticker=symbol,
        price=round(trade.price * rate),
        at=trade.at.astimezone(clock.KST),
        fetched_at=clock.now(),
        base_price=round(trade.previous_close * rate) if trade.previous_close else None,
        usd_price=trade.price,
        usd_krw=rate,
    )
