"""The room's account of what happened at the desk."""

from datetime import timedelta

from approvals.chat import describe, messages, todos
from approvals.chat.describe import Names
from approvals.core.cards import Status
from approvals.core.conditions import Said
from approvals.core.events import Action, BlockEvent, CardEvent, EntryEvent, Event, OrderEvent
from approvals.models import Message
from approvals.reasons import Why
from installation.clock import day_of
from installation.problems import codes_of
from ledger.guard import LAYER_NAMES
from ledger.reasons import Barred
from market.calendar import load_calendar
from market.conditions import Conditions

LATE_OPENING = timedelta(minutes=10)
ASKS = (Action.RAISED, Action.REPRICED, Action.REMINDED)
WENT_WRONG = (Status.UNKNOWN, Status.REFUSED, Status.UNFILLED, Status.PARTIAL)
_NEVER_WENT = frozenset({Why.LAPSED.value, Why.TRADING_ENDED.value})
_OF_EVERY_ORDER = frozenset({Said.PAUSED.value, Said.RESUMED.value})  # said once, not for each card


def announce(event: Event, names: Names) -> None:
    match event:
        case CardEvent():
            _card(event, names)
        case OrderEvent(order):
            todos.announce(order, names)
        case EntryEvent(entry, _, number, order) if order:
            text = describe.fill_report(entry, order, names)
            messages.post(Message.Role.SYSTEM, Message.Kind.FILL, text, proposal_id=number, at=entry.at)
        case BlockEvent(at, block, _, stop) if not _is_before_the_first_trade(event):
            name = names.get(block.ticker, block.ticker)
            what = f"{name} {block.side.label}"
            text = f"안전장치({block.layer} {LAYER_NAMES[block.layer]})가 {what}를 막았습니다. {block.reason}"
            if stop:
                text = f"{name}: 손절가에 닿았지만 안건을 올리지 못했습니다. {text}"
            key = f"{'stop-' * stop}block:{block.ticker}:{block.layer}:{day_of(at)}"
            messages.fault(text, key=key, link="/blocks/", at=at)


def _is_before_the_first_trade(event: BlockEvent) -> bool:
    """An opening auction can run late, which is no fault. An order that is never sent lapses, and that rings."""
    if not event.number or Barred.EARLIER_SESSION not in codes_of(event.block.reason):
        return False
    return (
        event.at - Conditions(event.at, load_calendar()).session_of(event.block.ticker).opens < LATE_OPENING
    )


def _card(event: CardEvent, names: Names) -> None:
    card, action, link = event.card, event.action, ""
    about = f"{card.number}번 {describe.headline(card, names)}"
    key = f"{Message.RENEWAL}{card.number}" if action is Action.RAISED and card.first_asked else None
    if of_them_all := _OF_EVERY_ORDER.intersection(codes_of(event.said)):
        messages.note(event.said, key=f"{min(of_them_all)}:{event.at.isoformat()}", at=event.at)
        return
    if action is Action.TRIGGERED:
        kind, text = Message.Kind.NOTE, f"{card.number}번 {event.said}"
        fired = sum(watch.fired is not None for watch in card.watches)
        key = f"{Message.STOPPED}{card.number}.{card.revision}.{fired}" if event.rings else None
    elif event.said:
        kind, text = Message.Kind.FAULT if event.rings else Message.Kind.NOTE, f"{card.number}번 {event.said}"
    elif action is Action.WATCHED or (
        card.status is Status.WAITING
        and action is Action.PROGRESSED
        and Barred.EARLIER_SESSION in card.note_codes
    ):
        return
    elif action in ASKS:
        kind, text = (
            Message.Kind.CARD,
            about + (" · 아직 결정을 기다립니다" if action is Action.REMINDED else ""),
        )
        if card.is_stop:
            text += f"\n{describe.note(card, names)}"
    elif action is Action.APPLIED and card.status is Status.APPLIED:
        kind, text = Message.Kind.FILL, f"{about} · 반영 완료"
    elif action is Action.PROGRESSED and card.status in WENT_WRONG and not event.channel:
        kind, text = Message.Kind.FAULT, f"{about} · {card.status.label}\n{card.note}"
        if _NEVER_WENT.intersection(card.note_codes) and not card.is_stop:  # a stop asks again by itself
            text, link = f"{text}\n{Why.ASK_AGAIN(number=card.number)}", f"/cards/{card.number}/"
    elif (action is Action.PROGRESSED and card.status is Status.WAITING) or (
        action in (Action.EXPIRED, Action.WITHDRAWN) and not event.channel
    ):
        kind, text = Message.Kind.NOTE, f"{about} · {card.status.label}\n{card.note}"
    else:
        return
    messages.post(
        Message.Role.SYSTEM,
        kind,
        text.strip(),
        key,
        proposal_id=card.number,
        revision=card.revision,
        link=link,
        at=event.at,
    )
