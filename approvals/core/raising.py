"""Turning drafts into cards, within the limits on the owner's attention."""

from msgspec.structs import replace

from approvals.core.cards import UNDECIDED, Author, Card, Draft, Preview, Status
from approvals.core.desk import Desk
from approvals.core.events import Action
from approvals.core.preview import preview_of, shares_within_order_cap
from approvals.reasons import Why
from installation.problems import Problem, codes_of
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
            return Why.ALREADY_OPEN(name=desk.name(ticker), number=card.number)
    if side is BUY and (sale := _open_sale(desk, ticker)):
        return sale
    if rule_timed and (ticker, side) in desk.today.declined:
        return Why.DECLINED_TODAY()
    if side is BUY and rule_timed and ticker in desk.today.sold:
        return Why.SOLD_TODAY()
    if side is BUY and counted and desk.today.buy_cards >= desk.rules.daily_card_limit:
        return Why.CARD_LIMIT(limit=desk.rules.daily_card_limit)
    return None


def _open_sale(desk: Desk, ticker: str) -> str | None:
    """A buy and a sale of one stock are never open together. The sale stays, since it lowers the risk."""
    for card in desk.cards.values():
        if card.trades(ticker, SELL) and card.is_open(desk.now):
            return Why.SALE_OPEN(name=desk.name(ticker), number=card.number)
    return None


def make_way(desk: Desk, card: Card) -> None:
    """Withdraw the buys of what `card` sells. A stop also takes the place of other sales."""
    sold = {leg.ticker for leg in card.legs if leg.side is SELL}
    for other in list(desk.cards.values()) if sold else ():
        if (
            other.number != card.number
            and other.status in UNDECIDED
            and any(leg.ticker in sold and (leg.side is BUY or card.is_stop) for leg in other.legs)
        ):
            note = (Why.STOP_REPLACES if card.is_stop else Why.SALE_REPLACES)(number=card.number)
            desk.change_card(
                other, Action.WITHDRAWN, status=Status.WITHDRAWN, note=note, successor=card.number
            )


def submit(desk: Desk, draft: Draft) -> Card:
    """Raise a card, or `Problem` with the reason why not."""
    return add(desk, draft, _admit(desk, draft, draft.counts_towards_limit, exact=not draft.parent))


def add(desk: Desk, draft: Draft, preview: Preview, before: Card | None = None, note: str = "") -> Card:
    expiry = before.expires_at if before else desk.now + desk.rules.expiry
    predecessor = before.number if before else None
    mode = desk.standing.mode
    card = Card(desk.next_number, draft, preview, mode, desk.now, expiry, desk.now, predecessor=predecessor)
    card = desk.add_card(replace(card, note=str(note), note_codes=codes_of(note)) if note else card)
    make_way(desk, card)
    return card


def succeed(desk: Desk, void: Card) -> str:
    """Answer the approval of a void card, with a recomputed card if its decision still applies."""
    try:
        preview = _admit(desk, void.draft, counted=False, exact=False)
    except Blocked as blocked:
        desk.change_card(void, Action.HELD, note=(note := Why.VOID_HELD(cause=blocked.reason)))
        return note
    except Problem as problem:
        note = Why.VOID_ENDED(cause=problem.reason)
        desk.change_card(void, Action.REPLACED, status=Status.REPLACED, note=note)
        return note
    note = Why.SUCCEEDED(number=desk.next_number)
    desk.change_card(void, Action.REPLACED, status=Status.REPLACED, note=note, successor=desk.next_number)
    add(desk, void.draft, preview, before=void)
    return note


def check_wanted_back(desk: Desk, card: Card) -> None:
    """`Problem` if a closed card could not be put to the owner again. As for a revision, they asked for it."""
    _admit(desk, replace(card.draft, parent=card.number), counted=False, exact=False)


def reprice(desk: Desk, card: Card, why: str) -> Card:
    """The card's next revision at the present prices, or its end if nothing is left of it."""
    return _reprice(desk, card, why)[0]


def ask_again(desk: Desk, card: Card, why: str) -> str:
    """Reprice the card, and give what to tell the owner."""
    return _reprice(desk, card, why)[1]


def _reprice(desk: Desk, card: Card, why: str) -> tuple[Card, str]:
    if card.expires_at <= desk.now:
        return _give_up(desk, card, Why.TOO_LATE_TO_ASK(cause=why))
    try:
        preview = preview_of(desk, card.draft, desk.portfolio())
    except Problem as problem:
        return _give_up(desk, card, Why.NOTHING_LEFT(cause=why, problem=problem.reason))
    for leg in preview.legs:
        if leg.side is BUY and (sale := _open_sale(desk, leg.ticker)):
            return _give_up(desk, card, Why.NOTHING_LEFT(cause=why, problem=sale))
    note = Why.REPRICED(cause=why)
    revised = replace(card, preview=preview, revision=card.revision + 1, asked_at=desk.now)
    revised = desk.change_card(revised, Action.REPRICED, status=Status.OPEN, note=note)
    make_way(desk, revised)
    return revised, note


def _give_up(desk: Desk, card: Card, note: str) -> tuple[Card, str]:
    """An owner who has approved expects a fill, and is rung when there is none."""
    if card.status is Status.WAITING:
        return desk.change_card(card, Action.PROGRESSED, status=Status.UNFILLED, note=note), note
    return desk.change_card(card, Action.REPLACED, status=Status.REPLACED, note=note), note


def withdraw_opposite(desk: Desk, ticker: str, fired: Side) -> None:
    opposite = SELL if fired is BUY else BUY
    for card in desk.cards_on(ticker):
        if card.status in UNDECIDED and card.draft.rule_timed and card.trades(ticker, opposite):
            note = Why.OPPOSITE_SIGNAL(name=desk.name(ticker), side=fired.label)
            desk.change_card(card, Action.WITHDRAWN, status=Status.WITHDRAWN, note=note)


def _admit(desk: Desk, draft: Draft, counted: bool, exact: bool) -> Preview:
    """With `exact`, a stated number of shares is refused rather than cut down."""
    portfolio = desk.portfolio()
    if len(draft.intents) > 1 and len({intent.ticker for intent in draft.intents}) < len(draft.intents):
        raise Problem(Why.TICKER_TWICE())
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
        # A cut to the cap on one order is shown on the card instead.
        if intent.by is By.SHARES and sized < shares_within_order_cap(
            desk, intent.ticker, int(intent.amount)
        ):
            raise Problem(Why.TOO_MANY(name=desk.name(intent.ticker), most=sized))


def _guard(desk: Desk, draft: Draft, ticker: str, side: Side, quantity: int, portfolio: Portfolio) -> None:
    if block := desk.blocked(Trade(ticker, side, quantity, desk.standing.mode, draft.rule_timed), portfolio):
        raise Blocked(desk.record_block(block))
