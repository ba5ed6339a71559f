"""Naver's quotes, bars, indices and exchange rate. Nothing here touches the database."""

from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime
from typing import Any, NamedTuple

from installation import clock
from market.models import DailyBar
from market.sources.http import ChangedReply, expecting
from market.sources.naver.replies import (
    CANARY,
    CHART,
    MOBILE,
    POLLING,
    day,
    get,
    minute,
    moment,
    number,
    positive,
    rows_of,
    whole,
)

QUOTES_PER_REQUEST = 50
QUOTE_TIMEOUT_SECONDS = 5
RATES_PER_PAGE = 60
AFTER_MARKET_SINCE = date(2026, 9, 14)  # from then on Naver's daily close is the last after-market trade


class LastTrade(NamedTuple):
    price: int
    base_price: int
    at: datetime  # no earlier than the last trade: it may be only the server's clock
    halted: bool | None  # None: the reply did not say
    volume: int | None = None  # of the latest session


def quotes(codes: Collection[str]) -> dict[str, LastTrade]:
    """A code that Naver does not know, or whose row is unusable, is left out."""
    path = f"/api/realtime/domestic/stock/{','.join(sorted({*codes, CANARY}))}"
    reply = get(POLLING, path, timeout=QUOTE_TIMEOUT_SECONDS)
    with expecting("현재가"):
        rows = rows_of(reply["datas"])
        trades = {}
        for row in rows:
            with suppress(ChangedReply), expecting("현재가"):
                trades[row["itemCode"]] = _last_trade(row)
        if not trades:  # then the first row's fault is the reply's
            trades[rows[0]["itemCode"]] = _last_trade(rows[0])
    return {code: trade for code, trade in trades.items() if code in codes}


def _last_trade(row: dict[str, Any]) -> LastTrade:
    price, change = positive(row["closePrice"]), number(row["compareToPreviousClosePrice"])
    if change * number(row["fluctuationsRatio"]) < 0:
        raise ValueError("the change has lost its sign")
    stop = row.get("tradeStopType")
    halted = stop["name"] != "TRADING" if stop else None
    traded = row.get("accumulatedTradingVolumeRaw", row.get("accumulatedTradingVolume"))
    volume = None if traded is None else whole(traded) or 0
    return LastTrade(
        round(price), round(positive(price - change)), moment(row["localTradedAt"]), halted, volume
    )


def minutes(code: str, since: datetime) -> list[tuple[int, ...]]:
    """Rows of (start in epoch seconds, open, high, low, close, volume), the running minute included."""
    reply = _chart(f"item/{code}/minute", since)
    with expecting("분봉"):
        return [
            (int(minute(row["localDateTime"]).timestamp()), *_prices_and_volume(row, "currentPrice"))
            for row in rows_of(reply)
        ]


def daily(code: str, since: date) -> list[DailyBar]:
    """Split-adjusted and oldest first; the last may be a day still under way."""
    reply = _chart(f"item/{code}/day", clock.at(since))
    with expecting("일봉"):
        return [_daily_bar(code, row) for row in rows_of(reply)]


def _daily_bar(code: str, row: dict[str, Any]) -> DailyBar:
    opening, high, low, close, volume = _prices_and_volume(row, "closePrice")
    positive(close)
    when = day(row["localDate"])
    official = when < AFTER_MARKET_SINCE
    return DailyBar(
        ticker=code, day=when, open=opening, high=high, low=low, close=close, volume=volume, official=official
    )


def _prices_and_volume(row: dict[str, Any], close: str) -> list[int]:
    keys = ("openPrice", "highPrice", "lowPrice", close, "accumulatedTradingVolume")
    return [round(number(row[key])) for key in keys]


def _chart(path: str, since: datetime) -> Any:
    window = {"startDateTime": since.astimezone(clock.KST), "endDateTime": clock.now()}
    return get(CHART, f"/chart/domestic/{path}", {key: f"{when:%Y%m%d%H%M}" for key, when in window.items()})


def index_now(symbol: str) -> dict[date, float]:
    reply = get(MOBILE, f"/api/index/{symbol}/basic")
    with expecting("지수"):
        return {moment(reply["localTradedAt"]).date(): positive(reply["closePrice"])}


def index_history(symbol: str, since: date) -> dict[date, float]:
    reply = _chart(f"index/{symbol}/day", clock.at(since))
    with expecting("지수"):
        return {day(row["localDate"]): positive(row["closePrice"]) for row in rows_of(reply)}


def usd_krw(since: date) -> dict[date, float]:
    rates: dict[date, float] = {}
    params = {"category": "exchange", "reutersCode": "FX_USDKRW", "pageSize": str(RATES_PER_PAGE)}
    for page in range(1, (clock.today() - since).days // RATES_PER_PAGE + 2):
        reply = get(MOBILE, "/front-api/marketIndex/prices", {**params, "page": page})
        with expecting("환율"):
            rows = reply["result"] if rates else rows_of(reply["result"])
            rates |= {day(row["localTradedAt"]): positive(row["closePrice"]) for row in rows}
        if not rows or min(rates) <= since:
            break
    return rates
