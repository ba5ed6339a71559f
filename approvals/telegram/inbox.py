"""From Telegram's updates to the same door that the dashboard uses."""

import logging
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from django.db import OperationalError, transaction
from django.utils import timezone

from approvals import door, room, todos
from approvals.chat import describe, messages
from approvals.models import Proposal
from approvals.telegram import checklist, outbox, pairing
from approvals.telegram.models import Incoming, Outgoing
from approvals.telegram.outbox import CHANNEL
from installation.problems import Problem

if TYPE_CHECKING:
    from telegram import CallbackQuery, Message, Update

log = logging.getLogger(__name__)

BUTTON = re.compile(r"(approve|reject|withdraw|revive):([0-9]{1,9}):([0-9]{1,9})")
TODO_BUTTON = re.compile(r"(filled|unfilled):([0-9]{1,9}):([0-9]{1,9}):([0-9]{1,4})")
UNUSABLE = "쓸 수 없는 버튼입니다. '안건'이라고 보내면 기다리는 안건을 알려 드립니다."
NOT_TYPED = "직접 입력한 글만 읽습니다. 전달하거나 고친 메시지로는 아무것도 결정하지 않습니다."


@transaction.atomic
def store(updates: Iterable["Update"], prompt: bool) -> None:
    """Keep what the owner sent, and nobody else's. `prompt` says that the updates were not left waiting."""
    for update in updates:
        if update.callback_query:
            row = _press(update.callback_query, prompt)
        else:
            message = update.message or update.edited_message
            row = _line(message) if message else None
        if row:
            Incoming.objects.bulk_create([row], ignore_conflicts=True)


def _line(message: "Message") -> Incoming | None:
    sender, owner = message.from_user, pairing.owner()
    if sender is None or sender.id != message.chat.id or message.sender_chat:
        return None
    typed = bool(message.text) and not (message.forward_origin or message.via_bot or message.edit_date)
    if owner is None:
        if typed and pairing.pair(message.text or "", sender.id, sender.full_name):
            messages.note(f"텔레그램({sender.full_name})이 연결됐습니다.\n{describe.HELP}")
            outbox.send_waiting_cards()
        return None
    if sender.id != owner.user_id or (message.text or "").startswith("/start"):
        return None
    key = f"telegram:{owner.bot_id}:{sender.id}:{message.message_id}"
    if not typed:
        # An approval that was edited before we came to it is no longer the owner's word.
        if (original := Incoming.objects.filter(key=key).first()) and room.is_approval(original.text):
            original.delete()
        key += ":ignored"
    # Struck-out or quoted words lose that meaning as plain text.
    marked = any(
        each.type in ("strikethrough", "blockquote", "expandable_blockquote") for each in message.entities
    )
    return Incoming(
        key=key, text=f"> {message.text}" if marked else message.text or "", at=message.date, typed=typed
    )


def _press(query: "CallbackQuery", prompt: bool) -> Incoming | None:
    owner = pairing.owner()
    if not (owner and query.message and query.from_user.id == query.message.chat.id == owner.user_id):
        return None
    return Incoming(
        key=f"telegram:{query.id}",
        text=query.data or "",
        query_id=query.id,
        telegram_id=query.message.message_id,
        at=timezone.now() if prompt else None,
    )


def waiting() -> list[Incoming]:
    """Approvals go last, so that a pause or withdrawal sent after one still stops it."""
    rows = Incoming.objects.order_by("pk")
    return sorted(
        rows,
        key=lambda row: (
            row.text.startswith(("approve:", "together:")) if row.query_id else room.is_approval(row.text)
        ),
    )


def answer(row: Incoming) -> str:
    """Act on one stored update, which is safe to do twice. For a press, returns the words for its pop-up."""
    try:
        reply = _pressed(row) if row.query_id else _typed(row)
    except Problem as problem:
        reply = str(problem)
        messages.note(reply, key=f"{row.key}:refused")
    except OperationalError:
        raise  # the database is away; the row waits for it
    except Exception:
        # Kept, it would fail again at every start, ahead of a 거래 중지 behind it.
        log.exception("a Telegram update could not be handled")
        reply = "텔레그램으로 보낸 것 하나를 처리하지 못했습니다. 대시보드에서 확인해 주세요."
        messages.fault(reply, key=f"{row.key}:refused")
    row.delete()
    return reply


def _typed(row: Incoming) -> str:
    if not row.typed or row.at is None:
        raise Problem(NOT_TYPED)
    room.hear(room.Line(row.text, CHANNEL, row.at, row.key, outbox.delivered_at))
    return ""


def _pressed(row: Incoming) -> str:
    if row.at is None or timezone.now() - row.at > door.ARMED_FOR:
        # A press carries no time of its own, so two that waited cannot be shown to be 10 seconds apart.
        return "연결이 끊긴 사이에 누른 버튼이라 처리하지 않았습니다. 다시 눌러 주세요."
    if on_list := checklist.BUTTON.fullmatch(row.text):
        return _pressed_on_list(row, on_list[1] or on_list[3], on_list[2] or on_list[4])
    match = BUTTON.fullmatch(row.text) or TODO_BUTTON.fullmatch(row.text)
    shown = (
        match
        and Outgoing.objects.filter(telegram_id=row.telegram_id, number=match[2], revision=match[3]).first()
    )
    if (
        match
        and not shown
        and (old := Proposal.objects.filter(number=match[2]).first())
        and old.card.successor
    ):
        return f"{old.number}번은 무효라 아무것도 하지 않았습니다. 다시 계산한 {old.card.successor}번을 확인해 주세요."
    if not (match and shown):
        return UNUSABLE
    action, number = match[1], int(match[2])
    if match.re is TODO_BUTTON:
        shares = None if action == "filled" else 0
        return todos.press((number, int(match[3]), int(match[4])), CHANNEL, shares).text
    if action != "approve" and not Proposal.objects.filter(number=number, revision=match[3]).exists():
        return "다시 계산되기 전의 버튼입니다. 새 메시지에서 결정해 주세요."
    if action == "revive":
        return door.revive_one(number, CHANNEL).text
    if action == "withdraw":
        return door.withdraw(number, CHANNEL).text
    if action == "approve":
        armed, reply, _ = door.press(number, int(match[3]), row.key, CHANNEL)
    elif shown.armed == action and shown.armed_by != row.key and outbox.is_armed(shown):
        armed, reply = False, door.reject(number, "", CHANNEL).text
    else:
        armed, reply = (
            True,
            f"한 번 더 누르면 반려합니다. 이유를 남기려면 '{number}번 반려 이유'라고 보내세요.",
        )
    Outgoing.objects.filter(pk=shown.pk).update(
        armed=action if armed else "", armed_by=row.key, armed_at=timezone.now()
    )
    return reply


def _pressed_on_list(row: Incoming, action: str, value: str) -> str:
    message = Outgoing.objects.filter(telegram_id=row.telegram_id, ticks__isnull=False)
    if not (shown := message.last()):
        return UNUSABLE
    found = checklist.of(shown)
    if action != "together":
        ticks = {each.key: action == "tick" for each in found.shown if each.card.number == int(value)}
        message.update(ticks=shown.ticks | ticks, armed="")
        return "" if ticks else f"{value}번은 이제 승인을 기다리지 않습니다."
    if not found.shown:
        return "이미 처리한 목록입니다."
    if value != found.digest or not found.seen:
        return "그사이 목록이 바뀌어 아무것도 하지 않았습니다. 바뀐 목록을 확인해 주세요."
    armed, reply, _ = door.press_together(found.seen, row.key, CHANNEL, not outbox.is_armed_for(shown, found))
    message.update(armed=value[:8] if armed else "", armed_at=timezone.now())
    return reply
