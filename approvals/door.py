"""The one door for the owner's decisions. Buttons, the chat room and Telegram all come through here."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone
from msgspec.structs import replace

from approvals import entries
from approvals.chat import messages
from approvals.core import approving, declining, joint, upkeep, watching
from approvals.core.approving import Outcome
from approvals.core.cards import UNDECIDED, Card, Status
from approvals.core.desk import Desk
from approvals.core.events import Action, CardEvent
from approvals.execution.broker import reconciling
from approvals.execution.lock import locked_desk
from approvals.models import Press, Proposal
from approvals.reasons import Why
from installation import tasks
from installation.problems import Problem
from market.feed import current_feed

ARMED_FOR = timedelta(seconds=10)
DOUBLE_SEND = timedelta(seconds=5)
TOO_LATE = timedelta(minutes=5)
LONGEST_REASON = 2_000

# When a revision of a card reached the owner's channel, or None if it has not yet.
Delivery = Callable[[Proposal], datetime | None]


class Pressed(NamedTuple):
    armed: bool  # a second press before `ARMED_FOR` passes approves
    text: str
    approved: bool = False


def press(number: int, revision: int, key: str, channel: str, first: bool = False) -> Pressed:
    """One press of a card's approve button. `key` names the press itself, so that a repeat of it is no second.

    `first` says that the button did not look armed, as after a reload. Such a press never trades.
    """
    return _press({number: revision}, "", key, channel, first)


def press_together(seen: Mapping[int, int], key: str, channel: str, first: bool = False) -> Pressed:
    """One press of the button under a list. Other cards, or other revisions, are another button."""
    return _press(dict(sorted(seen.items())), joint.spelled(seen), key, channel, first)


def _press(seen: Mapping[int, int], together: str, key: str, channel: str, first: bool) -> Pressed:
    with transaction.atomic():
        rows = list(Proposal.objects.select_for_update().filter(number__in=seen).order_by("number"))
        if not rows or len(rows) < len(seen):
            return Pressed(False, "없는 안건입니다.")
        button = {"number": rows[0].number, "revision": seen[rows[0].number], "together": together}
        # A card that can no longer trade at this revision answers the first press, and stops those beside it.
        harmless = any(_is_past(row, seen[row.number]) for row in rows)
        this = Press.objects.filter(key=key).first() or _record_press(button, key, channel, first, harmless)
    if (
        this.answered
        or any(getattr(this, name) != value for name, value in button.items())
        or timezone.now() - this.at > ARMED_FOR
    ):
        return Pressed(False, "이미 처리한 버튼입니다.")
    if not this.confirms:
        return Pressed(True, f"{ARMED_FOR.seconds}초 안에 한 번 더 누르면 승인합니다.")
    with deciding(seen) as desk:
        if not Press.objects.filter(key=key, answered=False).update(answered=True):
            return Pressed(False, "이미 처리한 버튼입니다.")
        outcomes = approve(desk, seen, channel)
    return Pressed(False, _summed_up(outcomes), outcomes[0].done)


def _is_past(row: Proposal, revision: int) -> bool:
    return row.revision > revision or (
        row.revision == revision and row.status not in (Status.OPEN, Status.WAITING)
    )


def _record_press(button: Mapping[str, object], key: str, channel: str, first: bool, harmless: bool) -> Press:
    now = timezone.now()
    # A press from the future was made before the clock was set back.
    last = Press.objects.filter(**button, channel=channel, at__lte=now).order_by("at", "confirms").last()
    armed = not first and last is not None and not last.confirms and now - last.at <= ARMED_FOR
    return Press.objects.create(**button, key=key, channel=channel, at=now, confirms=armed or harmless)


def _summed_up(outcomes: list[Outcome]) -> str:
    if len(outcomes) == 1:
        return outcomes[0].text
    told = [each for each in outcomes if each.codes not in ((Why.APPROVED,), (Why.BATCH_FAILED,))]
    head = (
        f"{len(outcomes)}건을 승인했습니다." if outcomes[0].done else "이번에는 아무것도 승인하지 않았습니다."
    )
    return f"{head} {told[0].number}번: {told[0].text}" if told else head


@contextmanager
def reviewing() -> Iterator[Desk]:
    """The locked desk, with every open card fit to be listed: at fresh quotes, and recomputed if they have moved."""
    numbers = Proposal.objects.filter(status__in=UNDECIDED).values_list("number", flat=True)
    with reviving(list(numbers)) as desk:
        joint.reprice_moved(desk)
        yield desk


@contextmanager
def deciding(numbers: Collection[int] = ()) -> Iterator[Desk]:
    """The locked desk, with fresh quotes, or the broker's fresh balance, for the cards about to be approved."""
    rows = Proposal.objects.filter(number__in=numbers, status__in=UNDECIDED)
    tickers = {intent.ticker for row in rows for intent in row.card.draft.all_intents}
    fresh = current_feed().quotes(tickers) if tickers else {}
    balance = reconciling.reread(row.card for row in rows)
    with locked_desk(tickers, fresh) as desk:
        upkeep.tidy(desk)
        reconciling.doubt_corrections(desk, balance)
        yield desk
        if desk.standing.mode.broker.has_api:
            tasks.ORDERS.enqueue()


def approve(desk: Desk, seen: Mapping[int, int], channel: str) -> list[Outcome]:
    outcomes = [_explained(desk, outcome) for outcome in approving.approve(desk, seen, channel)]
    _reply([outcome for outcome in outcomes if not outcome.done])
    return outcomes


def approve_typed(
    desk: Desk, numbers: Collection[int], channel: str, written_at: datetime, delivery: Delivery | None = None
) -> list[Outcome]:
    """Words carry no revision, so they bind to the one that had reached the owner when they were written."""
    if timezone.now() - written_at > TOO_LATE:
        text = "승인이 5분 넘게 늦게 도착해 실행하지 않았습니다. 지금도 같은 생각이면 다시 승인해 주세요."
        for card in desk.open_cards():
            if card.number in numbers:
                desk.change_card(card, Action.REMINDED, asked_at=desk.now)
        return _reply([Outcome(number, False, text) for number in numbers])
    seen = dict.fromkeys(numbers, 0)
    for row in Proposal.objects.filter(number__in=numbers):
        shown = delivery(row) if delivery else row.shown_at
        if shown and written_at >= (
            shown + DOUBLE_SEND if row.revision > 1 else shown.replace(microsecond=0)
        ):
            seen[row.number] = row.revision
    return approve(desk, seen, channel)


def decline(desk: Desk, numbers: Collection[int], action: Action, words: str, channel: str) -> list[Outcome]:
    words = messages.storable(words)
    return _reply([_decline(desk, number, action, words, channel) for number in numbers])


def _decline(desk: Desk, number: int, action: Action, words: str, channel: str) -> Outcome:
    # A no to a void card is a no to its successor, unless that has been approved since.
    if (later := desk.cards.get(renewed_as(desk, number))) and later.status in UNDECIDED:
        number = later.number
    if action is Action.REVISING and (card := desk.cards.get(number)) and entries.is_open_to_choice(card):
        return entries.answer(desk, card, words, channel)
    return _explained(desk, declining.decline(desk, number, action, words, channel))


def reject(number: int, words: str, channel: str) -> Outcome:
    return _decline_one(number, Action.REJECTED, words, channel)


def request_revision(number: int, words: str, channel: str) -> Outcome:
    if not words.strip():
        raise Problem("어떻게 바꾸길 바라는지 적어 주세요.")
    return _decline_one(number, Action.REVISING, words, channel)


def withdraw(number: int, channel: str) -> Outcome:
    return _decline_one(number, Action.WITHDRAWN, "", channel)


def _decline_one(number: int, action: Action, words: str, channel: str) -> Outcome:
    if len(words) > LONGEST_REASON:
        raise Problem(f"{LONGEST_REASON:,}자까지 적을 수 있습니다.")
    with deciding() as desk:
        return decline(desk, [number], action, words.strip(), channel)[0]


@contextmanager
def reviving(numbers: Collection[int]) -> Iterator[Desk]:
    """The locked desk, with fresh quotes for closed cards that are about to be recomputed."""
    drafts = [row.card.draft for row in Proposal.objects.filter(number__in=numbers)]
    traded = {intent.ticker for draft in drafts for intent in draft.all_intents}
    fresh = current_feed().quotes(traded) if traded else {}
    with locked_desk({ticker for draft in drafts for ticker in draft.tickers}, fresh) as desk:
        upkeep.tidy(desk)
        yield desk


def revive(desk: Desk, numbers: Collection[int], channel: str) -> list[Outcome]:
    return _reply(
        [
            declining.revive(desk, card, channel)
            if (card := _as_it_stands(desk, number))
            else Outcome(number, False, "없는 안건입니다.")
            for number in numbers
        ]
    )


def revive_one(number: int, channel: str) -> Outcome:
    with reviving([number]) as desk:
        return revive(desk, [number], channel)[0]


def settle_revision(number: int) -> None:
    """Once its author has answered a revision request, or failed to."""
    with reviving([number]) as desk:
        answers = Proposal.objects.filter(number__gt=number, content__draft__parent=number)
        if card := _as_it_stands(desk, number):
            declining.settle_revision(
                desk, card, answers.order_by("number").values_list("number", flat=True).last()
            )


def pause() -> None:
    with deciding() as desk:
        declining.pause(desk)
        messages.note(
            "거래를 중지했습니다. 진행 중인 주문은 취소합니다. 재개는 대시보드에서만 할 수 있습니다."
        )


def end_standing_orders(why: str) -> None:
    with locked_desk() as desk:
        watching.end_all(desk, why)


def resume() -> None:
    """For the dashboard only."""
    with deciding() as desk:
        if desk.standing.paused:
            desk.standing = replace(desk.standing, paused=False)
            upkeep.tidy(desk)
            messages.note("거래를 재개했습니다.")


def _explained(desk: Desk, outcome: Outcome) -> Outcome:
    """The desk holds only live cards; say what became of one that is not."""
    if Why.NOT_OPEN not in outcome.codes:
        return outcome
    card = _as_it_stands(desk, outcome.number)
    if card is None:
        return outcome._replace(text="없는 안건입니다.")
    if card.is_revivable(desk.now):
        onward = f" 다시 보려면 '{card.number}번 되살리기'라고 보내세요."
    elif card.successor:
        onward = f" {_last_successor(desk, card).number}번을 확인해 주세요."
    else:
        onward = f" {Why.PAST_EXPIRY()}" if card.status is Status.EXPIRED and card.legs else ""
    return outcome._replace(text=f"이미 '{card.status.label}' 상태라 아무것도 하지 않았습니다.{onward}")


def _last_successor(desk: Desk, card: Card) -> Card:
    while card.successor and (later := _as_it_stands(desk, card.successor)):
        card = later
    return card


def renewed_as(desk: Desk, number: int) -> int:
    """The number that a void card's decision goes by now."""
    while number not in desk.cards and (card := _as_it_stands(desk, number)) and card.successor:
        later = _as_it_stands(desk, card.successor)
        if not (later and later.predecessor == number):
            break
        number = later.number
    return number


def _as_it_stands(desk: Desk, number: int) -> Card | None:
    """Live or closed, with the changes that this desk has not saved yet."""
    for event in reversed(desk.events):
        if isinstance(event, CardEvent) and event.card.number == number:
            return event.card
    row = Proposal.objects.filter(number=number).first()
    return row.card if row else None


def _reply(outcomes: list[Outcome]) -> list[Outcome]:
    if outcomes:
        messages.note("\n".join(f"{outcome.number}번: {outcome.text}" for outcome in outcomes))
    return outcomes
