"""Writing a desk's events to the database."""

from collections.abc import Iterable
from datetime import timedelta
from itertools import groupby

from django.utils import timezone
from msgspec.structs import asdict

from approvals.chat.announce import announce
from approvals.chat.describe import Names
from approvals.core.events import Action, BlockEvent, CardEvent, EntryEvent, Event, OrderEvent
from approvals.core.orders import Order
from approvals.models import Decision, OrderRow, Proposal, content_of
from installation import changes, tasks
from ledger import plans, splits, writers
from ledger.book import EntryKind
from ledger.models import SellBlock
from ledger.postings import brings_new_cash, is_import
from ledger.terms import Plan

NEW_REVISION = (Action.RAISED, Action.REPRICED)
# Stops are checked each minute, so one that stays blocked would bury the other rows.
STOP_BLOCK_EVERY = timedelta(minutes=30)


def save(events: Iterable[Event], names: Names) -> None:
    """Call inside the account lock."""
    topics = set()
    for are_postings, run in groupby(events, lambda event: isinstance(event, EntryEvent) and not event.order):
        if are_postings:
            writers.append_all((e.entry, e.version, e.number) for e in run if isinstance(e, EntryEvent))
            topics.add("book")
            continue
        for event in run:
            topics |= _save_one(event)
            announce(event, names)
    if topics:
        changes.announce(*sorted(topics))


def _save_one(event: Event) -> set[str]:
    """Gives the topics that it changed."""
    match event:
        case CardEvent():
            _save_card(event)
            return {"cards", "plans"} if event.action is Action.APPLIED else {"cards"}
        case OrderEvent(order):
            _save_order(order)
            return {"cards"}
        case EntryEvent(entry, version, number, order) if order:
            row = OrderRow.of(order).values_list("pk", flat=True).get()
            writers.append(entry, version, number, row, order.filled)
            return {"book"}
        case BlockEvent():
            _save_block(event)
    return set()


def _save_block(event: BlockEvent) -> None:
    block, at = event.block, event.at
    same = SellBlock.objects.filter(ticker=block.ticker, layer=block.layer, at__gt=at - STOP_BLOCK_EVERY)
    if not (event.stop and same.exists()):
        SellBlock.objects.create(**asdict(block), at=at, proposal=event.number)


def _save_card(event: CardEvent) -> None:
    card, action = event.card, event.action
    content = content_of(card)
    if (
        action is Action.WATCHED and not event.said
    ):  # it only followed the price, which is no step in its life
        Proposal.objects.filter(number=card.number).update(content=content)
        return
    row = Proposal(
        number=card.number,
        content=content,
        kind=card.draft.kind,
        author=card.draft.author,
        status=card.status,
        revision=card.revision,
        tickers=f" {' '.join(sorted(card.preview.anchors_seen))} ",
        counted=card.counts_towards_limit,
        raised_at=card.raised_at,
        expires_at=card.expires_at,
        shown_at=timezone.now(),
    )
    if action is Action.RAISED:
        row.save(force_insert=True)
    else:
        shown = ["shown_at", "tickers"] if action is Action.REPRICED else []
        row.save(update_fields=["content", "status", "revision", "updated_at", *shown])
    Decision.objects.create(
        proposal=row,
        revision=card.revision,
        action=action,
        at=event.at,
        words=event.words,
        channel=event.channel,
        note=f"{card.status.label} {card.note}".strip()
        if action is Action.PROGRESSED
        else event.said or card.note,
        content=content if action in (*NEW_REVISION, Action.TRIGGERED) or event.channel else None,
    )
    if action is Action.APPLIED:
        _save_terms(event)
    elif action is Action.REVISING:
        tasks.REVISE.enqueue(number=card.number)


def _save_terms(event: CardEvent) -> None:
    card, draft = event.card, event.card.draft
    for plan in (*draft.plans, *(Plan(change.ticker) for change in card.preview.anchors)):
        plans.watch(plan)
    for change in card.preview.anchors:
        writers.set_anchor(change.ticker, change.before, change.after, draft.author, card.number, event.at)
    if draft.principles:
        writers.set_principles(draft.principles, event.at, card.number)
    if brings_new_cash(draft.postings, event.at):
        tasks.INVEST_DEPOSIT.enqueue()
    if is_import(draft.postings):
        tasks.PERFORMANCE.enqueue()  # it fetches the prices of that past, which have its splits in them
        return
    # A split has a posting for each account that holds the share, and prices move once.
    found = [each for each in draft.postings if each.kind is EntryKind.SPLIT]
    for posting in {
        (each.ticker, each.at, each.new_shares, each.old_shares): each for each in found
    }.values():
        splits.rescale(posting)


def _save_order(order: Order) -> None:
    if not OrderRow.of(order).update(**asdict(order)):
        approval = Decision.objects.get(
            proposal=order.number, revision=order.revision, action=Action.APPROVED
        )
        OrderRow.objects.create(approval=approval, **asdict(order))
