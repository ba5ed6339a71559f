"""Loading history for many tickers, in steps short enough to show progress and let other work in."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from installation import changes, state
from market.sources import health
from market.sources.collect import daily
from market.sources.models import Collected
from market.venues import KRX, US

PROGRESS = "warm_up"
STEP = 24
SECONDS = 40


class Progress(NamedTuple):
    """Of first loads only: the daily top-up is not worth the owner's attention."""

    done: int
    total: int


def progress() -> Progress | None:
    stored = state.get(PROGRESS)
    return Progress(*stored) if stored else None


def advance(tickers: Sequence[str]) -> bool:
    """Load what is due, in the order given. True if it is worth calling again at once.

    US shares come last and one step a call, and wait while Yahoo is failing, until its own check has passed.
    """
    deadline = time.monotonic() + SECONDS
    waiting = daily.due(KRX.among(tickers))
    abroad = [] if health.YAHOO.key in health.failing() else daily.due(US.among(tickers))
    _report(tickers, waiting + abroad)
    answered = True
    while waiting and answered and time.monotonic() < deadline:
        step, waiting = waiting[:STEP], waiting[STEP:]
        answered = daily.catch_up(step)
        _report(tickers, waiting + daily.due(step) + abroad)
    if waiting and answered:
        return True
    if abroad:
        daily.catch_up(abroad[:STEP])
        _report(tickers, daily.due(tickers))
    return False


def untried(tickers: Sequence[str]) -> set[str]:
    tried = Collected.objects.filter(kind=daily.KIND, ticker__in=tickers).values_list("ticker", flat=True)
    return set(tickers) - set(tried)


def _report(tickers: Sequence[str], waiting: Sequence[str]) -> None:
    left = len(untried(waiting))
    current = Progress(len(tickers) - left, len(tickers)) if left else None
    if current != progress():
        state.put(PROGRESS, current)
        changes.announce("status", "prices")
