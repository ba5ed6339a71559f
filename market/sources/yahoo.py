"""US shares, and daily bars for when Naver is down, through yfinance."""

import os
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from django.conf import settings

from installation import network
from market.sources.http import TIMEOUT_SECONDS, ChangedReply, Outage, Refused, Unreachable, expecting

T = TypeVar("T")

CANARY = "AAPL"
USD_KRW = "KRW=X"
WHOLE_SECONDS = 2 * TIMEOUT_SECONDS  # yfinance makes several requests for one answer


class Candle(NamedTuple):
    """A day in the share's own currency and time zone, adjusted for splits but not for dividends."""

    day: date
    open: float
    high: float
    low: float
    close: float
    volume: int


class UsQuote(NamedTuple):
    price: Decimal
    previous_close: Decimal | None
    at: datetime


def enabled() -> bool:
    return os.environ.get("TRADING_ROOM_YFINANCE", "on").lower() not in ("off", "0", "false", "no")


def us_symbol(ticker: str) -> str:
    return ticker.replace(".", "-")


def krx_symbol(ticker: str, market: str) -> str:
    return f"{ticker}.KQ" if market.startswith("KOSDAQ") else f"{ticker}.KS"


def daily(symbol: str, since: date) -> list[Candle]:
    return _history(symbol, start=since.isoformat())[0]


def dividends(symbol: str, since: date) -> dict[date, Decimal]:
    """For one of today's shares, by ex-date."""
    table = ask(
        symbol,
        lambda share: share.history(start=since.isoformat(), auto_adjust=False, timeout=TIMEOUT_SECONDS),
        "배당 정보",
    )
    with expecting("Yahoo 배당"):
        return {day.date(): Decimal(f"{paid:.6f}") for day, paid in table["Dividends"].items() if paid > 0}


def quote(symbol: str) -> UsQuote:
    candles, meta = _history(symbol, period="5d")
    with expecting("Yahoo 시세"):
        at = meta["regularMarketTime"].to_pydatetime()
        price = Decimal(f"{meta['regularMarketPrice']:.4f}")
        if meta["currency"] != "USD" or not price > 0:
            raise ValueError("not a price in dollars")
    earlier = [candle.close for candle in candles if candle.day < at.date()]
    return UsQuote(price, Decimal(f"{earlier[-1]:.4f}") if earlier else None, at)


class NoSuchData(Outage):
    """Yahoo answered, but with nothing usable for this symbol."""


def ask(symbol: str, question: Callable[[Any], T], what: str) -> T:
    """What `question` returns for a `yfinance.Ticker`, within a deadline."""
    if not enabled():
        raise Outage("yfinance가 꺼져 있습니다 (TRADING_ROOM_YFINANCE)")
    import yfinance
    from yfinance.exceptions import YFRateLimitError

    yfinance.config.debug.hide_exceptions = False  # or an outage would come back as an empty table
    yfinance.set_tz_cache_location(str(Path(settings.HOME) / "yfinance"))
    try:
        return network.within(WHOLE_SECONDS, lambda: _answer(symbol, question))
    except network.Overdue:
        raise Unreachable(f"{WHOLE_SECONDS:g}초 안에 응답이 없습니다") from None
    except YFRateLimitError:
        raise Refused(429) from None
    except OSError as error:
        if status := getattr(getattr(error, "response", None), "status_code", 0):
            raise Refused(status) from None
        raise Unreachable("서버에 연결할 수 없습니다") from None
    except Exception as error:  # yfinance lets through whatever an odd reply causes
        raise NoSuchData(f"Yahoo에서 {symbol} {what}를 받지 못했습니다 ({type(error).__name__})") from None


def _answer(symbol: str, question: Callable[[Any], T]) -> T:
    from yfinance import Ticker, cache

    try:
        return question(Ticker(symbol))
    finally:  # yfinance opens its caches in each thread, and leaves the files to the garbage collector
        for each in (cache.get_tz_cache(), cache.get_cookie_cache()):
            if each.db:
                each.db.close()


def _history(symbol: str, **span: str) -> tuple[list[Candle], Any]:
    def question(share: Any) -> tuple[Any, Any]:
        table = share.history(**span, auto_adjust=False, actions=False, timeout=TIMEOUT_SECONDS)
        return table, share.get_history_metadata()

    table, meta = ask(symbol, question, "시세")
    with expecting("Yahoo 일봉"):
        rows = table[["Open", "High", "Low", "Close", "Volume"]].dropna().itertuples()
        candles = [Candle(day.date(), o, h, low, c, int(v)) for day, o, h, low, c, v in rows if c > 0]
    if not candles:
        raise ChangedReply("빈 목록")
    return candles, meta
