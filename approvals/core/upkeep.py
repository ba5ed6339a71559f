"""Expiring, voiding and renewing cards. It runs around every decision, so no timer has to be on time."""

from approvals.core import renewal, stops, watching
from approvals.core.cards import UNDECIDED, Card, Status
from approvals.core.desk import Desk
from approvals.core.events import Action, CardEvent, Event
from approvals.core.renewal import Renewal
from approvals.reasons import Why
from ledger.reasons import Barred
from ledger.terms import ZERO

_OF_A_PAUSE = frozenset({Barred.PAUSED.value, Why.STOP_IN_PAUSE.value})


def tidy(desk: Desk) -> None:
    if not desk.cards:
        return
    watching.settle(desk)
    for card in list(desk.cards.values()):
        if card.status not in UNDECIDED:
            continue
        if card.expires_at <= desk.now:
            desk.change_card(card, Action.EXPIRED, status=Status.EXPIRED, note=Why.EXPIRED())
        elif (is_stop := card.is_stop) and stops.is_outdated(desk, card):
            stops.revise(desk, card, [leg.ticker for leg in card.legs], Why.STOP_RECOMPUTED())
        elif not is_stop and card.status is Status.OPEN and (cause := _what_changed(desk, card)):
            desk.change_card(card, Action.VOIDED, status=Status.VOID, note=cause)
        elif not (desk.standing.paused or _OF_A_PAUSE.isdisjoint(card.note_codes)):
            desk.change_card(card, Action.NOTED, note=Why.STOP_RESUMED() if card.is_stop else Why.RESUMED())
    outdated = [card for card in desk.cards.values() if card.note_codes and _awaits_successor(card)]
    if outdated and not renewal.is_book_settling(desk):
        for card in outdated:
            if card.number in desk.cards:  # or the successor of a sale has withdrawn it
                renewal.renew(desk, card)


def _awaits_successor(card: Card) -> bool:
    """What code found in the old book is looked for again instead, unless it can tell whether it is still missing."""
    if card.status is not Status.VOID or Why.BOOK_CHANGED not in card.note_codes:
        return False
    return not card.is_finding or any(each.missing_at is not None for each in card.draft.postings)


def _what_changed(desk: Desk, card: Card) -> str | None:
    if card.preview.book_version != desk.book.version:
        twice = card.draft.postings and not card.is_finding and any(map(_books_an_entry, desk.events))
        if twice:
            return Renewal.OTHER_ENTRY()
        # An owner whose approval bounced must still learn why, though a fill follows in the same moment.
        bounced = Why.REPRICED in card.note_codes
        return Renewal.BESIDES(cause=Why.BOOK_CHANGED(), earlier=card.note) if bounced else Why.BOOK_CHANGED()
    if card.preview.principles_version != desk.principles.version:
        return Why.PRINCIPLES_CHANGED()
    for ticker, anchor in card.preview.anchors_seen.items():
        if anchor != (desk.plans[ticker].anchor if ticker in desk.plans else ZERO):
            return Why.ANCHOR_CHANGED(name=desk.name(ticker))
    return None


def _books_an_entry(event: Event) -> bool:
    return isinstance(event, CardEvent) and event.action is Action.APPLIED and bool(event.card.draft.postings)
