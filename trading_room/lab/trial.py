"""What a rule would have done on one stock, and putting it on the stock's plan."""

from datetime import timedelta
from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from agents.rules.protocol import Rule, Values
from approvals.preferences import CardPreferences
from installation import clock
from installation.problems import Problem
from ledger import plans, records
from ledger.preferences import TradingPreferences
from ledger.terms import Plan
from market import listing
from market.daily import stored_daily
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


def attempt(plan: Plan, rule: Rule, values: Values) -> dict[str, Any]:
    """In an account that holds nothing else, with the plan's anchor and stop."""
    ticker = plan.ticker
    if not (bars := stored_daily(MarketView(clock.now()), [ticker], clock.today() - REACH)):
        raise Problem("이 종목의 최근 일봉이 없어 돌려 보지 못했습니다. 계획에 넣으면 일봉을 모읍니다.")
    tried = replace(plan.timed_by(rule.name, values), anchor=plan.anchor or WATCHLIST_ANCHOR, suspended=False)
    setup = Setup(
        {ticker: tried},
        CASH,
        records.load_principles(),
        etfs=frozenset(listing.etfs(bars)),
        cards=CardPreferences.load(),
        trading=TradingPreferences.load(),
    )
    outcome, run = result.run(DailyReplay(bars, setup)), bars[ticker]
    closes = [[run.date_of(index).isoformat(), close] for index, close in enumerate(run.close.tolist())]
    return {
        "assessment": outcome.assess(),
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


def adopt(ticker: str, rule: Rule, values: Values) -> None:
    if ticker not in records.load_plans() and not Instrument.objects.filter(code=ticker).exists():
        raise Problem("그런 종목이 없습니다.")
    plan = plan_of(ticker).timed_by(rule.name, values)
    plans.watch(plan)
    plans.edit(plan)
