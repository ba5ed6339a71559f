"""Turning drafts into cards, within the limits on the owner's attention."""

from datetime import datetime
from itertools import combinations, starmap

from msgspec.structs import replace

from approvals.core import standing
from approvals.core.cards import UNDECIDED, Author, Card, Draft, Preview, Status
from approvals.core.desk import Desk
from approvals.core.events import Action
from approvals.core.preview import preview_of, shares_within_order_cap
from approvals.reasons import Why
from installation.problems import Problem, codes_of
from ledger.guard import Trade
from ledger.portfolio import Portfolio
from ledger.reasons import Barred
from ledger.sizing import By, Intent, Leg
from ledger.terms import BUY, SELL, Side

_OWNER, _SHARES = Author.OWNER, By.SHARES
_SOLD_TODAY = Why.SOLD_TODAY()


class Blocked(Problem):
    """The guard's refusal. Unlike a principle's, it may pass by itself."""


def screen(desk: Desk, ticker: str, side: Side, rule_timed: bool = True, counted: bool = True) -> str | None:
    """Why no card for this trade could be raised now. Cheap enough to ask before a model is."""
    others = desk.cards_on(ticker)
    for card in others:
        if card.is_open(desk.now) and (card.is_stop or card.trades(ticker, side)):
            return Why.ALREADY_OPEN(name=desk.name(ticker), number=card.number)
    if others and side is BUY and (sale := open_sale(desk, ticker)):
        return sale
    if rule_timed and (ticker, side) in desk.today.declined:
        return Why.DECLINED_TODAY()
    if side is BUY and rule_timed and ticker in desk.today.sold and not desk.is_timed_daily(ticker):
        return _SOLD_TODAY
    if side is BUY and counted and desk.today.buy_cards >= desk.rules.daily_card_limit:
        return Why.CARD_LIMIT(limit=desk.rules.daily_card_limit)
    return None


def open_sale(desk: Desk, ticker: str) -> str | None:
    """A buy and a sale of one stock are never open together. The sale stays, since it lowers the risk."""
    for card in desk.cards_on(ticker):
        if card.trades(ticker, SELL) and card.is_open(desk.now):
            return Why.SALE_OPEN(name=desk.name(ticker), number=card.number)
    return None


def make_way(desk: Desk, card: Card) -> None:
    """Withdraw the buys of what `card` sells. A stop also takes the place of other sales."""
    sold = set()
    for leg in card.legs:
        if leg.side is SELL:
            sold.add(leg.ticker)
    for other in list(desk.cards.values()) if sold else ():
        if (
            other.number != card.number
            and not sold.isdisjoint(other.preview.anchors_seen)
            and other.status in UNDECIDED
            and _is_in_the_way(other, sold, card.is_stop)
        ):
            note = (Why.STOP_REPLACES if card.is_stop else Why.SALE_REPLACES)(number=card.number)
            desk.change_card(
                other, Action.WITHDRAWN, status=Status.WITHDRAWN, note=note, successor=card.number
            )


def _is_in_the_way(other: Card, sold: set[str], of_a_stop: bool) -> bool:
    return any(leg.ticker in sold and (leg.side is BUY or of_a_stop) for leg in other.legs)


def submit(desk: Desk, draft: Draft) -> Card:
    """Raise a card, or `Problem` with the reason why not."""
    return add(desk, draft, _admit(desk, draft, draft.counts_towards_limit, exact=not draft.parent))


def add(desk: Desk, draft: Draft, preview: Preview, before: Card | None = None, note: str = "") -> Card:
    expiry = before.expires_at if before else _expiry(desk, draft)
    if draft.conditions:
        expiry = min(expiry, desk.now + standing.DECIDE_WITHIN)
    predecessor = before.number if before else None
    mode = desk.mode_for((*preview.legs, *preview.watches))
    card = Card(desk.next_number, draft, preview, mode, desk.now, expiry, desk.now, predecessor=predecessor)
    card = desk.add_card(replace(card, note=str(note), note_codes=codes_of(note)) if note else card)
    make_way(desk, card)
    return card


def _expiry(desk: Desk, draft: Draft) -> datetime:
    """A daily rule's card is for the next session, however long the holiday before it."""
    expiry = desk.now + desk.rules.expiry
    for intent in draft.intents if draft.rule_timed else ():
        if desk.is_timed_daily(intent.ticker):
            expiry = max(expiry, desk.market.calendar_of(intent.ticker).next_session(desk.now).closes)
    return expiry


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
        if leg.side is BUY and (sale := open_sale(desk, leg.ticker)):
            return _give_up(desk, card, Why.NOTHING_LEFT(cause=why, problem=sale))
    note = Why.REPRICED(cause=why)
    revised = desk.change_card(
        next_revision(desk, card, preview), Action.REPRICED, status=Status.OPEN, note=note
    )
    make_way(desk, revised)
    return revised, note


def next_revision(desk: Desk, card: Card, preview: Preview) -> Card:
    """Its legs may have gone to other accounts, and so to another broker."""
    rerouted = {leg.account for leg in preview.legs} != {leg.account for leg in card.legs}
    mode = desk.mode_for((*preview.legs, *preview.watches)) if rerouted else card.mode
    return replace(
        card, preview=preview, mode=mode, revision=card.revision + 1, asked_at=desk.now, watches=()
    )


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
    if len(draft.intents) > 1 and any(starmap(_overlap, combinations(draft.intents, 2))):
        raise Problem(Why.TICKER_TWICE())
    # The owner asked for a revision or a remainder, so the day's rejections and sales do not bar it.
    unasked = draft.rule_timed and not draft.parent
    for intent in draft.intents:
        if reason := screen(desk, intent.ticker, intent.side, unasked, counted):
            raise Problem(reason)
        # Whatever sizing makes of an intent is at most what is held, so one share stands for it here.
        stated = exact and intent.by is _SHARES
        if stated or intent.side is BUY or portfolio.held(intent.ticker):
            _guard(desk, draft, intent, int(intent.amount) if stated else 1, portfolio)
    for each in draft.conditions:
        if each.intent.side is BUY and (reason := screen(desk, each.intent.ticker, BUY, unasked, counted)):
            raise Problem(reason)
    preview = preview_of(desk, draft, portfolio)
    for leg in preview.legs if preview.accounts else ():  # only now is its broker known
        _guard(desk, draft, leg, leg.quantity, portfolio)
    if exact and draft.author is _OWNER:
        _refuse_if_cut(desk, draft, preview)
    return preview


def _overlap(one: Intent, other: Intent) -> bool:
    """A stock is named twice only to sell it from two accounts."""
    apart = one.side is other.side is SELL and one.account and other.account and one.account != other.account
    return one.ticker == other.ticker and not apart


def _refuse_if_cut(desk: Desk, draft: Draft, preview: Preview) -> None:
    for intent in [each for each in draft.intents if each.by is By.SHARES]:
        legs = [leg for leg in preview.legs if leg.ticker == intent.ticker]
        wanted, sized = int(intent.amount), sum(leg.quantity for leg in legs)
        # A cut to the cap on one order is shown on the card instead.
        if all(leg.account == desk.standing.account for leg in legs):
            wanted = shares_within_order_cap(desk, intent.ticker, wanted)
        if sized >= wanted:
            continue
        name = desk.name(intent.ticker)
        if intent.side is SELL:
            raise Problem(Why.ABOUT(name=name, cause=Barred.NOT_SELLABLE(shares=sized)))
        if "theme_full" in preview.warning_codes:
            raise Problem(Why.TOO_MANY_FOR_THEME(name=name, caps=desk.principles.theme_caps_text, most=sized))
        raise Problem((Why.TOO_MANY_FOR_ONE if preview.accounts else Why.TOO_MANY)(name=name, most=sized))


def _guard(desk: Desk, draft: Draft, wanted: Intent | Leg, quantity: int, portfolio: Portfolio) -> None:
    mode = desk.standing_of(wanted.account).mode
    trade = Trade(wanted.ticker, wanted.side, quantity, mode, draft.rule_timed, account=wanted.account)
    if block := desk.blocked(trade, portfolio):
        raise Blocked(desk.record_block(block))
