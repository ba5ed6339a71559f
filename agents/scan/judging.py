"""The scan's second half, which may wait for a model: waiting signals become cards."""

from collections.abc import Collection
from datetime import timedelta

from django.db import transaction

from agents.models import SignalRow
from agents.scan import cycle, log
from agents.scan.model_staff import LiveStaff
from agents.scan.office import Outcome
from approvals import intake
from approvals.intake import Card, Draft, Status
from installation import clock
from installation.problems import Problem
from ledger.portfolio import Portfolio
from ledger.terms import Side

LONGEST_WAIT = timedelta(minutes=30)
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
        return "신호가 나온 지 너무 오래됐습니다." if clock.now() - row.seen_at > LONGEST_WAIT else None


def judge_waiting() -> None:
    rows = list(SignalRow.objects.filter(waiting=True).order_by("at"))
    if not rows:
        return
    latest = {row.ticker: row for row in rows}
    outcomes = [
        Outcome("rule", "skip", OVERTAKEN, log.signal_of(r)) for r in rows if r is not latest[r.ticker]
    ]
    office = LiveOffice(latest, latest.values())
    outcomes += cycle.decide([log.signal_of(row) for row in latest.values()], office, LiveStaff())
    with transaction.atomic():
        SignalRow.objects.filter(pk__in=[row.pk for row in rows]).update(waiting=False)
        log.save_outcomes(outcomes, clock.now())
