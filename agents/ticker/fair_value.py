"""Seven readings of what a stock is worth, computed from stored data. An empty reading is missing data."""

import math
from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise
from statistics import stdev

from agents.llm.prompts import untrusted
from installation.clock import day_of
from market.dossier import loading, text
from market.dossier.values import Dossier, Story
from market.financials import Period
from market.models import DailyBar, Flow, Level, NewsItem, Ratio, Statement
from market.ticks import BEYOND_LIMIT
from market.view import MarketView

DISCOUNT_RATE = 0.10
TERMINAL_GROWTH = 0.02
ASSUMED_GROWTH = 0.05
GROWTH_RANGE = (-0.05, 0.15)
FORECAST_YEARS = 5
MONTH, QUARTER, YEAR = 20, 60, 250  # in trading days
PEER_RATIO_AGE, FEWEST_PEERS = loading.PEER_AGE, loading.FEWEST_PEERS
NEWS_AGE = timedelta(days=7)


def readings(ticker: str, price: int, view: MarketView, dossier: Dossier | None = None) -> dict[str, str]:
    """`price` is in won."""
    dossier = dossier or loading.load(ticker, view)
    ratio, days = view.ratio(ticker), comparable(view.daily(ticker, QUARTER + 1))
    valued = "; ".join(filter(None, [text.valuation(dossier), text.target(dossier)]))
    return {
        "PER and PBR": multiples(price, ratio) or valued,
        "Simple DCF": discounted_earnings(price, ratio, dossier.quarters),
        "Support and resistance": support_and_resistance(price, days),
        "Flow": flow_pressure(view.flows(ticker, MONTH), days),
        "Implied volatility": volatility(view.level("VKOSPI"), days),
        "Sector": _sector(dossier),
        "News": headlines([item for item in dossier.news[:5] if view.at - item.published_at <= NEWS_AGE]),
    }


def comparable(days: Sequence[DailyBar]) -> list[DailyBar]:
    """The traded days since the last unadjusted split."""
    traded = [day for day in days if day.volume and day.low]
    breaks = [i for i, (a, b) in enumerate(pairwise(traded), 1) if abs(b.close / a.close - 1) > BEYOND_LIMIT]
    return traded[max(breaks, default=0) :]


def multiples(price: int, ratio: Ratio | None) -> str:
    if ratio is None:
        return ""
    parts = [_multiple("PER", price, ratio.eps, ratio.per), _multiple("PBR", price, ratio.bps, ratio.pbr)]
    if ratio.consensus_target:
        parts.append(f"analysts' target {_against(ratio.consensus_target, price)}")
    return f"{', '.join(parts)}; figures of {ratio.day}"


def _multiple(name: str, price: int, per_share: int | None, published: float | None) -> str:
    value = price / per_share if per_share else published
    return f"{name} {value:.2f}" if value and value > 0 else f"{name} missing or negative"


def discounted_earnings(price: int, ratio: Ratio | None, statements: Sequence[Period | Statement]) -> str:
    if not (ratio and ratio.eps and ratio.eps > 0):
        return ""
    measured = _revenue_growth(statements)
    growth = ASSUMED_GROWTH if measured is None else min(max(measured, GROWTH_RANGE[0]), GROWTH_RANGE[1])
    years = [ratio.eps * ((1 + growth) / (1 + DISCOUNT_RATE)) ** n for n in range(1, FORECAST_YEARS + 1)]
    value = sum(years) + years[-1] * (1 + TERMINAL_GROWTH) / (DISCOUNT_RATE - TERMINAL_GROWTH)
    return (
        f"{_against(value, price)}. Rough: EPS {ratio.eps:,} stands in for cash flow, grows {growth:.0%} "
        f"({'assumed' if measured is None else 'from revenue, bounded'}) for {FORECAST_YEARS} years and "
        f"{TERMINAL_GROWTH:.0%} after, discounted at {DISCOUNT_RATE:.0%}"
    )


def _revenue_growth(quarters: Sequence[Period | Statement]) -> float | None:
    revenue = {int(each.period): each.revenue for each in quarters if each.revenue and each.revenue > 0}
    latest = max(revenue, default=0)
    year_before = latest - 100  # periods are YYYYMM
    return revenue[latest] / revenue[year_before] - 1 if year_before in revenue else None


def support_and_resistance(price: int, days: Sequence[DailyBar]) -> str:
    ranges = [
        f"{count}-day low {_against(min(day.low for day in days[-count:]), price)}, "
        f"high {_against(max(day.high for day in days[-count:]), price)}"
        for count in (MONTH, QUARTER)
        if len(days) >= count
    ]
    return f"{'; '.join(ranges)}; to {days[-1].day}" if ranges else ""


def flow_pressure(flows: Sequence[Flow], days: Sequence[DailyBar]) -> str:
    volume = {day.day: day.volume for day in days}
    net = {
        flow.day: flow.foreign + flow.institution
        for flow in flows
        if flow.day in volume and flow.foreign is not None and flow.institution is not None
    }
    if not net:
        return ""
    share = sum(net.values()) / sum(volume[day] for day in net)
    return f"foreign and institution net buying was {share:+.1%} of volume over {len(net)} days to {max(net)}"


def volatility(index: Level | None, days: Sequence[DailyBar]) -> str:
    """No source gives one stock's implied volatility, so the market's and the realised one stand in."""
    parts = [f"the market's VKOSPI was {index.value:.1f} on {index.day}"] if index else []
    if len(days) > MONTH:
        moves = [math.log(b.close / a.close) for a, b in pairwise(days[-MONTH - 1 :])]
        parts.append(f"its realised {MONTH}-day volatility is {stdev(moves) * math.sqrt(YEAR):.0%} a year")
    return f"missing for this stock; {'; '.join(parts)}" if parts else ""


def sector(ticker: str, view: MarketView) -> str:
    return _sector(loading.load(ticker, view))


def _sector(dossier: Dossier) -> str:
    if peers := dossier.peers:
        return f"{dossier.sector}; the median PER of {peers.count} profitable peers is {peers.median_per:.2f}"
    return dossier.sector and f"{dossier.sector}; peers' figures are missing"


def headlines(items: Sequence[Story | NewsItem]) -> str:
    return "".join(f"\n  {day_of(item.published_at)} {untrusted(item.title)}" for item in items)


def _against(level: float, price: int) -> str:
    return f"{level:,.0f} ({level / price - 1:+.1%} from the price)"
