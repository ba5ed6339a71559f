"""L7: comparing the broker's shares and D+2 cash with the book."""

from dataclasses import replace
from datetime import datetime, timedelta

from django.db.models import Max, Sum
from django.db.models.functions import Abs

from approvals.core import upkeep
from approvals.core.desk import Desk
from approvals.core.orders import SENT
from approvals.execution.broker import corrections, matching
from approvals.execution.lock import locked_desk
from approvals.models import OrderRow
from installation import clock, state
from ledger.book import Entry, EntryKind
from ledger.brokers import differences, reading, snapshot, trouble
from ledger.brokers.preferences import ReconciliationPreferences
from ledger.brokers.reading import BrokerOrder
from ledger.brokers.snapshot import Snapshot
from ledger.models import BookEntry
from ledger.records import load_book
from ledger.terms import Mode
from market.calendar import load_calendar
from market.kis.client import Client

REQUESTED = "broker.reconcile"
SECOND_LOOK = timedelta(seconds=20)  # the balance can lag a fill
AFTER_CLOSE = timedelta(minutes=20)
LOOK_BACK = timedelta(days=7)


def request() -> None:
    state.put(REQUESTED, True)


def is_due() -> bool:
    seen, now = snapshot.load(), clock.now()
    if seen is None or state.get(REQUESTED) or trouble.current() or seen.book_version != _book_version():
        return True
    age = now - seen.taken_at
    if seen.difference and not seen.confirmed and age >= SECOND_LOOK:
        return True
    closed = load_calendar().latest_session(now).closes + AFTER_CLOSE
    if now < closed:
        return age >= timedelta(minutes=ReconciliationPreferences.load().every_minutes)
    return seen.taken_at < closed


def reconcile(client: Client) -> None:
    version, was_quiet = _book_version(), _is_quiet()
    balance, before = reading.balance(client), snapshot.load()
    gap = differences.between(load_book(), balance)
    is_repeat = before is not None and before.agreed_at is not None and before.difference == gap
    outside = _outside_fills(client, before) if before and is_repeat and gap.shares and was_quiet else []
    corrections.name_unlisted(balance)
    with locked_desk(balance.holdings) as desk:
        seen = snapshot.refreshed(Mode(client.keys.mode), balance, desk.now)
        seen.book_version = version
        # With an order under way, or a book that moved meanwhile, the two are not of one moment.
        if was_quiet and _is_quiet() and desk.book.version == version:
            upkeep.tidy(desk)
            _compare(desk, seen, outside)
            seen.book_version, seen.compared_at = desk.book.version, desk.now
        seen.save()
        state.put(REQUESTED, False)


def _compare(desk: Desk, seen: Snapshot, outside: list[BrokerOrder]) -> None:
    gap = differences.between(desk.book, seen.balance)
    allowance, last_card = _recent_fees(desk.now)
    seen.disputed &= set(gap.shares)
    if gap != seen.difference:
        corrections.withdraw(desk)
        seen.difference, seen.first_seen_at, seen.confirmed, seen.asked_on = gap, desk.now, False, None
    if not gap.shares and abs(gap.cash) <= allowance:
        seen.difference, seen.agreed_at = None, desk.now
        # A few won can wait: any entry would void the cards that the owner is reading.
        if gap.cash and not desk.open_cards() and seen.balance.cash >= 0:
            fees = Entry(EntryKind.ADJUSTMENT, desk.now, cash=gap.cash, memo="증권사 수수료 차이")
            desk.enter(fees, last_card)
        return
    if desk.now - (seen.first_seen_at or desk.now) >= SECOND_LOOK:
        seen.confirmed, seen.disputed = True, set(gap.shares)
        if seen.asked_on != desk.today.day and not corrections.is_covered(desk, gap):
            seen.asked_on = desk.today.day
            corrections.ask(desk, seen.balance, outside, allowance)


def _recent_fees(now: datetime) -> tuple[int, int]:
    """How much cash our recent fills' fees could account for, and the card of the newest."""
    fills = BookEntry.objects.filter(order__isnull=False, at__gte=now - LOOK_BACK)
    totals = fills.aggregate(turnover=Sum(Abs("cash"), default=0), card=Max("proposal", default=0))
    tolerance = ReconciliationPreferences.load().fee_tolerance_pct
    return differences.fee_allowance(totals["turnover"], tolerance), totals["card"]


def _outside_fills(client: Client, seen: Snapshot) -> list[BrokerOrder]:
    """Fills since the two last agreed that are not in the book as ours, oldest first."""
    now, fills = clock.now(), []
    since = max(seen.agreed_at or now, now - LOOK_BACK)
    for session in load_calendar().sessions(clock.day_of(since), now.date()):
        ours = matching.ours_on(session.day)
        for number, order in reading.orders(client, session.day).items():
            filled, amount = (ours[number].filled, ours[number].amount) if number in ours else (0, 0)
            if order.filled > filled:
                unbooked = replace(order, filled=order.filled - filled, amount=order.amount - amount)
                fills.append(replace(unbooked, placed_at=min(order.placed_at, now)))
    return sorted(fills, key=lambda fill: (fill.placed_at, fill.number.zfill(10)))


def _is_quiet() -> bool:
    return not OrderRow.objects.filter(state__in=SENT).exists()


def _book_version() -> int:
    return BookEntry.objects.aggregate(newest=Max("version", default=0))["newest"]
