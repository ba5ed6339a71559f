"""Standing orders before they stand: sizing conditions for a card, and the checks of its approval."""

from collections.abc import Container, Iterable, Iterator, Sequence
from datetime import timedelta
from decimal import Decimal

from msgspec.structs import replace

from approvals.core.cards import RULES_LABEL, Author, Card, Draft, Kind
from approvals.core.conditions import (
    MOST_DAYS,
    MOST_SLACK_PCT,
    Condition,
    Phase,
    Said,
    Seen,
    Trigger,
    Watch,
    below,
)
from approvals.core.desk import Desk
from approvals.reasons import Why
from installation.clock import KST
from installation.problems import Problem, codes_of
from ledger.guard import Block, Trade
from ledger.portfolio import Portfolio
from ledger.reasons import Barred
from ledger.sizing import By, Intent, Leg, Purse, size
from ledger.terms import BUY, SELL
from market.money import KRW, Money
from market.quotes import Quote
from market.venues import venue_of

DECIDE_WITHIN = timedelta(days=3)
# The guard's other layers are about the moment, and have their say when the trigger trades.
_LASTING = ("L5", "L7", "L8")
_PASSING = frozenset({Said.REACHED.value, Barred.NO_QUOTE.value})


def watches(desk: Desk) -> Iterator[tuple[Card, Watch]]:
    """Every order that stands."""
    return ((card, watch) for card in desk.cards.values() for watch in card.standing)


def tickers(desk: Desk) -> set[str]:
    return {watch.ticker for _, watch in watches(desk)}


def protection(desk: Desk, author: Author = Author.OWNER) -> Draft:
    """One card with a standing stop for every holding that has a stop price, and no standing stop yet."""
    portfolio, conditions, stopless = desk.portfolio(), [], []
    for ticker in sorted(desk.book.positions):
        stop, quote = portfolio.own_stop(ticker), desk.market.quotes.get(ticker)
        stops = [each for _, each in watches(desk) if each.ticker == ticker and each.trigger.is_stop]
        if not stop and sum(each.shares for each in stops if each.phase is Phase.ARMED) < int(
            portfolio.held(ticker)
        ):
            stopless.append(ticker)
        if not (stop and quote and stop.currency is quote.own.currency and stop < quote.own):
            continue
        for account in () if desk.plans[ticker].suspended else portfolio.open_accounts:
            covered = sum(
                each.shares for each in stops if each.account == account and each.phase is Phase.ARMED
            )
            if (bare := portfolio.sellable(ticker, account) - covered) > 0:
                conditions.append(
                    Condition(Intent(ticker, SELL, By.SHARES, Decimal(bare), account), Trigger.STOP, stop)
                )
    left_out = f" {Said.NO_STOP_PRICE(names=desk.listed(stopless))}" if stopless else ""
    if not conditions:
        raise Problem(Said.NOTHING_TO_PROTECT(more=left_out))
    return Draft(
        Kind.STANDING,
        author,
        f"계획에 적은 손절가에 닿으면, 승인을 기다리지 않고 팝니다.{left_out}",
        "잠깐의 급락이라면 판 뒤에 가격이 되돌아올 수 있습니다.",
        model=RULES_LABEL,
        conditions=tuple(conditions),
    )


def sized(desk: Desk, draft: Draft, legs: Sequence[Leg], purse: Purse) -> tuple[tuple[Watch, ...], list[str]]:
    """The draft's watches, and what its card must say of them. The buys' cash is taken from the purse."""
    found: list[Watch] = []
    said: list[str] = []
    for condition in sorted(draft.conditions, key=lambda each: each.guards_buy):
        intent, name = condition.intent, desk.name(condition.intent.ticker)
        try:
            watch = _blank(desk, condition, legs, found)
        except Problem as problem:
            # One stock that has moved must not cost the others their renewal. A buy never goes without its stop.
            is_orphan = Said.NO_BUY in codes_of(problem.reason) and said
            if not is_orphan and (condition.guards_buy or _PASSING.isdisjoint(codes_of(problem.reason))):
                raise
            said.append(problem.reason)
            continue
        if watch.trigger is Trigger.LIMIT and watch.is_reached(watch.last.price):
            said.append(Said.AT_ONCE(name=name, price=watch.last.price, when=watch.when))
        if condition.guards_buy:
            found.append(replace(watch, leg=len(legs) + len(found)))
            continue
        routes = _routes(desk, intent, watch, purse)
        for account, shares, cash in routes:
            found.append(
                replace(watch, leg=len(legs) + len(found), account=account, shares=shares, cash=cash)
            )
        shares = sum(shares for _, shares, _ in routes)
        limit = Why.PRINCIPLES() if intent.side is BUY else "팔 수 있는 수량"
        if not shares:
            said.append(
                Why.ABOUT(
                    name=name, cause=Why.NO_ROOM(limit=limit) if intent.side is BUY else Why.NOTHING_TO_SELL()
                )
            )
        elif intent.by is By.SHARES and shares < intent.amount:
            said.append(
                Why.ABOUT(name=name, cause=Why.CUT(limit=limit, wanted=int(intent.amount), shares=shares))
            )
    if not found:
        raise Problem(next(each for each in said if Said.AT_ONCE not in codes_of(each)))
    for watch in found:
        _refuse_twice(desk, watch)
        if (
            watch.account == desk.standing.account
            and (caps := desk.buy_caps())
            and (most := caps[0][1] // (watch.cash or 1)) < watch.shares
            and watch.cash
        ):
            cut = Why.CUT(limit=caps[0][0], wanted=watch.shares, shares=most)
            if not most:
                raise Problem(Why.NO_ROOM(limit=caps[0][0]))
            found[watch.leg - len(legs)] = replace(watch, shares=most)
            said.append(Why.ABOUT(name=desk.name(watch.ticker), cause=cut))
    if any(desk.broker_of(watch.account).by_hand for watch in found):
        said.append(Said.BY_HAND())
    return tuple(found), [*said, Said.WHILE_RUNNING()]


def _blank(desk: Desk, condition: Condition, legs: Sequence[Leg], earlier: Sequence[Watch]) -> Watch:
    """The condition's watch, as yet without shares unless it guards a buy."""
    ticker, side, trigger = condition.intent.ticker, condition.intent.side, condition.trigger
    name, quote, venue = desk.name(ticker), desk.market.quotes.get(ticker), venue_of(ticker)
    if not (1 <= condition.days <= MOST_DAYS and 0 <= condition.slack_pct <= MOST_SLACK_PCT):
        raise Problem(Said.BAD_TERMS())
    is_right_side = trigger is Trigger.LIMIT or (side is BUY) == (trigger is Trigger.BUY_BELOW)
    if not is_right_side or (condition.guards_buy and trigger is not Trigger.STOP):
        raise Problem(Said.BAD_SIDE())
    if not (quote and quote.price > 0 and quote.own.currency is venue.currency):
        raise Problem(Why.ABOUT(name=name, cause=Barred.NO_QUOTE()))
    start, after, account, shares = quote.own, None, 0, 0
    if condition.guards_buy:
        buys = [
            (index, each.account, each.quantity, each.own)
            for index, each in enumerate(legs)
            if each.ticker == ticker and each.side is BUY
        ]
        buys += [
            (each.leg, each.account, each.shares, min(each.level, start))
            for each in earlier
            if each.ticker == ticker and each.side is BUY
        ]
        if not buys:
            raise Problem(Said.NO_BUY(name=name))
        after, account, shares, start = buys[0]
    level, pct = condition.price, condition.below_pct
    if trigger is Trigger.TRAILING or (trigger.is_stop and level is None):
        if pct is None or not 1 <= pct <= 50:
            raise Problem(Said.BAD_DISTANCE())
        level = below(ticker, start, pct, quote.is_etf)
    if level is None or level.units <= 0 or level.currency is not venue.currency:
        raise Problem(Said.BAD_PRICE(name=name, currency="원으로" if venue.currency is KRW else "달러로"))
    on_tick = venue.round_down if side is BUY or trigger.is_stop else venue.round_up
    watch = Watch(
        0,
        ticker,
        side,
        account,
        shares,
        trigger,
        Money(on_tick(level.units, quote.is_etf), level.currency),
        Decimal(0) if trigger is Trigger.LIMIT else condition.slack_pct,
        condition.days,
        Seen(quote.own, quote.at),
        quote.is_etf,
        pct if trigger is Trigger.TRAILING else None,
        after,
        phase=Phase.PENDING if condition.guards_buy else Phase.ARMED,
    )
    if trigger is not Trigger.LIMIT and watch.is_reached(start):
        raise Problem(Said.REACHED(name=name, price=start, when=watch.when))
    return watch


def _routes(desk: Desk, intent: Intent, watch: Watch, purse: Purse) -> list[tuple[int, int, int]]:
    """Each account's shares, and the cash for one of them. What a sale may bring pays for nothing."""
    quote = _at(desk.market.quotes[watch.ticker], watch.worst)
    if intent.side is SELL:
        legs = size([intent], Purse(purse.portfolio, purse.costs), {watch.ticker: quote})
        return [(leg.account, leg.quantity, 0) for leg in legs]
    before = purse.cash
    legs = size([intent], purse, {watch.ticker: quote})
    return [(leg.account, leg.quantity, -((purse.cash - before) // leg.quantity)) for leg in legs]


def _at(quote: Quote, price: Money) -> Quote:
    """As if it traded at that price, on some other day."""
    dollars = price.amount if quote.rate else None
    return replace(quote, price=price.in_won(quote.rate), usd_price=dollars, lower=None, upper=None)


def _refuse_twice(desk: Desk, watch: Watch) -> None:
    """The same order twice would trade twice. A second stop may be for shares that the first leaves bare."""
    held = desk.book.of(watch.account).position(watch.ticker).quantity
    for card, other in watches(desk) if watch.after is None else ():
        if (other.ticker, other.side, other.level) != (watch.ticker, watch.side, watch.level):
            continue
        is_same_sale = (other.account, other.trigger, other.phase) == (
            watch.account,
            watch.trigger,
            Phase.ARMED,
        )
        if watch.side is BUY or (is_same_sale and not (watch.falls and other.shares + watch.shares <= held)):
            raise Problem(Said.TWICE(name=desk.name(watch.ticker), number=card.number))


def doubts(desk: Desk, tickers: Container[str]) -> str:
    """Why a standing stop has not sold what a stop card is about to ask for."""
    said = (
        Said.DOUBTED(name=desk.name(watch.ticker), number=card.number, worst=watch.worst)
        for card, watch in watches(desk)
        if watch.ticker in tickers
        and watch.trigger.is_stop
        and watch.phase is Phase.ARMED
        and watch.doubted
        and watch.is_reached(watch.doubted.price)
    )
    return next(said, "")


def block_of(desk: Desk, card: Card, watch: Watch, shares: int, portfolio: Portfolio) -> Block | None:
    mode = desk.approved_mode(card, watch.account)
    return desk.blocked(Trade(watch.ticker, watch.side, shares, mode, account=watch.account), portfolio)


def why_not_approved(desk: Desk, card: Card, portfolio: Portfolio) -> str | None:
    for watch in card.preview.watches:
        if watch.ticker in desk.plans and desk.plans[watch.ticker].suspended:
            return Why.ABOUT(name=desk.name(watch.ticker), cause=Barred.SPLIT_SUSPECTED())
        if (block := block_of(desk, card, watch, 0, portfolio)) and block.layer in _LASTING:
            return desk.record_block(block, card.number)
        try:
            _refuse_twice(desk, watch)
        except Problem as problem:
            return problem.reason
    return None


def short_of_cash(desk: Desk, cards: Iterable[Card], portfolio: Portfolio) -> Watch | None:
    """The first standing buy whose cash is not there to set aside, after these cards' other buys."""
    cards, quotes = list(cards), desk.market.quotes
    if not (buys := [watch for card in cards for watch in card.preview.watches if watch.side is BUY]):
        return None
    purse = Purse(portfolio, desk.costs)
    for leg in [leg for card in cards for leg in card.legs if leg.side is BUY]:
        purse.trade(quotes[leg.ticker], BUY, leg.quantity, leg.account)
    for watch in buys:
        quote = _at(quotes[watch.ticker], watch.worst) if watch.ticker in quotes else None
        if quote is None or purse.most_shares(quote, None, watch.account) < watch.shares:
            return watch
        purse.trade(quote, BUY, watch.shares, watch.account)
    return None


def armed(desk: Desk, card: Card) -> tuple[Watch, ...]:
    """The card's watches as they start, now that it is approved."""
    found = []
    for watch in card.preview.watches:
        until = desk.now + timedelta(days=watch.days)
        if watch.trigger is Trigger.LIMIT:
            market = desk.market
            start = desk.now if market.is_trading(watch.ticker) else market.next_open(watch.ticker)
            until = market.calendar_of(watch.ticker).latest_session(start).auction_starts.astimezone(KST)
        found.append(replace(watch, since=desk.now, until=until))
    return tuple(found)
