"""Drafts, the cards they become, and which status may follow which."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from functools import cached_property

from msgspec import Struct, field

from approvals.core.conditions import Condition, Watch
from ledger.book import Entry
from ledger.postings import Posting
from ledger.sizing import Intent, Leg
from ledger.terms import BUY, Mode, Plan, Principles, Side
from ledger.themes import Shift

RULES_LABEL = "규칙 기반"


class Kind(StrEnum):
    TRADE = "trade"
    STOP = "stop"
    REBALANCE = "rebalance"
    ROTATION = "rotation"
    INCLUSION = "inclusion"
    PRINCIPLES = "principles"
    ENTRY = "entry"
    STANDING = "standing"

    @property
    def label(self) -> str:
        return _KIND_LABELS[self]


_KIND_LABELS = dict(
    zip(
        Kind,
        ("매매", "손절", "비중 조정", "종목 교체", "신규 편입", "원칙 변경", "장부 기입", "예약"),
        strict=True,
    )
)


class Author(StrEnum):
    OWNER = "owner"
    SYSTEM = "system"  # stops, splits, reconciliation
    TICKER = "ticker"
    STRATEGY = "strategy"
    MANAGER = "manager"
    ASSISTANT = "assistant"  # the owner's own, over MCP

    @property
    def label(self) -> str:
        return _AUTHOR_LABELS[self]

    @cached_property
    def is_agent(self) -> bool:
        return self not in (Author.OWNER, Author.SYSTEM)


_AUTHOR_LABELS = dict(
    zip(Author, ("나", "시스템", "종목 에이전트", "전략 에이전트", "매니저", "외부 어시스턴트"), strict=True)
)


class Status(StrEnum):
    OPEN = "open"
    VOID = "void"  # with no successor yet; approving it asks for one
    REPLACED = "replaced"  # void, and already answered
    EXPIRED = "expired"
    REJECTED = "rejected"
    REVISING = "revising"
    WITHDRAWN = "withdrawn"
    WAITING = "waiting"
    TODO = "todo"  # the owner has yet to place it, or to say what filled
    UNANSWERED = "unanswered"  # a to-do that lapsed
    WORKING = "working"
    FILLING = "filling"
    UNKNOWN = "unknown"
    FILLED = "filled"
    APPLIED = "applied"
    PARTIAL = "partial"
    UNFILLED = "unfilled"
    REFUSED = "refused"
    STANDING = "standing"  # approved, and waiting for a price
    ENDED = "ended"  # it stood, and never became an order

    @property
    def label(self) -> str:
        return _STATUS_LABELS[self]


_STATUS_LABELS = {
    Status.OPEN: "승인 대기",
    Status.VOID: "무효",
    Status.REPLACED: "무효",
    Status.EXPIRED: "만료",
    Status.REJECTED: "반려",
    Status.REVISING: "수정 요청",
    Status.WITHDRAWN: "철회",
    Status.WAITING: "승인 · 주문 대기",
    Status.TODO: "승인 · 직접 주문할 차례",
    Status.UNANSWERED: "승인 · 체결 여부 모름",
    Status.WORKING: "승인 · 주문 중",
    Status.FILLING: "승인 · 일부 체결, 주문 중",
    Status.UNKNOWN: "승인 · 결과 확인 중",
    Status.FILLED: "승인 · 체결 완료",
    Status.APPLIED: "승인 · 반영 완료",
    Status.PARTIAL: "승인 · 일부 체결",
    Status.UNFILLED: "승인 · 미체결",
    Status.REFUSED: "승인 · 주문 거부",
    Status.STANDING: "승인 · 예약 중",
    Status.ENDED: "승인 · 예약 끝남",
}

_STOP = Kind.STOP  # looking a member up on its enum is slow, and every step of a card asks
UNDECIDED = frozenset({Status.OPEN, Status.VOID})
EXECUTING = frozenset({Status.WAITING, Status.TODO, Status.WORKING, Status.FILLING, Status.UNKNOWN})
EXECUTED = frozenset({Status.FILLED, Status.PARTIAL, Status.UNFILLED, Status.REFUSED, Status.UNANSWERED})
WATCHING = EXECUTING | {Status.STANDING}  # its watches count
APPROVED = WATCHING | EXECUTED | {Status.APPLIED, Status.ENDED}
LIVE = UNDECIDED | WATCHING
REVIVABLE = frozenset({Status.REJECTED, Status.WITHDRAWN})
_DECLINED = frozenset({Status.REJECTED, Status.REVISING, Status.WITHDRAWN})

TRANSITIONS: dict[Status, frozenset[Status]] = {
    Status.OPEN: _DECLINED
    | UNDECIDED
    | {Status.REPLACED, Status.EXPIRED, Status.WAITING, Status.APPLIED, Status.STANDING},
    Status.VOID: _DECLINED | {Status.VOID, Status.REPLACED, Status.EXPIRED},
    # Nothing has been sent yet, so the approval can still be taken back or asked again.
    Status.STANDING: WATCHING | EXECUTED | {Status.WITHDRAWN, Status.ENDED},
    Status.WAITING: _DECLINED | WATCHING | EXECUTED | {Status.OPEN, Status.REPLACED},
    Status.WORKING: WATCHING | EXECUTED,
    Status.FILLING: WATCHING | EXECUTED,
    Status.UNKNOWN: WATCHING | EXECUTED,
    Status.TODO: WATCHING | EXECUTED,
    # A to-do can be answered late.
    **dict.fromkeys(EXECUTED - {Status.FILLED}, EXECUTED),
    # Revived: open again, or joined to the stop card that has opened since.
    Status.REJECTED: frozenset({Status.OPEN, Status.REPLACED}),
    Status.WITHDRAWN: frozenset({Status.OPEN, Status.REPLACED}),
    Status.REVISING: frozenset({Status.OPEN, Status.REPLACED, Status.REVISING, Status.WITHDRAWN}),
}


class Evidence(Struct, frozen=True, gc=False):
    """A link to what a card rests on: a row of ours (`kind` and `id`), or an outside page (`url`)."""

    kind: str  # signal, call, scout_signal, review, discovery, news...
    label: str = ""
    id: int | None = None
    url: str = ""


class Draft(Struct, frozen=True, gc=False):
    """What an author wants, before it is priced and numbered."""

    kind: Kind
    author: Author
    reason: str
    disproof: str = ""
    intents: tuple[Intent, ...] = ()
    anchors: dict[str, Decimal] = field(default_factory=dict)
    plans: tuple[Plan, ...] = ()  # started on approval where there is none; their anchors come from `anchors`
    principles: Principles | None = None
    postings: tuple[Posting, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    model: str = ""  # "provider/model", or RULES_LABEL
    rule_timed: bool = False
    parent: int | None = None  # the card this one revises or continues
    title: str = ""  # when the legs do not say it best
    conditions: tuple[Condition, ...] = ()  # legs that wait for a price

    @property
    def all_intents(self) -> tuple[Intent, ...]:
        return (
            self.intents + tuple([each.intent for each in self.conditions])
            if self.conditions
            else self.intents
        )

    @property
    def tickers(self) -> set[str]:
        found = set(self.anchors)
        parts: tuple[Intent | Posting | Plan, ...] = (*self.all_intents, *self.postings, *self.plans)
        for each in parts:
            found.add(each.ticker)
        found.discard("")
        return found

    @property
    def counts_towards_limit(self) -> bool:
        for intent in self.all_intents:
            if intent.side is BUY:
                return self.author.is_agent and not self.parent
        return False


class AnchorChange(Struct, frozen=True):
    ticker: str
    before: Decimal
    after: Decimal


class Preview(Struct, frozen=True, gc=False):
    """A draft worked out on one book at one set of prices."""

    legs: tuple[Leg, ...]
    anchors: tuple[AnchorChange, ...]
    entries: tuple[Entry, ...]
    cash_before: int
    cash_after: int
    equity: int
    book_version: int
    principles_version: int
    anchors_seen: dict[str, Decimal]
    warnings: tuple[str, ...] = ()
    warning_codes: tuple[str, ...] = ()  # of the reasons that `warnings` word
    accounts: dict[int, str] = field(default_factory=dict)  # their names, if the owner has several
    watches: tuple[Watch, ...] = ()  # the draft's conditions, as the owner approves them
    exposures: tuple[Shift, ...] = ()


class Asked(Struct, frozen=True):
    """A card as it was put to the owner."""

    number: int
    legs: tuple[Leg, ...]
    anchors: tuple[AnchorChange, ...]
    watches: tuple[Watch, ...]
    why: str = ""  # if it was being asked again


class Card(Struct, frozen=True, gc=False):
    number: int
    draft: Draft
    preview: Preview
    mode: Mode
    raised_at: datetime
    expires_at: datetime
    asked_at: datetime  # when the owner was last rung about it
    revision: int = 1
    status: Status = Status.OPEN
    note: str = ""  # why it is in this status
    predecessor: int | None = None
    successor: int | None = None
    applied: bool = False  # its anchors, plans, principles and entries are in force
    note_codes: tuple[str, ...] = ()  # of the reasons that `note` words
    recovered: tuple[str, ...] = ()  # a stop card's tickers that are back above their stops
    filled_short: dict[str, int] = field(default_factory=dict)  # shares filled, of legs that ended with fewer
    watches: tuple[Watch, ...] = ()  # the preview's, from the approval on, as they now stand
    first_asked: Asked | None = None  # on a successor that came unasked: what the owner was rung about

    @property
    def standing(self) -> Sequence[Watch]:
        return (
            [each for each in self.watches if each.stands] if self.watches and self.status in WATCHING else ()
        )

    def watch_of(self, leg: int) -> Watch | None:
        if not self.watches:
            return None
        place = leg - len(self.preview.legs)
        return self.watches[place] if 0 <= place < len(self.watches) else None

    @property
    def legs(self) -> tuple[Leg, ...]:
        return self.preview.legs

    @property
    def has_terms(self) -> bool:
        """Whether approving it changes an anchor, a plan or the principles."""
        return bool(self.preview.anchors or self.draft.plans or self.draft.principles)

    @property
    def is_stop(self) -> bool:
        return self.draft.kind is _STOP

    @property
    def counts_towards_limit(self) -> bool:
        return not self.predecessor and self.draft.counts_towards_limit

    def is_open(self, now: datetime) -> bool:
        return self.status is Status.OPEN and self.expires_at > now

    @property
    def is_finding(self) -> bool:
        """A book entry that code proposed from what it saw at the broker or in the prices."""
        return self.draft.kind is Kind.ENTRY and self.draft.author is Author.SYSTEM

    def is_revivable(self, now: datetime) -> bool:
        return self.status in REVIVABLE and self.expires_at > now and not self.is_finding

    def key_of(self, leg: Leg) -> str:
        """In `filled_short`: its ticker, and its account if the card trades the ticker in two."""
        twice = sum(each.ticker == leg.ticker for each in self.legs) > 1
        return f"{leg.ticker}@{leg.account}" if twice else leg.ticker

    def trades(self, ticker: str, side: Side) -> bool:
        return (ticker, side) in [(leg.ticker, leg.side) for leg in self.preview.legs]
