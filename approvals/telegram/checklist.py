"""One message that lists cards to tick, with their joint effect and one button to approve them."""

import re
from collections import defaultdict
from hashlib import sha256
from typing import NamedTuple

from django.utils import timezone

from approvals.chat import together
from approvals.core import joint
from approvals.core.cards import Card, Status
from approvals.loading import load_desk
from approvals.models import Proposal
from approvals.reasons import Why
from approvals.telegram import layout
from approvals.telegram.models import Outgoing
from installation import clock

BUTTON = re.compile(r"(tick|untick):([0-9]{1,9}):[0-9]{1,9}|(together):([0-9a-f]{16})")
# Of Telegram's 4,096 UTF-16 units: up to the end of the cards, and of their joint effect.
CARD_UNITS, BODY_UNITS = 2_800, 3_400
LONGEST_LABEL = 40
TITLE = "함께 승인"


class Item(NamedTuple):
    key: str  # in the row's `ticks`
    card: Card  # the last of its thread
    ticked: bool
    title: str
    text: str


class Checklist(NamedTuple):
    shown: list[Item]  # open, and there is room for all that they say
    others: list[Card]

    @property
    def ticked(self) -> list[Card]:
        return [each.card for each in self.shown if each.ticked]

    @property
    def seen(self) -> dict[int, int]:
        return joint.versions(self.ticked)

    @property
    def digest(self) -> str:
        """A button holds 64 bytes, too few to spell out its cards and revisions."""
        return sha256(joint.spelled(self.seen).encode()).hexdigest()[:16]

    @property
    def may_change(self) -> bool:
        return bool(self.shown) or any(card.status is Status.VOID for card in self.others)


def new_row(message: int) -> Outgoing:
    """Of every open card. One that is raised later never joins it."""
    numbers = Proposal.objects.filter(status=Status.OPEN).values_list("number", flat=True)
    return Outgoing(message=message, title=TITLE, ticks=dict.fromkeys(map(str, numbers), True))


def of(row: Outgoing) -> Checklist:
    found, room = Checklist([], []), CARD_UNITS - _units(row.text)
    threads = {key: _last_of(int(key)) for key in row.ticks}
    for key in sorted(threads, key=lambda each: (not threads[each].is_stop, int(each))):
        card = threads[key]
        if card.is_open(clock.now()):
            title, text = layout.card_text(card, listed=True)
            if (units := _units(f"✅ {title}\n{text}\n\n")) <= room:
                found.shown.append(Item(key, card, row.ticks[key], title, text))
                room -= units
                continue
        found.others.append(card)
    return found


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _last_of(number: int) -> Card:
    card = Proposal.objects.get(number=number).card
    while (
        card.successor
        and (later := Proposal.objects.get(number=card.successor).card).predecessor == card.number
    ):
        card = later
    return card


def buttons(checklist: Checklist, armed: bool) -> layout.Buttons:
    found = [
        (
            f"{'✅' if each.ticked else '⬜'} {each.title}"[:LONGEST_LABEL],
            f"{'untick' if each.ticked else 'tick'}:{each.card.number}:{each.card.revision}",
        )
        for each in checklist.shown
    ]
    if count := len(checklist.ticked):
        found.append((f"{'한 번 더 누르면 ' * armed}{count}건 승인", f"together:{checklist.digest}"))
    return found


def foot(checklist: Checklist) -> str:
    by_standing = defaultdict(list)
    for card in checklist.others:
        # This may be the list's last edit, and can come before the sweep marks a card as expired.
        status = Status.EXPIRED if card.status is Status.OPEN else card.status
        said = "자리가 없어 뺐습니다. 따로 결정해 주세요." if card.is_open(clock.now()) else status.label
        if card.status is Status.WAITING and set(card.note_codes) == {Why.UNTIL_THE_OPEN}:
            said += f". {Why.UNTIL_THE_OPEN()}"
        by_standing[said].append(f"{card.number}번")
    lines = [f"{', '.join(numbers)}: {said}" for said, numbers in by_standing.items()]
    if checklist.shown:
        lines.append(
            f"뺀 안건은 그대로 기다립니다. 반려는 '{checklist.shown[0].card.number}번 반려'처럼 보내세요."
        )
    return "\n".join(lines)[: layout.LONGEST_NOTE]


def text(checklist: Checklist, after: str) -> str:
    """What stands in the message after its own words, which may be a briefing."""
    parts = [f"{'✅' if each.ticked else '⬜'} {each.title}\n{each.text}" for each in checklist.shown]
    desk = load_desk()
    if cards := [card for card in checklist.ticked if card.number in desk.cards]:
        lines = together.effect_lines(joint.effect(desk, cards))
        parts.append("\n".join([f"고른 {len(cards)}건을 승인하면", *lines]))
    elif not checklist.shown:
        parts = ["\n".join(layout.card_text(card)[0] for card in checklist.others)]
    return "\n\n".join(parts)[: BODY_UNITS - _units(after)]


def mark_shown(cards: list[Card]) -> None:
    """So that typed words bind to these revisions, and neither they nor their successors are sent again."""
    for card in cards:
        if not Outgoing.objects.filter(number=card.number, revision=card.revision).exists():
            Outgoing.objects.create(
                message=0,
                state=Outgoing.State.SENT,
                number=card.number,
                revision=card.revision,
                sent_at=timezone.now(),
            )
