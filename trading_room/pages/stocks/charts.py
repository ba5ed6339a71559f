"""Candles with the rule's own lines, and the owner's trades marked on them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from math import isnan
from typing import Any

from django.http import HttpRequest, JsonResponse

from agents.preferences import RulePreferences
from installation import clock
from ledger.book import EntryKind
from ledger.models import BookEntry
from market.indicators import Chart
from market.view import MarketView

BARS_SENT, BARS_VISIBLE = 800, 110
DAYS_SENT, DAYS_VISIBLE = 750, 90


def candles(request: HttpRequest, ticker: str) -> JsonResponse:
    draw = daily if request.GET.get("span") == "daily" else intraday
    return JsonResponse(draw(MarketView(clock.now()), ticker))


def intraday(view: MarketView, ticker: str) -> dict[str, Any]:
    rule = RulePreferences.load()
    bars = view.bars(ticker, rule.warm_up_days)
    if not len(bars):
        return {"empty": "아직 받은 5분봉이 없습니다. 내 종목에 있으면 스캔할 때마다 쌓입니다."}
    chart, starts = Chart(bars, rule.ema_fast, rule.ema_slow), bars.start[-BARS_SENT:].tolist()
    overlays = (
        ("VWAP", chart.vwap, "warn"),
        (f"EMA {rule.ema_fast}", chart.fast, "ok"),
        (f"EMA {rule.ema_slow}", chart.slow, "accent"),
    )
    return {
        "candles": bars.rows[-BARS_SENT:].tolist(),
        "lines": [
            {"name": name, "tone": tone, "points": _points(starts, values[-BARS_SENT:].tolist())}
            for name, values, tone in overlays
        ],
        "markers": _markers(ticker, starts, [datetime.fromtimestamp(start, clock.KST) for start in starts]),
        "visible": BARS_VISIBLE,
    }


def daily(view: MarketView, ticker: str) -> dict[str, Any]:
    rows = view.daily(ticker, DAYS_SENT)
    candles: list[list[Any]] = [[row.day, row.open, row.high, row.low, row.close, row.volume] for row in rows]
    for day, bars in view.bars(ticker, days=7).by_day():
        if not candles or day > candles[-1][0]:  # today, or a day whose official bar has not come yet
            figures = (bars.open[0], bars.high.max(), bars.low.min(), bars.close[-1], bars.volume.sum())
            candles.append([day, *map(int, figures)])
    if not candles:
        return {"empty": "아직 받은 일봉이 없습니다."}
    days = [candle[0] for candle in candles]
    # Labels would cover each other where trades are days apart.
    markers = [each | {"text": ""} for each in _markers(ticker, days, [clock.at(day) for day in days])]
    return {"candles": candles, "markers": markers, "visible": DAYS_VISIBLE}


def _points(times: list[int], values: list[float]) -> list[tuple[int, int | None]]:
    return [(time, None if isnan(value) else round(value)) for time, value in zip(times, values, strict=True)]


def _markers(ticker: str, times: Sequence[Any], starts: list[datetime]) -> list[dict[str, Any]]:
    """One marker a candle and side. A trade outside any candle goes on the one before it."""
    trades = BookEntry.objects.filter(
        ticker=ticker, kind__in=(EntryKind.BUY, EntryKind.SELL), at__gte=starts[0]
    )
    shares: Counter[tuple[int, str]] = Counter()
    for at, kind, quantity in trades.values_list("at", "kind", "quantity"):
        shares[bisect_right(starts, at) - 1, kind.upper()] += quantity  # a reversal cancels its trade
    return [
        {"time": times[index], "side": side, "text": f"{quantity:+,}주"}
        for (index, side), quantity in sorted(shares.items())
        if quantity
    ]
