"""What is still to be sent or edited. Rows, so that an outage delays messages and never loses them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from approvals.chat import todos, waiting
from approvals.core.cards import LIVE, Card, Status
from approvals.door import ARMED_FOR
from approvals.models import Message, OrderRow, Press, Proposal
from approvals.preferences import CardPreferences
from approvals.reasons import Why
from approvals.telegram import checklist, layout
from approvals.telegram.models import Outgoing, Pairing
from installation import clock

CHANNEL = "telegram"
# A message can commit a while after it was stamped, so each pass looks this far behind the last.
COMMIT_LAG = timedelta(minutes=5)
BATCH = 20
FOLLOWED_FOR = timedelta(days=7)
WORDS = Q(chart_of="", file_at="")

# The name and content of the file behind a link, if there is one.
Attachment = Callable[[str], tuple[str, bytes] | None]


@dataclass(frozen=True)
class Letter:
    """A row as it should now appear."""

    row: Outgoing
    foot: str = ""
    buttons: tuple[tuple[str, str], ...] = ()
    follows: bool = False
    listed: tuple[Card, ...] = ()  # its buttons then stand one to a line
    listing: str = ""  # code's words for them, after the row's own

    @property
    def shown(self) -> str:
        return repr((self.foot, self.buttons))


def due(owner: Pairing) -> list[Letter]:
    """Edits first, since a button waits on them, then new messages in order."""
    _mirror(owner)
    live = Outgoing.objects.filter(state=Outgoing.State.LIVE)
    pending = Outgoing.objects.filter(WORDS, state=Outgoing.State.PENDING).order_by("pk")[:BATCH]
    rows = [*live, *pending]
    proposals = Proposal.objects.in_bulk({row.number for row in rows if row.number})
    letters = (_list_letter(row) if row.ticks else _letter(row, proposals.get(row.number)) for row in rows)
    changed = []
    for letter in letters:
        if letter.shown != letter.row.shown:
            changed.append(letter)
        elif letter.row.leg is not None and not letter.follows:
            sent(letter, letter.row.telegram_id)
    return changed


def attachments_due() -> list[Letter]:
    pending = Outgoing.objects.filter(state=Outgoing.State.PENDING)
    unwritten = pending.filter(WORDS).values("message")
    return [Letter(row) for row in pending.exclude(message__in=unwritten).order_by("pk")]


def keep_only_open_cards() -> None:
    """The bot is blocked. What still needs a decision waits for the owner; the rest is on the dashboard."""
    pending = Outgoing.objects.filter(state=Outgoing.State.PENDING)
    undecided = Proposal.objects.filter(
        status=Status.OPEN, number=OuterRef("number"), revision=OuterRef("revision")
    )
    cards = pending.filter(Exists(undecided)).values("message")
    pending.filter(ticks__isnull=True).exclude(message__in=cards).update(state=Outgoing.State.FAILED)


def sent(letter: Letter, telegram_id: int | None) -> None:
    state = Outgoing.State.LIVE if letter.follows else Outgoing.State.SENT
    sent_at = letter.row.sent_at or timezone.now()
    Outgoing.objects.filter(pk=letter.row.pk).update(
        state=state, shown=letter.shown, telegram_id=telegram_id, sent_at=sent_at
    )
    checklist.mark_shown(list(letter.listed))


def give_up(letter: Letter) -> None:
    Outgoing.objects.filter(pk=letter.row.pk).update(state=Outgoing.State.FAILED)


def delivered_at(proposal: Proposal) -> datetime | None:
    """When Telegram showed the card's present revision. A first one may also have been read on the dashboard."""
    if proposal.revision == 1:
        return proposal.shown_at
    rows = Outgoing.objects.filter(number=proposal.number, revision=proposal.revision).exclude(sent_at=None)
    return rows.order_by("sent_at").values_list("sent_at", flat=True).first()


def send_waiting_cards() -> None:
    for proposal in Proposal.objects.filter(status=Status.OPEN).order_by("number"):
        _queue(proposal.messages.filter(kind=Message.Kind.CARD).order_by("-pk")[:1])


def _mirror(owner: Pairing) -> None:
    started = timezone.now()
    since = max(owner.paired_at, owner.mirrored_at - COMMIT_LAG)
    if since > started:  # the clock was set back
        since = started - COMMIT_LAG
    recent = Message.objects.filter(created_at__gte=since)
    new = recent.exclude(channel=CHANNEL).exclude(Exists(Outgoing.objects.filter(message=OuterRef("pk"))))
    if messages := list(new.select_related("proposal").order_by("pk")):
        with transaction.atomic():
            for message in messages:
                _mirror_one(message)
            Pairing.objects.update(mirrored_at=started)


def _mirror_one(message: Message) -> None:
    if (
        (message.is_renewal and _rewrite_predecessor(message))
        or waiting.waits(message)
        or _is_said_under_its_card(message)
        or _join_earlier_fill(message)
    ):
        Outgoing.objects.create(message=message.pk, state=Outgoing.State.SENT)
        return
    if (message.key or "").startswith(Message.TOGETHER) and (row := checklist.new_row(message.pk)).ticks:
        row.save()
        return
    rows = _rows(message)
    Outgoing.objects.bulk_create(_with_open_cards(rows) if waiting.is_briefing(message) else rows)


def _is_said_under_its_card(message: Message) -> bool:
    """That an approval given by a button here waits for the open: the pressed message is edited to say so."""
    card = message.proposal.card if message.proposal and message.kind == Message.Kind.NOTE else None
    if not (card and card.status is Status.WAITING and set(card.note_codes) == {Why.UNTIL_THE_OPEN}):
        return False
    just_before = (message.created_at - ARMED_FOR, message.created_at)
    return Press.objects.filter(channel=CHANNEL, answered=True, at__range=just_before).exists()


def _join_earlier_fill(message: Message) -> bool:
    """The fills of one card that come together, as a rebalancing's do, go in one message."""
    if message.kind != Message.Kind.FILL or not message.proposal_id:
        return False
    last, rows = Outgoing.objects.filter(state=Outgoing.State.PENDING).order_by("pk").last(), _rows(message)
    if not last or (last.title, last.number, len(rows)) != (rows[0].title, None, 1):
        return False
    joined, *rest = layout.parts(f"{last.text}\n\n{rows[0].text}")
    return not rest and bool(Outgoing.objects.filter(pk=last.pk).update(text=joined))


def _with_open_cards(briefing: list[Outgoing]) -> list[Outgoing]:
    """On a list, in the briefing itself if it has room. Those that waited for it ring once, without their pictures."""
    shown = Outgoing.objects.filter(number=OuterRef("number"), revision=OuterRef("revision"))
    unsent = Proposal.objects.filter(~Exists(shown), status=Status.OPEN).order_by("number")
    rows, together, rings = [*briefing], checklist.new_row(briefing[-1].message), unsent.exists()
    listed = [each.card.number for each in checklist.of(together).shown]
    if len(listed) > 1 or (listed and not rings):  # a lone new card comes whole
        unsent, last, whole = unsent.exclude(number__in=listed), rows[-1], rows[-1].text
        last.ticks, last.text = together.ticks, waiting.without_card_lines(whole)
        if [each.card.number for each in checklist.of(last).shown] != listed:
            last.ticks, last.text = None, whole
            rows.append(together)
    asks = (proposal.messages.filter(kind=Message.Kind.CARD).order_by("pk").last() for proposal in unsent)
    rows += [row for ask in asks if ask for row in _rows(ask) if not row.chart_of]
    for row in rows:
        row.rings = rings and row is rows[-1]
    return rows


def _queue(messages: Iterable[Message]) -> None:
    Outgoing.objects.bulk_create(row for message in messages for row in _rows(message))


def _rewrite_predecessor(message: Message) -> bool:
    """Turn the void card's message into its successor's, if each is a single message."""
    assert message.proposal
    new = _rows(message)[0]
    old = Outgoing.objects.filter(number=message.proposal.card.predecessor).order_by("pk").last()
    if not (new.number and old) or old.state == Outgoing.State.FAILED:
        return False
    if not old.message:  # it was shown in a list, which follows its thread
        return True
    if Outgoing.objects.filter(WORDS, message=old.message).count() > 1:
        return False
    Outgoing.objects.filter(pk=old.pk).update(
        state=Outgoing.State.LIVE if old.telegram_id else old.state,
        title=new.title,
        text=new.text,
        number=new.number,
        revision=new.revision,
        shown="",
        armed="",
    )
    return True


def _rows(message: Message) -> list[Outgoing]:
    card = message.proposal.card if message.proposal and message.kind == Message.Kind.CARD else None
    if card and card.revision != message.revision:
        return [
            Outgoing(message=message.pk, state=Outgoing.State.SENT)
        ]  # its next revision has a message too
    title, text = layout.card_text(card) if card else (layout.title_of(message).strip(" ·"), message.text)
    if message.link and settings.PUBLIC_URL:
        text += f"\n{settings.PUBLIC_URL}{message.link}"
    quoted = message.role != Message.Role.SYSTEM
    rows = [
        Outgoing(message=message.pk, title=title, text=part, quoted=quoted)
        for part in layout.parts(text or "…")
    ]
    hushed = card and card.is_stop and CardPreferences.load().hushes_stops(message.at)
    rows[-1].rings = message.rings and not hushed
    if card:
        rows[-1].number, rows[-1].revision = card.number, card.revision
    if todo := todos.order_key(message):
        rows[-1].number, rows[-1].revision, rows[-1].leg = todo
    if card and card.legs and card.status is Status.OPEN and not message.is_renewal:
        rows.append(Outgoing(message=message.pk, title=title, chart_of=card.legs[-1].ticker))
    if message.kind == Message.Kind.REPORT:
        rows.append(Outgoing(message=message.pk, file_at=message.link))
    return rows


def is_armed(row: Outgoing) -> bool:
    return row.armed_at is not None and abs(timezone.now() - row.armed_at) <= ARMED_FOR


def _list_letter(row: Outgoing) -> Letter:
    found = checklist.of(row)
    buttons = checklist.buttons(found, is_armed_for(row, found))
    cards = tuple(each.card for each in found.shown)
    letter = Letter(row, checklist.foot(found), tuple(buttons), found.may_change, cards)
    return letter if letter.shown == row.shown else replace(letter, listing=checklist.text(found, row.text))


def is_armed_for(row: Outgoing, found: checklist.Checklist) -> bool:
    return bool(row.armed) and found.digest.startswith(row.armed) and is_armed(row)


def _letter(row: Outgoing, proposal: Proposal | None) -> Letter:
    if proposal is None or row.revision is None:
        return Letter(row)
    if row.leg is not None:
        order = OrderRow.objects.get(number=proposal.number, revision=row.revision, leg=row.leg).order
        foot, buttons = layout.todo_foot(order)
        # A lapsed one keeps its buttons, and is followed only while a late answer is likely.
        return Letter(row, foot, tuple(buttons), bool(buttons) and clock.now() < order.send_by + FOLLOWED_FOR)
    foot, buttons = layout.card_foot(proposal.card, row.revision, row.armed if is_armed(row) else "")
    may_change = proposal.status in LIVE or (
        proposal.status == Status.REVISING and not proposal.card.successor
    )
    return Letter(
        row, foot, tuple(buttons), bool(buttons) or (may_change and proposal.revision == row.revision)
    )
