"""Candles with the rule's own lines, and the owner's trades marked on them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from math import isnan
from typing import Any

from django.http import HttpRequest, JsonResponse

from agents.preferences import RulePreferences
from approvals import intake
from installation import clock, wording
from ledger.book import EntryKind
from ledger.models import BookEntry
from ledger.portfolio import Portfolio
from ledger.records import apart_accounts, load_book, load_plans
from ledger.terms import Plan, Strategy
from market.indicators import Chart
from market.money import USD
from market.venues import venue_of
from market.view import MarketView

BARS_SENT, BARS_VISIBLE = 800, 110
DAYS_SENT, DAYS_VISIBLE = 750, 90


def candles(request: HttpRequest, ticker: str) -> JsonResponse:
    portfolio = Portfolio(load_book(), load_plans())
    plan = portfolio.plans.get(ticker, Plan(ticker))
    draw = daily if span_of(request, plan) == "daily" else intraday
    spec = draw(MarketView(clock.now()), ticker)
    return JsonResponse(spec | {"levels": _levels(portfolio, plan) + spec.get("levels", [])})


def span_of(request: HttpRequest, plan: Plan) -> str:
    """Unless the owner asks for the other, a chart shows the bars that the plan goes by."""
    asked = request.GET.get("span", "intraday" if plan.strategy is Strategy.VWAP_EMA else "daily")
    return "intraday" if asked != "daily" and venue_of(plan.ticker).has_minute_bars else "daily"


def _levels(portfolio: Portfolio, plan: Plan) -> list[dict[str, Any]]:
    """In the share's own currency, as its candles are."""
    ticker = plan.ticker
    levels = (
        ("평균", portfolio.book.position(ticker).own_average, "muted"),
        ("손절", portfolio.own_stop(ticker), "down"),
        ("목표", plan.own_target, "up"),
        *(
            (f"{card.number}번 {watch.trigger.label}", watch.level, "accent")
            for card, watch in intake.standing_orders()
            if watch.ticker == ticker
        ),
    )
    return [
        {"name": name, "value": float(price.amount), "tone": tone}
        for name, price, tone in levels
        if price and price.currency is venue_of(ticker).currency
    ]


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
    venue = venue_of(ticker)
    in_dollars = venue.currency is USD
    rows = [row for row in view.daily(ticker, DAYS_SENT) if row.usd_close or not in_dollars]
    candles: list[list[Any]] = [[row.day, *row.own_prices, row.volume] for row in rows]
    for day, bars in view.bars(ticker, days=7).by_day():
        if not candles or day > candles[-1][0]:  # today, or a day whose official bar has not come yet
            figures = (bars.open[0], bars.high.max(), bars.low.min(), bars.close[-1], bars.volume.sum())
            candles.append([day, *map(int, figures)])
    if not candles:
        return {"empty": "아직 받은 일봉이 없습니다."}
    days = [candle[0] for candle in candles]
    # Labels would cover each other where trades are days apart.
    starts = [datetime.combine(day, datetime.min.time(), venue.calendar(view.calendar).zone) for day in days]
    markers = [each | {"text": ""} for each in _markers(ticker, days, starts)]
    return {
        "candles": candles,
        "markers": markers,
        "visible": DAYS_VISIBLE,
        # A quote has no open, high or low to make a candle of.
        "levels": [
            {"name": "현재", "value": price, "tone": "warn"}
            for price in view.quoted_after({ticker: days[-1]}).values()
        ],
        "unit": "dollar" if in_dollars else "won",
    }


def _points(times: list[int], values: list[float]) -> list[tuple[int, int | None]]:
    return [(time, None if isnan(value) else round(value)) for time, value in zip(times, values, strict=True)]


def _markers(ticker: str, times: Sequence[Any], starts: list[datetime]) -> list[dict[str, Any]]:
    """One marker a candle and side. A trade outside any candle goes on the one before it."""
    trades = BookEntry.objects.filter(
        ticker=ticker, kind__in=(EntryKind.BUY, EntryKind.SELL), at__gte=starts[0]
    ).exclude(account__in=apart_accounts())
    shares: Counter[tuple[int, str]] = Counter()
    for at, kind, quantity in trades.values_list("at", "kind", "quantity"):
        shares[bisect_right(starts, at) - 1, kind.upper()] += quantity  # a reversal cancels its trade
    return [
        {"time": times[index], "side": side, "text": wording.shares(quantity, signed=True)}
        for (index, side), quantity in sorted(shares.items())
        if quantity
    ]
