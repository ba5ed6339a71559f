"""The daily rules' scan: once for each plan, when its venue's latest close has been stored."""

from collections.abc import Mapping
from datetime import datetime, timedelta

import numpy as np
from django.db import transaction
from django.db.models import Max
from msgspec.structs import replace

from agents.models import SignalRow
from agents.rules import timing
from agents.scan import log
from agents.ticker.rules import Signal
from approvals import intake
from installation import clock, state, tasks
from installation.problems import Problem
from ledger import records
from ledger.models import BookEntry
from ledger.portfolio import Portfolio
from ledger.terms import Plan, Side
from market import listing
from market.daily import DailyBars, number_of, stored_daily
from market.indicators import daily_table, reading_of
from market.venues import venue_of
from market.view import MarketView

MARKS = "scanned_days"
# A drifted weight stays drifted, so an owner who let one card go is not asked again the next evening.
DRIFT_COOLDOWN = timedelta(days=7)


def scan() -> None:
    plans = {ticker: plan for ticker, plan in records.load_plans().items() if plan.strategy.is_daily}
    # For each ticker, the last day scanned and the rule it was scanned by.
    stored = state.get(MARKS, {})
    if not (plans or stored):
        return
    marks = {t: mark for t, mark in stored.items() if t in plans and mark[1:] == _terms(plans[t])}
    view = MarketView(clock.now())
    signals: list[Signal] = []
    closed = {ticker: venue_of(ticker).last_closed(view.at, view.calendar) for ticker in plans}
    rows = view.daily_rows().filter(ticker__in=[t for t, plan in plans.items() if not plan.suspended])
    due = [
        ticker
        for ticker, newest in rows.values_list("ticker").annotate(Max("day"))
        if newest >= closed[ticker].day and marks.get(ticker, [0])[0] < number_of(closed[ticker].day)
    ]
    if due and records.load_account():
        bars = stored_daily(view, due)
        bars = {t: known for t, run in bars.items() if len(known := run[run.day <= number_of(closed[t].day)])}
        portfolio = _at_closes(intake.portfolio(due), bars)
        for ticker, run in bars.items():
            today = number_of(closed[ticker].day)
            try:
                signal = _signal(plans[ticker], run, marks.get(ticker, [today - 1])[0], portfolio, view)
            except Problem as broken:
                name = listing.names([ticker])[ticker]
                text = f"{name}의 규칙이 신호를 내지 못합니다. {broken} 고치면 다음 스캔부터 다시 봅니다."
                intake.fault(text, key=f"rule:{ticker}:{today}", link=f"/replay/plan/{ticker}/")
                continue
            signals += filter(None, [signal])
            marks[ticker] = [today, *_terms(plans[ticker])]
    if marks != stored:
        with transaction.atomic():
            log.save_signals(signals)
            state.put(MARKS, marks)
            if signals:
                intake.withdraw_opposite((signal.ticker, signal.side) for signal in signals)
                tasks.JUDGE_SIGNALS.enqueue()


def _terms(plan: Plan) -> list[object]:
    return [plan.rule, plan.parameters]


def _at_closes(portfolio: Portfolio, bars: Mapping[str, DailyBars]) -> Portfolio:
    closes = {ticker: round(run.close[-1] * run.rate[-1]) for ticker, run in bars.items()}
    return replace(portfolio, prices={**portfolio.prices, **closes})


def _signal(plan: Plan, bars: DailyBars, seen: int, portfolio: Portfolio, view: MarketView) -> Signal | None:
    """The last one since day `seen`, so that days on which the machine was off are not missed."""
    rule, values = timing.rule_of(plan)
    sides = rule.signals(bars, values)
    if len(fired := np.flatnonzero(sides * (bars.day > seen))):
        index, side = int(fired[-1]), timing.SIDES[int(sides[fired[-1]])]
    elif bars.day[-1] > seen and (drift := timing.drifted(rule, values, plan.ticker, portfolio)):
        index, side = -1, drift
        if _was_let_go(plan.ticker, side, view.at):
            return None
    else:
        return None
    at = venue_of(plan.ticker).calendar(view.calendar).close_of(bars.date_of(index))
    return Signal(plan.ticker, side, at, reading_of(daily_table(bars)[-1].tolist()), rule=rule.name)


def _was_let_go(ticker: str, side: Side, now: datetime) -> bool:
    """Whether the same was put to the owner or the model lately, and nothing was traded."""
    asked = SignalRow.objects.filter(
        ticker=ticker, side=side, at__gt=now - DRIFT_COOLDOWN, logline__result__in=("card", "hold")
    ).aggregate(last=Max("at"))["last"]
    return bool(asked) and not BookEntry.objects.filter(ticker=ticker, at__gt=asked).exists()
