"""The owner's approval: checked as a whole, then turned into orders."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from approvals.core import evening, raising, release, standing, stops, triggers, upkeep
from approvals.core.cards import UNDECIDED, Card, Status
from approvals.core.checks import price_moved
from approvals.core.conditions import Said, Trigger
from approvals.core.desk import Desk
from approvals.core.events import Action
from approvals.core.orders import ANSWER_GRACE, Order
from approvals.core.preview import anchor_changes, check_universe, with_terms
from approvals.reasons import Why
from installation.clock import KST
from installation.problems import Problem, codes_of
from ledger.guard import Trade
from ledger.portfolio import Portfolio
from ledger.pricing import own_paper_price, paper_price
from ledger.sizing import Leg, Purse
from ledger.terms import BUY, SELL, sales_and_buys
from market.money import NO_DOLLARS

# A move inside the price band trims a buy a little. A larger cut is no longer the card the owner saw.
SMALLEST_TRIM = 0.9
NOT_OPEN = Why.NOT_OPEN()
_APPROVED = Why.APPROVED()
_ASKS_AGAIN = attrgetter("ask_again")


class Outcome(NamedTuple):
    number: int
    done: bool
    text: str

    @property
    def codes(self) -> tuple[str, ...]:
        return codes_of(self.text)


class Fault(NamedTuple):
    text: str
    ask_again: bool = False


def approve(desk: Desk, seen: Mapping[int, int], channel: str) -> list[Outcome]:
    """Approve cards, each at the revision the owner saw. Either all go ahead or none does."""
    upkeep.tidy(desk)
    portfolio = desk.portfolio()
    failures: dict[int, str] = {}
    passing: dict[int, dict[int, Leg]] = {}
    for number, revision in seen.items():
        try:
            passing[number] = _check_alone(desk, number, revision, portfolio)
        except Problem as problem:
            failures[number] = problem.reason
    if not failures and len(seen) > 1 and (clash := check_together(desk, passing, portfolio)):
        failures = dict.fromkeys(seen, Why.ONE_BY_ONE(cause=clash))
    if failures:
        return [Outcome(number, False, failures.get(number) or Why.BATCH_FAILED()) for number in seen]
    # A revision is approved once, so the first of them names the command.
    batch = min([f"{number}.{revision}" for number, revision in seen.items()], default="")
    outcomes = [_accept(desk, desk.cards[number], legs, channel, batch) for number, legs in passing.items()]
    release.advance(desk)
    for number in passing:  # a limit that the price already meets has nothing to wait for
        if (card := desk.cards.get(number)) and any(each.trigger is Trigger.LIMIT for each in card.watches):
            triggers.check(desk, only=number)
    return outcomes


def _check_alone(desk: Desk, number: int, revision: int, portfolio: Portfolio) -> dict[int, Leg]:
    """The legs that may go, by their place on the card. Only a stop card's can go without the others."""
    if number in desk.doubts:
        raise Problem(desk.doubts[number])
    card = desk.cards.get(number)
    if card is None or card.status not in UNDECIDED:
        raise Problem(NOT_OPEN)
    if card.status is Status.VOID:
        raise Problem(raising.succeed(desk, card))
    if card.revision != revision:
        raise Problem(Why.STALE_REVISION())
    faults, going = [], {}
    for index, leg in enumerate(card.legs):
        if fault := _leg_fault(desk, card, leg, portfolio):
            faults.append(fault)
        else:
            going[index] = leg
    if card.is_stop and going:
        return going
    if fault := min(faults, key=_ASKS_AGAIN) if faults else _terms_fault(desk, card, portfolio):
        raise Problem(_turn_back(desk, card, fault))
    return going


def _turn_back(desk: Desk, card: Card, fault: Fault) -> str:
    """Hold the card or ask it again, and give what to tell the owner."""
    tickers = [leg.ticker for leg in card.legs]
    why = stops.not_sold(desk, tickers, fault.text) if card.is_stop else Why.HELD(cause=fault.text)
    if not fault.ask_again:
        desk.change_card(card, Action.HELD, note=why)
    elif card.is_stop:
        stops.revise(desk, card, tickers, why)
    else:
        why = raising.ask_again(desk, card, fault.text)
    return why


def _leg_fault(desk: Desk, card: Card, leg: Leg, portfolio: Portfolio) -> Fault | None:
    mode = desk.approved_mode(card, leg.account)
    trade = Trade(leg.ticker, leg.side, leg.quantity, mode, card.draft.rule_timed, account=leg.account)
    if block := desk.blocked(trade, portfolio):
        fewer_left = block.layer == "L3" and 0 < portfolio.sellable(leg.ticker, leg.account) < leg.quantity
        return Fault(desk.record_block(block, card.number), ask_again=fewer_left)
    moved = price_moved(desk, card, leg.ticker, leg.price, leg.usd_price)
    return Fault(moved, ask_again=True) if moved else None


def _terms_fault(desk: Desk, card: Card, portfolio: Portfolio) -> Fault | None:
    if card.draft.principles and anchor_changes(card.draft, portfolio) != card.preview.anchors:
        return Fault(Why.ANCHORS_TO_FIT(), ask_again=True)
    try:
        check_universe(desk, card.draft)
        after, _ = with_terms(desk, card.draft, card.preview.anchors, portfolio)
    except Problem as problem:
        return Fault(problem.reason)
    if cut := _short_buy(desk, after, card.legs):
        return Fault(Why.NO_LONGER_FITS(name=desk.name(cut.ticker), shares=cut.quantity), ask_again=True)
    if not card.preview.watches:
        return None
    if why := standing.why_not_approved(desk, card, after):
        return Fault(why)
    if short := standing.short_of_cash(desk, [card], after):
        return Fault(Why.NO_LONGER_FITS(name=desk.name(short.ticker), shares=short.shares), ask_again=True)
    return None


def check_together(desk: Desk, passing: Mapping[int, Mapping[int, Leg]], portfolio: Portfolio) -> str | None:
    cards = [desk.cards[number] for number in passing]
    legs = [leg for going in passing.values() for leg in going.values()]
    if with_more := [card for card in cards if card.has_terms or card.draft.postings]:
        try:
            portfolio = _with_all_terms(desk, with_more, legs, portfolio)
        except Problem as problem:
            return problem.reason
    if standing.short_of_cash(desk, cards, portfolio) or _short_buy(desk, portfolio, legs):
        return Why.SHORT_TOGETHER()
    return None


def _with_all_terms(
    desk: Desk, cards: Sequence[Card], legs: Sequence[Leg], portfolio: Portfolio
) -> Portfolio:
    moved = [change.ticker for card in cards for change in card.preview.anchors]
    if len(moved) > len(set(moved)) or len([card for card in cards if card.draft.principles]) > 1:
        raise Problem(Why.SAME_TERMS())
    posted = [ticker for card in cards for ticker in {each.ticker for each in card.draft.postings} - {""}]
    if len(posted) > len(set(posted) - {leg.ticker for leg in legs}):
        raise Problem(Why.SAME_ENTRIES())
    try:
        for card in sorted(cards, key=lambda each: (not each.draft.principles, bool(each.preview.legs))):
            portfolio, _ = with_terms(desk, card.draft, card.preview.anchors, portfolio)
    except Problem as problem:
        raise Problem(Why.TERMS_CLASH(cause=problem.reason)) from None
    return portfolio


def _short_buy(desk: Desk, portfolio: Portfolio, legs: Sequence[Leg]) -> Leg | None:
    sales, buys = sales_and_buys(legs)
    if not buys:
        return None
    purse, quotes = Purse(portfolio, desk.costs), desk.market.quotes
    for leg in sales:
        purse.trade(quotes[leg.ticker], SELL, leg.quantity, leg.account)
    for leg in buys:
        most = purse.most_shares(quote := quotes[leg.ticker], None, leg.account)
        if most < leg.quantity * SMALLEST_TRIM:
            return leg
        if leg is not buys[-1]:
            purse.trade(quote, BUY, min(most, leg.quantity), leg.account)
    return None


def _accept(desk: Desk, card: Card, legs: Mapping[int, Leg], channel: str, batch: str) -> Outcome:
    watches = standing.armed(desk, card) if card.preview.watches else ()
    if watches and not card.legs:
        said = Said.APPROVED(number=card.number)
        card = desk.change_card(
            card, Action.APPROVED, "", channel, said, status=Status.STANDING, note="", watches=watches
        )
        if card.has_terms:
            release.apply_terms(desk, card)
        return Outcome(card.number, True, said)
    if not card.legs:
        card = desk.change_card(card, Action.APPROVED, channel=channel, note="")
        release.apply_terms(desk, card, status=Status.APPLIED)
        return Outcome(card.number, True, _APPROVED)
    card = desk.change_card(
        card, Action.APPROVED, channel=channel, status=Status.WAITING, note="", watches=watches
    )
    tonight = evening.allowed(desk, [*legs.values()], card.draft.rule_timed)
    by_hand = False
    for index, leg in legs.items():
        by_hand |= desk.broker_of(leg.account).by_hand
        quote = desk.market.quotes[leg.ticker]
        rate = quote.rate
        desk.add_order(
            Order(
                card.number,
                card.revision,
                index,
                leg.ticker,
                leg.side,
                leg.quantity,
                leg.quantity,
                leg.price,
                paper_price(quote, leg.side),
                _send_by(desk, card, leg),
                quote.is_etf,
                batch=batch,
                account=leg.account,
                rate=rate,
                usd_reference=leg.usd_price,
                usd_price=own_paper_price(quote, leg.side) if rate else NO_DOLLARS,
                evening=leg in tonight and evening.is_open(leg.ticker, desk.now, desk.market.calendar),
            )
        )
    if len(legs) < len(card.legs):
        return Outcome(card.number, True, _ask_about_the_rest(desk, card, legs))
    return Outcome(card.number, True, Why.APPROVED_BY_HAND() if by_hand else _APPROVED)


def _ask_about_the_rest(desk: Desk, stop: Card, gone: Mapping[int, Leg]) -> str:
    left = [leg.ticker for index, leg in enumerate(stop.legs) if index not in gone]
    why = stops.not_sold(desk, left)
    stops.revise(desk, stop, left, why)
    return Why.APPROVED_IN_PART(cause=why)


def _send_by(desk: Desk, card: Card, leg: Leg) -> datetime:
    """A to-do lasts for the session that it can trade in, and so does a buy that waits for one's sale."""
    awaited = [leg]
    if leg.side is BUY and len(card.legs) > 1:
        awaited += [each for each in card.legs if each.side is not BUY]
    # A buy's time runs from its first session in which those sales can have gone, on whichever venue.
    market = desk.market
    start = desk.now if market.is_trading(leg.ticker) else market.next_open(leg.ticker)
    by_hand = False
    for each in awaited:
        if desk.broker_of(each.account).by_hand:
            by_hand = True
        elif each is not leg and not market.is_trading(each.ticker):
            start = max(start, market.first_trading(leg.ticker, market.next_open(each.ticker)))
    if by_hand:
        return desk.market.calendar_of(leg.ticker).latest_session(start).closes.astimezone(KST) + ANSWER_GRACE
    return start + desk.rules.lapse
