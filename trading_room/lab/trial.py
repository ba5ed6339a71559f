"""What a rule would have done on one stock, and putting it on the stock's plan."""

from datetime import date, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
from msgspec.structs import replace

from agents.rules import lookahead
from agents.rules.protocol import Rule, Values
from approvals.preferences import CardPreferences
from installation import clock
from installation.problems import Problem
from installation.wording import percent
from ledger import plans, records
from ledger.preferences import TradingPreferences
from ledger.terms import Plan
from market import listing
from market.daily import DailyBars, stored_daily
from market.models import Instrument
from market.view import MarketView
from trading_room.replay import result
from trading_room.replay.daily import DailyReplay
from trading_room.replay.setup import Setup

REACH = timedelta(days=3 * 365)  # it is played while the page loads
CASH = 100_000_000
WATCHLIST_ANCHOR = Decimal(10)


def plan_of(ticker: str) -> Plan:
    """Its plan, or the one it would start with."""
    return records.load_plans().get(ticker) or Plan(ticker, stop_loss_pct=None)


def attempt(plan: Plan, rule: Rule, values: Values, tries: int = 1) -> dict[str, Any]:
    """In an account that holds nothing else, with the plan's anchor and stop."""
    ticker, first = plan.ticker, clock.today() - REACH
    bars = stored_daily(MarketView(clock.now()), [ticker])
    if not bars or not len(run := bars[ticker].between(first, date.max)):
        raise Problem("이 종목의 최근 일봉이 없어 돌려 보지 못했습니다. 계획에 넣으면 일봉을 모읍니다.")
    tried = replace(plan.timed_by(rule.name, values), anchor=plan.anchor or WATCHLIST_ANCHOR, suspended=False)
    setup = Setup(
        {ticker: tried},
        CASH,
        records.load_principles(),
        etfs=frozenset(listing.etfs(bars)),
        cards=CardPreferences.load(),
        trading=TradingPreferences.load(),
        first=first,
    )
    outcome = result.run(DailyReplay(bars, setup))
    closes = [[run.date_of(index).isoformat(), close] for index, close in enumerate(run.close.tolist())]
    return {
        "assessment": outcome.assess(tries),
        "outlook": _outlook(plan, rule, values, bars[ticker]),
        "anchor": tried.anchor,
        "cards": outcome.cards,
        "first": outcome.curve[0][0],
        "last": outcome.curve[-1][0],
        "warnings": outcome.warnings,
        "chart": {
            "lines": [{"name": "종가", "points": closes}],
            "markers": [
                {"time": fill["time"][:10], "side": fill["side"], "text": ""} for fill in outcome.fills
            ],
            "unit": "won" if run.rate[-1] == 1 else "number",
        },
    }


def _outlook(plan: Plan, rule: Rule, values: Values, bars: DailyBars) -> str:
    """What the owner should expect next, since a rule does not act on a turn that is already past."""
    if rule.drift:
        if not plan.anchor:
            return "목표 비중이 0이라 이 규칙은 신호를 내지 않습니다. 종목 화면에서 목표 비중을 먼저 정해 주세요."
        return f"종가로 본 비중이 목표 {percent(plan.anchor, 2)}에서 허용 폭보다 벗어나 있으면 안건이 올라옵니다."
    sides = rule.signals(bars, values)
    if not len(fired := np.flatnonzero(sides)):
        return "저장된 일봉에서는 신호가 한 번도 없었습니다."
    buying, held = sides[fired[-1]] > 0, plan.ticker in records.load_book().positions
    last = f"마지막 신호는 {bars.date_of(fired[-1])}의 {'매수' if buying else '매도'}입니다."
    if fired[-1] == len(bars) - 1:
        return last
    if buying and not held:
        return f"{last} 지난 신호로는 사지 않고 다음 매수 신호를 기다립니다. 지금 사려면 종목 화면에서 제안해 주세요."
    if held and not buying:
        return f"{last} 지난 신호로는 팔지 않고 다음 매도 신호를 기다립니다. 지금 팔려면 종목 화면에서 제안해 주세요."
    return f"{last} 다음 {'매도' if buying else '매수'} 신호가 나오면 안건이 올라옵니다."


def adopt(ticker: str, rule: Rule, values: Values) -> None:
    if not rule.daily:
        raise Problem("여기서는 일봉 규칙만 고릅니다. 5분봉 규칙은 종목 화면의 ‘계획 고치기’에 있습니다.")
    if ticker not in records.load_plans() and not Instrument.objects.filter(code=ticker).exists():
        raise Problem("그런 종목이 없습니다.")
    lookahead.refuse_peeking(rule, values, stored_daily(MarketView(clock.now()), [ticker]))
    plan = plan_of(ticker).timed_by(rule.name, values)
    plans.watch(plan)
    plans.edit(plan)
