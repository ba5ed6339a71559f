"""Recomputes the book from its entries, and traces every change in it to the owner's approval."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from msgspec.structs import replace

from approvals.core.conditions import Watch
from approvals.core.events import Action
from approvals.core.orders import Order
from approvals.entries import booked_ratio
from approvals.models import Decision, OrderRow
from installation.problems import Problem
from installation.wording import won
from ledger import journal
from ledger.book import Book, EntryKind, Position
from ledger.models import AnchorOverride, BookEntry, PrinciplesVersion
from ledger.postings import after_split, reversal_of
from ledger.records import apart_accounts, load_accounts, load_book
from ledger.terms import Side
from trading_room.upkeep.snapshot import one_moment


def verify() -> list[str]:
    """Every fault found, a line each. It may run while the room does."""
    with one_moment():
        entries = list(BookEntry.objects.order_by("version"))
        approvals = {each.pk: each for each in Decision.objects.filter(action=Action.APPROVED)}
        return [
            *_arithmetic_faults(entries),
            *_history_faults({row.version: row for row in entries}),
            *_currency_faults(entries),
            *_account_faults(entries),
            *_fill_faults(entries, approvals),
            *_other_entry_faults(entries, approvals),
            *_policy_faults({approval.proposal_id for approval in approvals.values()}),
        ]


def _arithmetic_faults(entries: list[BookEntry]) -> Iterator[str]:
    book = Book(apart=apart_accounts())
    for row in entries:
        if row.version != book.version + 1:
            yield f"장부 {book.version + 1}번 기록이 없습니다."
            return
        try:
            book = book.after(row.entry)
        except Problem as problem:
            yield f"장부 {row.version}번: {problem}"
            return
    if book != load_book():
        yield "처음부터 다시 계산한 장부가 화면에 보이는 잔고와 다릅니다."


def _history_faults(rows: dict[int, BookEntry]) -> Iterator[str]:
    """Without its reversed entries, the book must still add up: on every day, and for every stock."""
    entries = {version: row.entry for version, row in rows.items()}
    for version, entry in entries.items():
        undone = entries.get(entry.reverses) if entry.reverses else None
        if entry.reverses and not (undone and reversal_of(undone, entry.reverses, entry.memo).undo == entry):
            yield f"장부 {version}번: {entry.reverses}번 기록을 그대로 되돌리지 않는 취소입니다."
    positions: dict[tuple[int, str], Position] = defaultdict(Position)
    faulty = set()
    for version, entry in journal.standing(entries).items():
        held, ratio = positions[entry.account, entry.ticker], booked_ratio(rows[version])
        is_split_right = (
            ratio == 1
            or after_split(held.quantity, ratio.numerator, ratio.denominator)
            == held.quantity + entry.quantity
        )
        if not (is_split_right and journal.follows_from(held, entry)) and entry.ticker not in faulty:
            faulty.add(entry.ticker)
            yield (
                f"장부 {version}번: {entry.ticker}의 수량이나 매입 금액이 앞의 기록과 맞지 않습니다. "
                "이 종목의 기록을 나중 것부터 여기까지 취소하고 다시 적어 주세요."
            )
        positions[entry.account, entry.ticker] = held.after(entry)
    for version, cash in journal.overdrawn_days(entries):
        yield f"장부 {version}번: 그날의 현금이 {won(cash)}입니다. 입출금 날짜를 확인해 주세요."


def _currency_faults(entries: list[BookEntry]) -> Iterator[str]:
    """Dollars are worth their won at the entry's rate, an exchange goes both ways, and a transfer arrives whole."""
    leaving = None
    for row in entries:
        entry = row.entry
        # Amount, fee and tax are each rounded to the won, and a rate to four places.
        slack = 2 + abs(entry.usd_cash.amount) / 10_000
        if (entry.usd_cash and not entry.rate) or abs(
            entry.usd_cash.in_won(entry.rate) - entry.converted
        ) > slack:
            yield f"장부 {row.version}번: 달러 금액과 원화 금액이 환율에 맞지 않습니다."
        elif entry.kind is EntryKind.EXCHANGE and entry.won_cash * entry.usd_cash.units >= 0:
            yield f"장부 {row.version}번: 원화와 달러가 맞바뀌지 않은 환전입니다."
        if leaving:
            if entry.kind is not EntryKind.TRANSFER or entry.own_cash != -leaving.entry.own_cash:
                yield f"장부 {leaving.version}번: 나간 만큼 들어오지 않은 이체입니다."
            leaving = None
        elif entry.kind is EntryKind.TRANSFER:
            leaving = row
    if leaving:
        yield f"장부 {leaving.version}번: 나간 만큼 들어오지 않은 이체입니다."


def _account_faults(entries: list[BookEntry]) -> Iterator[str]:
    """Every entry has its account, a closed one stays empty, and play money never meets real money."""
    accounts, book = load_accounts(), load_book()
    for account in sorted({row.account for row in entries} - accounts.keys()):
        yield f"장부에 적힌 {account}번 계좌가 없습니다."
    for each in accounts.values():
        own = book.of(each.id)
        if each.closed and not each.is_apart and (own.cash or own.dollars or own.positions):
            yield f"닫은 계좌 '{each.label}'에 현금이나 주식이 남아 있습니다."
    if len({each.mode.broker.holds_real_money for each in accounts.values() if not each.is_apart}) > 1:
        yield "연습 계좌와 실제 계좌가 한 합계에 들어 있습니다."
    for row in entries:
        if row.kind == EntryKind.TRANSFER and row.account in book.apart:
            yield f"장부 {row.version}번: 연습 계좌와 실제 계좌 사이의 이체입니다."


def _fill_faults(entries: list[BookEntry], approvals: dict[int, Decision]) -> Iterator[str]:
    fills = defaultdict(list)
    for row in entries:
        if row.order is not None:
            fills[row.order].append(row)
    triggers = defaultdict(list)
    for step in Decision.objects.filter(action__in=(Action.TRIGGERED, Action.WITHDRAWN)).order_by("pk"):
        triggers[step.proposal_id, step.revision].append(step)
    for order in OrderRow.objects.order_by("pk"):
        approval = approvals.get(order.approval_id)
        if not (approval and _is_covered(order, approval)):
            yield f"{order.number}번 안건의 {order.ticker} 주문이 승인된 내용과 다릅니다."
        elif (watch := approval.card.watch_of(order.leg)) and not _is_triggered(
            order.order, watch, triggers[order.number, order.revision]
        ):
            yield f"{order.number}번 안건의 {order.ticker} 주문이 예약의 조건, 가격 한도나 기한과 다릅니다."
        if not _is_booked_exactly(order, fills.pop(order.pk, [])):
            yield f"{order.number}번 안건의 {order.ticker} 체결이 장부와 다릅니다."
    for rows in fills.values():
        yield f"장부 {rows[0].version}번: 주문 없는 체결입니다."


def _is_covered(order: OrderRow, approval: Decision | None) -> bool:
    if approval is None or (approval.proposal_id, approval.revision) != (order.number, order.revision):
        return False
    card = approval.card
    sizes = [(leg, leg.quantity) for leg in card.legs] + [(watch, watch.shares) for watch in card.watches]
    return any(
        (index, leg.ticker, leg.side.value, leg.account)
        == (order.leg, order.ticker, order.side, order.account)
        and order.quantity <= most
        for index, (leg, most) in enumerate(sizes)
    )


def _is_triggered(order: Order, approved: Watch, steps: list[Decision]) -> bool:
    """A recorded trade reached its trigger, and it left after that, inside its term and its worst price."""
    while_standing = takewhile(lambda step: step.action == Action.TRIGGERED, steps)
    found = ((step, step.card.watch_of(order.leg)) for step in while_standing)
    step, watch = next(((step, watch) for step, watch in found if watch and watch.fired), (None, None))
    if not (step and watch and watch.fired and (until := approved.until)):
        return False
    if approved.trail_pct:  # only a trailing stop moves, and only upwards
        approved = replace(approved, level=max(approved.level, watch.level))
    if not (approved.is_reached(watch.fired.price) and step.at < until):
        return False
    return not order.sent_at or (
        step.at <= order.sent_at <= until and not approved.is_past_worst(order.own_price)
    )


def _is_booked_exactly(order: OrderRow, fills: list[BookEntry]) -> bool:
    direction = 1 if order.order.side is Side.BUY else -1
    return (
        all(
            (fill.proposal, fill.ticker, fill.account) == (order.number, order.ticker, order.account)
            for fill in fills
        )
        and sum(fill.quantity for fill in fills) == direction * order.filled
        and sum(fill.cash + fill.fee + fill.tax for fill in fills) == -direction * order.amount
        and sum((fill.usd_cash + fill.usd_fee + fill.usd_tax).units for fill in fills)
        == -direction * order.usd_amount.units
    )


def _other_entry_faults(entries: list[BookEntry], approvals: dict[int, Decision]) -> Iterator[str]:
    cards = {row.proposal for row in entries if row.order is None}
    allowed: set[tuple[int | None, str, str]] = set()
    for approval in approvals.values():
        if (number := approval.proposal_id) in cards:
            allowed |= {(number, entry.kind, entry.ticker) for entry in approval.card.preview.entries}
    # The broker's fees may differ from ours by a few won; that is booked to a card that traded.
    allowed |= {(row.proposal, EntryKind.ADJUSTMENT, "") for row in entries if row.order is not None}
    # So is the exchange that repaid the dollars which a card spent.
    in_dollars = [row for row in entries if row.usd_cash and row.kind != EntryKind.EXCHANGE and row.proposal]
    allowed |= {(row.proposal, EntryKind.EXCHANGE, "") for row in in_dollars}
    firsts = {row.account: row.version for row in reversed(entries)}
    for row in entries:
        is_opening_cash = (row.version, row.kind, row.proposal) == (
            firsts[row.account],
            EntryKind.DEPOSIT,
            None,
        )
        if row.order is None and not is_opening_cash and (row.proposal, row.kind, row.ticker) not in allowed:
            yield f"장부 {row.version}번: 승인된 안건에 없는 기록입니다."


def _policy_faults(approved: set[int]) -> Iterator[str]:
    for change in AnchorOverride.objects.order_by("pk"):
        if change.proposal not in approved:
            yield f"{change.ticker}의 목표 비중이 승인 없이 바뀌었습니다."
    for principles in PrinciplesVersion.objects.order_by("version")[1:]:  # the first came with the account
        if principles.proposal not in approved:
            yield f"원칙 {principles.version}판이 승인 없이 정해졌습니다."
