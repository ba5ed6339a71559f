"""What the authenticated owner types. Nothing else is ever read as a command."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from approvals import commands, door, own_cash, own_trades, todos
from approvals.chat import describe, messages, standing, together
from approvals.commands import Command
from approvals.core.events import Action
from approvals.execution.lock import locked_desk
from approvals.models import Message
from installation import tasks
from installation.problems import Problem

LONGEST_LINE = 2_000
MOST_LINES_A_MINUTE = 20
NEAR_MISS = (
    "아무것도 결정하지 않았습니다. 결정하려면 '3번 승인', '3번 반려: 이유', '3번 수정: 바라는 점', "
    "'3번 철회', '3번 되살리기', '거래 중지'처럼 그 말만 보내 주세요."
)
HINTS = {
    "approve": "아무것도 결정하지 않았습니다. 승인하려면 '{cards} 승인'처럼 보내 주세요.",
    "reject": "아무것도 결정하지 않았습니다. 반려하려면 '{cards} 반려'처럼 보내 주세요.",
    "fill": "아무것도 적지 않았습니다. 체결됐다면 '{cards} 체결', 아니면 '{cards} 미체결'처럼 한 안건씩 보내 주세요.",
    "pause": "아무것도 멈추지 않았습니다. 모든 주문을 멈추려면 '거래 중지'라고 보내 주세요.",
    "resume": "말로는 재개하지 않습니다. 거래가 중지돼 있다면 대시보드 맨 위의 재개 버튼을 눌러 주세요.",
}
DECLINES = {"reject": Action.REJECTED, "revise": Action.REVISING, "withdraw": Action.WITHDRAWN}


@dataclass(frozen=True)
class Line:
    text: str
    channel: str = "web"
    written_at: datetime = field(default_factory=timezone.now)  # by the wall clock
    key: str | None = None  # a line delivered twice has the same one, and is heard once
    delivery: door.Delivery | None = None  # by default, a revision arrives the moment it is made


def hear(line: Line) -> None:
    """Store the line and answer it in one transaction. `Problem` means it was refused, and nothing was stored."""
    if not line.text.strip():
        raise Problem("보낼 내용을 적어 주세요.")
    if len(line.text) > LONGEST_LINE:
        raise Problem(f"메시지는 {LONGEST_LINE:,}자까지 보낼 수 있습니다(지금 {len(line.text):,}자).")
    if command := commands.parse(line.text):
        _obey(line, command)
    elif commands.asks_for_the_list(line.text):
        _list_cards(line)
    elif trade := own_trades.read(line.text):
        _record(line, trade)
    elif cash := own_cash.read(line.text):
        _record_cash(line, cash)
    else:
        _converse(line)


def is_approval(text: str) -> bool:
    """Or a fill, which changes the book as an approval does."""
    command = commands.parse(text) if len(text) <= LONGEST_LINE else None
    return command is not None and command.action in ("approve", "fill")


def _store(line: Line) -> Message | None:
    return messages.post(
        Message.Role.OWNER, Message.Kind.TEXT, line.text.strip(), line.key, channel=line.channel
    )


def _obey(line: Line, command: Command) -> None:
    if command.action == "pause":
        with transaction.atomic():
            if _store(line):
                door.pause()
        return
    if command.action == "revive":
        with door.reviving(command.numbers) as desk:
            if _store(line):
                door.revive(desk, command.numbers, line.channel)
        return
    with door.deciding(command.numbers if command.action == "approve" else ()) as desk:
        if not _store(line):
            return
        if command.action == "approve":
            door.approve_typed(desk, command.numbers, line.channel, line.written_at, line.delivery)
        elif command.action == "fill":
            todos.hear(desk, command, line.channel)
        elif command.action in DECLINES:
            door.decline(desk, command.numbers, DECLINES[command.action], command.reason, line.channel)
        elif command.action == "standing":
            messages.note(standing.listed(desk), link="/cards/standing/")
        elif command.action == "status":
            messages.note(describe.status(desk))
        else:
            messages.note(describe.live_cards(desk) if command.action == "cards" else describe.HELP)


def _list_cards(line: Line) -> None:
    with door.reviewing() as desk:
        if asked := _store(line):
            together.offer(desk, asked)


def _record(line: Line, trade: own_trades.OwnTrade) -> None:
    with locked_desk([trade.ticker]) as desk:
        if not _store(line):
            return
        try:
            own_trades.raise_on(desk, trade)
        except Problem as problem:
            messages.note(f"안건을 올리지 못했습니다. {problem}", link="/cards/own/")


def _record_cash(line: Line, cash: own_cash.OwnCash) -> None:
    with locked_desk() as desk:
        if not _store(line):
            return
        try:
            own_cash.raise_on(desk, cash)
        except Problem as problem:
            messages.note(f"안건을 올리지 못했습니다. {problem}", link="/book/")


@transaction.atomic
def _converse(line: Line) -> None:
    now = timezone.now()
    recent = Message.objects.filter(
        role=Message.Role.OWNER, created_at__gt=now - timedelta(minutes=1), created_at__lte=now
    )
    if recent.count() >= MOST_LINES_A_MINUTE:
        raise Problem(f"대화는 1분에 {MOST_LINES_A_MINUTE}번까지입니다. 승인과 거래 중지는 그대로 됩니다.")
    if not (message := _store(line)):
        return
    if meant := commands.probably_meant(line.text):
        cards = ", ".join(f"{number}번" for number in meant.numbers) or "(번호)번"
        messages.note(HINTS[meant.action].format(cards=cards))
        # A model has nothing to add, unless a bare yes answers its own question, or the line asks about a fill.
        if meant != Command("approve") and meant.action != "fill":
            return
    elif commands.is_near_miss(line.text):
        messages.note(NEAR_MISS)
    tasks.CONVERSE.enqueue(message_id=message.pk)
