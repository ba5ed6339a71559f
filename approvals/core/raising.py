"""Turning drafts into cards, within the limits on the owner's attention."""

from msgspec.structs import replace

from approvals.core.cards import UNDECIDED, Author, Card, Draft, Preview, Status
from approvals.core.desk import Desk
from approvals.core.events import Action
from approvals.core.preview import preview_of
from installation.problems import Problem
from ledger.guard import Trade
from ledger.portfolio import Portfolio
from ledger.sizing import By
from ledger.terms import BUY, SELL, Side


class Blocked(Problem):
    """The guard's refusal. Unlike a principle's, it may pass by itself."""


def screen(desk: Desk, ticker: str, side: Side, rule_timed: bool = True, counted: bool = True) -> str | None:
    """Why no card for this trade could be raised now. Cheap enough to ask before a model is."""
    for card in desk.cards_on(ticker):
        if card.is_open(desk.now) and (card.is_stop or card.trades(ticker, side)):
            return f"{desk.name(ticker)}: {card.number}번 안건이 이미 승인을 기다리고 있습니다."
    if rule_timed and (ticker, side) in desk.today.declined:
        return "오늘 이미 반려한 거래입니다."
    if side is BUY and rule_timed and ticker in desk.today.sold:
        return "오늘 판 종목은 다시 사지 않습니다."
    if side is BUY and counted and desk.today.buy_cards >= desk.rules.daily_card_limit:
        return f"오늘 매수 안건 한도 {desk.rules.daily_card_limit}건을 다 썼습니다."
    return None


def submit(desk: Desk, draft: Draft) -> Card:
    """Raise a card, or `Problem` with the reason why not."""
    counted = draft.counts_towards_limit
    preview = _admit(desk, draft, counted, exact=not draft.parent)
    desk.today.buy_cards += counted
    return add(desk, draft, preview)


def add(desk: Desk, draft: Draft, preview: Preview, before: Card | None = None) -> Card:
    expiry = before.expires_at if before else desk.now + desk.rules.expiry
    predecessor = before.number if before else None
    mode = desk.standing.mode
    return desk.add_card(
        Card(desk.next_number, draft, preview, mode, desk.now, expiry, desk.now, predecessor=predecessor)
    )


def succeed(desk: Desk, void: Card) -> str:
    """Answer the approval of a void card, with a recomputed card if its decision still applies."""
    try:
        preview = _admit(desk, void.draft, counted=False, exact=False)
    except Blocked as blocked:
        return desk.change_card(
            void, Action.HELD, note=f"무효인 안건을 다시 계산하지 못했습니다. {blocked}"
        ).note
    except Problem as problem:
        note = f"무효인 안건이고, 지금은 적용되지 않습니다. {problem}"
        return desk.change_card(void, Action.REPLACED, status=Status.REPLACED, note=note).note
    note = f"무효인 안건이라 실행하지 않았습니다. 다시 계산한 {desk.next_number}번을 확인해 주세요."
    desk.change_card(void, Action.REPLACED, status=Status.REPLACED, note=note, successor=desk.next_number)
    add(desk, void.draft, preview, before=void)
    return note


def reprice(desk: Desk, card: Card, why: str) -> Card:
    """The card's next revision at the present prices, or its end if nothing is left of it."""
    if card.expires_at <= desk.now:
        return _give_up(desk, card, f"{why} 안건의 기한이 지나 다시 묻지 않습니다.")
    try:
        preview = preview_of(desk, card.draft, desk.portfolio())
    except Problem as problem:
        return _give_up(desk, card, f"{why} {problem}")
    note = f"{why} 다시 계산했으니 한 번 더 확인해 주세요."
    revised = replace(card, preview=preview, revision=card.revision + 1, asked_at=desk.now)
    return desk.change_card(revised, Action.REPRICED, status=Status.OPEN, note=note)


def _give_up(desk: Desk, card: Card, note: str) -> Card:
    """An owner who has approved expects a fill, and is rung when there is none."""
    if card.status is Status.WAITING:
        return desk.change_card(card, Action.PROGRESSED, status=Status.UNFILLED, note=note)
    return desk.change_card(card, Action.REPLACED, status=Status.REPLACED, note=note)


def withdraw_opposite(desk: Desk, ticker: str, fired: Side) -> None:
    opposite = SELL if fired is BUY else BUY
    for card in desk.cards_on(ticker):
        if card.status in UNDECIDED and card.draft.rule_timed and card.trades(ticker, opposite):
            note = f"{desk.name(ticker)}에 {fired.label} 신호가 나와 거뒀습니다."
            desk.change_card(card, Action.WITHDRAWN, status=Status.WITHDRAWN, note=note)


def _admit(desk: Desk, draft: Draft, counted: bool, exact: bool) -> Preview:
    """With `exact`, a stated number of shares is refused rather than cut down."""
    portfolio = desk.portfolio()
    if len(draft.intents) > 1 and len({intent.ticker for intent in draft.intents}) < len(draft.intents):
        raise Problem("한 안건에는 같은 종목을 한 번만 넣을 수 있습니다.")
    # The owner asked for a revision or a remainder, so the day's rejections and sales do not bar it.
    unasked = draft.rule_timed and not draft.parent
    for intent in draft.intents:
        if reason := screen(desk, intent.ticker, intent.side, unasked, counted):
            raise Problem(reason)
        # Whatever sizing makes of an intent is at most what is held, so one share stands for it here.
        stated = exact and intent.by is By.SHARES
        if stated or intent.side is BUY or portfolio.held(intent.ticker):
            _guard(desk, draft, intent.ticker, intent.side, int(intent.amount) if stated else 1, portfolio)
    preview = preview_of(desk, draft, portfolio)
    if exact and draft.author is Author.OWNER:
        _refuse_if_cut(desk, draft, preview)
    return preview


def _refuse_if_cut(desk: Desk, draft: Draft, preview: Preview) -> None:
    quantities = {leg.ticker: leg.quantity for leg in preview.legs}
    for intent in draft.intents:
        sized = quantities.get(intent.ticker, 0)
        if intent.by is By.SHARES and sized < intent.amount:
            name = desk.name(intent.ticker)
            raise Problem(f"{name}: 현금 하한과 종목 한도 안에서는 {sized:,}주까지 살 수 있습니다.")


def _guard(desk: Desk, draft: Draft, ticker: str, side: Side, quantity: int, portfolio: Portfolio) -> None:
    if block := desk.blocked(Trade(ticker, side, quantity, desk.standing.mode, draft.rule_timed), portfolio):
        raise Blocked(desk.record_block(block))
