"""The scan's first half, which never waits for a model: fresh data, stops, and the rule's signals."""

from collections.abc import Mapping
from datetime import datetime

from django.db import transaction

from agents.preferences import RulePreferences
from agents.rules import timing
from agents.scan import log, schedule, stops
from agents.scan.rule import Signal, latest_signal
from approvals import intake
from installation import clock, state, tasks, wording
from ledger import records
from ledger.terms import Strategy
from market.bars import Bars
from market.calendar import Calendar, load_calendar
from market.feed import current_feed
from market.indicators import Chart
from market.venues import VENUES, venue_of
from market.view import MarketView

LONGEST_SCAN_SECONDS = 280
HALF_HOUR_SECONDS = 1800


def scan() -> None:
    calendar = load_calendar()
    slot = schedule.slot_at(clock.now(), calendar)
    if slot is None or records.load_account() is None:
        return
    with state.lease("scan", LONGEST_SCAN_SECONDS) as held:
        last = state.get("last_scan", {})
        if held and last.get("slot") != slot.isoformat():
            _report_gap(last.get("slot"), slot, calendar)
            _scan(slot)


def _scan(slot: datetime) -> None:
    feed = current_feed()
    # The stop watch does this each minute too, but the demo has no watch, and it sleeps after the close.
    for venue in VENUES:
        # Prices abroad stand still through the Korean day, so twice an hour is enough for them.
        if venue.has_minute_bars or state.once(f"scan.{venue.key}", slot.timestamp() // HALF_HOUR_SECONDS):
            stops.check(venue)
    held = records.load_book().positions
    planned = [ticker for ticker in records.load_plans() if venue_of(ticker).has_minute_bars]
    intake.check_splits(feed.quotes(set(planned) - set(held)))
    plans, usual = records.load_plans(), RulePreferences.load()
    timed = {
        ticker: timing.spans_of(plan, usual)
        for ticker, plan in plans.items()
        if venue_of(ticker).has_minute_bars and plan.strategy is Strategy.VWAP_EMA and not plan.suspended
    }
    feed.refresh_bars(list(timed))
    signals, marks = _new_signals(timed, state.get("scanned_bars", {}))
    with transaction.atomic():
        log.save_signals(signals)
        state.put("scanned_bars", marks)
        mark_scanned(slot, len(plans), len(signals))
        if signals:
            intake.withdraw_opposite((signal.ticker, signal.side) for signal in signals)
            tasks.JUDGE_SIGNALS.enqueue()


def mark_scanned(slot: datetime, plans: int, signals: int) -> None:
    state.put(
        "last_scan",
        {"slot": slot.isoformat(), "at": clock.now().isoformat(), "plans": plans, "signals": signals},
    )


def _new_signals(
    spans: Mapping[str, RulePreferences], marks: Mapping[str, int]
) -> tuple[list[Signal], dict[str, int]]:
    """`marks` holds the start of the last bar each ticker was scanned on, so that late bars are not missed."""
    days = max((each.warm_up_days for each in spans.values()), default=0)
    known = MarketView(clock.now()).bars_of(list(spans), days)
    found = (
        latest_signal(ticker, Chart(bars, spans[ticker].ema_fast, spans[ticker].ema_slow), unseen)
        for ticker, bars in known.items()
        if (unseen := _unseen(bars, marks.get(ticker)))
    )
    return list(filter(None, found)), {ticker: int(bars.start[-1]) for ticker, bars in known.items()}


def _unseen(bars: Bars, mark: int | None) -> int:
    if mark is None:
        return int(clock.now() - bars.end_of(-1) < schedule.AFTER_CLOSE)
    return int((bars.start > mark).sum())


def _report_gap(last_slot: str | None, slot: datetime, calendar: Calendar) -> None:
    if last_slot and (
        missed := schedule.missed_between(last := datetime.fromisoformat(last_slot), slot, calendar)
    ):
        intake.note(
            f"{wording.moment(last)} 뒤로 스캔을 {missed:,}번 놓쳤습니다. 그사이 신호는 지금도 유효한 마지막 것만 봅니다.",
            key=f"gap:{last_slot}",
        )
