"""Lets a replay ask real models without touching the real records, call caps or chat."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Avg

from agents.llm.models import ModelCall
from agents.llm.outcomes import Outcome
from agents.llm.providers.base import Question
from agents.llm.providers.catalogue import PROVIDERS
from agents.llm.routing import Routing

TYPICAL_PROMPT = "." * 6_000
TYPICAL_SECONDS = 15


@dataclass
class Rehearsal:
    session_id: str
    max_calls: int
    calls: int = 0
    reused: int = 0
    undecided: int = 0
    cause: str = ""  # of the first that went undecided


@dataclass(frozen=True)
class Estimate:
    calls: int
    provider: str
    dollars: Decimal
    seconds: int


_current: ContextVar[Rehearsal | None] = ContextVar("rehearsal", default=None)


def current() -> Rehearsal | None:
    return _current.get()


@contextmanager
def rehearsing(session_id: str, max_calls: int) -> Iterator[Rehearsal]:
    """Inside it the web is off, and a prompt that an earlier replay asked is answered from its record."""
    rehearsal = Rehearsal(session_id, max_calls)
    token = _current.set(rehearsal)
    try:
        yield rehearsal
    finally:
        _current.reset(token)


def estimate(agent: str, calls: int) -> Estimate | None:
    """What that many calls would take at the head of the agent's chain; None with no model."""
    if not (chain := Routing.load().chain(agent)):
        return None
    provider = PROVIDERS[chain[0].provider]
    each = provider.estimate(Question(chain[0].model or provider.default_model, "", TYPICAL_PROMPT, {}, 0))
    answered = ModelCall.objects.filter(agent=agent, provider=provider.name, outcome=Outcome.ANSWERED)
    seconds = answered.order_by("-pk")[:20].aggregate(mean=Avg("seconds"))["mean"] or TYPICAL_SECONDS
    return Estimate(calls, provider.label, each * calls, round(seconds * calls))
