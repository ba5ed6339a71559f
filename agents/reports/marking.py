"""Marking a decision against the benchmark, provisionally after 7 days and finally after 30."""

from datetime import date, datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from django.db.models import Min, Q

from agents.reports.calls import Call
from agents.reports.decisions import gather
from agents.reports.models import Score
from installation import changes, clock
from ledger.performance.benchmark import Benchmark, is_in_dollars, load_benchmark, load_series
from ledger.performance.preferences import PerformancePreferences
from ledger.performance.prices import Prices
from ledger.performance.scales import market_scales
from market.store import upsert
from market.venues import US, venue_of
from market.view import MarketView

HORIZONS = (7, 30)
US_INDEX = "SP500"  # unless the owner's benchmark is a US one


class Mark(NamedTuple):
    """One call's working. The prices are on the scale of the day it was made."""

    ticker: str
    direction: int
    start: float
    end: float
    benchmark_pct: float
    us_benchmark: str = ""  # its name, where the prices and it are in dollars

    @property
    def return_pct(self) -> float:
        return (self.end / self.start - 1) * 100

    @property
    def excess_pct(self) -> float:
        return self.direction * (self.return_pct - self.benchmark_pct)


def ripe_before(at: datetime, horizon: int) -> datetime:
    """Decisions made before this moment have had their days, the last of them to its end."""
    return clock.at(clock.day_of(at) - timedelta(days=horizon))


def refresh(at: datetime) -> None:
    gather()
    view, scales = MarketView(at), market_scales()
    due = unmarked(at) if _follow_benchmark(view) else []
    for _, group in groupby(due, lambda score: f"{score.at:%Y-%m}"):
        scores = list(group)
        days = clock.day_of(scores[0].at), clock.day_of(scores[-1].at) + timedelta(days=max(HORIZONS))
        prices = Prices(view, scales, tickers_of(scores), days)
        benchmark = load_benchmark(view, days[0])
        abroad = load_series(view, benchmark.symbol if is_in_dollars(benchmark.symbol) else US_INDEX, days[0])
        for score in scores:
            for horizon in HORIZONS:
                if score.at < ripe_before(at, horizon):
                    _mark(score, horizon, prices, benchmark, abroad)
        upsert(scores, "key")
    changes.announce("scores")


def _follow_benchmark(view: MarketView) -> bool:
    """Clear the marks given against another benchmark, unless the new one has no closes to replace them with."""
    outdated = Score.objects.exclude(benchmark__in=("", PerformancePreferences.load().benchmark))
    if (first := outdated.aggregate(at=Min("at"))["at"]) is None:
        return True
    if not load_benchmark(view, clock.day_of(first)).days:
        return False
    outdated.update(benchmark="", excess_7=None, gain_7=None, excess_30=None, gain_30=None, working={})
    return True


def unmarked(at: datetime) -> list[Score]:
    due = Q()
    for horizon in HORIZONS:
        due |= Q(at__lt=ripe_before(at, horizon), **{f"excess_{horizon}": None})
    return list(Score.objects.filter(due).order_by("at"))


def tickers_of(scores: list[Score]) -> set[str]:
    return {Call(*call).ticker for score in scores for call in score.calls}


def _mark(score: Score, horizon: int, prices: Prices, benchmark: Benchmark, abroad: Benchmark) -> None:
    """It stays unmarked until every price it needs has arrived."""
    calendar = prices.view.calendar
    # An index has no price within the day. That day's close, unlike the one before, holds no move already seen.
    first = calendar.latest_session(score.at).day
    last = calendar.latest_session(clock.at(clock.day_of(score.at) + timedelta(days=horizon), 23)).day
    market = benchmark.change_pct(first, last)
    calls, marks, gain = [Call(*call) for call in score.calls], [], 0.0
    for call in calls:
        ticker, direction, price, amount = call
        if venue_of(ticker) is US:
            if not (found := _mark_in_dollars(call, score.at, horizon, prices, abroad)):
                return
            marks.append(found[0])
            gain += direction * amount * found[1] / 100
            continue
        if market is None or not benchmark.reaches(last):
            return
        scale = prices.scales.shares(ticker, score.at)
        start, end = price or _close(prices, ticker, first) * scale, _close(prices, ticker, last) * scale
        if not (start and end) or prices.is_awaited(ticker, last):
            return
        marks.append(Mark(ticker, direction, round(start, 2), round(end, 2), market))
        gain += direction * amount * marks[-1].return_pct / 100
    pairs = list(zip(calls, marks, strict=True))
    weighted = sum((call.amount or 1) * mark.excess_pct for call, mark in pairs)
    setattr(score, f"excess_{horizon}", weighted / sum(call.amount or 1 for call in calls))
    setattr(score, f"gain_{horizon}", round(gain))
    score.working[str(horizon)] = {"day": last.isoformat(), "marks": [list(mark) for mark in marks]}
    score.benchmark = benchmark.symbol


def _mark_in_dollars(
    call: Call, at: datetime, horizon: int, prices: Prices, index: Benchmark
) -> tuple[Mark, float] | None:
    """By New York's sessions. Also the return in won, which is what the trade would have made."""
    calendar, ticker = US.calendar(prices.view.calendar), call.ticker
    first = calendar.latest_session(at).day
    last = calendar.previous_day(clock.day_of(at) + timedelta(days=horizon))
    scale = prices.scales.shares(ticker, at)
    start, end = call.price or _close(prices, ticker, first) * scale, _close(prices, ticker, last) * scale
    start_rate = prices.rate(clock.day_of(at)) if call.price else prices.close_rate(ticker, first)
    end_rate, market = prices.close_rate(ticker, last), index.change_pct(first, last)
    if (
        not (start and end and start_rate and end_rate and index.reaches(last))
        or market is None
        or prices.is_awaited(ticker, last)
    ):
        return None
    mark = Mark(
        ticker, call.direction, round(start / start_rate, 4), round(end / end_rate, 4), market, index.name
    )
    return mark, (end / start - 1) * 100


def _close(prices: Prices, ticker: str, day: date) -> float:
    """The last traded close by that day, or 0."""
    return next((close for on, close in reversed(prices.closes[ticker].items()) if on <= day), 0)
