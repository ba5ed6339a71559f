"""L7: comparing the broker's shares and D+2 cash with the book."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta

from django.db.models import Max

from approvals.core import upkeep
from approvals.core.cards import Card
from approvals.core.desk import Desk
from approvals.core.orders import SENT
from approvals.execution.broker import corrections, matching
from approvals.execution.lock import locked_desk
from approvals.models import OrderRow
from installation import clock
from installation.problems import Problem
from ledger.book import Entry, EntryKind
from ledger.brokers import differences, snapshot, trouble
from ledger.brokers.preferences import ReconciliationPreferences
from ledger.brokers.protocol import Balance, Broker, BrokerOrder
from ledger.brokers.registry import BrokerLike, as_broker, broker_for
from ledger.brokers.snapshot import Snapshot
from ledger.models import BookEntry
from ledger.performance.scales import standing_entries
from ledger.records import load_book
from ledger.terms import Side
from market.calendar import load_calendar
from market.outages import Outage

SECOND_LOOK = timedelta(seconds=20)  # the balance can lag a fill
AFTER_CLOSE = timedelta(minutes=20)
LOOK_BACK = timedelta(days=30)  # for outside trades; each trading day is a request


def request() -> None:
    snapshot.want_reconciliation(True)


def ask_again() -> None:
    """The owner's own request also brings back a correction that they rejected today."""
    with locked_desk():
        _forget_asking()


def _forget_asking() -> None:
    if seen := snapshot.load():
        seen.asked_on = None
        seen.save()
    request()


def reread(cards: Iterable[Card]) -> Balance | Problem | None:
    """The balance now, if one of these cards is a correction. Call it outside any transaction."""
    mode = next((card.mode for card in cards if corrections.is_correction(card)), None)
    try:
        return broker_for(mode).balance() if mode else None
    except (Outage, Problem) as failure:
        return Problem(f"증권사 잔고를 다시 읽지 못해 장부를 고치지 않았습니다. {failure}")


def doubt_corrections(desk: Desk, reading_now: Balance | Problem | None) -> None:
    """Keep a correction from being approved unless the broker's balance still calls for it."""
    if reading_now is None:
        return
    for card in corrections.pending(desk):
        if isinstance(reading_now, Problem):
            desk.doubts[card.number] = str(reading_now)
        elif corrections.still_holds(desk, card, reading_now):
            continue
        elif not _is_quiet():
            desk.doubts[card.number] = "진행 중인 주문이 끝난 뒤에 다시 승인해 주세요."
        else:
            desk.doubts[card.number] = f"장부를 고치지 않았습니다. {corrections.CHANGED} 다시 대조합니다."
            corrections.withdraw(desk)
            _forget_asking()
            return


def is_due() -> bool:
    seen, now = snapshot.load(), clock.now()
    if (
        seen is None
        or snapshot.reconciliation_wanted()
        or trouble.current()
        or seen.book_version != _book_version()
    ):
        return True
    age = now - seen.taken_at
    if seen.difference and not seen.confirmed and age >= SECOND_LOOK:
        return True
    closed = load_calendar().latest_session(now).closes + AFTER_CLOSE
    if now < closed:
        return age >= timedelta(minutes=ReconciliationPreferences.load().every_minutes)
    return seen.taken_at < closed


def reconcile(client: BrokerLike) -> None:
    broker = as_broker(client)
    version, was_quiet = _book_version(), _is_quiet()
    balance, before = broker.balance(), snapshot.load()
    gap = corrections.difference(load_book(), balance)
    is_asked = before is not None and before.difference == gap and before.asked_on == clock.today()
    wanted = gap and was_quiet and not is_asked
    outside = _outside_fills(broker, before) if before and before.agreed_at and wanted else []
    corrections.name_unlisted(balance)
    with locked_desk(balance.holdings) as desk:
        seen = snapshot.refreshed(broker.mode, balance, desk.now, broker.masked_account())
        seen.book_version = version
        # With an order under way, or a book that moved meanwhile, the two are not of one moment.
        if was_quiet and _is_quiet() and desk.book.version == version:
            upkeep.tidy(desk)
            _compare(desk, seen, outside, may_ask=not is_asked)
            seen.book_version, seen.compared_at = desk.book.version, desk.now
        seen.save()
        snapshot.want_reconciliation(is_asked and seen.asked_on is None)


def _compare(desk: Desk, seen: Snapshot, outside: list[BrokerOrder], may_ask: bool) -> None:
    gap, fees = corrections.difference(desk.book, seen.balance), corrections.recent_fees(desk.now)
    seen.disputed &= set(gap.shares)
    if gap != seen.difference:
        corrections.withdraw(desk)
        seen.difference, seen.first_seen_at, seen.confirmed, seen.asked_on = gap, desk.now, False, None
    is_small = may_ask and not gap.shares and abs(gap.cash) <= fees.allowance
    if is_small and not (outside and corrections.explanation(desk, seen.balance, outside, seen).trades(gap)):
        seen.difference, seen.agreed_at = None, desk.now
        # A few won can wait: any entry would void the cards that the owner is reading.
        if gap.cash and not desk.open_cards() and seen.balance.cash >= 0:
            desk.enter(
                Entry(EntryKind.ADJUSTMENT, desk.now, cash=gap.cash, memo=differences.FEES_MEMO), fees.card
            )
        return
    if desk.now - (seen.first_seen_at or desk.now) >= SECOND_LOOK:
        seen.confirmed, seen.disputed = True, set(gap.shares)
        if may_ask and not corrections.is_covered(desk, gap):
            seen.asked_on = desk.today.day
            corrections.ask(desk, seen.balance, outside, fees.allowance, seen)


def _outside_fills(broker: Broker, seen: Snapshot) -> list[BrokerOrder]:
    """Fills since the day on which the two last agreed that are not in the book, oldest first."""
    now, fills = clock.now(), []
    since = clock.day_of(max(seen.agreed_at or now, now - LOOK_BACK))
    for session in load_calendar().sessions(since, now.date()):
        ours = matching.ours_on(session.day)
        for number, order in broker.orders(session.day).items():
            own = ours.get(number)
            fills.append(_less(order, own.filled, own.amount) if own else order)
    fills.sort(key=lambda fill: (fill.placed_at, fill.number.zfill(10)))
    # A correction dates a trade by its order, which is how it is known again.
    corrected = standing_entries().filter(order=None, at__gte=clock.at(since))
    for row in corrected.filter(kind__in=(EntryKind.BUY, EntryKind.SELL)).order_by("version"):
        key = (row.ticker, Side.BUY if row.quantity > 0 else Side.SELL, row.at)
        for index, fill in enumerate(fills):
            if (fill.ticker, fill.side, fill.placed_at) == key and fill.filled >= abs(row.quantity):
                fills[index] = _less(fill, abs(row.quantity), abs(row.cash + row.fee + row.tax))
                break
    return [
        replace(fill, placed_at=min(fill.placed_at, now))
        for fill in fills
        if fill.filled > 0 and fill.amount > 0
    ]


def _less(order: BrokerOrder, filled: int, amount: int) -> BrokerOrder:
    return replace(order, filled=order.filled - filled, amount=order.amount - amount)


def _is_quiet() -> bool:
    return not OrderRow.objects.filter(state__in=SENT).exists()


def _book_version() -> int:
    return BookEntry.objects.aggregate(newest=Max("version", default=0))["newest"]
