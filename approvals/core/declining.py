"""The owner's no: rejecting, asking for a revision, withdrawing, and pausing."""

from msgspec.structs import replace

from approvals.core import release, upkeep
from approvals.core.approving import NOT_OPEN, Outcome
from approvals.core.cards import UNDECIDED, Status
from approvals.core.desk import Desk
from approvals.core.events import Action
from approvals.core.orders import State

STATUS_AFTER = {
    Action.REJECTED: Status.REJECTED,
    Action.REVISING: Status.REVISING,
    Action.WITHDRAWN: Status.WITHDRAWN,
}
REPLIES = {
    Action.REJECTED: "반려했습니다.",
    Action.REVISING: "수정을 요청했습니다.",
    Action.WITHDRAWN: "철회했습니다.",
}


def decline(desk: Desk, number: int, action: Action, words: str, channel: str) -> Outcome:
    upkeep.tidy(desk)
    card = desk.cards.get(number)
    if card is None:
        return Outcome(number, False, NOT_OPEN)
    if (
        action is Action.REVISING
        and card.status in UNDECIDED
        and not card.draft.author.is_agent
        and not card.is_stop
    ):
        return Outcome(
            number, False, "에이전트가 올린 안건만 수정을 요청할 수 있습니다. 반려하고 새로 올려 주세요."
        )
    earlier = any(order.number == number and order.revision < card.revision for order in desk.active_orders())
    _recall_orders(desk, number, "승인을 거둬 주문하지 않았습니다.")
    if card.status not in UNDECIDED | {Status.WAITING}:
        release.advance(desk)
        return Outcome(number, False, "이미 주문이 나갔습니다. 체결되지 않은 수량은 취소를 요청합니다.")
    desk.change_card(card, action, words, channel, status=STATUS_AFTER[action], note=words)
    desk.today.remember_declined(card)
    silenced = " 오늘은 이 종목의 손절을 다시 묻지 않습니다." if card.is_stop else ""
    recalled = " 이 안건에서 앞서 승인한 주문도 거둡니다." if earlier else ""
    return Outcome(number, True, REPLIES[action] + silenced + recalled)


def pause(desk: Desk) -> None:
    desk.standing = replace(desk.standing, paused=True)
    for card in list(desk.cards.values()):
        note = "거래 중지로 주문하지 않았습니다."
        _recall_orders(desk, card.number, note)
        if card.status is Status.WAITING:
            desk.change_card(card, Action.WITHDRAWN, status=Status.WITHDRAWN, note=note)
    release.advance(desk)


def _recall_orders(desk: Desk, number: int, note: str) -> None:
    for order in desk.active_orders():
        if order.number == number and order.state is State.WAITING:
            desk.change_order(order, state=State.DROPPED, note=note)
        elif order.number == number and not order.cancel_wanted:
            desk.add_order(replace(order, cancel_wanted=True))
