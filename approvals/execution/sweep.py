"""What a timer does to the desk: expiry, to-dos, and paper orders that were waiting."""

from datetime import datetime

from django.db.models import Q, QuerySet

from approvals.core import evening, release
from approvals.core.cards import UNDECIDED, Status
from approvals.core.orders import State
from approvals.execution.lock import locked_desk
from approvals.models import OrderRow, Proposal
from installation import clock
from installation.queries import prepared
from market.calendar import load_calendar
from market.conditions import Conditions
from market.feed import current_feed


def sweep() -> None:
    if not ((orders := _unsent_orders()) or _due_cards(clock.now())):
        return
    market = Conditions(clock.now(), load_calendar())
    waiting = {
        ticker
        for ticker, state, tonight in orders
        if state == State.WAITING
        and (market.is_trading(ticker) or (tonight and evening.is_open(ticker, market.now, market.calendar)))
    }
    fresh = current_feed().quotes(waiting) if waiting else {}
    with locked_desk(fresh=fresh) as desk:
        release.advance(desk)


@prepared
def _unsent_orders() -> QuerySet[OrderRow, tuple[str, str, bool]]:
    rows = OrderRow.objects.filter(state__in=(State.WAITING, State.TODO))
    return rows.values_list("ticker", "state", "evening")


@prepared
def _due_cards(now: datetime) -> QuerySet[Proposal, tuple[int]]:
    """A to-do's card is swept too, since a stop may have ended the to-do."""
    due = Q(status__in=UNDECIDED, expires_at__lte=now) | Q(status=Status.TODO)
    return Proposal.objects.filter(due).values_list("number")
