"""What a timer does to the desk: expiry, and paper orders that were waiting."""

from approvals.core import release
from approvals.core.cards import UNDECIDED
from approvals.core.orders import State
from approvals.execution.lock import locked_desk
from approvals.models import OrderRow, Proposal
from installation import clock
from market.calendar import load_calendar
from market.conditions import Conditions
from market.feed import current_feed


def sweep() -> None:
    waiting = set(OrderRow.objects.filter(state=State.WAITING).values_list("ticker", flat=True))
    expired = Proposal.objects.filter(status__in=UNDECIDED, expires_at__lte=clock.now())
    if not waiting and not expired.exists():
        return
    waiting = set(filter(Conditions(clock.now(), load_calendar()).is_trading, waiting))
    fresh = current_feed().quotes(waiting) if waiting else {}
    with locked_desk(fresh=fresh) as desk:
        release.advance(desk)
