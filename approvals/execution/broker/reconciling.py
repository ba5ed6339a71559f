"""L7: comparing the broker's shares, D+2 cash and dollars with its account's book."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date, datetime, timedelta

from django.db.models import Max
from msgspec import structs

from approvals.chat import messages
from approvals.core import upkeep
from approvals.core.cards import Card
from approvals.core.desk import Desk
from approvals.core.orders import SENT
from approvals.execution.broker import corrections, matching
from approvals.execution.lock import locked_desk
from installation import clock
from installation.problems import Problem
from installation.wording import won
from ledger.book import Entry, EntryKind, exchange
from ledger.brokers import differences, snapshot, trouble
from ledger.brokers.differences import Difference
from ledger.brokers.preferences import ReconciliationPreferences
from ledger.brokers.protocol import Balance, Broker, BrokerOrder
from ledger.brokers.registry import BrokerLike, as_broker, broker_for, connected_id
from ledger.brokers.snapshot import Snapshot
from ledger.models import BookEntry
from ledger.performance.scales import standing_entries
from ledger.postings import Posting, entry_for
from ledger.records import load_book
from ledger.terms import Side
from market.calendar import load_calendar
from market.money import USD, Money
from market.outages import Outage
from market.venues import KRX, US, Venue

SECOND_LOOK = timedelta(seconds=20)  # the balance can lag a fill
AFTER_CLOSE = timedelta(minutes=20)
LOOK_BACK = timedelta(days=30)  # for outside trades; each trading day is a request
US_DAY_BEGINS = timedelta(hours=10)  # into the Korean day, with KIS's daytime session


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
        elif why := differences.why_cash_waits(corrections.own_book(desk.book), reading_now):
            desk.doubts[card.number] = f"장부를 고치지 않았습니다. {why}"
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
    if (final := seen.balance.cash_final_at) and now >= final:
        return True
    venues = [KRX, US] if seen.balance.dollars or US.among(seen.balance.holdings) else [KRX]
    closed = max(venue.calendar(load_calendar()).latest_session(now).closes for venue in venues) + AFTER_CLOSE
    if now < closed:
        return age >= timedelta(minutes=ReconciliationPreferences.load().every_minutes)
    return seen.taken_at < closed


def reconcile(client: BrokerLike) -> None:
    broker = as_broker(client)
    version, was_quiet = _book_version(), _is_quiet()
    balance, before = broker.balance(), snapshot.load()
    gap = corrections.difference(load_book(), balance)
    is_asked = before is not None and before.difference == gap and before.asked_on == clock.today()
    outside = []
    if before and before.agreed_at and gap and was_quiet and not is_asked:
        venues = [KRX, US] if gap.dollars or US.among(gap.shares) else [KRX]
        outside = _outside_fills(broker, before.agreed_at, venues)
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
    cash_waits = differences.why_cash_waits(corrections.own_book(desk.book), seen.balance)
    routine = _routine_entries(desk, seen.balance, gap, fees) if may_ask and not cash_waits else None
    if routine is not None and not (
        outside and corrections.explanation(desk, seen.balance, outside, seen).trades(gap)
    ):
        seen.difference, seen.agreed_at = None, desk.now
        # They can wait: any entry would void the cards that the owner is reading.
        if not desk.open_cards() and seen.balance.cash >= 0:
            _book_routine(desk, routine, fees)
        return
    if gap and desk.now - (seen.first_seen_at or desk.now) >= SECOND_LOOK:
        seen.confirmed, seen.disputed = True, set(gap.shares)
        if may_ask and not cash_waits and not corrections.is_covered(desk, gap):
            seen.asked_on = desk.today.day
            corrections.ask(desk, seen.balance, outside, fees.allowance, seen)


def _routine_entries(
    desk: Desk, balance: Balance, gap: Difference, fees: corrections.Fees
) -> list[Entry] | None:
    """What follows from our own fills and needs no approval: fee differences, and won exchanged to pay for them.

    None if the difference is more than that.
    """
    if gap.shares or corrections.is_dividend(desk, gap):
        return None
    account, rate = connected_id(), balance.usd_krw or desk.rate or desk.book.rate
    owed = corrections.dollars_owed(desk.book, desk.now) if gap.dollars else -desk.book.of(account).dollars
    change = None if balance.dollars is None else gap.dollars
    is_fees = abs(gap.cash) <= fees.allowance and abs(gap.dollars) <= fees.dollar_allowance
    if not is_fees and (bought := differences.dollars_repaid(owed, gap.cash, change, rate)):
        return [exchange(desk.now, bought, -gap.cash, None, differences.EXCHANGE_MEMO, account)]
    fee = Posting(EntryKind.ADJUSTMENT, memo=differences.FEES_MEMO, account=account, rate=rate)
    postings = [structs.replace(fee, amount=gap.cash), structs.replace(fee, usd_amount=gap.dollars)]
    return (
        [entry_for(each, desk.book, desk.now) for each in postings if each.cash or each.usd_cash]
        if is_fees
        else None
    )


def _book_routine(desk: Desk, entries: list[Entry], fees: corrections.Fees) -> None:
    for entry in entries:
        if entry.kind is not EntryKind.EXCHANGE:
            desk.enter(entry, fees.dollar_card if entry.usd_cash else fees.card)
        else:
            desk.enter(entry, corrections.last_to_spend_dollars())
            paid = f"{won(-entry.won_cash)} → {entry.usd_cash}"
            messages.note(f"증권사가 미국 주식 대금을 환전해 장부에 적었습니다: {paid}")


def _outside_fills(broker: Broker, agreed_at: datetime, venues: list[Venue]) -> list[BrokerOrder]:
    """Fills since the day on which the two last agreed that are not in the book, oldest first."""
    now, fills, first_day = clock.now(), [], date.max
    for venue in venues:
        calendar = venue.calendar(load_calendar())
        since = calendar.day_of(max(agreed_at, now - LOOK_BACK))
        first_day = min(first_day, since)
        for session in calendar.sessions(since, clock.day_of(now - US_DAY_BEGINS if venue is US else now)):
            ours = matching.ours_on(session.day, venue)
            for number, order in broker.orders(session.day, venue).items():
                own = ours.get(number)
                fills.append(_less(order, own.filled, own.order.own_amount) if own else order)
    fills.sort(key=lambda fill: (fill.placed_at, fill.number.zfill(10)))
    # A correction dates a trade by its order, which is how it is known again.
    corrected = standing_entries().filter(account=connected_id(), order=None, at__gte=clock.at(first_day))
    for row in corrected.filter(kind__in=(EntryKind.BUY, EntryKind.SELL)).order_by("version"):
        key = (row.ticker, Side.BUY if row.quantity > 0 else Side.SELL, row.at)
        amount = abs(row.usd_cash + row.usd_fee + row.usd_tax or Money(row.cash + row.fee + row.tax))
        for index, fill in enumerate(fills):
            if (fill.ticker, fill.side, fill.placed_at) == key and fill.filled >= abs(row.quantity):
                fills[index] = _less(fill, abs(row.quantity), amount)
                break
    return [
        replace(fill, placed_at=min(fill.placed_at, now))
        for fill in fills
        if fill.filled > 0 and fill.own_amount.units > 0
    ]


def _less(order: BrokerOrder, filled: int, amount: Money) -> BrokerOrder:
    if amount.currency is USD:
        return replace(order, filled=order.filled - filled, usd_amount=order.usd_amount - amount)
    return replace(order, filled=order.filled - filled, amount=order.amount - amount.units)


def _is_quiet() -> bool:
    return not matching.own_rows().filter(state__in=SENT).exists()


def _book_version() -> int:
    return BookEntry.objects.aggregate(newest=Max("version", default=0))["newest"]
