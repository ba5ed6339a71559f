"""Giving a void card its successor without being asked, and saying what is different about it."""

from collections.abc import Iterable
from datetime import timedelta

from approvals.core import raising
from approvals.core.cards import Asked, Card, Preview, Status
from approvals.core.conditions import Watch
from approvals.core.desk import Desk
from approvals.core.events import Action
from approvals.core.orders import State
from approvals.core.preview import preview_of
from approvals.reasons import Why
from installation.problems import Code, Problem, codes_of

MOST_CHANGES_LISTED = 6
_TIME_TO_CANCEL = timedelta(minutes=1)


class Renewal(Code):
    RENEWED = "renewed", "{why}{number}번을 지금 장부로 다시 계산했습니다. {changes}"
    BESIDES = "void_besides", "{cause} {earlier}"
    RENEWED_AS = "renewed_as", "{cause} 다시 계산한 {number}번이 대신합니다."
    OTHER_ENTRY = "other_entry", "안건을 올린 뒤 다른 기입이 반영됐습니다. 같은 내용이 아닌지 확인해 주세요."


def is_book_settling(desk: Desk) -> bool:
    """Whether more fills are moments away, each of which would void a successor again."""
    longest = timedelta(minutes=desk.rules.cancel_after_minutes) + _TIME_TO_CANCEL
    for order in desk.active_orders():
        if order.state is State.WAITING:
            if order.note_code in ("", Why.UNTIL_THE_OPEN) and desk.market.is_trading(order.ticker):
                return True
        elif (
            order.state in (State.SENDING, State.WORKING) and desk.now - (order.sent_at or desk.now) < longest
        ):
            return True
    return False


def renew(desk: Desk, void: Card) -> Card | None:
    """The successor, at the last prices known. Without one the card stays void, and approving it asks again.

    It trades nothing, so the guard and a fresh quote are left to its approval.
    """
    draft, quotes = void.draft, desk.market.quotes
    if any(each.ticker not in quotes for each in draft.all_intents) or any(
        quotes[leg.ticker].at < leg.price_at for leg in void.legs
    ):
        return None
    try:
        for intent in draft.intents:
            if reason := raising.screen(
                desk, intent.ticker, intent.side, draft.rule_timed and not draft.parent, False
            ):
                raise Problem(reason)
        preview = preview_of(desk, draft, desk.portfolio())
    except Problem as problem:
        desk.change_card(void, Action.NOTED, note=Why.VOID_HELD(cause=problem.reason))
        return None
    # Against what the owner was last rung about, since they may have seen none of the cards between.
    asked = (void.revision == 1 and void.first_asked) or Asked(
        void.number,
        void.legs,
        void.preview.anchors,
        void.preview.watches,
        void.note.removeprefix(Why.BOOK_CHANGED()).strip(),
    )
    number = desk.next_number
    ended = Renewal.RENEWED_AS(cause=Why.BOOK_CHANGED(), number=number)
    desk.change_card(void, Action.REPLACED, status=Status.REPLACED, note=ended, successor=number)
    note = Renewal.RENEWED(
        why=asked.why and f"{asked.why}\n", number=asked.number, changes=_changes(desk, asked, preview)
    )
    card = Card(
        number,
        draft,
        preview,
        desk.mode_for((*preview.legs, *preview.watches)),
        desk.now,
        void.expires_at,
        void.asked_at,
        note=str(note),
        note_codes=codes_of(note),
        predecessor=void.number,
        first_asked=asked,
    )
    raising.make_way(desk, desk.add_card(card))
    return card


def _changes(desk: Desk, asked: Asked, preview: Preview) -> str:
    before, after = asked.legs, preview.legs
    shares, prices = [], []
    for ticker in dict.fromkeys([leg.ticker for leg in (*after, *before)]):
        old, new = ([leg for leg in legs if leg.ticker == ticker] for legs in (before, after))
        was, now = (sum([leg.quantity for leg in legs]) for legs in (old, new))
        if was != now:
            shares.append(f"{desk.name(ticker)} {was:,}주 → {now:,}주")
        elif [leg.account for leg in old] != [leg.account for leg in new]:
            shares.append(f"{desk.name(ticker)} 계좌")
        if old and new and old[0].own != new[0].own:
            prices.append(f"{desk.name(ticker)} 기준가 {old[0].own} → {new[0].own}")
    for ticker in dict.fromkeys([each.ticker for each in (*preview.watches, *asked.watches)]):
        was_for, is_for = (_standing_on(ticker, each) for each in (asked.watches, preview.watches))
        if was_for != is_for:
            shares.append(f"{desk.name(ticker)} 예약 {was_for} → {is_for}")
    anchors = ["목표 비중의 변경 폭"] if asked.anchors != preview.anchors else []
    if not (changes := shares + anchors + prices):
        return "수량과 가격은 그대로입니다." if after or preview.watches else ""
    more = len(changes) - MOST_CHANGES_LISTED
    listed = ", ".join(changes[:MOST_CHANGES_LISTED]) + (f" 외 {more}건" if more > 0 else "")
    return f"{'' if shares or not after else '수량은 그대로입니다. '}바뀐 것: {listed}"


def _standing_on(ticker: str, watches: Iterable[Watch]) -> str:
    return "·".join(f"{each.level} {each.shares:,}주" for each in watches if each.ticker == ticker) or "없음"
