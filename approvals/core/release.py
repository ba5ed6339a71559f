"""Letting approved orders go, sales first, after repeating every check; and booking what fills."""

from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from approvals.core import evening, raising, stops, upkeep, watching
from approvals.core.cards import EXECUTED, EXECUTING, Card, Status
from approvals.core.checks import band_of, price_moved
from approvals.core.conditions import Said
from approvals.core.desk import Desk
from approvals.core.evening import Evening
from approvals.core.events import Action
from approvals.core.orders import (
    ACTIVE,
    ANSWER_GRACE,
    ANSWERABLE,
    Order,
    OrderKey,
    State,
    card_status,
    filled_short,
)
from approvals.core.preview import with_terms
from approvals.reasons import Why
from installation.problems import Problem, Reason, codes_of
from ledger.book import Entry, exchange
from ledger.guard import Standing, Trade
from ledger.journal import earliest_moment
from ledger.portfolio import Portfolio
from ledger.pricing import own_limit_price, own_paper_price
from ledger.reasons import Barred
from ledger.sizing import Purse
from ledger.terms import BUY, SELL, sales_and_buys
from market.money import NO_DOLLARS, USD, Money
from market.quotes import Quote
from market.venues import venue_of

REMINDS_AFTER = timedelta(minutes=30)
OUT_OF_HOURS, IN_THE_EVENING = "장외 시간", "애프터마켓"
UNTIL_THE_OPEN = Why.UNTIL_THE_OPEN()
_WAITING, _SENDING, _FILLED = State.WAITING, State.SENDING, State.FILLED
_ENDED_SHORT = EXECUTED - {Status.FILLED, Status.UNANSWERED}
NO_CODES: tuple[str, ...] = ()
_PRINCIPLES, _SELLABLE = Why.PRINCIPLES(), Why.SELLABLE()


def advance(desk: Desk, to_broker: bool = False, only: OrderKey | None = None) -> Order | None:
    """Move every waiting order as far as it can go. A paper order fills here.

    A broker's order leaves only with `to_broker`, one a call: it is returned as SENDING, for the caller
    to commit and then send, once. `only` names the order that the caller has fresh figures for.
    """
    sending = None
    sales, buys = sales_and_buys(desk.active_orders())
    for each in sales + buys:
        order = desk.orders.get(key := each.key)  # as the ones before it have left it
        may_leave = to_broker and not sending and only in (None, key)
        if order and order.state is _WAITING and _may_go(desk, order, may_leave):
            sending = _release(desk, order) or sending
        elif order and order.state is State.TODO:
            _chase(desk, order)
    _update_cards(desk)
    return sending


def is_due(desk: Desk, order: Order) -> bool:
    """Whether only its checks stand between the order and the broker."""
    if order.state is not State.WAITING or not (
        desk.market.is_trading(order.ticker) or evening.may_go(desk, order)
    ):
        return False
    return order.side is SELL or not _funding_sales(desk, order)


def report(
    desk: Desk, order: Order, state: State, filled: int = 0, amount: int | Money = 0, **changes: Any
) -> Order:
    """Take in what became of a sent order. `filled` and `amount` are cumulative, so a repeat books nothing.

    `amount` is in the order's own currency. A bare number is won.
    """
    order = book_fill(desk, order, state, filled, amount, **changes)
    _update_cards(desk)
    return order


def apply_terms(desk: Desk, card: Card, **changes: Any) -> None:
    """Put the card's anchors, plans, principles and book entries in force."""
    after, entries = with_terms(desk, card.draft, card.preview.anchors, desk.portfolio())
    desk.plans, desk.principles = dict(after.plans), after.principles
    desk.universe |= {plan.ticker for plan in card.draft.plans}
    for entry in entries:
        desk.enter(entry, card.number)
    draft = replace(card.draft, principles=after.principles) if card.draft.principles else card.draft
    desk.change_card(card, Action.APPLIED, draft=draft, applied=True, **changes)
    watching.after_entries(desk, entries, card.draft.postings)


def _may_go(desk: Desk, order: Order, to_broker: bool) -> bool:
    broker = desk.broker_of(order.account)
    at_once = broker.fills_at_once
    if desk.now > order.send_by:
        desk.change_order(order, state=State.DROPPED, note=Why.LAPSED(cause=_why_unsent(desk, order)))
        return False
    if broker.by_hand:  # at any hour, since a broker's app takes orders for the next open
        return order.side is SELL or all(sale.state is State.TODO for sale in _funding_sales(desk, order))
    if not (desk.market.is_trading(order.ticker) or _goes_this_evening(desk, order)) and (
        not at_once or desk.paper_waits(order.ticker, desk.cards[order.number].draft.rule_timed)
    ):
        if order.send_by > desk.market.next_open(order.ticker):
            lacks_price = evening.may_go(desk, order) and not evening.is_quoted(desk, order.ticker)
            _wait(desk, order, Evening.NO_PRICE() if lacks_price else UNTIL_THE_OPEN)
        else:
            desk.change_order(order, state=State.DROPPED, note=Why.TRADING_ENDED())
        return False
    if order.side is BUY and _funding_sales(desk, order):
        return False
    return at_once or to_broker


def _why_unsent(desk: Desk, order: Order) -> str:
    """What it last waited for, unless that was only the open."""
    if order.note and order.note_code not in (Why.UNTIL_THE_OPEN, Evening.NO_PRICE):
        return order.note
    return Why.AWAITED_SALE() if order.side is BUY and _funding_sales(desk, order) else Why.UNATTENDED()


def _goes_this_evening(desk: Desk, order: Order) -> bool:
    return (
        evening.may_go(desk, order)
        and evening.is_quoted(desk, order.ticker)
        and (order.side is SELL or all(sale.evening for sale in _funding_sales(desk, order)))
    )


def _chase(desk: Desk, todo: Order) -> None:
    """Remind the owner of it once it has had some trading time, and let it lapse after the close."""
    session = evening.sent_in(todo, desk.market.calendar) or desk.market.session_of(todo.ticker)
    if desk.now > todo.send_by:
        desk.change_order(todo, state=State.UNANSWERED, note=Why.TODO_LAPSED())
    elif (
        todo.sent_at
        and todo.sent_at < session.auction_starts
        and desk.now >= max(todo.sent_at, session.opens) + REMINDS_AFTER
    ):
        _wait(desk, todo, Why.TODO_WAITING())


def _funding_sales(desk: Desk, buy: Order) -> list[Order]:
    """Sales approved with it, on its own card or in the same command, must end first."""
    found = []
    for sale in desk.orders.values():
        is_under_way = sale.side is SELL and sale.state in ACTIVE
        if is_under_way and (sale.number == buy.number or (buy.batch and sale.batch == buy.batch)):
            found.append(sale)
    return found


def _release(desk: Desk, order: Order) -> Order | None:
    card = desk.cards[order.number]
    # Cash goes to buys in the order they were approved, so later ones that are still waiting reserve none here.
    reserving, is_earlier = [], True
    for each in desk.orders.values():
        if each is order:
            is_earlier = False
        elif (is_earlier or each.sent_at) and each.state in ACTIVE:
            reserving.append(each)
    portfolio = desk.portfolio(reserving)
    quantity = order.quantity
    watch = card.watch_of(order.leg)
    # It sells what it can, where another sale would be blocked whole.
    if order.side is SELL and (watch or card.is_stop):
        quantity = min(quantity, portfolio.sellable(order.ticker, order.account)) or quantity
    mode, broker = desk.approved_mode(card, order.account), desk.broker_of(order.account)
    trade = Trade(
        order.ticker, order.side, quantity, mode, card.draft.rule_timed, bool(order.sent_at), order.account
    )
    if block := desk.blocked(trade, portfolio):
        if order.note_code not in codes_of(block.reason):
            desk.record_block(block, card.number)
            desk.change_order(
                order, state=State.WAITING if block.may_clear else State.DROPPED, note=block.reason
            )
        return None
    quote = desk.market.quotes[order.ticker]
    if watch and quote.own.currency is not watch.level.currency:
        _wait(desk, order, Barred.NO_QUOTE())
        return None
    if watch and watch.is_past_worst(price := quote.own):
        why = Said.PAST_WORST(price=price, worst=watch.worst)
        if watch.trigger.is_stop:
            desk.change_order(order, state=State.DROPPED, note=why)
        else:  # the price has turned back, and may come again before the order lapses
            _wait(desk, order, why)
        return None
    if not watch and (moved := price_moved(desk, card, order.ticker, order.reference, order.usd_reference)):
        _ask_again(desk, card, order, moved)
        return None
    try:
        price, quantity, note = _sized(desk, card, order, portfolio)
        if not card.applied and card.has_terms:
            apply_terms(desk, card)
    except Problem as problem:
        desk.change_order(order, state=State.DROPPED, note=problem.reason)
        return None
    is_evening = order.evening and _goes_this_evening(desk, order)
    tonight = evening.session_of(order.ticker, desk.now, desk.market.calendar) if is_evening else None
    out_of_hours = not (broker.by_hand or tonight) and desk.now >= desk.market.session_of(order.ticker).closes
    rate = quote.rate
    order = desk.change_order(
        order,
        state=State.TODO if broker.by_hand else _SENDING,
        price=price.in_won(rate),
        usd_price=price if rate else NO_DOLLARS,
        rate=rate,
        quantity=quantity,
        note=note,
        sent_at=desk.now,
        out_of_hours=out_of_hours,
        evening=tonight is not None,
        send_by=tonight.closes + ANSWER_GRACE if tonight and broker.by_hand else order.send_by,
    )
    if not broker.fills_at_once:
        return None if broker.by_hand else order
    book_fill(desk, order, _FILLED, order.quantity, (price * order.quantity).rounded())
    return None


def _sized(desk: Desk, card: Card, order: Order, portfolio: Portfolio) -> tuple[Money, int, str]:
    """The price and shares to send, and why they are fewer than were approved."""
    quote, standing = desk.market.quotes[order.ticker], desk.standing_of(order.account)
    watch = card.watch_of(order.leg)
    if standing.mode.broker.fills_at_once:
        price = own_paper_price(quote, order.side)
    elif quote.own.currency is not venue_of(order.ticker).currency:
        raise Problem(Barred.NO_QUOTE())
    elif watch or (
        band_of(desk, card) is None and (standing.mode.broker.by_hand or _goes_this_evening(desk, order))
    ):
        # Not the day's lower limit: one press books it as the fill's price, and a thin evening might fill at it.
        price = own_limit_price(quote, order.side, quote.own, desk.rules.price_band_pct)
    else:
        price = own_limit_price(
            quote,
            order.side,
            order.own_reference if quote.rate else Money(order.reference),
            band_of(desk, card),
        )
    if watch and watch.is_past_worst(price):
        price = watch.worst
    if order.side is SELL:
        limit, most = _SELLABLE, portfolio.sellable(order.ticker, order.account)
    else:
        limit, most = _room_to_buy(desk, order, quote, price, portfolio, standing)
    if most < 1:
        raise Problem(Why.NO_ROOM(limit=limit))
    if most < order.approved:
        return price, most, Why.CUT(limit=limit, wanted=order.approved, shares=most)
    return price, order.approved, ""


def _room_to_buy(
    desk: Desk, order: Order, quote: Quote, price: Money, portfolio: Portfolio, standing: Standing
) -> tuple[Reason, int]:
    """The tightest limit, and the shares that it allows."""
    purse = Purse(portfolio, desk.costs)
    for sale in _funding_sales(desk, order):  # to-dos, which the owner places together with this one
        purse.trade(desk.market.quotes[sale.ticker], SELL, sale.quantity - sale.filled, sale.account)
    room = _PRINCIPLES, purse.most_shares(quote, price, order.account)
    if standing.buyable_cash is not None:
        costs, won = desk.costs.of(order.account), price.in_won(quote.rate)
        if (most := costs.shares_for(order.ticker, standing.buyable_cash, won)) < room[1]:
            room = Why.BUYABLE_CASH(), most
    for cap, left in desk.buy_caps() if standing.mode.broker.orders_real_money else ():
        if (most := left // price.in_won(quote.rate)) < room[1]:
            room = cap, most
    return room


def _ask_again(desk: Desk, card: Card, order: Order, moved: str) -> None:
    """With nothing sent yet the whole card returns to the owner; otherwise only this leg is given up."""
    siblings = desk.orders_of(order.number, order.revision)
    untouched = card.status is Status.WAITING and not any(each.sent_at for each in siblings)
    for each in siblings if untouched and not card.is_stop else [order]:
        if each.state is State.WAITING:
            desk.change_order(each, state=State.DROPPED, note=moved)
    if untouched and not card.is_stop:
        raising.reprice(desk, card, moved)
    elif card.is_stop:
        stops.return_to_card(desk, card, order.ticker, moved)


def _wait(desk: Desk, order: Order, why: str) -> None:
    if order.note_code not in codes_of(why):
        desk.change_order(order, note=why)


def book_fill(
    desk: Desk, order: Order, state: State, filled: int, amount: int | Money, **changes: Any
) -> Order:
    if filled > order.quantity:
        raise ValueError(f"order {order.key} cannot fill {filled} of {order.quantity}")
    if filled <= order.filled:
        unchanged = replace(order, state=state, **changes) == order
        return order if unchanged else desk.change_order(order, state=state, **changes)
    shares = (filled - order.filled) * (-1 if order.side is SELL else 1)
    # An order lives for one of its venue's days, so a fill heard of later (the machine was off) belongs to that day.
    at = desk.now
    if order.state in ANSWERABLE:
        at = at if at <= order.send_by else order.send_by - ANSWER_GRACE
    elif order.sent_at and order.sent_at != at:
        day_of = desk.market.calendar_of(order.ticker).day_of
        at = at if day_of(order.sent_at) == day_of(at) else order.sent_at
    total = amount if isinstance(amount, Money) else Money(amount)
    if order.rate:
        if total.currency is not USD:
            total = Money.from_won(total.units, order.rate).rounded()
        rate = desk.saved_rates(at) if order.state in ANSWERABLE and not desk.is_today(at) else desk.rate
        entry = _dollar_fill(desk, order, at, shares, total, rate or order.rate)
        changes["usd_amount"] = total
    else:
        entry = _won_fill(desk, order, at, shares, total.in_won(desk.rate))
    if order.state in ANSWERABLE:
        desk.book.after(entry)  # the owner's word, which the book may be unable to take, or not on that day
        entry = replace(entry, at=earliest_moment(entry, desk.book, desk.journal(at)))
    won = order.amount + abs(entry.cash + entry.fee + entry.tax)
    order = desk.change_order(order, state=state, filled=filled, amount=won, **changes)
    desk.enter(entry, order.number, order)
    if shares < 0:
        watching.after_sale(desk, order, -shares)
    return order


def _won_fill(desk: Desk, order: Order, at: datetime, shares: int, total: int) -> Entry:
    costs, ticker, etf = desk.costs.of(order.account), order.ticker, order.is_etf
    # Costs are cut on the order's total, however many fills it takes.
    fee, tax = costs.fee(ticker, total), costs.tax(ticker, total, etf) if shares < 0 else 0
    if order.amount:
        fee -= costs.fee(ticker, order.amount)
        tax -= costs.tax(ticker, order.amount, etf) if shares < 0 else 0
    memo = IN_THE_EVENING if order.evening else OUT_OF_HOURS * order.out_of_hours
    return desk.book.trade(at, ticker, shares, total - order.amount, fee, tax, memo, order.account)


def _dollar_fill(desk: Desk, order: Order, at: datetime, shares: int, total: Money, rate: Decimal) -> Entry:
    """On paper, the dollars that a buy lacks are exchanged first. A broker's exchange is booked when it shows."""
    costs, ticker, account = desk.costs.of(order.account), order.ticker, order.account
    amount = total - order.usd_amount
    fee = costs.usd_fee(ticker, total) - costs.usd_fee(ticker, order.usd_amount)
    if desk.broker_of(account).fills_at_once:
        rate = order.rate or rate  # the one that it was sized at
        if shares > 0 and (lacking := amount + fee - desk.book.of(account).dollars) > NO_DOLLARS:
            desk.enter(
                exchange(at, lacking, costs.won_for(lacking, rate), rate, account=account), order.number
            )
    memo = OUT_OF_HOURS * order.out_of_hours
    return desk.book.dollar_trade(at, ticker, shares, amount, fee, NO_DOLLARS, rate, memo, account)


def _update_cards(desk: Desk) -> None:
    watching.settle(desk)
    for card in list(desk.cards.values()):
        if card.status in EXECUTING:
            follow_orders(desk, card)
        else:
            desk.forget_if_over(card.number)
    upkeep.tidy(desk)


def follow_orders(desk: Desk, card: Card, channel: str = "") -> None:
    """Give an approved card the status and note that its orders come to. `channel`: where the owner told of them."""
    orders = desk.orders_of(card.number, card.revision)
    status = card_status(orders)
    if card.watches and status in EXECUTED and card.standing:
        status = Status.STANDING
    said, codes = [], NO_CODES
    for order in orders:
        if order.note and (line := f"{desk.name(order.ticker)}: {order.note}") not in said:
            said.append(line)
        if order.note_code:
            codes += (order.note_code,)
    note = " ".join(said)
    if status in _ENDED_SHORT and card.is_stop:
        note, codes = f"{Why.STOP_UNFINISHED()} {note}".strip(), (Why.STOP_UNFINISHED.value, *codes)
    short = filled_short(card, orders) if status in EXECUTED else {}
    if (status, note, short) != (card.status, card.note, card.filled_short):
        desk.change_card(
            card,
            Action.PROGRESSED,
            "",
            channel,
            status=status,
            note=note,
            note_codes=codes,
            filled_short=short,
        )
