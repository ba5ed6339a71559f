"""Expiring and voiding cards. It runs around every decision, so no timer has to be on time."""

from approvals.core import stops
from approvals.core.cards import UNDECIDED, Card, Status
from approvals.core.desk import Desk
from approvals.core.events import Action
from ledger.terms import ZERO


def tidy(desk: Desk) -> None:
    for card in [card for card in desk.cards.values() if card.status in UNDECIDED]:
        if card.expires_at <= desk.now:
            desk.change_card(
                card, Action.EXPIRED, status=Status.EXPIRED, note="기한 안에 결정하지 않았습니다."
            )
        elif card.is_stop:
            if stops.is_outdated(desk, card):
                stops.revise(
                    desk, card, [leg.ticker for leg in card.legs], "장부가 바뀌어 다시 계산했습니다."
                )
        elif card.status is Status.OPEN and (cause := _what_changed(desk, card)):
            desk.change_card(
                card, Action.VOIDED, status=Status.VOID, note=f"안건을 올린 뒤 {cause} 바뀌었습니다."
            )


def _what_changed(desk: Desk, card: Card) -> str | None:
    if card.preview.book_version != desk.book.version:
        return "장부가"
    if card.preview.principles_version != desk.principles.version:
        return "원칙이"
    for ticker, anchor in card.preview.anchors_seen.items():
        if anchor != (desk.plans[ticker].anchor if ticker in desk.plans else ZERO):
            return f"{desk.name(ticker)} 목표 비중이"
    return None
