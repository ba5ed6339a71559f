"""What must hold afterwards. The broker's side is read from the fake itself, not through the product."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal

from django.db.models import Q, Sum

from approvals.core.cards import WATCHING, Author, Kind, Status
from approvals.core.events import Action
from approvals.core.orders import State
from approvals.execution.broker import matching
from approvals.models import Decision, Message, OrderRow, Proposal
from ledger.models import BookEntry
from ledger.records import load_book
from ledger.terms import FIRST_ACCOUNT, Side
from market.money import Money
from tests.fakes.kis import FakeKis
from trading_room.upkeep.verify import verify

# A pause withdraws an approval that is still waiting, and says so quietly.
REPORTS = Q(kind__in=(Message.Kind.FILL, Message.Kind.FAULT)) | Q(
    kind=Message.Kind.NOTE, text__contains=f" · {Status.WITHDRAWN.label}"
)


def faults(kis: FakeKis, acknowledged: Counter[int]) -> list[str]:
    return [*verify(), *_book(kis), *_orders(kis), *_standing_orders(kis), *_approvals(acknowledged)]


def _book(kis: FakeKis) -> Iterator[str]:
    book = load_book().of(FIRST_ACCOUNT)
    ours = (
        book.cash,
        book.dollars,
        {ticker: position.quantity for ticker, position in book.positions.items()},
    )
    if ours != (theirs := (kis.cash, Money.dollars(kis.us.dollars), kis.held | kis.us.held)):
        yield f"the book has {ours}, the broker {theirs}"
    if row := Proposal.objects.filter(kind=Kind.ENTRY, author=Author.SYSTEM).order_by("number").first():
        yield f"the book went wrong enough to raise a correction card, at {row.card.raised_at}: {row.card.draft.reason}"


def _orders(kis: FakeKis) -> Iterator[str]:
    """Each order at the broker is exactly one of ours, with the same fills."""
    theirs = Counter(
        (day, str(o.number), o.code, o.side.upper(), o.quantity, o.filled, o.amount)
        for day, o in [*((o.at.date(), o) for o in kis.orders), *((o.day, o) for o in kis.us.orders)]
    )
    ours = Counter(
        (
            matching.list_of(o.order)[0],
            matching.branch_and_number(o)[1],
            o.ticker,
            o.side,
            o.quantity,
            o.filled,
            o.order.own_amount.amount,
        )
        for o in OrderRow.objects.exclude(broker_ref="")
    )
    yield from (f"only the broker has {order}" for order in theirs - ours)
    yield from (f"only we have {order}" for order in ours - theirs)
    booked = dict(BookEntry.objects.exclude(order=None).values_list("order").annotate(Sum("quantity")))
    for row in OrderRow.objects.all():
        if abs(booked.get(row.pk, 0)) != row.filled:
            yield f"order {row.pk} filled {row.filled}, and {booked.get(row.pk, 0)} were booked"


def _standing_orders(kis: FakeKis) -> Iterator[str]:
    """What reached the broker, against the terms on the approved card. `_orders` has matched each to one of ours."""
    theirs = {(o.at.date(), str(o.number), o.code): o for o in kis.orders}
    theirs_abroad = {(o.day, str(o.number), o.code): o for o in kis.us.orders}
    for row in OrderRow.objects.exclude(broker_ref=""):
        key = matching.list_of(row.order)[0], matching.branch_and_number(row)[1], row.ticker
        sent, watch = theirs.get(key) or theirs_abroad.get(key), row.approval.card.watch_of(row.leg)
        if not (sent and watch):
            continue
        level = watch.level.amount
        worse_by = (Decimal(sent.price) - level) * (1 if watch.side is Side.BUY else -1)
        broken = {
            "above its size": sent.quantity > watch.shares,
            "past its worst price": worse_by * 100 > level * watch.slack_pct,
            "after its end": row.sent_at > row.approval.at + timedelta(days=watch.days),
        }
        yield from (f"card {row.number} ordered {how}" for how, is_so in broken.items() if is_so)
    fired = Counter(Decision.objects.filter(action=Action.TRIGGERED).values_list("proposal", "revision"))
    for approval in Decision.objects.filter(action=Action.APPROVED):
        if fired[approval.proposal_id, approval.revision] > len(approval.card.watches):
            yield f"card {approval.proposal_id} was triggered twice"


def _ended_untriggered(row: Proposal) -> bool:
    """A standing order that the owner withdrew, or whose shares were sold, has no order to report."""
    return (
        bool(row.card.watches)
        and not OrderRow.objects.filter(number=row.number).exclude(sent_at=None).exists()
    )


def _was_answered(row: Proposal) -> bool:
    """A to-do that filled nothing ends with the owner's own word, and needs no report."""
    states = set(OrderRow.objects.filter(number=row.number).values_list("state", flat=True))
    return State.UNFILLED in states


def _approvals(acknowledged: Counter[int]) -> Iterator[str]:
    approved = Counter(Decision.objects.filter(action=Action.APPROVED).values_list("proposal", flat=True))
    for row in Proposal.objects.filter(number__in=approved):
        if row.status in WATCHING:
            yield f"card {row.number} is still {row.status}"
        elif not (row.messages.filter(REPORTS).exists() or _ended_untriggered(row) or _was_answered(row)):
            yield f"card {row.number} was approved and ended {row.status} without a report"
    for number, times in acknowledged.items():
        if approved[number] + Message.objects.filter(text__startswith=f"{number}번: ").count() < times:
            yield f"an approval of card {number} was taken, but neither carried out nor answered"
