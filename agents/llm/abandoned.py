"""Closing the record of a call whose process died while it waited for the answer."""

from datetime import timedelta

from agents.llm.models import ModelCall
from agents.llm.outcomes import Outcome
from agents.llm.preferences import ModelLimits
from installation import changes, clock

GRACE = timedelta(minutes=1)
CAUSE = "답을 기다리는 사이에 프로그램이 종료됐습니다."


def close() -> None:
    """As with any timeout, the call stays counted and its estimated cost stands: it may have been billed."""
    longest = timedelta(seconds=ModelLimits.load().timeout(web=True)) + GRACE
    waiting = ModelCall.objects.filter(outcome=Outcome.RUNNING, at__lt=clock.now() - longest)
    if ids := list(waiting.values_list("pk", flat=True)):
        waiting.filter(pk__in=ids).update(outcome=Outcome.TIMEOUT, error=CAUSE)
        changes.announce("calls")
