"""From a request to the bars and setup that it names."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from functools import partial
from typing import Any

from msgspec.structs import asdict, replace

from agents.preferences import AgentPreferences, RulePreferences
from agents.rules.catalogue import own_names
from agents.scout.preferences import ScoutPreferences
from agents.scout.scoring.candidates import candidates
from agents.scout.sources.saved import read_posts
from agents.ticker import rules
from approvals.preferences import CardPreferences
from installation import clock
from installation.problems import Problem
from ledger import records
from ledger.preferences import TradingPreferences
from ledger.terms import Plan, Side
from market import listing
from market.bars import Bars
from market.daily import is_daily, stored_daily
from market.files.daily import read_any_bars
from market.files.plans import read_plans
from market.indicators import Chart
from market.models import BarDay, Instrument
from market.view import MarketView, stored_bars
from trading_room.lab import uploads
from trading_room.lab.request import Request
from trading_room.replay import setup
from trading_room.replay.setup import Setup

CHART_BARS = 600


def bars_of(request: Request) -> dict[str, Any]:
    if request.bars_file:
        found: dict[str, Any] = read_any_bars(uploads.path(request.bars_file))
        if request.rule and not is_daily(found):
            raise Problem("일봉 규칙에는 일봉 파일이 필요합니다. 분봉 파일은 ‘계획의 규칙’으로 돌려 주세요.")
        return setup.with_past(found, request.first, request.last) if is_daily(found) else found
    if request.daily:
        own = list(records.load_plans()) if request.plans == "own" else None
        return setup.with_past(stored_daily(MarketView(clock.now()), own), request.first, request.last)
    tickers = set(
        BarDay.objects.filter(day__range=(request.first, request.last)).values_list("ticker", flat=True)
    )
    stored = stored_bars(tickers, request.first, request.last)
    known = {ticker: run for ticker, bars in stored.items() if len(run := bars.completed_by(clock.now()))}
    if not known:
        raise Problem("그 기간에 저장된 분봉이 없습니다. 기간을 바꾸거나 분봉 파일을 올려 주세요.")
    return known


def setup_of(request: Request, bars: Mapping[str, Any]) -> Setup:
    principles = records.load_principles()
    own = asdict(principles)
    for group in (CardPreferences, TradingPreferences, AgentPreferences):
        own |= group.load().model_dump()
    values = {name: value for name, value in own.items() if name in setup.SETTINGS} | request.values
    rows = read_plans(uploads.path(request.plans_file), own_names()) if request.plans == "file" else None
    built = replace(
        setup.build(bars, rows, request.cash, values, "trend" if is_daily(bars) else "vwap_ema"),
        etfs=frozenset(listing.etfs(bars)),
        first=request.first,
    )
    if request.plans == "own":
        plans = {
            ticker: replace(plan, suspended=False)
            for ticker, plan in records.load_plans().items()
            if ticker in bars
        }
        if not plans:
            raise Problem("내 계획의 종목은 이 봉에 없습니다. 다른 계획을 골라 주세요.")
        built = replace(built, plans=plans)
    if request.rule:
        timed = {
            ticker: plan.timed_by(request.rule, request.parameters) for ticker, plan in built.plans.items()
        }
        built = replace(built, plans=timed)
    if request.posts_file and is_daily(bars):
        raise Problem("저장한 글은 분봉 리플레이에만 쓸 수 있습니다.")
    return _with_posts(built, bars, request.posts_file) if request.posts_file else built


def _with_posts(built: Setup, bars: Mapping[str, Bars], posts_file: str) -> Setup:
    """The posts make the watchlist: a stock with no anchor is watched only while it is the scout's candidate."""
    names = dict(Instrument.objects.values_list("code", "name"))
    strength = partial(_chart_strength, bars, built.rule)
    windows = defaultdict(list)
    for found in candidates(read_posts(uploads.path(posts_file)), names, strength, ScoutPreferences.load()):
        windows[found.ticker].append((found.at, found.until))
    plans = {ticker: built.plans.get(ticker, Plan(ticker)) for ticker in bars}
    return replace(
        built,
        plans=plans,
        watched={ticker: windows[ticker] for ticker, plan in plans.items() if not plan.anchor},
    )


def _chart_strength(
    bars: Mapping[str, Bars], spans: RulePreferences, ticker: str, at: datetime
) -> float | None:
    if ticker not in bars or not len(known := bars[ticker].completed_by(at)[-CHART_BARS:]):
        return None
    return float(rules.judge(Side.BUY, Chart(known, spans.ema_fast, spans.ema_slow).reading()).amount)
