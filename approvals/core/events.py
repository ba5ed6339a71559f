"""What happened at a desk, in order. Services save these; replay counts them."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from approvals.core.cards import Card
from approvals.core.orders import Order
from ledger.book import Entry
from ledger.guard import Block


class Action(StrEnum):
    RAISED = "raised"
    REPRICED = "repriced"
    REMINDED = "reminded"
    HELD = "held"  # an approval that could not go ahead
    APPROVED = "approved"
    REJECTED = "rejected"
    REVISING = "revising"
    WITHDRAWN = "withdrawn"
    EXPIRED = "expired"
    VOIDED = "voided"
    REPLACED = "replaced"
    APPLIED = "applied"
    PROGRESSED = "progressed"
    REVIVED = "revived"  # a rejection, withdrawal or revision request was undone
    NOTED = "noted"  # only what the card says has changed
    WATCHED = "watched"  # a standing order followed the price, shrank, was held back or ended
    TRIGGERED = "triggered"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = dict(
    zip(
        Action,
        (
            "상정",
            "다시 계산",
            "재알림",
            "승인 보류",
            "승인",
            "반려",
            "수정 요청",
            "철회",
            "만료",
            "무효",
            "대체",
            "반영",
            "주문 경과",
            "되살림",
            "안내",
            "예약 경과",
            "조건 도달",
        ),
        strict=True,
    )
)


class CardEvent(Struct, frozen=True, gc=False):
    at: datetime
    card: Card
    action: Action
    words: str = ""  # the owner's own
    channel: str = ""  # where the owner decided; blank when code did
    said: str = ""  # to the owner, of a standing order
    rings: bool = False


class OrderEvent(Struct, frozen=True, gc=False):
    order: Order


class EntryEvent(Struct, frozen=True, gc=False):
    entry: Entry
    version: int
    number: int
    order: Order | None


class BlockEvent(Struct, frozen=True):
    at: datetime
    block: Block
    number: int | None
    stop: bool = False  # it kept a stop from becoming a card


Event = CardEvent | OrderEvent | EntryEvent | BlockEvent
