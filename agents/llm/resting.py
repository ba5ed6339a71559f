from datetime import timedelta

from django.utils import timezone

from agents.llm.models import Rest
from agents.llm.outcomes import Outcome
from agents.llm.providers.base import Failure

QUOTA_FACTOR = 6
# One bad prompt says little about the provider, and a hostile post must not silence the other agents.
PROMPT_FAULTS = (Outcome.REFUSED, Outcome.INVALID, Outcome.TOO_LONG)
PROMPT_FAULT_MINUTES = 1
LONGEST = timedelta(days=1)


def begin(provider: str, agent: str, failure: Failure, minutes: int) -> None:
    if failure.outcome in PROMPT_FAULTS:
        minutes = min(minutes, PROMPT_FAULT_MINUTES)
    else:
        agent = ""
        minutes *= QUOTA_FACTOR if failure.outcome == Outcome.QUOTA else 1
    now = timezone.now()
    until = min(failure.retry_at or now + timedelta(minutes=minutes), now + LONGEST)
    Rest.objects.update_or_create(
        provider=provider, agent=agent, defaults={"until": until, "outcome": failure.outcome}
    )


def current(provider: str, agent: str = "") -> Rest | None:
    return Rest.objects.filter(provider=provider, agent__in=("", agent), until__gt=timezone.now()).first()


def end(provider: str) -> None:
    Rest.objects.filter(provider=provider).delete()
