"""Expiring and voiding cards. It runs around every decision, so no timer has to be on time."""

from approvals.core import stops, watching
from approvals.core.cards import UNDECIDED, Card, Status
from approvals.core.desk import Desk
from approvals.core.events import Action
from approvals.reasons import Why
from ledger.reasons import Barred
from ledger.terms import ZERO

_OF_A_PAUSE = frozenset({Barred.PAUSED.value, Why.STOP_IN_PAUSE.value})


def tidy(desk: Desk) -> None:
    watching.settle(desk)
    for card in [card for card in desk.cards.values() if card.status in UNDECIDED]:
        if card.expires_at <= desk.now:
            desk.change_card(card, Action.EXPIRED, status=Status.EXPIRED, note=Why.EXPIRED())
        elif card.is_stop and stops.is_outdated(desk, card):
            stops.revise(desk, card, [leg.ticker for leg in card.legs], Why.STOP_RECOMPUTED())
        elif not card.is_stop and card.status is Status.OPEN and (cause := _what_changed(desk, card)):
            desk.change_card(card, Action.VOIDED, status=Status.VOID, note=cause)
        elif not (desk.standing.paused or _OF_A_PAUSE.isdisjoint(card.note_codes)):
            desk.change_card(card, Action.NOTED, note=Why.STOP_RESUMED() if card.is_stop else Why.RESUMED())


def _what_changed(desk: Desk, card: Card) -> str | None:
    if card.preview.book_version != desk.book.version:
        return Why.BOOK_CHANGED()
    if card.preview.principles_version != desk.principles.version:
        return Why.PRINCIPLES_CHANGED()
    for ticker, anchor in card.preview.anchors_seen.items():
        if anchor != (desk.plans[ticker].anchor if ticker in desk.plans else ZERO):
            return Why.ANCHOR_CHANGED(name=desk.name(ticker))
    return None
