"""The owner's no: rejecting, asking for a revision, withdrawing, and pausing; and taking a no back."""

from msgspec.structs import replace

from approvals.core import raising, release, stops, upkeep, watching
from approvals.core.approving import NOT_OPEN, Outcome
from approvals.core.cards import REVIVABLE, UNDECIDED, WATCHING, Card, Status
from approvals.core.conditions import Said
from approvals.core.desk import Desk
from approvals.core.events import Action
from approvals.core.orders import SENT, State, card_status
from approvals.reasons import Why
from installation.problems import Problem

STATUS_AFTER = {
    Action.REJECTED: Status.REJECTED,
    Action.REVISING: Status.REVISING,
    Action.WITHDRAWN: Status.WITHDRAWN,
}
REPLIES = {
    Action.REJECTED: "반려했습니다.",
    Action.REVISING: "수정을 요청했습니다. 수정안이 나오지 않으면 원래 안건을 다시 올립니다.",
    Action.WITHDRAWN: "철회했습니다.",
}


def decline(desk: Desk, number: int, action: Action, words: str, channel: str) -> Outcome:
    upkeep.tidy(desk)
    card = desk.cards.get(number)
    if card is None:
        return Outcome(number, False, NOT_OPEN)
    if card.watches and card.status in WATCHING:
        return _withdraw_standing(desk, card, action, words, channel)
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
    states = {order.state for order in desk.active_orders() if order.number == number}
    _recall_orders(desk, number, "승인을 거둬 주문하지 않았습니다.")
    if card.status not in UNDECIDED | {Status.WAITING}:
        release.advance(desk)
        if State.TODO in states and not states & SENT:
            return Outcome(number, True, Why.TODO_RECALLED())
        return Outcome(number, False, "이미 주문이 나갔습니다. 체결되지 않은 수량은 취소를 요청합니다.")
    card = desk.change_card(card, action, words, channel, status=STATUS_AFTER[action], note=words)
    desk.today.remember_declined(card)
    silenced = _how_long_silent(desk, card) if card.is_stop and action is not Action.REVISING else ""
    recalled = " 이 안건에서 앞서 승인한 주문도 거둡니다." if earlier else ""
    undo = f" 되돌리려면 '{number}번 되살리기'라고 보내세요." if card.is_revivable(desk.now) else ""
    if card.is_finding:
        undo = f" {Why.FINDING()}"
    return Outcome(number, True, REPLIES[action] + silenced + recalled + undo)


def _withdraw_standing(desk: Desk, card: Card, action: Action, words: str, channel: str) -> Outcome:
    number = card.number
    if action is Action.REVISING:
        return Outcome(number, False, Said.NOT_REVISABLE(number=number))
    _recall_orders(desk, number, "승인을 거둬 주문하지 않았습니다.")
    orders, status = desk.orders_of(number, card.revision), Status.WITHDRAWN
    if any(order.sent_at for order in orders):  # it has traded, so it cannot be revived and trade again
        status = card_status(orders)
    is_late = any(order.state in SENT | {State.UNANSWERED} for order in orders)
    desk.change_card(card, Action.WITHDRAWN, words, channel, status=status, watches=watching.withdrawn(card))
    return Outcome(number, True, Said.WITHDRAWN_LATE() if is_late else Said.WITHDRAWN())


def revive(desk: Desk, card: Card, channel: str) -> Outcome:
    """Put a rejected or withdrawn card to the owner again, as its next revision. It approves nothing."""
    if card.status not in REVIVABLE:
        onward = f" {card.successor}번을 확인해 주세요." if card.successor else ""
        return Outcome(card.number, False, Why.NOT_DECLINED(status=card.status.label, onward=onward))
    try:
        said = _reopen(desk, card, Why.REVIVED_STOP() if card.is_stop else Why.REVIVED(), channel)
    except Problem as problem:
        return Outcome(card.number, False, Why.NOT_REVIVED(cause=problem.reason))
    return Outcome(card.number, True, said)


def settle_revision(desk: Desk, card: Card, answer: int | None) -> None:
    """Link a card to the one that answers its revision request. With none, the original comes back."""
    if card.status is not Status.REVISING or card.successor:
        return
    desk.cards[card.number] = card
    if answer:
        desk.change_card(card, Action.REPLACED, note=Why.REVISED_AS(number=answer), successor=answer)
        return
    try:
        _reopen(desk, card, Why.REVISION_RETURNED(), "")
    except Problem as problem:
        note = Why.NOT_REVIVED(cause=problem.reason)
        desk.change_card(card, Action.WITHDRAWN, status=Status.WITHDRAWN, note=note)


def _reopen(desk: Desk, card: Card, why: str, channel: str) -> str:
    """What to tell the owner; or `Problem`, and the card is as it was."""
    tickers = {leg.ticker for leg in card.legs}
    if card.is_finding:  # what it found may have been booked another way since
        raise Problem(Why.FINDING())
    if card.expires_at <= desk.now:
        if not (card.is_stop and tickers & desk.today.silenced_stops):
            raise Problem(Why.PAST_EXPIRY())
        card = replace(card, expires_at=desk.now + desk.rules.expiry)  # or nothing could end the silence
    if not card.is_stop:
        raising.check_wanted_back(desk, card)
    elif not stops.stoppable_on(desk, card):
        raise Problem(Why.STOP_EMPTY())
    desk.today.declined -= {(leg.ticker, leg.side) for leg in card.legs}
    shared = stops.stop_card(desk)
    desk.cards[card.number] = card
    if card.is_stop:
        desk.today.silenced_stops -= tickers
    if card.is_stop and shared:
        joined = Why.STOP_REPLACES(number=shared.number)
        desk.change_card(
            card, Action.REVIVED, "", channel, status=Status.REPLACED, note=joined, successor=shared.number
        )
        stops.revise(desk, shared, sorted(tickers.union(leg.ticker for leg in shared.legs)), why)
        return joined
    card = desk.change_card(card, Action.REVIVED, "", channel, status=Status.OPEN, note="", successor=None)
    if not card.is_stop:
        return raising.ask_again(desk, card, why)
    stops.revise(desk, card, sorted(tickers), why)
    return why


def pause(desk: Desk) -> None:
    desk.standing = replace(desk.standing, paused=True)
    for card in list(desk.cards.values()):
        note = "거래 중지로 주문하지 않았습니다."
        _recall_orders(desk, card.number, note)
        if card.status is Status.WAITING and not card.watches:
            desk.change_card(card, Action.WITHDRAWN, status=Status.WITHDRAWN, note=note)
    release.advance(desk)


def _recall_orders(desk: Desk, number: int, note: str) -> None:
    for order in desk.active_orders():
        if order.number == number and order.state is State.WAITING:
            desk.change_order(order, state=State.DROPPED, note=note)
        elif order.number == number and order.state is State.TODO:
            desk.change_order(order, state=State.UNANSWERED, note=Why.TODO_RECALLED())
        elif order.number == number and not order.cancel_wanted:
            desk.add_order(replace(order, cancel_wanted=True))


def _how_long_silent(desk: Desk, stop: Card) -> str:
    """A session abroad spans two Korean dates, so "today" would be untrue of it."""
    market = desk.market
    is_abroad = any(market.calendar_of(leg.ticker) is not market.calendar for leg in stop.legs)
    return f" {'다음 장이 열릴 때까지' if is_abroad else '오늘은'} 이 종목의 손절을 다시 묻지 않습니다."
