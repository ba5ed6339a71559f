"""Ranking the universe by code, on what was known at the view's moment."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
from django.db.models import OuterRef, Subquery

from agents.manager.discovery.factors import FACTORS, TREND_DAYS, Company, Measure
from agents.manager.research.results import Results, results_of
from installation import clock
from market.models import Flow, Instrument, Ratio, Statement
from market.ticks import BEYOND_LIMIT
from market.venues import KRX, VENUES, venue_of
from market.view import OWN_CLOSE, MarketView

HISTORY, STALE_PRICE, FLOW_REACH = timedelta(days=200), timedelta(days=14), timedelta(days=30)
STALE_RATIO, STATEMENT_YEARS = timedelta(days=400), 2
LEAST_TURNOVER = 500_000_000  # won a day
NEUTRAL = 50.0
NO_HISTORY = "가격 이력 부족"


@dataclass(frozen=True)
class Candidate:
    company: Company
    score: float
    factors: list[dict[str, Any]]


@dataclass(frozen=True)
class Screening:
    ranked: list[Candidate]
    left_out: Counter[str]


def screen(universe: Collection[str], view: MarketView, excluded: Mapping[str, str]) -> Screening:
    """`excluded` gives the caller's own reason for leaving a ticker out."""
    reasons = dict(excluded)
    for share in Instrument.objects.filter(code__in=universe):
        if share.halted or share.warning or share.is_etf:
            reasons.setdefault(share.code, "ETF" if share.is_etf else "거래 정지·시장 경고")
    tickers = sorted(set(universe) - set(reasons))
    histories, ratios = _histories(tickers, view), _ratios(tickers, view)
    results, flows = _results(tickers, view), _flows(tickers, view)
    companies = []
    for ticker in tickers:
        if ticker not in histories:
            venue = venue_of(ticker)  # counted apart, so that discovery never waits for a foreign source
            reasons[ticker] = NO_HISTORY if venue is KRX else f"{venue.label} {NO_HISTORY}"
            continue
        last_day, history = histories[ticker]
        closes, volumes, in_won = history.T
        company = Company(
            ticker,
            closes,
            volumes,
            ratios.get(ticker),
            results.get(ticker),
            flows.get(ticker, ()),
            last_day,
            in_won[-1] / closes[-1],
        )
        if company.turnover < LEAST_TURNOVER:
            reasons[ticker] = "거래 대금 부족"
        else:
            companies.append(company)
    return Screening(
        rank(companies), Counter(reason for ticker, reason in reasons.items() if ticker in universe)
    )


def rank(companies: list[Company]) -> list[Candidate]:
    """Each market is scored within itself. They are merged by place, so each has its share of the top."""
    placed = []
    for venue in VENUES:
        ranked = _scored([each for each in companies if venue_of(each.ticker) is venue])
        placed += [((place + 0.5) / len(ranked), each) for place, each in enumerate(ranked)]
    return [each for _, each in sorted(placed, key=lambda pair: (pair[0], -pair[1].score))]


def _scored(companies: list[Company]) -> list[Candidate]:
    """Each factor is a percentile among the companies that have it; a missing one neither helps nor hurts."""
    measures = [[factor.measure(company) for company in companies] for factor in FACTORS]
    scores = [_percentiles(column) for column in measures]
    candidates = []
    for row, company in enumerate(companies):
        own = [
            (factor, measured[row], scored[row])
            for factor, measured, scored in zip(FACTORS, measures, scores, strict=True)
        ]
        total = sum(factor.weight * (NEUTRAL if score is None else score) for factor, _, score in own) / 100
        factors = [
            {"label": factor.label, "score": score, "figure": measure.figure if measure else "자료 없음"}
            for factor, measure, score in own
        ]
        candidates.append(Candidate(company, round(total, 1), factors))
    return sorted(candidates, key=lambda each: (-each.score, each.company.ticker))


def _percentiles(measures: list[Measure | None]) -> list[float | None]:
    known = np.sort([each.value for each in measures if each])
    return [
        round(
            float(known.searchsorted(each.value) + known.searchsorted(each.value, "right")) * 50 / len(known),
            1,
        )
        if each
        else None
        for each in measures
    ]


def _histories(tickers: list[str], view: MarketView) -> dict[str, tuple[date, np.ndarray]]:
    """The last day, and each traded day's own close, volume and close in won since the last break, if enough."""
    traded = view.daily_rows().filter(volume__gt=0, close__gt=0)
    current = set(traded.filter(day__gt=view.last_closed_day - STALE_PRICE).values_list("ticker", flat=True))
    rows = traded.filter(ticker__in=current & set(tickers), day__gt=view.last_closed_day - HISTORY)
    days, last_days = defaultdict(list), {}
    for ticker, day, *figures in rows.order_by("ticker", "day").values_list(
        "ticker", "day", OWN_CLOSE, "volume", "close"
    ):
        last_days[ticker] = day
        days[ticker].append(figures)
    histories = {}
    for ticker, listed in days.items():
        history = np.array(listed, dtype=np.float64)
        breaks = np.flatnonzero(abs(history[1:, 0] / history[:-1, 0] - 1) > BEYOND_LIMIT)
        if len(breaks) and venue_of(ticker).has_price_limits:
            history = history[breaks[-1] + 1 :]
        if len(history) >= TREND_DAYS:
            histories[ticker] = last_days[ticker], history
    return histories


def _ratios(tickers: list[str], view: MarketView) -> dict[str, Ratio]:
    today = clock.day_of(view.at)
    known = Ratio.objects.filter(ticker=OuterRef("code"), day__range=(today - STALE_RATIO, today))
    newest = Instrument.objects.filter(code__in=tickers).annotate(
        ratio=Subquery(known.order_by("-day").values("pk")[:1])
    )
    return {ratio.ticker: ratio for ratio in Ratio.objects.filter(pk__in=newest.values("ratio"))}


def _results(tickers: list[str], view: MarketView) -> dict[str, Results]:
    oldest = f"{view.at.year - STATEMENT_YEARS}{view.at.month:02}"
    quarters = defaultdict(list)
    for row in Statement.objects.filter(
        ticker__in=tickers, seen_at__lte=view.at, period__gte=oldest
    ).order_by("-period"):
        quarters[row.ticker].append(row)
    # Naver's rows are enough to rank by, and far quicker to read for a whole market than dossiers are.
    filed = results_of([ticker for ticker in tickers if venue_of(ticker) is not KRX], view)
    return filed | {ticker: Results(rows) for ticker, rows in quarters.items()}


def _flows(tickers: list[str], view: MarketView) -> dict[str, list[int]]:
    rows = Flow.objects.filter(
        ticker__in=tickers, day__range=(view.last_closed_day - FLOW_REACH, view.last_closed_day)
    )
    flows = defaultdict(list)
    for ticker, foreign, institution in rows.exclude(foreign=None, institution=None).values_list(
        "ticker", "foreign", "institution"
    ):
        flows[ticker].append((foreign or 0) + (institution or 0))
    return flows
