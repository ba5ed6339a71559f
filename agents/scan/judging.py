"""The scan's second half, which may wait for a model: waiting signals become cards."""

from django.db import transaction

from agents.models import SignalRow
from agents.scan import cycle, log
from agents.scan.cycle import Outcome, Staff
from approvals import intake
from installation import clock


def judge_waiting() -> None:
    waiting = [log.signal_of(row) for row in SignalRow.objects.filter(waiting=True).order_by("at")]
    if not waiting:
        return
    latest = {signal.ticker: signal for signal in waiting}
    outcomes = [
        Outcome("rule", "skip", "더 새로운 신호가 나왔습니다.", each)
        for each in waiting
        if each is not latest[each.ticker]
    ]
    outcomes += cycle.decide(list(latest.values()), intake, Staff())
    with transaction.atomic():
        SignalRow.objects.filter(pk__in=[signal.id for signal in waiting]).update(waiting=False)
        log.save_outcomes(outcomes, clock.now())
