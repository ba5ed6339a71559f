"""One round of broker work. It starts from the database alone, so it may be killed anywhere and run again."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db.models import Q
from filelock import FileLock, Timeout

from approvals.chat import messages
from approvals.core import evening
from approvals.core.orders import ACTIVE, SENT, OrderKey, State
from approvals.execution.broker import following, matching, reconciling, rests, sending
from installation import clock
from ledger.brokers import trouble
from ledger.brokers.registry import broker_for, connected_account
from ledger.terms import Mode
from market.calendar import load_calendar
from market.outages import Outage
from market.venues import venue_of

TURN_SECONDS = 30
RINGS_AFTER = timedelta(minutes=2)
UNKNOWN_IS_FRESH = timedelta(minutes=10)


def run() -> None:
    account = connected_account()
    if account is None:
        return
    # With one round at a time, an order found in `sending` was left by a crash.
    with suppress(Timeout), FileLock(Path(settings.HOME) / "orders.lock", timeout=TURN_SECONDS):
        _Round(Mode(account.mode)).run()


def needs_watching() -> bool:
    """Whether the next round should come in seconds rather than in a minute."""
    return _trades_now(~Q(state=State.UNKNOWN, sent_at__lt=clock.now() - UNKNOWN_IS_FRESH))


def _trades_now(*conditions: Q) -> bool:
    """Whether the market of such an order is open."""
    rows = matching.own_rows().filter(*conditions, state__in=ACTIVE).values_list("ticker", "state", "evening")
    if not rows:
        return False
    now, home = clock.now(), load_calendar()
    return any(
        venue_of(ticker).calendar(home).is_open(now)
        or (tonight and state in SENT and evening.is_open(ticker, now, home))
        for ticker, state, tonight in rows
    )


class _Round:
    def __init__(self, mode: Mode) -> None:
        self.mode = mode
        self.answered = False
        self.failure: Outage | None = None

    def run(self) -> None:
        self._follow()
        tried: set[OrderKey] = set()
        # Following a sale to its end is what makes the buys behind it due.
        while due := [order for order in sending.due() if order.key not in tried]:
            for order in due:
                tried.add(order.key)
                if not self._attempt(sending.send, order):
                    sending.explain_delay(order)
            self._follow()
        if reconciling.is_due():
            self._attempt(reconciling.reconcile)
        rests.offer()
        self._report()

    def _follow(self) -> None:
        if not following.sent_orders():
            return
        # The owner's cancel does not wait for the order list, and no cancel waits for it to come back.
        if not any(order.cancel_wanted for order in following.overdue()):
            self._poll()
        if overdue := following.overdue():
            failed = [order for order in overdue if not self._attempt(following.cancel, order)]
            self._poll()
            if failed:
                following.warn_if_still_working(failed)

    def _poll(self) -> None:
        if not self._attempt(following.poll):
            following.doubt_unanswered()

    def _attempt(self, work: Callable[..., None], *arguments: object) -> bool:
        try:
            work(broker_for(self.mode), *arguments)
        except Outage as outage:
            self.failure = outage
            return False
        self.answered = True
        return True

    def _report(self) -> None:
        if self.failure is None:
            if self.answered:
                trouble.clear()
            return
        failing, now = trouble.record(str(self.failure)), clock.now()
        if now - failing.since >= RINGS_AFTER and (load_calendar().is_open(now) or _trades_now()):
            text = f"증권사와 통신이 되지 않습니다. 주문과 체결 확인이 늦어집니다.\n{failing.cause}"
            messages.fault(text, key=f"broker:{now.date()}", link=following.PAGE)
