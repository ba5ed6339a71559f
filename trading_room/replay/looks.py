"""The simulated owner who looks only at set times of day, and then decides everything together."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, time, timedelta

from msgspec.structs import replace

from approvals.core import joint, raising, standing
from approvals.core.approving import Outcome
from approvals.core.cards import Card, Draft, Kind
from approvals.core.conditions import stop_for
from approvals.core.desk import Desk
from approvals.reasons import Why
from installation.clock import at, day_of
from installation.problems import Problem
from ledger.terms import BUY


def moments(times: Sequence[time], start: datetime, end: datetime) -> list[datetime]:
    """Every look from `start` to `end`, on holidays too."""
    days = (day_of(start) + timedelta(days=each) for each in range((day_of(end) - day_of(start)).days + 1))
    looks = (at(day, each.hour, each.minute) for day in days for each in sorted(times))
    return [each for each in looks if start <= each <= end]


def decide(desk: Desk, confirm: Callable[[list[Card]], list[Outcome]]) -> None:
    """Tick all that can go together, sales first, and confirm. If some are refused, confirm the rest."""
    cards = sorted(
        desk.open_cards(), key=lambda card: (not card.is_stop, BUY in [each.side for each in card.legs])
    )
    while cards:
        ticked: list[Card] = []
        for card in cards:
            if not joint.clash_of(desk, [*ticked, card]):
                ticked.append(card)
        faultless = {each.number for each in confirm(ticked) if Why.BATCH_FAILED in each.codes}
        cards = [card for card in desk.open_cards() if card.number in faultless]


def with_stops(desk: Desk, draft: Draft) -> Draft:
    """Each buy carries its plan's stop."""
    plans = [desk.plans[each.ticker] for each in draft.intents if each.side is BUY]
    stops = tuple(stop_for(plan.ticker, plan.stop_loss_pct) for plan in plans if plan.stop_loss_pct)
    return replace(draft, conditions=draft.conditions + stops)


def protect(desk: Desk) -> None:
    """Raise the card for shares that have no standing stop, unless one that renews a stop is waiting."""
    if not any(card.draft.kind is Kind.STANDING for card in desk.open_cards()):
        with suppress(Problem):
            raising.submit(desk, standing.protection(desk))
