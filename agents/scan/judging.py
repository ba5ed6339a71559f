"""The scan's second half, which may wait for a model: waiting signals become cards."""

import math
from collections.abc import Callable, Collection, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from msgspec.structs import asdict

from agents.models import LogLine, SignalRow
from agents.preferences import RulePreferences
from agents.rules import timing
from agents.scan import cycle, log
from agents.scan.model_staff import LiveStaff
from agents.scan.office import Outcome
from agents.scan.rule import Signal
from agents.ticker.chart import latest_reading
from approvals import intake
from approvals.intake import Card, Draft, Status
from installation import clock
from installation.problems import Problem
from installation.queries import prepared
from ledger import records
from ledger.portfolio import Portfolio
from ledger.terms import Plan, Side
from market import listing
from market.view import MarketView

LONGEST_WAIT = timedelta(minutes=30)
FIRST_PAUSE, LONGEST_PAUSE, LONGEST_RETRY = timedelta(minutes=4), timedelta(hours=1), timedelta(days=7)
TOO_OLD = "신호가 나온 지 너무 오래됐습니다."
WILL_RETRY = "신호가 유효한 동안 다시 묻습니다. 손절 감시는 그대로이고, 급하면 직접 안건을 올려 주세요."
OVERTAKEN = "더 새로운 신호가 나왔습니다."


class LiveOffice:
    """Models take time, so a signal is looked at again before it is judged and before it becomes a card."""

    def __init__(self, tickers: Collection[str], signals: Collection[SignalRow] = ()) -> None:
        self.tickers = tickers
        self.signals = {row.ticker: row for row in signals}

    def portfolio(self) -> Portfolio:
        return intake.portfolio(self.tickers)

    def cards(self) -> dict[int, Card]:
        waiting = intake.cards(statuses=[Status.OPEN])
        return {card.number: card for card in waiting if card.expires_at > clock.now()}

    def screen(self, ticker: str, side: Side) -> str | None:
        return self._outdated(ticker) or intake.screen(ticker, side)

    def submit(self, draft: Draft) -> Card:
        for intent in draft.intents:
            if reason := self._outdated(intent.ticker):
                raise Problem(reason)
        return intake.submit(draft)

    def _outdated(self, ticker: str) -> str | None:
        if not (row := self.signals.get(ticker)):
            return None
        if SignalRow.objects.filter(ticker=ticker, at__gt=row.at).exists():
            return OVERTAKEN
        longest = LONGEST_RETRY if log.signal_of(row).is_daily else LONGEST_WAIT
        return TOO_OLD if clock.now() - row.seen_at > longest else None


@prepared
def _waiting() -> QuerySet[SignalRow]:
    return SignalRow.objects.filter(waiting=True).order_by("at")


def judge_waiting() -> None:
    rows = _waiting()
    if not rows:
        return
    latest = {row.ticker: row for row in rows}
    outcomes = [
        Outcome("rule", "skip", OVERTAKEN, log.signal_of(r)) for r in rows if r is not latest[r.ticker]
    ]
    failures = {row.pk: list(row.logline_set.filter(result="failed").order_by("pk")) for row in rows}
    due = []
    for row in latest.values():
        try:
            if not failures[row.pk] or _renew(row, failures[row.pk]):
                due.append(row)
        except Problem as lapsed:
            outcomes.append(Outcome("rule", "skip", str(lapsed), log.signal_of(row)))
    if due:
        office = LiveOffice([row.ticker for row in due], due)
        outcomes += cycle.decide([log.signal_of(row) for row in due], office, LiveStaff())
    if outcomes:
        _record(outcomes, retried={pk for pk, lines in failures.items() if lines})


def _renew(row: SignalRow, failures: Sequence[LogLine]) -> bool:
    """Whether to ask again now about a signal that went unanswered. `Problem` once it no longer holds."""
    view, spans = MarketView(clock.now()), RulePreferences.load()
    if view.at - row.seen_at > LONGEST_RETRY:
        raise Problem(TOO_OLD)
    calls = sum(line.call is not None for line in failures)
    pause = min(FIRST_PAUSE * 2 ** min(max(calls - 1, 0), 4), LONGEST_PAUSE)
    if log.signal_of(row).is_daily:  # it holds until the opposite one overtakes it
        return view.at - failures[-1].at >= pause
    spans = timing.spans_of(records.load_plans().get(row.ticker, Plan(row.ticker)), spans)
    bars = view.bars(row.ticker, spans.warm_up_days)
    reading = latest_reading(bars, spans)
    if reading is None or math.isnan(reading.ema_gap_pct) or view.at - bars.end_of(-1) > LONGEST_WAIT:
        return False
    if reading.ema_gap_pct >= 0:
        raise Problem("빠른 EMA가 다시 느린 EMA 위로 올라왔습니다.")
    if view.at - failures[-1].at < pause:
        return False
    # Not saved: the row keeps the moment it fired, and the agent judges the chart as it is.
    row.reading, row.seen_at = asdict(reading), view.at
    return True


@transaction.atomic
def _record(outcomes: Sequence[Outcome], retried: Collection[int]) -> None:
    """A failed sale or daily signal stays waiting. The owner hears when that begins, and if it ends with no card."""
    lines, done = [], set()
    for outcome in outcomes:
        signal = outcome.signal
        again = signal is not None and signal.id in retried
        if signal and (signal.side is Side.SELL or signal.is_daily) and outcome.result == "failed":
            if again and outcome.call_id is None:  # every provider is resting, so nothing new happened
                continue
            if not again:
                text = f"{signal.side.label} 신호를 판단하지 못했습니다. {outcome.reason}\n{WILL_RETRY}"
                _tell(intake.fault, signal, text, f"sale-undecided:{signal.ticker}:{clock.today()}")
        elif signal:
            done.add(signal.id)
            if again and outcome.result != "card":
                text = f"{signal.side.label} 신호는 안건 없이 끝났습니다. {outcome.reason}"
                _tell(intake.note, signal, text, f"sale-ended:{signal.id}")
        lines.append(outcome)
    SignalRow.objects.filter(pk__in=filter(None, done)).update(waiting=False)
    log.save_outcomes(lines, clock.now())


def _tell(post: Callable[..., object], signal: Signal, text: str, key: str) -> None:
    name = listing.names([signal.ticker])[signal.ticker]
    post(f"{name} {text}", key=key, link=f"/decisions/signals/{signal.id}/")
